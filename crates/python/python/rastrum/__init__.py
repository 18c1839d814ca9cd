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
from ._files import save, save_video
from ._flow import FlowTo
from ._light import Light
from ._material import Material, Texture
from ._mesh import Mesh
from ._native import VERSION as _VERSION
from ._native import DeviceError, GpuArray
from ._renderer import Renderer
from ._scene import Instance, Scene, SceneObject, load
from ._settings import Settings
from ._shader import Shader
from ._worlds import Worlds

__version__ = _VERSION
__all__ = [
    "Cameras",
    "DeviceError",
    "Environment",
    "FlowTo",
    "GpuArray",
    "Instance",
    "Light",
    "Material",
    "Mesh",
    "Renderer",
    "Scene",
    "SceneObject",
    "Settings",
    "Shader",
    "Texture",
    "Worlds",
    "load",
    "load_cameras",
    "save",
    "save_video",
]
