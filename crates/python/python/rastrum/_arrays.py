"""What users give, as arrays of a known type and shape."""

from __future__ import annotations

import operator
import os
import reprlib
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _devices

Floats = NDArray[np.float64]
SizeLike = int | Sequence[int]

_MAX_U32 = 2**32 - 1
_LONGEST_PATH = 4096
# What inverting or multiplying in float32 leaves where there should be 0 or 1.
ROUNDING = 1e-4


class Tensor(Protocol):
    """An array of any library that speaks DLPack."""

    def __dlpack__(self) -> object: ...


is_on_gpu = _devices.is_on_gpu


def check_shape(name: str, shape: Sequence[int], *forms: str) -> None:
    """Each form is like "n 3", in which a word stands for any length."""
    for lengths in map(str.split, forms):
        pairs = zip(lengths, shape, strict=False)
        if len(lengths) == len(shape) and all(a.isalpha() or int(a) == b for a, b in pairs):
            return
    wanted = " or ".join(f"[{', '.join(form.split())}]" for form in forms)
    raise ValueError(f"{name} must have the shape {wanted}, not {list(shape)}")


def as_array(name: str, values: ArrayLike | Tensor) -> NDArray[Any]:
    """Real numbers on the host, in their own type."""
    if is_on_gpu(values):
        raise TypeError(f"{name} must be on the host, not on a GPU")
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} must be an array with rows of one length") from error
    if array.dtype.kind not in "fiu":
        found = reprlib.repr(values) if array.ndim == 0 else array.dtype
        raise TypeError(f"{name} must be real numbers, not {found}")
    return array


def numbers(
    name: str, values: ArrayLike | Tensor, *forms: str, dtype: DTypeLike = np.float64
) -> NDArray[Any]:
    """A dense copy. What is too large for `dtype` becomes infinite."""
    array = as_array(name, values)
    check_shape(name, array.shape, *forms)
    with np.errstate(over="ignore"):
        return np.array(array, dtype=dtype, order="C")


def dense(array: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    """`array` itself if the extension module can read it as it is, or else a copy."""
    with np.errstate(over="ignore"):
        # Older versions of NumPy do not export an array that is read-only.
        return np.require(array, dtype, ["C", "A", "W"])


def finite(
    name: str, values: ArrayLike | Tensor, *forms: str, dtype: DTypeLike = np.float64
) -> NDArray[Any]:
    array = numbers(name, values, *forms, dtype=dtype)
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite, not {array[~np.isfinite(array)].flat[0]}")
    return array


def indices(name: str, values: ArrayLike, count: int, *forms: str) -> NDArray[np.uint32]:
    """Whole numbers from 0 up to but not including `count`."""
    array = as_array(name, values)
    check_shape(name, array.shape, *forms)
    if array.size and array.dtype.kind == "f":
        raise TypeError(f"{name} must be integers, not {array.dtype}")
    for index in (int(array.min()), int(array.max())) if array.size else ():
        if not 0 <= index < min(count, _MAX_U32):
            raise ValueError(f"{name} must be from 0 to {count - 1}, but one is {index}")
    return np.array(array, dtype=np.uint32, order="C")


def poses(name: str, values: ArrayLike | Tensor) -> Floats:
    """One affine transform or many, as [n, 3, 4]."""
    array = finite(name, values, "4 4", "3 4", "n 4 4", "n 3 4")
    array = array.reshape(-1, *array.shape[-2:])
    if (np.abs(array[:, 3:] - (0, 0, 0, 1)) > ROUNDING).any():
        raise ValueError(f"the last row of {name} must be 0 0 0 1: is it transposed?")
    return np.ascontiguousarray(array[:, :3])


def square(poses: Floats) -> Floats:
    """[n, 3, 4] as [n, 4, 4]."""
    return np.concatenate([poses, np.broadcast_to((0, 0, 0, 1), (len(poses), 1, 4))], axis=1)


def shares(name: str, values: ArrayLike, *forms: str) -> Floats:
    """Numbers from 0 to 1."""
    array = finite(name, values, *forms)
    if (outside := np.abs(array - 0.5) > 0.5 + ROUNDING).any():
        raise ValueError(f"{name} must be from 0 to 1, not {array[outside].flat[0]:g}")
    return array


def whole(name: str, value: Any, most: int = 2**63) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {reprlib.repr(value)}") from None
    if not 0 <= number <= most:
        raise ValueError(
            f"{name} is {number}, which is {'too large' if number > 0 else 'negative'}"
        )
    return number


def size(value: SizeLike) -> tuple[int, int]:
    """A side, or a width and a height."""
    sides = as_array("size", value)
    check_shape("size", sides.shape, "", "2")
    width, height = (whole("size", side, _MAX_U32) for side in np.broadcast_to(sides, 2).tolist())
    if not width * height:
        raise ValueError(f"the size {width}x{height} is empty")
    return width, height


def path(name: str, value: Any) -> str:
    """A file's content in place of its path is named as such, and not quoted whole."""
    if not isinstance(value, str | bytes | os.PathLike):
        raise TypeError(f"{name} must be the path of a file, not {type(value).__name__}")
    text = os.fsdecode(value)
    if len(text) > _LONGEST_PATH or "\0" in text or ("\n" in text and not os.path.exists(text)):
        raise ValueError(f"{name} must be the path of a file, not content: {reprlib.repr(text)}")
    return text


def instance_of(name: str, value: object, kind: type) -> None:
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be a rastrum.{kind.__name__}, not {type(value).__name__}")
