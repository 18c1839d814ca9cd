"""Makes the guide's pictures in docs/images again, by following its pages.

    python tests/files/guide_pictures.py [PAGE...]

It needs what the tests in this folder need.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from command import ROOT, Image, read_image, read_json
from guide import Reader
from PIL import ImageDraw, ImageFont

BACKGROUND = "#20252b"


def sheet(
    name: str, pictures: Sequence[Image.Image], captions: Sequence[str] = (), columns: int = 0
) -> None:
    """Saves pictures side by side, or in rows of `columns`."""
    columns = columns or len(pictures)
    width, height = (max(picture.size[axis] for picture in pictures) for axis in (0, 1))
    top = 28 if captions else 0
    size = columns * (width + 4) - 4, len(pictures) // columns * (top + height + 4) - 4
    page = Image.new("RGB", size, BACKGROUND)
    for index, picture in enumerate(pictures):
        x, y = index % columns * (width + 4), index // columns * (top + height + 4)
        page.paste(picture, (x, y + top), picture.convert("RGBA"))
        if captions:
            font = ImageFont.load_default(16)
            ImageDraw.Draw(page).text((x + width / 2, y + 14), captions[index], "#eee", font, "mm")
    page.save(ROOT / "docs/images" / name, quality=85, subsampling=0, optimize=True)


def opened(reader: Reader, *names: str, width: int = 0) -> list[Image.Image]:
    pictures = [Image.open(reader.folder / name) for name in names]
    for picture in pictures:
        picture.thumbnail((width or picture.width, picture.height), Image.Resampling.LANCZOS)
    return pictures


def first_steps(reader: Reader) -> None:
    reader.follow("first-steps.md")
    sheet("first-steps.jpg", opened(reader, "close.png"))
    sheet("first-steps-outputs.jpg", opened(reader, "depth.png", "normal.png", "overdraw.png"))


def six_views(reader: Reader, name: str, pattern: str) -> None:
    names = [pattern.format(it, view) for it in ("chair", "ring", "vase") for view in range(6)]
    sheet(name, opened(reader, *names, width=140), columns=6)


def dataset(reader: Reader) -> None:
    reader.follow("dataset.md")
    six_views(reader, "dataset.jpg", "renders/{}/color_{}.png")


def training_set(reader: Reader) -> None:
    reader.run("python examples/sample_data.py")
    reader.edits = {"random:24": "random:6"}  # These are the first six of the 24.
    reader.follow("training-set.md")
    six_views(reader, "training-set.jpg", "dataset/{}/color_{:03}.png")


def bop(reader: Reader) -> None:
    reader.run("python examples/sample_data.py")
    reader.edits = {"random:100": "random:12"}
    reader.follow("bop.md", stop=2)
    scene = "parts/train_pbr/000000"
    _, image, place = min(
        (abs(info["visib_fract"] - 0.6), int(image), place)
        for image, infos in read_json(reader.folder / scene / "scene_gt_info.json").items()
        for place, info in enumerate(infos)
    )
    masks = [f"{scene}/{kind}/{image:06}_{place:06}.png" for kind in ("mask", "mask_visib")]
    color, *masks = opened(reader, f"{scene}/rgb/{image:06}.jpg", *masks, width=240)
    depth = read_image(reader.folder / scene / f"depth/{image:06}.png")
    greys = np.interp(depth, (depth[depth > 0].min(), depth.max()), (255, 40)) * (depth > 0)
    depth = Image.fromarray(greys.astype(np.uint8)).resize(color.size)
    sheet("bop.jpg", [color, depth, *masks], ["rgb", "depth", "mask", "mask_visib"])


def worlds(reader: Reader) -> None:
    reader.edits = {"size=64": "size=112", "64, 64": "112, 112"}
    reader.follow("worlds.md", stop=1)
    reader.run_python(
        'for n, it in enumerate(images["color"][::2]): rastrum.save(f"world_{n}.png", it)'
    )
    sheet("worlds.png", opened(reader, *(f"world_{n}.png" for n in range(16))), columns=8)


def gradients(reader: Reader) -> None:
    reader.follow("gradients.md")
    sheet("gradients-cube.png", opened(reader, "fit.png"))


def light_and_materials(reader: Reader) -> None:
    reader.follow("light-and-materials.md")
    modes = ["direct", "shadowed", "bounced"]
    sheet("light-modes.jpg", opened(reader, *(f"{mode}.png" for mode in modes)), modes)
    sheet("light-environment.jpg", opened(reader, "sunset.png", "ground.png"))
    sheet("materials.jpg", opened(reader, "materials.png"))


def testing_a_renderer(reader: Reader) -> None:
    from playwright.sync_api import sync_playwright

    reader.follow("testing-a-renderer.md")
    with sync_playwright() as playwright:
        program = shutil.which(os.environ.get("RASTRUM_CHROMIUM", "chromium"))
        page = playwright.chromium.launch(executable_path=program).new_page()
        page.set_viewport_size({"width": 1100, "height": 800})
        for report, name, height in (
            ("hardware", "testing-report.jpg", 420),
            ("failed", "testing-cracks.png", 468),
        ):
            page.goto((reader.folder / f"{report}.html").as_uri())
            page.get_by_role("button", name="Side by side").click()
            page.wait_for_timeout(500)
            page.locator("details").first.screenshot(path=reader.folder / "shot.png")
            (shot,) = opened(reader, "shot.png")
            sheet(name, [shot.crop((0, 0, shot.width, height))])


def writing_a_shader(reader: Reader) -> None:
    reader.follow("writing-a-shader.md")
    names = ["normals", "cartoon", "wind"]
    pictures = opened(reader, *(f"{name}.png" for name in names))
    sheet("shader-steps.jpg", pictures, [f"{name}.cu" for name in names])


def changing_a_stage(reader: Reader) -> None:
    reader.follow("changing-a-stage.md")
    sheet("stage-tiles.png", opened(reader, "tiles_8.png", "tiles_32.png"))


PAGES = [first_steps, dataset, training_set, bop, worlds, gradients, light_and_materials]
PAGES += [testing_a_renderer, writing_a_shader, changing_a_stage]

if __name__ == "__main__":
    makers = {make.__name__.replace("_", "-"): make for make in PAGES}
    if unknown := set(sys.argv[1:]) - set(makers):
        sys.exit(f"no page is called {', '.join(unknown)}: use {', '.join(makers)}")
    for page in sys.argv[1:] or makers:
        print(page, flush=True)
        with tempfile.TemporaryDirectory() as folder:
            makers[page](Reader(Path(folder)))
