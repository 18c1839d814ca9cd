"""BOP scenes in and out, and the masks of objects, against rays cast at boxes."""

import json

import numpy as np
import pytest
from command import Image, backend_options, cv2, guide_blocks, read_image, read_json, run
from geometry import check_box, moved, nerf_camera, nudged, write_box, write_sliding_box

MODELS = {1: (40, 30, 50), 5: (60, 20, 25)}
TABLE = (400, 400, 5)
WIDTH, HEIGHT = 64, 48
LISTS = ("camera", "gt", "gt_info")
GT = "parts/test/000002/scene_gt.json"
CAMERA = "parts/test/000002/scene_camera.json"
K = [70.0, 0, 30.25, 0, 72.0, 25.5, 0, 0, 1]


def pose(rotation_vector, translation):
    matrix = moved(translation)
    matrix[:3, :3] = cv2.Rodrigues(np.array(rotation_vector, float))[0]
    return matrix


def keys(matrix, kind):
    return {f"cam_R_{kind}": list(matrix[:3, :3].flat), f"cam_t_{kind}": list(matrix[:3, 3])}


def matrix_of(entry, kind):
    matrix = moved(entry[f"cam_t_{kind}"])
    matrix[:3, :3] = np.reshape(entry[f"cam_R_{kind}"], (3, 3))
    return matrix


# In image 12, one is partly hidden, one is cut by a corner, one is wholly hidden and one is outside.
POSES = {
    12: [
        (5, pose([0.3, 0.5, 0.1], [35, 12, 420])),
        (1, pose([1.1, -0.2, 0.4], [-10, 0, 300])),
        (5, pose([-0.4, 0.9, 0.2], [-150, 120, 380])),
        (5, pose([0.1, 0.2, 0.3], [-40, 0, 1200])),
        (1, pose([0.5, 0.1, 0.7], [400, -20, 500])),
    ],
    3: [(1, pose([0.2, 2.0, -0.6], [20, -15, 350]))],
    40: [],
}


def write_scene(folder):
    folder.mkdir(parents=True)
    cameras = {image: {"cam_K": K, "depth_scale": 1.0} for image in POSES}
    cameras[12] |= keys(pose([2.0, 0.3, -0.2], [30, -40, 600]), "w2c")
    poses = {
        image: [keys(matrix, "m2c") | {"obj_id": model} for model, matrix in objects]
        for image, objects in POSES.items()
    }
    (folder / "scene_camera.json").write_text(json.dumps(cameras))
    (folder / "scene_gt.json").write_text(json.dumps(poses))


@pytest.fixture
def folder(tmp_path):
    for model, half in MODELS.items():
        write_box(tmp_path / f"parts/models/obj_{model:06}.ply", half)
    write_box(tmp_path / "table.ply", TABLE)
    (tmp_path / "parts/camera.json").write_text(json.dumps({"width": WIDTH, "height": HEIGHT}))
    write_scene(tmp_path / "parts/test/000002")
    return tmp_path


def cast_masks(k, boxes):
    """The least and most depth of the image, and each box's full and visible mask.

    A mask is the pixels that it must hold, and those that it may. It is three times the image's size.
    """
    columns, rows = np.arange(-WIDTH, 2.0 * WIDTH), np.arange(-HEIGHT, 2.0 * HEIGHT)
    depths = [nudged(k, matrix, half, columns, rows)[0] for matrix, half in boxes]
    nearest = np.min([np.full((4, 3 * HEIGHT, 3 * WIDTH), np.inf), *depths], axis=0)
    in_image = np.pad(np.ones((HEIGHT, WIDTH), bool), [(HEIGHT,), (WIDTH,)])
    pairs = [(np.isfinite(it), np.isfinite(it) & (it == nearest) & in_image) for it in depths]
    masks = [[(mask.all(axis=0), mask.any(axis=0)) for mask in pair] for pair in pairs]
    return (image_part(nearest.min(axis=0)), image_part(nearest.max(axis=0))), masks


def image_part(canvas):
    return canvas[HEIGHT : 2 * HEIGHT, WIDTH : 2 * WIDTH]


