"""Drawing batches of views, and moving what is drawn."""

from __future__ import annotations

import datetime
import threading
import warnings
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _changes, _devices, _native, _nvrtc
from ._arrays import SizeLike, Tensor
from ._cameras import Cameras
from ._flow import FlowTo
from ._light import Light
from ._material import Material
from ._mesh import is_smooth
from ._mover import Mover
from ._native import GpuArray
from ._read_only import ReadOnly
from ._results import Results
from ._scene import Scene
from ._settings import Settings, native_settings, output_names, over_scene, scene_lighting
from ._worlds import Worlds

if TYPE_CHECKING:
    from typing_extensions import Unpack

Backend = Literal["auto", "cuda", "cpu", "wgpu"]
_NO_SECOND_STATE = {"cameras": b"", "time": None, "animation": None, "poses": None, "vertices": ()}


class Renderer(ReadOnly):
    """A back end that holds one scene. Keep it, as opening a GPU takes time.

    "auto" takes CUDA, else the CPU, with a warning if there is a GPU that cannot be used. A named
    back end never falls back, nor does one with a `device` number. `memory_limit` and
    `host_memory_limit` are the bytes that CUDA may hold on the GPU and may pin on the host, and
    `timeout` the seconds that it waits for the GPU. Threads may share a renderer, and then take
    turns.

    >>> renderer = rastrum.Renderer(rastrum.load("builtin:demo"), backend="cpu")
    >>> renderer.backend
    'cpu'
    """

    _advice = "call set_scene, or pass settings to render"

    def __init__(
        self,
        scene: Scene | None = None,
        *,
        backend: Backend = "auto",
        device: int | None = None,
        memory_limit: int | None = None,
        host_memory_limit: int | None = None,
        timeout: float | None = None,
    ) -> None:
        def whole(name: str, value: int | None) -> int | None:
            return None if value is None else _arrays.whole(name, value)

        if timeout is not None and not 0 < timeout < 1e9:
            raise ValueError(f"timeout is {timeout}, but must be a positive number of seconds")
        limits = {"memory_limit": memory_limit, "host_memory_limit": host_memory_limit}
        options = {"device": device, "timeout": timeout, **limits}
        for name in [] if backend in ("auto", None) else _native.ignored_options(backend):
            if options[name] is not None:
                raise ValueError(f"{name} does nothing on the {backend} back end")
        _nvrtc.announce()
        self._native = _native.Renderer(
            None if backend == "auto" else backend,
            whole("device", device),
            (whole("memory_limit", memory_limit), whole("host_memory_limit", host_memory_limit)),
            None if timeout is None else datetime.timedelta(seconds=timeout),
        )
        if self.fallback_reason and _native.has_gpu():
            warnings.warn(
                f"drawing on the CPU although there is a GPU, because {self.fallback_reason}. "
                "Pass backend='cpu' to choose that.",
                stacklevel=2,
            )
        self._mesh_count: int | None = None
        self._results = Results()
        self._material_lock = threading.Lock()
        if scene is not None:
            self.set_scene(scene)

    @property
    def backend(self) -> str:
        """Which back end draws: "cuda", "cpu" or "wgpu"."""
        return self._native.backend

    @property
    def device_name(self) -> str:
        """The processor or adapter, for people to read."""
        return self._native.device_name

    @property
    def fallback_reason(self) -> str | None:
        """Why "auto" passed over CUDA, if it did."""
        return self._native.fallback_reason

    def set_scene(self, scene: Scene) -> None:
        """Makes `scene` the one to draw. What had been changed is forgotten.

        If the back end cannot take it, the renderer is left with no scene.
        """
        _arrays.instance_of("scene", scene, Scene)
        self._mesh_count = None
        scene._give_to(self._native)
        self._mesh_count = scene.mesh_count
        self._lighting = scene_lighting(scene._native)
        if self._lighting and self.backend == "wgpu":
            self._lighting = {}
            warnings.warn("wgpu draws without the lighting that the scene asks for", stacklevel=2)
        self._mover = Mover(self._native, scene)
        self._scene, self._light_count = scene, scene._native.light_count()
        self._pictures: _changes.Pictures | None = None

    @overload
    def render(
        self,
        cameras: Cameras,
        outputs: str | Iterable[str] = ...,
        *,
        worlds: Worlds | None = ...,
        flow_to: FlowTo | None = ...,
        size: SizeLike | None = ...,
        on_gpu: Literal[False] = ...,
        out: None = ...,
        stream: object = ...,
        **settings: Unpack[Settings],
    ) -> dict[str, NDArray[Any]]: ...

    @overload
    def render(
        self,
        cameras: Cameras,
        outputs: str | Iterable[str] = ...,
        *,
        worlds: Worlds | None = ...,
        flow_to: FlowTo | None = ...,
        size: SizeLike | None = ...,
        on_gpu: Literal[True],
        out: None = ...,
        stream: object = ...,
        wait: bool = ...,
        **settings: Unpack[Settings],
    ) -> dict[str, GpuArray]: ...

    @overload
    def render(
        self,
        cameras: Cameras,
        outputs: str | Iterable[str] = ...,
        *,
        worlds: Worlds | None = ...,
        flow_to: FlowTo | None = ...,
        size: SizeLike | None = ...,
        on_gpu: bool = ...,
        out: Mapping[str, Any] | None = ...,
        stream: object = ...,
        wait: bool = ...,
        **settings: Unpack[Settings],
    ) -> dict[str, Any]: ...

    def render(
        self,
        cameras: Cameras,
        outputs: str | Iterable[str] = "color",
        *,
        worlds: Worlds | None = None,
        flow_to: FlowTo | None = None,
        size: SizeLike | None = None,
        on_gpu: bool = False,
        out: Mapping[str, Any] | None = None,
        stream: object = None,
        wait: bool = True,
        **settings: Unpack[Settings],
    ) -> dict[str, Any]:
        """Draws all views as one batch, and gives each output as [views, height, width, channels].

        The outputs have the command's names, such as "color", "depth" and "normal", and the error
        for an unknown one lists them all. They are new NumPy arrays, or with `on_gpu` new
        `GpuArray`s, or the arrays that `out` gives for their names. `size` replaces that of the
        cameras.

        "flow" leads to the state `flow_to`. "channel:NAME" is one of the meshes' own `channels`.

        With `worlds`, the cameras are dealt to them in order and in equal shares, so that view
        `world * share + i` is camera `i` of its world. A single camera serves every world.

        `stream` is a CUDA stream of PyTorch or CuPy, or its handle, on which to draw. With
        `wait=False`, outputs on the GPU are only queued on it when this returns.

        >>> scene = rastrum.Scene(rastrum.Mesh([[-1, -1, 0], [1, -1, 0], [0, 1, 0]], [[0, 1, 2]]))
        >>> camera = rastrum.Cameras.look_at((0, 0, 4), size=9)
        >>> images = rastrum.Renderer(scene).render(camera, ["triangle", "depth"])
        >>> images["triangle"][0, 4, 4].item(), round(images["depth"][0, 4, 4].item(), 5)
        (1, 4.0)
        """
        _arrays.instance_of("cameras", cameras, Cameras)
        self._check_scene()
        if not len(cameras):
            raise ValueError("there must be at least one camera")
        extent = cameras.size if size is None else _arrays.size(size)
        if extent is None:
            raise ValueError("the cameras have no one size: pass size=(width, height)")
        names, rows, views = output_names(outputs), cameras._rows.tobytes(), len(cameras)
        arranged = None if worlds is None else self._arrays_of_worlds(worlds)
        if worlds is not None and views == 1:
            rows, views = rows * len(worlds), len(worlds)
        derived = [name for name in names if _native.is_derived(name)]
        drawn = [name for name in names if name not in derived]
        widths = self._native.channels_of(derived) if derived else []
        second = self._second_state(flow_to, "flow" in names, views, worlds)
        if flow_to is not None and size is None:
            flow_to._check_size(extent)
        more = (arranged, {"outputs": list(zip(derived, widths, strict=True)), **second})
        largest_id = self._native.largest_id
        lit = over_scene(settings, self._lighting)
        how = native_settings(extent, drawn, lit, wide_ids=largest_id >= 2**32)
        if (
            2**31 <= largest_id < 2**32
            and settings.get("id_type") == "int32"
            and "triangle" in names
        ):
            raise ValueError(f"the scene's ids reach {largest_id}, too high for int32")
        queue = (None if stream is None else _devices.stream_handle(stream), bool(wait))
        arrays: list[Any]
        if out is not None:
            arrays = _arrays_of(out, drawn + derived)
            warning = self._native.render(rows, how, arrays, queue, more)
        elif on_gpu:
            arrays, warning = self._native.render_on_gpu(rows, how, queue, more)
        else:
            shape = (views, extent[1], extent[0])
            layouts = how.layouts() + [(width, "float32") for width in widths]
            arrays = self._results.empty([((*shape, last), kind) for last, kind in layouts])
            warning = self._native.render(rows, how, arrays, queue, more)
        if warning:
            warnings.warn(warning, stacklevel=2)
        images = dict(zip(drawn + derived, arrays, strict=True))
        return {name: images[name] for name in names}

    def set_vertices(
        self,
        vertices: ArrayLike | Tensor,
        *,
        normals: ArrayLike | Tensor | Literal["smooth"] | None = None,
        mesh: int | None = None,
        stream: object = None,
    ) -> None:
        """Moves all vertices of one mesh, in this renderer alone. They are [n, 3], as before.

        A mesh that has normals keeps them unless new ones are given, or "smooth" has them computed
        from its new shape. One that has none is shaded flat. `mesh` may be left out if there is
        only one. Arrays on this renderer's GPU never leave it, and may be overwritten as soon as
        this returns. With `stream`, which must be the current one of their library, they are only
        queued to be read on it, and may be overwritten by later work there.

        >>> scene = rastrum.Scene(rastrum.Mesh([[-1, -1, 0], [1, -1, 0], [0, 1, 0]], [[0, 1, 2]]))
        >>> renderer = rastrum.Renderer(scene)
        >>> renderer.set_vertices(scene.vertices() - (0, 0, 2))
        >>> depth = renderer.render(rastrum.Cameras.look_at((0, 0, 4), size=9), "depth")["depth"]
        >>> round(depth[0, 4, 4].item(), 5)
        6.0
        """
        self._check_scene()
        if mesh is None and self._mesh_count != 1:
            raise ValueError(f"the scene has {self._mesh_count} meshes: pass mesh= to pick one")
        self._mover.set_vertices(
            _arrays.whole("mesh", mesh or 0),
            vertices,
            normals if normals is None or is_smooth(normals) else _vectors("normals", normals),
            None if stream is None else _devices.stream_handle(stream),
        )

    def set_poses(self, poses: ArrayLike | Tensor, *, first: int = 0) -> None:
        """Moves the instances from `first` on, in this renderer alone.

        `poses` are [n, 4, 4] or [n, 3, 4], or one such matrix, from a mesh to the world. They may
        be on the GPU, as for `set_vertices`. If one is not finite or not affine, none is taken.

        >>> scene = rastrum.load("builtin:demo")
        >>> raised = scene.poses
        >>> raised[:, 1, 3] += 0.5
        >>> rastrum.Renderer(scene).set_poses(raised)
        """
        self._check_scene()
        if _arrays.is_on_gpu(poses):
            tensor: Any = poses
            _arrays.check_shape("poses", tensor.shape, "4 4", "3 4", "n 4 4", "n 3 4")
            matrices = tensor[None] if len(tensor.shape) == 2 else tensor
        else:
            matrices = _arrays.poses("poses", poses)
        self._mover.set_poses(_arrays.whole("first", first), matrices)

    def set_object(
        self,
        which: int | str,
        *,
        pose: ArrayLike | None = None,
        visible: bool | None = None,
        tint: ArrayLike | None = None,
    ) -> None:
        """Moves, hides or tints one of `scene.objects`, given by its name or place, as a whole.

        `pose` is [4, 4] or [3, 4], and replaces the object's own. It holds while `set_time` plays.
        `tint` multiplies the base colour of its materials. Its lights stay as they are.

        >>> scene = rastrum.load("builtin:demo")
        >>> renderer = rastrum.Renderer(scene)
        >>> renderer.set_object("demo", visible=False)
        >>> renderer.render(rastrum.Cameras.around(scene, size=8), "depth")["depth"].any().item()
        False
        """
        self._check_scene()
        objects = self._scene.objects
        index = _changes.find("object", which, [each.name for each in objects])
        members, changes = np.array(objects[index].instances, int), []
        runs = np.split(members, np.flatnonzero(np.diff(members) != 1) + 1) if len(members) else []
        for run in runs:
            if visible is not None:
                changes.append(_changes.visible(int(run[0]), [visible] * len(run), "n"))
            if tint is not None:
                _arrays.check_shape("tint", np.shape(tint), "3")
                changes.append(_changes.tints(int(run[0]), np.tile(tint, (len(run), 1)), "n 3"))
        if pose is not None:
            _arrays.check_shape("pose", np.shape(pose), "4 4", "3 4")
            self._mover.set_object_pose(index, _arrays.poses("pose", pose)[0])
        self._native.change(changes)

    def set_visible(self, visible: ArrayLike, *, first: int = 0) -> None:
        """Shows or hides the instances from `first` on: [n] booleans, or one. Ids do not change."""
        self._check_scene()
        self._native.change([_changes.visible(_arrays.whole("first", first), visible, "n", "")])

    def set_tints(self, tints: ArrayLike, *, first: int = 0) -> None:
        """Gives the instances from `first` on [n, 3] colours, which multiply their base colours."""
        self._check_scene()
        self._native.change([_changes.tints(_arrays.whole("first", first), tints, "n 3")])

    def set_material(self, which: int | str, material: Material) -> None:
        """Replaces one of `scene.materials`, given by its name or place, in this renderer alone.

        Of its textures, only those that the renderer lacks are uploaded.

        >>> scene = rastrum.load("builtin:demo")
        >>> rastrum.Renderer(scene).set_material(0, scene.materials[0].replace(roughness=0.1))
        """
        self._check_scene()
        index = _changes.find("material", which, [each.name for each in self._scene.materials])
        with self._material_lock:
            self._pictures = self._pictures or self._scene._pictures()
            self._native.change(self._pictures.give(index, material))

    def set_lights(self, lights: Light | Iterable[Light]) -> None:
        """Replaces all the scene's lights, in this renderer alone. With none, the studio's shine.

        >>> renderer = rastrum.Renderer(rastrum.load("builtin:demo"))
        >>> renderer.set_lights([rastrum.Light("point", position=(0, 3, 0), intensity=20)])
        """
        self._check_scene()
        change = _changes.lights(lights)
        self._native.change([change])
        self._light_count = len(change[2])

    def set_time(self, time: float, *, animation: str | int | None = None) -> None:
        """Poses the scene at `time` seconds into an animation, in this renderer alone.

        The images are exactly those of `rastrum.load` with that `time`, but nothing is read or
        uploaded again. `animation` is a name or an index among `scene.animations`. By default it is
        the one that the scene was loaded with, or else the first.
        """
        self._check_scene()
        self._native.set_time(None if animation is None else str(animation), float(time))

    def _arrays_of_worlds(self, worlds: Worlds) -> tuple[int, list[Any]]:
        _arrays.instance_of("worlds", worlds, Worlds)
        if "poses" in worlds._arrays:
            self._mover.check_origins()
        return worlds._flattened(self._scene._native.object_count(), self._light_count)

    def _second_state(
        self, flow_to: FlowTo | None, has_flow: bool, views: int, worlds: Worlds | None
    ) -> dict[str, Any]:
        if flow_to is None:
            return _NO_SECOND_STATE
        _arrays.instance_of("flow_to", flow_to, FlowTo)
        if not has_flow:
            raise ValueError("flow_to does nothing without the output 'flow'")
        return flow_to._for_native(self._mover, views, worlds)

    def _check_scene(self) -> None:
        if self._mesh_count is None:
            raise ValueError("the renderer has no scene: call set_scene first")

    def __repr__(self) -> str:
        return f"Renderer(backend={self.backend!r}, device_name={self.device_name!r})"


def _vectors(name: str, values: Any) -> Any:
    if _arrays.is_on_gpu(values):
        _arrays.check_shape(name, values.shape, "n 3")
        return values
    return _arrays.numbers(name, values, "n 3", dtype=np.float32)


def _arrays_of(out: Mapping[str, Any], names: list[str]) -> list[Any]:
    if not isinstance(out, Mapping) or set(out) != set(names):
        raise ValueError(f"out must be a dict with an array for each of {names}")
    return [out[name] for name in names]
