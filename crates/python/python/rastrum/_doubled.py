"""Shows the camera-facing one of two faces that lie back to back.

To do that, the library cuts a mesh that also has single faces into pieces. Users keep their own
meshes and vertex numbers, which are mapped to the pieces here.
"""

from __future__ import annotations

import warnings
from itertools import accumulate
from typing import Any

import numpy as np

from . import _arrays, _devices, _native


class Separated:
    """A scene as renderers are given it. The first of them searches it, as it takes it."""

    def __init__(self, whole: _native.Scene, first: _native.Renderer) -> None:
        found = first.set_new_scene(whole)
        self.scene, meshes, warning = found or (whole, [], None)
        self._firsts = list(accumulate((len(pieces) or 1 for pieces in meshes), initial=0))
        self._pieces = [
            [np.frombuffer(piece, np.uint32).reshape(-1, 2).T.astype(np.int64) for piece in pieces]
            for pieces in meshes
        ]
        self._vertex_counts = {
            mesh: len(whole.mesh_array(mesh, 1)[0]) // 12
            for mesh, pieces in enumerate(meshes)
            if pieces
        }
        if warning:
            warnings.warn(warning, stacklevel=2)

    def in_pieces(self, mesh: int, vertices: Any) -> list[tuple[int, Any]]:
        """The library's meshes that `mesh` has become, each with its share of `vertices`."""
        if not (self._pieces and self._pieces[mesh]):
            return [(self._firsts[mesh] if self._pieces else mesh, vertices)]
        _arrays.check_shape("vertices", vertices.shape, f"{self._vertex_counts[mesh]} 3")
        pieces = enumerate(self._pieces[mesh], self._firsts[mesh])
        return [(piece, _gathered(vertices, sources)) for piece, (sources, _) in pieces]

    def set_vertices(
        self,
        renderer: _native.Renderer,
        mesh: int,
        vertices: Any,
        normals: Any,
        stream: int | None = None,
    ) -> None:
        if not self._pieces:
            return renderer.set_vertices(mesh, vertices, normals, stream)
        if mesh >= len(self._pieces):
            raise ValueError(f"there is no mesh {mesh}: the scene has {len(self._pieces)}")
        if not self._pieces[mesh]:
            return renderer.set_vertices(self._firsts[mesh], vertices, normals, stream)
        for name, values in ("vertices", vertices), ("normals", normals):
            if hasattr(values, "shape"):
                _arrays.check_shape(name, values.shape, f"{self._vertex_counts[mesh]} 3")
        for piece, (sources, is_reversed) in enumerate(self._pieces[mesh], self._firsts[mesh]):
            turned = _piece_normals(normals, sources, is_reversed)
            # The gathered copies are dropped at once, so they are waited for.
            renderer.set_vertices(piece, _gathered(vertices, sources), turned, None)


def _piece_normals(normals: Any, sources: Any, is_reversed: Any) -> Any:
    if normals is None or isinstance(normals, str):
        return normals
    turned = _gathered(normals, sources)
    if is_reversed.any():
        turned = _devices.on_host(turned).astype(np.float32)
        turned[is_reversed == 1] *= -1
    return turned


def _gathered(values: Any, rows: Any) -> Any:
    if not _arrays.is_on_gpu(values):
        return values[rows]
    with _devices.current(values):
        return values[rows]
