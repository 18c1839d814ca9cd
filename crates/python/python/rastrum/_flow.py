"""The second state that the output "flow" leads to."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike

from . import _arrays, _devices
from ._arrays import Tensor
from ._cameras import Cameras
from ._mover import Mover
from ._read_only import ReadOnly
from ._worlds import Worlds


class FlowTo(ReadOnly):
    """Where things are in a second state. What is not given stays as it is in the frame.

    `cameras` has one for each view, or one for all. They must be of the frame's size, unless
    `render` is given a `size` for both. `time` and `animation` are as for `Renderer.set_time`,
    whose last animation is the default. `poses` are [n, 4 or 3, 4] for all instances, or with
    worlds have the shape of the worlds' poses. `vertices` are [n, 3], in a dict by the places of
    their meshes unless the scene has only one. Poses and vertices count for more than the time, and
    may be on the GPU.

    Flow is how many pixels each surface point moves to the right and down. It is 0 for the
    background, and NaN for a point that is behind the second camera.

    >>> scene = rastrum.Scene(rastrum.Mesh([[-1, -1, 0], [1, -1, 0], [0, 1, 0]], [[0, 1, 2]]))
    >>> camera = rastrum.Cameras.look_at((0, 0, 4), size=9, fov=90)
    >>> later = rastrum.FlowTo(vertices=scene.vertices() + (8, 0, 0))
    >>> flow = rastrum.Renderer(scene).render(camera, "flow", flow_to=later)["flow"]
    >>> flow[0, 4, 4].round(3).tolist()
    [9.0, 0.0]
    """

    _advice = "make a new FlowTo"

    def __init__(
        self,
        cameras: Cameras | None = None,
        *,
        time: float | None = None,
        animation: str | int | None = None,
        poses: ArrayLike | Tensor | None = None,
        vertices: ArrayLike | Tensor | Mapping[int, ArrayLike | Tensor] | None = None,
    ) -> None:
        if cameras is not None:
            _arrays.instance_of("cameras", cameras, Cameras)
            if not len(cameras):
                raise ValueError("cameras is empty: give at least one, or leave them out")
        self._cameras, self._poses, self._vertices = cameras, poses, vertices
        self._time = None if time is None else float(time)
        self._animation = None if animation is None else str(animation)

    def _check_size(self, size: tuple[int, int]) -> None:
        """A camera that has no size takes any."""
        for own in [] if self._cameras is None else self._cameras._rows["size"].tolist():
            if all(own) and tuple(own) != size:
                raise ValueError(
                    f"a camera of flow_to has the size {tuple(own)}, but the frame has {size}: "
                    "pass size=(width, height) to give both one"
                )

    def _for_native(self, mover: Mover, views: int, worlds: Worlds | None) -> dict[str, Any]:
        rows = b""
        if self._cameras is not None:
            rows = self._cameras._rows.tobytes() * (views if len(self._cameras) == 1 else 1)
        poses: Any = self._poses
        if poses is not None and worlds is None:
            poses = mover.local_poses(poses)
        elif poses is not None and worlds is not None:
            mover.check_origins()
            poses = _of_worlds(poses, len(worlds))
        return {
            "cameras": rows,
            "time": self._time,
            "animation": self._animation,
            "poses": poses,
            "vertices": [] if self._vertices is None else mover.local_vertices(self._vertices),
        }


def _of_worlds(poses: Any, count: int) -> Any:
    """With one axis for the slots of all worlds."""
    is_on_gpu = _arrays.is_on_gpu(poses)
    poses = poses if is_on_gpu else _arrays.as_array("poses", poses)
    _arrays.check_shape("poses", poses.shape, f"{count} n 4 4", f"{count} n 3 4")
    with _devices.current(poses):
        poses = poses.reshape((-1, *poses.shape[2:]))
    return poses if is_on_gpu else _arrays.poses("poses", poses)
