"""One scene in many arrangements."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _changes, _colors, _devices
from ._arrays import Tensor
from ._read_only import ReadOnly

# The shapes of each array's items, in the library's order.
_ITEMS = {
    "objects": [""],
    "poses": ["4 4", "3 4"],
    "visible": [""],
    "tints": ["3"],
    "light_positions": ["3"],
    "light_directions": ["3"],
    "light_tints": ["3"],
}


class Worlds(ReadOnly):
    """What differs between copies of a renderer's scene, for `Renderer.render` to draw at once.

    Every array starts with an axis of worlds, and may be a tensor on the renderer's GPU. It is not
    copied, and each `render` reads it afresh. What is not given stays as the renderer has it.

    `poses` [worlds, n, 4 or 3, 4], `visible` [worlds, n] and `tints` [worlds, n, 3] are for the
    scene's n objects. With `objects` [worlds, n] they are for the objects at those places in
    `scene.objects`, where -1 stands for none, and the other objects are absent. The arrays of lights
    are [worlds, lights, 3], for the scene's own lights. `light_tints` multiply their intensities.

    >>> scene = rastrum.Scene(rastrum.Mesh([[-1, -1, 0], [1, -1, 0], [0, 1, 0]], [[0, 1, 2]]))
    >>> poses = np.tile(np.eye(4), (3, 1, 1, 1))
    >>> poses[:, 0, 2, 3] = 0, -1, -2
    >>> camera = rastrum.Cameras.look_at((0, 0, 4), size=9)
    >>> images = rastrum.Renderer(scene).render(camera, "depth", worlds=rastrum.Worlds(poses))
    >>> images["depth"][:, 4, 4, 0].round(4).tolist()
    [4.0, 5.0, 6.0]
    """

    _advice = "change its arrays in place, or make new Worlds"

    def __init__(
        self,
        poses: ArrayLike | Tensor | None = None,
        *,
        objects: ArrayLike | Tensor | None = None,
        visible: ArrayLike | Tensor | None = None,
        tints: ArrayLike | Tensor | None = None,
        light_positions: ArrayLike | Tensor | None = None,
        light_directions: ArrayLike | Tensor | None = None,
        light_tints: ArrayLike | Tensor | None = None,
    ) -> None:
        given = objects, poses, visible, tints, light_positions, light_directions, light_tints
        self._arrays: dict[str, Any] = {
            name: values if _arrays.is_on_gpu(values) else np.asarray(values)
            for name, values in zip(_ITEMS, given, strict=True)
            if values is not None
        }
        if not self._arrays:
            raise TypeError("Worlds need at least one array")
        self._check("worlds", "n", "lights")
        self._count = int(next(iter(self._arrays.values())).shape[0])
        if not self._count:
            raise ValueError("there must be at least one world")
        self._check(self._count, "n", "lights")

    def __len__(self) -> int:
        return self._count

    def _check(self, worlds: int | str, slots: int | str, lights: int | str) -> None:
        for name, values in self._arrays.items():
            each = lights if name.startswith("light") else slots
            forms = (f"{worlds} {each} {item}" for item in _ITEMS[name])
            _arrays.check_shape(name, values.shape, *forms)

    def _flattened(self, objects: int, lights: int) -> tuple[int, list[Any]]:
        """Their number and arrays, for a scene with that many objects and lights."""
        chosen = self._arrays.get("objects")
        self._check(self._count, objects if chosen is None else chosen.shape[1], lights)

        def flatten(name: str, values: Any) -> Any:
            shape = (values.shape[0] * values.shape[1], *values.shape[2:])
            if not _arrays.is_on_gpu(values):
                return _converted(name, values.reshape(shape), objects)
            with _devices.current(values):
                return values.reshape(shape)

        arrays = {name: flatten(name, values) for name, values in self._arrays.items()}
        return self._count, [arrays.get(name) for name in _ITEMS]

    def __repr__(self) -> str:
        return f"Worlds(count={self._count}, arrays={list(self._arrays)})"


def _converted(name: str, values: Any, object_count: int) -> Any:
    if name == "poses":
        return _arrays.poses(name, values)
    if name == "visible":
        return _changes.flags(name, values, "n")
    if name.endswith("tints"):
        return _colors.linear(name, values, "n 3", glows=True)
    if name != "objects":
        return _arrays.finite(name, values, "n 3")
    _arrays.indices(name, values[values != -1], object_count, "n")
    return np.array(values, np.int32)