def edges(mask):
    rows, columns = np.nonzero(mask)
    return np.array([-columns.min(), -rows.min(), columns.max(), rows.max()])


def check_mask(path, count, corners, sure, possible):
    """`corners` are the first and last column and row, if the mask has a box."""
    with Image.open(path) as file:
        assert file.mode == "L"
        found = np.array(file)
    assert set(found.flat) <= {0, 255}
    assert (image_part(sure) <= (found > 0)).all() and ((found > 0) <= image_part(possible)).all()
    assert sure.sum() <= count <= possible.sum() <= sure.sum() + 12
    if corners is not None:
        outward = (np.array(corners) + [WIDTH, HEIGHT] * 2) * [-1, -1, 1, 1]
        assert (edges(sure) <= outward).all() and (outward <= edges(possible)).all()
    return np.count_nonzero(found)


def check_bop_scene(scene, clutter=(), ending="png"):
    """Reads `scene` as the format describes it. `clutter` are other boxes, placed in the world."""
    cameras, poses, infos = (read_json(scene / f"scene_{it}.json") for it in LISTS)
    assert list(cameras) == list(poses) == list(infos)
    for key, camera in cameras.items():
        image, k = f"{int(key):06}", np.reshape(camera["cam_K"], (3, 3))
        boxes = [(matrix_of(it, "m2c"), MODELS[it["obj_id"]]) for it in poses[key]]
        boxes += [(matrix_of(camera, "w2c") @ matrix, half) for matrix, half in clutter]
        (least, most), masks = cast_masks(k, boxes)
        assert Image.open(scene / f"rgb/{image}.{ending}").mode == "RGB"
        codes = read_image(scene / f"depth/{image}.png")
        assert (codes.dtype, codes.shape) == (np.uint16, (HEIGHT, WIDTH))
        depth = np.where(codes, codes * camera["depth_scale"], np.inf)
        step = 0.51 * camera["depth_scale"]
        assert ((least - step <= depth) & (depth <= most + step)).all()

        assert len(infos[key]) == len(poses[key])
        for place, (info, (full, visible)) in enumerate(zip(infos[key], masks, strict=False)):
            name, seen = f"{image}_{place:06}.png", info["px_count_visib"]
            boxes = [info["bbox_obj"], info["bbox_visib"]]
            assert seen or boxes == [[-1] * 4] * 2
            corners = [(x, y, x + w, y + h) if seen else None for x, y, w, h in boxes]
            valid = check_mask(scene / "mask" / name, info["px_count_all"], corners[0], *full)
            assert valid == info["px_count_valid"]
            assert check_mask(scene / "mask_visib" / name, seen, corners[1], *visible) == seen
            assert info["visib_fract"] == seen / max(info["px_count_all"], 1)
    return poses, infos


def guide_line(index):
    return guide_blocks("bop.md", "sh")[index].removeprefix("rastrum ")


@pytest.mark.parametrize("backend", ["cpu", "cuda"])
def test_the_guide_renders_given_poses(folder, backend):
    run(folder, f"{guide_line(1)} {backend_options(backend)}")
    poses, infos = check_bop_scene(folder / "synthetic/000002")
    assert list(poses) == ["3", "12", "40"]
    for image, objects in POSES.items():
        for (model, matrix), found in zip(objects, poses[str(image)], strict=True):
            assert found["obj_id"] == model
            np.testing.assert_allclose(matrix_of(found, "m2c"), matrix, atol=1e-9)
    assert read_json(folder / "synthetic/000002/scene_camera.json")["3"]["cam_K"] == pytest.approx(
        K
    )
    partly, whole, cut, hidden, outside = infos["12"]
    assert 0 < partly["visib_fract"] < 1 == whole["visib_fract"]
    assert cut["bbox_obj"][0] < 0 < cut["px_count_valid"] < cut["px_count_all"]
    assert hidden["px_count_visib"] == 0 < hidden["px_count_valid"]
    assert outside["px_count_valid"] == 0 < outside["px_count_all"]


