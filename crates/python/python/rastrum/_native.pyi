"""The extension module. Only what `rastrum` exports of it is public."""

import datetime
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn, final

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Self

__all__ = [
    "VERSION",
    "DeviceError",
    "GpuArray",
    "Missing",
    "Renderer",
    "Scene",
    "Settings",
    "Shader",
    "add_nvrtc_folders",
    "around",
    "check_cameras",
    "clip_from_view",
    "has_gpu",
    "load_cameras",
    "local_origin",
    "look_at",
]

VERSION: str

class DeviceError(RuntimeError):
    """A back end is missing, cannot do what was asked, or has failed."""

@final
class GpuArray:
    """An output on the GPU. `torch.from_dlpack` and its like take it without a copy."""

    @property
    def shape(self) -> tuple[int, int, int, int]: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    @property
    def device(self) -> int: ...
    def numpy(self) -> NDArray[Any]: ...
    def __array__(self, dtype: object = None, copy: bool | None = None) -> NoReturn: ...
    @property
    def __cuda_array_interface__(self) -> dict[str, Any]: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...
    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object: ...

@final
class Scene:
    def __new__(
        cls,
        meshes: Sequence[Mapping[str, Any]],
        materials: Sequence[Mapping[str, Any]],
        mesh_indices: NDArray[np.uint32],
        poses: NDArray[np.float64],
    ) -> Self: ...
    @staticmethod
    def load(
        path: str, content: bytes | None, how: Mapping[str, Any]
    ) -> tuple[Scene, list[str], Missing]: ...
    def counts(self) -> tuple[int, int, int]: ...
    def bounds(self) -> list[list[float]] | None: ...
    def mesh(self, index: int) -> tuple[bytes, bytes, bytes, int]: ...
    def poses(self) -> bytes: ...
    def origins(self) -> bytes: ...
    def mesh_ranges(self) -> bytes: ...
    def cameras(self, size: tuple[int, int]) -> tuple[bytes, list[str]]: ...

@final
class Missing:
    def needed_by(self, how: Settings) -> list[str]: ...

@final
class Shader:
    def __new__(cls, name: str, code: str) -> Self: ...
    @staticmethod
    def load(path: str) -> Shader: ...
    def with_uniforms(self, uniforms: Sequence[tuple[str, list[float]]]) -> Shader: ...
    def uniforms(self) -> list[tuple[str, list[float]]]: ...

@final
class Settings:
    def __new__(
        cls, size: tuple[int, int], outputs: list[str], keywords: dict[str, Any]
    ) -> Self: ...
    def layouts(self) -> list[tuple[int, str]]: ...

@final
class Renderer:
    def __new__(
        cls,
        backend: str | None,
        device: int | None,
        memory_limits: tuple[int | None, int | None],
        timeout: datetime.timedelta | None,
    ) -> Self: ...
    @property
    def backend(self) -> str: ...
    @property
    def device_name(self) -> str: ...
    @property
    def fallback_reason(self) -> str | None: ...
    @property
    def largest_id(self) -> int: ...
    def set_scene(self, scene: Scene) -> None: ...
    def render(
        self, cameras: bytes, how: Settings, arrays: list[Any], queue: tuple[int | None, bool]
    ) -> str | None: ...
    def render_on_gpu(
        self, cameras: bytes, how: Settings, queue: tuple[int | None, bool]
    ) -> tuple[list[GpuArray], str | None]: ...
    def set_vertices(self, mesh: int, vertices: object, normals: object | None) -> None: ...
    def set_poses(self, first: int, poses: object) -> None: ...

def add_nvrtc_folders(folders: list[str]) -> None: ...
def around(
    scene: Scene,
    views: str | None,
    size: tuple[int, int],
    fov: float,
    up: list[float],
    seed: int | None,
) -> bytes: ...
def check_cameras(cameras: bytes) -> None: ...
def clip_from_view(cameras: bytes) -> bytes: ...
def has_gpu() -> bool: ...
def load_cameras(path: str) -> tuple[bytes, list[str]]: ...
def local_origin(samples: bytes) -> list[float]: ...
def look_at(cameras: bytes, aims: bytes) -> bytes: ...
