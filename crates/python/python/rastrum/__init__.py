"""An exact, ordered software rasterizer for CUDA and the CPU.

>>> import rastrum
>>> scene = rastrum.Scene(rastrum.Mesh([[-1, -1, 0], [1, -1, 0], [0, 1, 0]], [[0, 1, 2]]))
>>> cameras = rastrum.Cameras.around(scene, "orbit:8", size=(64, 48))
>>> images = rastrum.Renderer(scene).render(cameras, ["color", "depth"])
>>> images["color"].shape, images["depth"].shape
((8, 48, 64, 4), (8, 48, 64, 1))
"""

from ._cameras import Cameras, load_cameras
from ._environment import Environment
from ._mesh import Material, Mesh
from ._native import VERSION as _VERSION
from ._native import DeviceError, GpuArray
from ._renderer import Renderer
from ._scene import Scene, load
from ._settings import Settings
from ._shader import Shader

__version__ = _VERSION
__all__ = [
    "Cameras",
    "DeviceError",
    "Environment",
    "GpuArray",
    "Material",
    "Mesh",
    "Renderer",
    "Scene",
    "Settings",
    "Shader",
    "load",
    "load_cameras",
]
