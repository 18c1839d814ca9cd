"""The keywords of lighting, and what a scene file asks of them."""

import pickle
from pathlib import Path

import numpy as np
import pytest

import rastrum
from rastrum._environment import as_environment

TRIANGLE = "v -1 -1 0\nv 1 -1 0\nv 0 1 0\nf 1 2 3\n"
CAMERA = rastrum.Cameras.look_at((0, 0, 4), size=9)


def radiance(path: Path, *color: int) -> Path:
    """One pixel, whose channels are (these bytes + 0.5) / 128."""
    path.write_bytes(b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n" + bytes([*color, 129]))
    return path


def test_an_array_keeps_its_rows_and_survives_pickling() -> None:
    texels = np.arange(-1, 23, dtype=np.float64).reshape(2, 3, 4)
    environment = pickle.loads(pickle.dumps(rastrum.Environment(texels)))
    assert environment.size == (3, 2)
    assert np.array_equal(environment.texels, texels[..., :3].clip(0))


def test_a_file_is_read_again_only_when_it_changes(tmp_path: Path) -> None:
    first = as_environment(radiance(tmp_path / "a.hdr", 128, 64, 0))
    assert (first.texels * 128).tolist() == [[[128.5, 64.5, 0.5]]]
    assert as_environment(str(tmp_path / "a.hdr")) is first
    radiance(tmp_path / "b.hdr", 0, 0, 128).replace(tmp_path / "a.hdr")
    assert (as_environment(tmp_path / "a.hdr").texels * 128).tolist() == [[[0.5, 0.5, 128.5]]]


@pytest.mark.parametrize(
    ("keywords", "error", "cause"),
    [
        ({"environment": "gone.hdr"}, FileNotFoundError, "gone.hdr"),
        ({"environment": __file__}, ValueError, "Radiance HDR or EXR"),
        ({"environment": np.ones((4, 8))}, ValueError, "environment"),
        ({"environment": np.full((1, 2, 3), np.nan)}, ValueError, "not finite"),
        ({"environment_strength": -1}, ValueError, "0 or more"),
        ({"lighting": "traced"}, ValueError, "direct, shadowed, bounced"),
        ({"ground": True, "lighting": "direct"}, ValueError, "needs shadowed or bounced"),
    ],
)
def test_mistakes(keywords: rastrum.Settings, error: type[Exception], cause: str) -> None:
    renderer = rastrum.Renderer(rastrum.load(TRIANGLE.encode(), name="a.obj"), backend="cpu")
    with pytest.raises(error, match=cause):
        renderer.render(CAMERA, **keywords)


def test_keywords_override_a_scene_file(tmp_path: Path) -> None:
    (tmp_path / "a.obj").write_text(TRIANGLE)
    (tmp_path / "a.toml").write_text(
        "version = 1\n[[model]]\nfile = 'a.obj'\n"
        "[lighting]\nenvironment = 'red.hdr'\nenvironment_background = true\nground = true"
    )
    radiance(tmp_path / "red.hdr", 128, 0, 0)
    renderer = rastrum.Renderer(rastrum.load(tmp_path / "a.toml"), backend="cpu")

    def corner(**keywords):
        image = renderer.render(CAMERA, lighting="direct", **keywords)["color"]
        return pytest.approx(image[0, 0, 0].tolist(), abs=0.01)

    assert corner() == [1, 0, 0, 1]
    assert corner(environment_strength=2) == [2, 0, 0, 1]
    assert corner(environment=[[(0, 0.5, 0)]]) == [0, 0.5, 0, 1]
    assert corner(background=(0, 0, 1)) == [0, 0, 1, 1]
