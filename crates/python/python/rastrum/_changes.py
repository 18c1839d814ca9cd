"""Changes to a scene, in the form that a renderer or a copy of the scene takes them."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _colors, _light
from ._material import SLOTS, Material, Picture

# A kind, an index and a value.
Change = tuple[str, int, Any]


def find(noun: str, which: int | str, names: Sequence[str]) -> int:
    """The place among `names` of a name that only one has, or of a place."""
    if not isinstance(which, str):
        if (index := _arrays.whole(noun, which)) >= len(names):
            raise ValueError(f"there is no {noun} {index}: the scene has {len(names)}")
        return index
    count = names.count(which)
    if count > 1:
        raise ValueError(f"{count} {noun}s are named {which!r}: pass the place of one")
    if not count:
        raise ValueError(f"there is no {noun} {which!r}: the scene's first are {list(names[:20])}")
    return names.index(which)


def flags(name: str, values: ArrayLike, *forms: str) -> NDArray[np.uint8]:
    array = np.asarray(values)
    if array.dtype != bool:
        array = _arrays.as_array(name, values)
    _arrays.check_shape(name, array.shape, *forms)
    if array.size and array.dtype.kind == "f":
        raise TypeError(f"{name} must be booleans or integers, not {array.dtype}")
    return np.array(array != 0, np.uint8, order="C")


def visible(first: int, values: ArrayLike, *forms: str) -> Change:
    return "visible", first, flags("visible", values, *forms).reshape(-1)


def tints(first: int, values: ArrayLike, *forms: str) -> Change:
    return "tints", first, _colors.linear("tints", values, *forms, glows=True)


def lights(values: _light.Light | Iterable[_light.Light]) -> Change:
    return "lights", 0, _light.records(values)


class Pictures:
    """Which pictures a scene holds, and which of them its materials use."""

    def __init__(self, keys: Iterable[object], materials: Iterable[dict[str, Any]]) -> None:
        self.keys = list(keys)
        self._used = [_indices(material) for material in materials]

    def give(self, index: int, material: Material) -> list[Change]:
        """The changes that replace a material. A new picture takes the place of an unused one."""
        _arrays.instance_of("material", material, Material)
        changes: list[Change] = []
        wanted = {texture._picture.key for texture in material._textures.values()}
        self._used[index] = {place for place, key in enumerate(self.keys) if key in wanted}

        def place_of(picture: Picture) -> int:
            if picture.key not in self.keys:
                used = set().union(*self._used)
                place = next(it for it in itertools.count() if it not in used)
                self.keys[place : place + 1] = [picture.key]
                self._used[index].add(place)
                changes.append(("texture", place, picture.source))
            return self.keys.index(picture.key)

        record = material._record(place_of)
        self._used[index] = _indices(record)
        return [*changes, ("material", index, record)]


def _indices(material: dict[str, Any]) -> set[int]:
    return {material[slot]["picture"] for slot in SLOTS if material.get(slot)}
