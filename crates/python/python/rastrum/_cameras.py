"""Batches of cameras, in the conventions of OpenCV and of OpenGL."""

from __future__ import annotations

import functools
import math
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _native
from ._arrays import ROUNDING, Floats, SizeLike
from ._read_only import ReadOnly

if TYPE_CHECKING:
    from ._scene import Scene

DEFAULT_SIZE = (512, 512)
# Depth is reversed, so a close near plane and no far plane cost no precision.
NEAR = 1e-3
# The twin of `Row` in cameras.rs.
ROW = np.dtype(
    [
        ("pose", "f8", (3, 4)),
        ("lens", "f8", 4),
        ("near", "f8"),
        ("far", "f8"),
        ("coefficients", "f8", 9),
        ("size", "u4", 2),
        ("projection", "u4"),
        ("distortion", "u4"),
    ]
)
_PERSPECTIVE, _ORTHOGRAPHIC, _PINHOLE = range(3)
_RADIAL_TANGENTIAL, _FISHEYE = 1, 2
# Where OpenCV's k1, k2, p1, p2, k3, k4, k5 and k6 stand among a row's coefficients.
_OPENCV_PLACES = [0, 1, 7, 8, 2, 4, 5, 6]
# Turns a camera with y down and z ahead into one with y up and z behind, and back.
_FLIP = np.array([[1.0], [-1.0], [-1.0]])


