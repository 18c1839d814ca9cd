"""The choice of lights, and exposure."""

import numpy as np
import pytest

import rastrum
from rastrum import Cameras, Renderer

LAMP = """version = 1
[[model]]
file = "square.obj"
[[light]]
type = "point"
position = [4, 6, 4]
intensity = 54351
"""


@pytest.fixture
def centre(tmp_path, backend):
    (tmp_path / "square.obj").write_text("v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nf 1 2 3 4\n")
    (tmp_path / "lamp.toml").write_text(LAMP)
    renderer = Renderer(rastrum.load(tmp_path / "lamp.toml"), backend=backend)
    camera = Cameras.look_at((0, 0, 4), size=(9, 9))
    return lambda **settings: renderer.render(camera, "color", **settings)["color"][0, 4, 4, 1]


def test_exposure_and_lights(centre):
    assert centre(lights="none") < centre() == centre(exposure="auto", lights="file") < 1
    assert centre(exposure=0) > 50
    assert centre(exposure=np.float32(-2)) == pytest.approx(centre(exposure=0) / 4)
    assert centre(lights="studio", exposure=1) == pytest.approx(2 * centre(lights="studio"))


@pytest.mark.parametrize("wrong", [{"exposure": "dim"}, {"exposure": np.inf}, {"lights": "all"}])
def test_a_wrong_value_is_named(centre, wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        centre(**wrong)