@pytest.mark.parametrize("backend", ["cpu", "cuda"])
def test_the_guide_makes_a_scene_of_placed_models(folder, backend):
    (folder / "table.toml").write_text(guide_blocks("bop.md", "toml")[0])
    small = f"--size {WIDTH}x{HEIGHT} --views random:3"
    run(folder, f"{guide_line(0)} {small} {backend_options(backend)}")
    scene = folder / "parts/train_pbr/000000"
    poses, _ = check_bop_scene(scene, [(moved([0, 0, -5]), TABLE)], "jpg")
    for image, camera in read_json(scene / "scene_camera.json").items():
        assert [it["obj_id"] for it in poses[image]] == [1, 5, 5]
        placed = np.linalg.inv(matrix_of(camera, "w2c")) @ matrix_of(poses[image][1], "m2c")
        np.testing.assert_allclose(placed, pose([0, 0, np.radians(30)], [120, 20, 25]), atol=1e-6)


def test_an_images_shadows_owe_nothing_to_the_one_before(folder):
    line = f"render {GT} --backend cpu --lighting shadowed --light-quality 1"
    run(folder, f"{line} -o all_{{view}}.png")
    (folder / GT).write_text(json.dumps({"12": read_json(folder / GT)["12"]}))
    run(folder, f"{line} -o alone.png")
    assert (read_image(folder / "all_12.png") == read_image(folder / "alone.png")).all()


def test_a_batch_of_scenes_is_sharded_and_resumed(folder):
    write_scene(folder / "parts/test/000007")
    line = guide_line(2).replace("*", "000002") + " parts/test/000007/scene_gt.json --backend cpu"

    def done(options=""):
        return json.loads(run(folder, f"{line} {options} --json").stdout)["done"]

    assert done("--shard 0/2") + done("--shard 1/2") == 2 and done() == 0
    mask = folder / "synthetic/000007/mask_visib/000012_000004.png"
    mask.unlink()
    assert done() == 1 and mask.exists()
    assert done("--save normal=normal/{view:06}.exr") == 2
    assert (folder / "synthetic/000007/normal/000040.exr").exists()
    check_bop_scene(folder / "synthetic/000007")
    write_box(folder / "parts/models/obj_000005.ply", (9, 9, 9))
    assert done() == 2


@pytest.mark.parametrize("lens", ["--fov 30", "--ortho 220"])
def test_any_scenes_objects_get_masks_and_boxes(folder, lens):
    places = {"front": (-30.3, 10.2, 100), "back": (130.4, -90.1, -100)}
    tables = [
        f"[[model]]\nfile = 'parts/models/obj_000001.ply'\nname = '{name}'\nid = 7\ntranslate = {list(at)}"
        for name, at in places.items()
    ]
    hidden = "[[model]]\nfile = 'table.ply'\nvisible = false"
    (folder / "two.toml").write_text("\n".join(["version = 1", hidden, *tables]))
    view = f"--size {WIDTH}x{HEIGHT} --eye 0,0,400 --target 0,0,0 {lens} --backend cpu"
    run(
        folder,
        f"render two.toml {view} --save-objects out --save object=o.npy --save-cameras c.json",
    )
    # A very long lens stands in for the parallel one.
    distance = 400 if "fov" in lens else 4e7
    focal = HEIGHT / 2 / np.tan(np.radians(15)) if "fov" in lens else distance * HEIGHT / 220
    k = [[focal, 0, (WIDTH - 1) / 2], [0, focal, (HEIGHT - 1) / 2], [0, 0, 1]]
    camera = np.diag([1, -1, -1, 1]) @ moved([0, 0, -distance])
    _, masks = cast_masks(np.array(k), [(camera @ moved(at), MODELS[1]) for at in places.values()])
    objects = read_json(folder / "out/objects.json")["frames"][0]["objects"]
    assert [(it["name"], it["id"]) for it in objects] == [("front", 7), ("back", 7)]
    for found, pair in zip(objects, masks, strict=True):
        for prefix, mask in zip(("", "visible_"), pair, strict=True):
            x, y, w, h = found[f"{prefix}box"]
            path, count = folder / "out" / found[f"{prefix}mask_path"], found[f"{prefix}pixels"]
            check_mask(path, count, (x, y, x + w - 1, y + h - 1), *mask)
    assert objects[0]["visible_share"] == 1 > objects[1]["visible_share"] > 0
    labels = np.load(folder / "o.npy")
    assert np.count_nonzero(labels == 7) == sum(it["visible_pixels"] for it in objects)