class Cameras(ReadOnly):
    """Any number of views, each with a pose, a lens and the size of its image.

    The class methods make them. An argument is either for all views or has one item for each.
    A size is (width, height), or one side. Indexing and `concatenate` give new batches.

    >>> cameras = rastrum.Cameras.look_at([[0, 0, 3], [3, 0, 0], [0, 0, -3]], fov=60)
    >>> len(cameras), len(cameras[1:]), cameras.size
    (3, 2, (512, 512))
    """

    _advice = "make new Cameras, or pass size= to render"
    _rows: NDArray[Any]
    _names: tuple[str, ...]

    def __init__(self) -> None:
        raise TypeError("use Cameras.from_opencv, from_opengl, look_at or around to make cameras")

    @classmethod
    def _of(cls, rows: bytes, names: Iterable[str] | None = None) -> Cameras:
        _native.check_cameras(rows)
        cameras = cls.__new__(cls)
        cameras._rows = np.frombuffer(rows, ROW)
        cameras._names = ("",) * len(cameras._rows) if names is None else tuple(names)
        return cameras

    @classmethod
    def from_opencv(
        cls,
        intrinsics: ArrayLike,
        world_to_camera: ArrayLike,
        size: SizeLike,
        *,
        distortion: ArrayLike | None = None,
        fisheye: bool = False,
        near: ArrayLike = NEAR,
        far: ArrayLike = math.inf,
    ) -> Cameras:
        """Cameras with x to the right, y down and z ahead, whose first pixel's centre is (0, 0).

        `intrinsics` is K, 3×3, and `world_to_camera` is [R | t], 3×4 or 4×4. `distortion` is k1,
        k2, p1, p2 and optionally k3, or k3 to k6. For a `fisheye` it is k1 to k4.

        >>> K = [[500, 0, 319.5], [0, 500, 239.5], [0, 0, 1]]
        >>> rastrum.Cameras.from_opencv(K, np.eye(4), (640, 480))
        Cameras(views=1, size=(640, 480))
        """
        k = _arrays.finite("intrinsics", intrinsics, "3 3", "n 3 3").reshape(-1, 3, 3)
        if (np.abs(k[:, [0, 1, 2, 2, 2], [1, 0, 0, 1, 2]] - (0, 0, 0, 0, 1)) > ROUNDING).any():
            raise ValueError("intrinsics must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]")
        extent = _arrays.size(size)
        lens = (k[:, [0, 1, 0, 1], [0, 1, 2, 2]] + (0, 0, 0.5, 0.5)) / np.tile(extent, 2)
        coefficients = _coefficients(distortion, fisheye)
        rows = _rows(
            pose=_FLIP * _arrays.poses("world_to_camera", world_to_camera),
            lens=lens,
            coefficients=coefficients,
            near=_scalars("near", near),
            far=_scalars("far", far),
        )
        rows["size"], rows["projection"] = extent, _PINHOLE
        rows["distortion"] = _FISHEYE if fisheye else coefficients.any(axis=1) * _RADIAL_TANGENTIAL
        return cls._of(rows.tobytes())

    @classmethod
    def from_opengl(
        cls, projection: ArrayLike, view: ArrayLike, size: SizeLike | None = None
    ) -> Cameras:
        """Cameras with x to the right, y up and z behind. Both matrices multiply column vectors.

        `projection` is 4×4, as glFrustum or glOrtho make it, and `view` takes the world to the
        camera. Row 0 of an image is still its top. Without a size, `render` must be given one.

        >>> frustum = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, -1, -0.2], [0, 0, -1, 0]]
        >>> rastrum.Cameras.from_opengl(frustum, np.eye(4), 256)
        Cameras(views=1, size=(256, 256))
        """
        p = _arrays.finite("projection", projection, "4 4", "n 4 4").reshape(-1, 4, 4)
        rows = _rows(pose=_arrays.poses("view", view), **_opengl_lenses(p))
        parallel = rows["projection"] == _ORTHOGRAPHIC
        # A parallel projection is moved off its centre by moving the camera.
        rows["pose"][parallel, :2, 3] += rows["lens"][parallel, 2:]
        rows["size"] = 0 if size is None else _arrays.size(size)
        return cls._of(rows.tobytes())

    @classmethod
    def look_at(
        cls,
        eye: ArrayLike,
        target: ArrayLike = (0.0, 0.0, 0.0),
        *,
        up: ArrayLike = (0.0, 1.0, 0.0),
        fov: ArrayLike | None = None,
        ortho: ArrayLike | None = None,
        size: SizeLike = DEFAULT_SIZE,
        near: ArrayLike = NEAR,
        far: ArrayLike | None = None,
    ) -> Cameras:
        """Cameras at `eye`. `fov` is in degrees from top to bottom, and 40 by default.

        With `ortho` they are orthographic, and show that height of the world. Such a camera needs a
        far plane, which by default is ten times as far away as its target.

        >>> rastrum.Cameras.look_at(eye=(0, 0, 3), target=[[0, 0, 0], [1, 0, 0]], size=(64, 48))
        Cameras(views=2, size=(64, 48))
        """
        given = {"eye": eye, "target": target, "up": up}
        aims = {
            name: _arrays.finite(name, it, "3", "n 3").reshape(-1, 3) for name, it in given.items()
        }
        if fov is not None and ortho is not None:
            raise TypeError("a camera has fov or ortho, not both")
        name, lens = ("fov", 40.0 if fov is None else fov) if ortho is None else ("ortho", ortho)
        lenses, end = _scalars(name, lens), math.inf if far is None else far
        planes = {"near": _scalars("near", near), "far": _scalars("far", end)}
        count = _common_length(**aims, **{name: lenses}, **planes)
        rows = _rows(lens=np.broadcast_to(lenses[:, None] * (1, 0, 0, 0), (count, 4)), **planes)
        rows["size"] = _arrays.size(size)
        rows["projection"] = _PERSPECTIVE if ortho is None else _ORTHOGRAPHIC
        stacked = np.stack([np.broadcast_to(aim, (count, 3)) for aim in aims.values()], axis=1)
        if ortho is not None and far is None:
            rows["far"] = 10 * np.linalg.norm(stacked[:, 0] - stacked[:, 1], axis=1)
        return cls._of(_native.look_at(rows.tobytes(), stacked.tobytes()))

    @classmethod
    def around(
        cls,
        scene: Scene,
        views: str | None = None,
        *,
        size: SizeLike = DEFAULT_SIZE,
        fov: ArrayLike = 40.0,
        elevation: ArrayLike | None = None,
        distance: ArrayLike | None = None,
        up: ArrayLike = (0.0, 1.0, 0.0),
        seed: int | None = None,
        times: ArrayLike = (),
    ) -> Cameras:
        """Cameras that frame `scene`: one, or "orbit:N", "sphere:N", "random:N" or "hammersley:N".

        They stand where the command line's `--views` and `--seed` put them. They have no far plane
        and a close near one, so that what moves later is not cut off. `fov`, `elevation` and
        `distance` are each a number, or a range (least, most) from which every view draws its own.
        With `times`, they frame the scene's poses at all those seconds of its animation.

        >>> rastrum.Cameras.around(rastrum.load("builtin:demo"), "sphere:24", size=128)
        Cameras(views=24, size=(128, 128))
        """
        from ._scene import Scene

        _arrays.instance_of("scene", scene, Scene)
        framed = _native.around(
            scene._native,
            None if views is None else str(views),
            _arrays.size(size),
            (_range("fov", fov), _range("elevation", elevation), _range("distance", distance)),
            (_arrays.finite("up", up, "3").tolist(), _scalars("times", times).tolist()),
            None if seed is None else _arrays.whole("seed", seed, 2**64 - 1),
        )
        rows = np.frombuffer(framed, ROW).copy()
        rows["near"], rows["far"] = rows["near"].min() * NEAR, math.inf
        return cls._of(rows.tobytes())

    @classmethod
    def concatenate(cls, batches: Iterable[Cameras]) -> Cameras:
        """The views of all `batches`, in order."""
        batches = list(batches)
        for batch in batches:
            _arrays.instance_of("each batch", batch, Cameras)
        names = [name for batch in batches for name in batch._names]
        return cls._of(b"".join(batch._rows.tobytes() for batch in batches), names)

    @property
    def names(self) -> tuple[str, ...]:
        """Each view's name in the file that it came from, or an empty one."""
        return self._names

    @property
    def size(self) -> tuple[int, int] | None:
        """The (width, height) of the views, if they have one and all agree."""
        return self._size

    @functools.cached_property
    def _size(self) -> tuple[int, int] | None:
        sizes = self._rows["size"]
        if not (len(sizes) and sizes.all() and (sizes == sizes[0]).all()):
            return None
        return int(sizes[0, 0]), int(sizes[0, 1])

    @property
    def fisheye(self) -> NDArray[np.bool_]:
        """Whether each view's lens is a fisheye."""
        return np.array(self._rows["distortion"] == _FISHEYE)

    @property
    def distortion(self) -> Floats:
        """Each view's `distortion` for `from_opencv`, as [n, 8]. A fisheye's last four are 0."""
        coefficients, fisheye = self._rows["coefficients"], self.fisheye
        if coefficients[~fisheye, 3].any():
            raise ValueError("a lens has nerfstudio's k4, a factor of r^8, which OpenCV lacks")
        return np.where(fisheye[:, None], coefficients[:, :8], coefficients[:, _OPENCV_PLACES])

    def to_opengl(self) -> tuple[Floats, Floats]:
        """The `projection` and `view` of `from_opengl`, each [n, 4, 4]. Distortion is left out."""
        p = np.frombuffer(_native.clip_from_view(self._rows.tobytes())).reshape(-1, 4, 4).copy()
        # Rastrum's depth falls from 1 to 0 where OpenGL's rises from -1 to 1.
        p[:, 2] = p[:, 3] - 2 * p[:, 2]
        return p, _arrays.square(self._rows["pose"])

    def to_opencv(self) -> tuple[Floats, Floats]:
        """The `intrinsics` [n, 3, 3] and `world_to_camera` [n, 4, 4] of `from_opencv`.

        Its other arguments are the properties `distortion` and `fisheye`.
        """
        sizes, p = self._rows["size"], self.to_opengl()[0]
        if (self._rows["projection"] == _ORTHOGRAPHIC).any() or not sizes.all():
            raise ValueError("only perspective cameras that have a size have intrinsics")
        k = np.tile(np.eye(3), (len(self), 1, 1))
        k[:, [0, 1], [0, 1]] = p[:, [0, 1], [0, 1]] * sizes / 2
        k[:, :2, 2] = (1 + p[:, :2, 2] * (-1, 1)) * sizes / 2 - 0.5
        return k, _arrays.square(_FLIP * self._rows["pose"])

    def save(self, path: str | os.PathLike[str], names: Iterable[str] | None = None) -> None:
        """Writes a transforms.json, which `load_cameras` and nerfstudio read. It has no planes.

        `names` are the paths of the views' pictures, by default their own `names`.

        >>> rastrum.Cameras.look_at((0, 0, 3), size=64).save("transforms.json", ["front.png"])
        >>> rastrum.load_cameras("transforms.json")
        Cameras(views=1, size=(64, 64))
        """
        chosen = [os.fspath(name) for name in (self._names if names is None else names)]
        if isinstance(names, str) or len(chosen) != len(self):
            raise ValueError(f"names must be a list with one for each of the {len(self)} views")
        if not self._rows["size"].all():
            raise ValueError("only cameras that have a size can be saved")
        _native.save_cameras(_arrays.path("path", path), self._rows.tobytes(), chosen)

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, views: int | slice | Sequence[int] | NDArray[Any]) -> Cameras:
        chosen = np.arange(len(self))[views].reshape(-1)
        return self._of(self._rows[chosen].tobytes(), (self._names[view] for view in chosen))

    def __iter__(self) -> Iterator[Cameras]:
        for row, name in zip(self._rows, self._names, strict=True):
            yield self._of(row.tobytes(), [name])

    def __repr__(self) -> str:
        return f"Cameras(views={len(self)}, size={self.size})"


