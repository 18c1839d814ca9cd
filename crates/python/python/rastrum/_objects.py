"""The objects of a Ray job's views: where a BOP scene places them, and what is seen of each."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._cameras import Cameras
from ._renderer import Renderer
from ._scene import Scene, of_file

Columns = dict[str, NDArray[Any]]
# Places in `Scene.objects`, each with its pose.
Placed = list[tuple[int, Any]]


class Asset(NamedTuple):
    scene: Scene
    cameras: Cameras
    times: list[float]
    images: list[tuple[int, Placed]] | None = None
    """For each camera of a BOP scene, its image's id and the only objects that show."""


def load_bop(path: str, size: tuple[int, int] | None, models: str | None, confine: bool) -> Asset:
    loaded, cameras, images = _native.load_bop(path, size, models, confine)
    return Asset(of_file(path, *loaded), Cameras._of(cameras), [], images)


def place(renderer: Renderer, asset: Asset, view: int) -> Placed:
    """Arranges the scene for a camera, and returns the objects that are not hidden."""
    instances, objects = asset.scene.instances, asset.scene.objects
    if asset.images is None:
        shown = sorted({instance.object for instance in instances if instance.visible})
        return [(index, objects[index].pose) for index in shown]
    renderer.set_visible(np.zeros(len(instances), bool))
    for index, pose in asset.images[view][1]:
        renderer.set_object(index, pose=pose, visible=True)
    return asset.images[view][1]


def object_columns(
    size: tuple[int, int], ids: list[int], poses: list[Any], found: list[tuple[bytes, Any, float]]
) -> Columns:
    """One row. Assets differ in their numbers of objects, so each cell is an array of its own."""
    masks = np.frombuffer(b"".join(it[0] for it in found), bool).reshape(-1, 2, *size[::-1])
    boxes = np.array([it[1] for it in found], np.int64).reshape(-1, 2, 4)
    cells = {
        "object_id": np.array(ids, np.int64),
        "object_pose": np.array(poses, float).reshape(-1, 4, 4),
        "object_mask": masks[:, 0].copy(),
        "object_visible_mask": masks[:, 1].copy(),
        "object_box": boxes[:, 0].copy(),
        "object_visible_box": boxes[:, 1].copy(),
        "object_visible_share": np.array([it[2] for it in found], float),
    }
    return {name: np.fromiter([cell], object) for name, cell in cells.items()}