def test_masks_follow_an_animation(tmp_path):
    write_sliding_box(tmp_path / "slide.gltf")
    view = f"--size {WIDTH}x{HEIGHT} --eye 0.3,0.2,14 --target 0.3,0.2,0 --time 0:2:2 --backend cpu"
    run(
        tmp_path,
        f"render slide.gltf {view} --save-objects . --save depth={{frame}}.npy --save-cameras c.json",
    )
    root = read_json(tmp_path / "c.json")
    k, camera = nerf_camera(root, root["frames"][1])
    check_box(np.load(tmp_path / "1.npy"), k, camera @ moved([8, 0, 0]), [1, 1, 1])
    _, [(full, _)] = cast_masks(k, [(camera @ moved([8, 0, 0]), (1, 1, 1))])
    first, last = (it["objects"][0] for it in read_json(tmp_path / "objects.json")["frames"])
    check_mask(tmp_path / last["mask_path"], last["pixels"], None, *full)
    assert first["visible_share"] == 1 > last["visible_share"] > 0


@pytest.mark.parametrize(
    ("line", "edit", "cause"),
    [
        (f"{GT} --save-bop parts/test/000002", None, "it is an input"),
        (f"{GT} --views orbit:2", None, "has its own cameras"),
        (f"{GT} --bop-models gone", None, "obj_000001.ply"),
        (f"{GT} -o a.png", None, "put {view} in its name"),
        (GT, (GT, '"obj_id": 5', '"obj_id": 0'), 'image 12: object 0: its "obj_id"'),
        (GT, (GT, '"cam_t_m2c"', '"t"'), 'no "cam_t_m2c"'),
        (GT, (GT, '"cam_R_m2c": [', '"cam_R_m2c": [5, '), "has 10 numbers"),
        (GT, (GT, '"40"', '"41"'), "image 41: it has poses, but no camera"),
        (GT, (GT, '"40"', '"03"'), "image 3 is there twice"),
        (GT, (CAMERA, '"cam_K"', '"cam_model"'), 'no "cam_K"'),
        (GT, ("parts/camera.json", "width", "w1"), "camera.json"),
        ("table.ply", None, "named as obj_000001"),
        ("table.ply --bop-models parts/models", None, "only for a BOP scene"),
        ("table.toml", ("table.toml", "rotate", "scale = 0.001\nrotate"), "cannot scale"),
    ],
)
def test_mistakes_are_named_before_anything_is_written(folder, line, edit, cause):
    (folder / "table.toml").write_text(guide_blocks("bop.md", "toml")[0])
    if edit:
        path, old, new = folder / edit[0], *edit[1:]
        path.write_text(path.read_text().replace(old, new))
    before = sorted(folder.rglob("*"))
    assert cause in run(folder, f"render --backend cpu --save-bop out {line}", 2).stderr
    assert sorted(folder.rglob("*")) == before


def test_the_size_is_that_of_the_scenes_pictures_or_else_is_given(folder):
    (folder / "parts/camera.json").unlink()
    line = f"render {GT} --backend cpu --save-bop out"
    assert "give --size" in run(folder, line, 2).stderr
    run(folder, f"{line} --size {WIDTH}x{HEIGHT}")
    (folder / "out/rgb").rename(folder / "parts/test/000002/rgb")
    run(folder, f"{line} --size {WIDTH // 2}x{HEIGHT // 2}")
    halved = [35, 0, 30.75 / 2 - 0.5, 0, 36, 26 / 2 - 0.5, 0, 0, 1]
    assert read_json(folder / "out/scene_camera.json")["3"]["cam_K"] == pytest.approx(halved)
    assert (
        "it is an input" in run(folder, f"{line} -o parts/test/000002/rgb/{{name}}.png", 2).stderr
    )