def load_cameras(
    path: str | os.PathLike[str], *, undo_applied_transform: bool | None = None
) -> Cameras:
    """Reads a transforms.json, a COLMAP model or an OpenCV calibration, with its distortion.

    A view whose pose is not finite is skipped, and a warning names it. `undo_applied_transform`
    says whether poses that nerfstudio has moved go back to the original coordinates. If it is not
    given they stay, with a warning.

    >>> import json
    >>> frame = {"file_path": "front", "transform_matrix": np.eye(4).tolist()}
    >>> with open("transforms.json", "w") as file:
    ...     json.dump({"camera_angle_x": 0.7, "frames": [frame]}, file)
    >>> rastrum.load_cameras("transforms.json").names
    ('front',)
    """
    rows, names, remarks = _native.load_cameras(_arrays.path("path", path), undo_applied_transform)
    for remark in remarks:
        warnings.warn(f"{os.fsdecode(path)}: {remark}", stacklevel=2)
    return Cameras._of(rows, names)


def _range(name: str, value: ArrayLike | None) -> list[float] | None:
    if value is None:
        return None
    return list(np.broadcast_to(_arrays.finite(name, value, "", "2"), 2).tolist())


def _scalars(name: str, values: ArrayLike) -> Floats:
    return _arrays.numbers(name, values, "", "n").reshape(-1)


def _common_length(**arrays: NDArray[Any]) -> int:
    lengths = {name: len(array) for name, array in arrays.items() if len(array) != 1}
    if len(set(lengths.values())) > 1:
        counts = ", ".join(f"{length} of {name}" for name, length in lengths.items())
        raise ValueError(f"there must be one of each for all views or for every view, not {counts}")
    return max(lengths.values(), default=1)


def _rows(**fields: NDArray[Any]) -> NDArray[Any]:
    rows = np.zeros(_common_length(**fields), ROW)
    for name, values in fields.items():
        rows[name] = values
    return rows


def _coefficients(distortion: ArrayLike | None, fisheye: bool) -> Floats:
    if distortion is None:
        return np.zeros((1, 9))
    counts = [4, 8] if fisheye else [4, 5, 8]
    given = _arrays.as_array("distortion", distortion)
    # cv2.fisheye gives a column.
    given = given[:, 0] if given.shape[1:] == (1,) else given
    forms = [f"{views}{count}" for views in ("", "n ") for count in counts]
    given = np.atleast_2d(_arrays.finite("distortion", given, *forms))
    if fisheye and given[:, 4:].any():
        raise ValueError("a fisheye's distortion is k1 to k4, so the rest must be 0")
    given = given[:, :4] if fisheye else given
    coefficients = np.zeros((len(given), 9))
    coefficients[:, range(4) if fisheye else _OPENCV_PLACES[: given.shape[1]]] = given
    return coefficients


def _opengl_lenses(p: Floats) -> dict[str, NDArray[Any]]:
    """An orthographic lens is its height and width, and then how far it is off centre."""
    parallel = np.abs(p[:, 3, 3] - 1) <= ROUNDING
    shift = np.where(parallel[:, None], p[:, :2, 3], p[:, :2, 2])
    scale, slope, offset = p[:, [0, 1], [0, 1]], p[:, 2, 2], p[:, 2, 3]
    expected = np.zeros_like(p)
    expected[:, [0, 1], [0, 1]], expected[:, 2, 2:] = scale, p[:, 2, 2:]
    expected[parallel, :2, 3], expected[parallel, 3, 3] = shift[parallel], 1
    expected[~parallel, :2, 2], expected[~parallel, 3, 2] = shift[~parallel], -1
    if (np.abs(p - expected) > ROUNDING).any() or (slope >= 0).any():
        raise ValueError("projection is not one that glFrustum or glOrtho makes: is it transposed?")
    if (scale <= 0).any():
        raise ValueError("projection flips an axis, but row 0 of an image is already its top")
    with np.errstate(divide="ignore", invalid="ignore"):
        near = np.where(parallel, (offset + 1) / slope, offset / (slope - 1))
        far = np.where(parallel, (offset - 1) / slope, offset / (slope + 1))
    pinhole = np.hstack([scale / 2, (1 + shift * (-1, 1)) / 2])
    box = np.hstack([2 / scale[:, ::-1], shift / scale])
    return {
        "projection": np.where(parallel, _ORTHOGRAPHIC, _PINHOLE),
        "lens": np.where(parallel[:, None], box, pinhole),
        "near": near,
        # A slope of -1, or just over it for safety, stands for no far plane.
        "far": np.where(~parallel & (slope >= -1), math.inf, far),
    }
