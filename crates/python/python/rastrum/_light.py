"""The lights of a scene."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Literal

from numpy.typing import ArrayLike

from . import _arrays, _colors

# What each kind has, beside its colour and intensity.
_PARTS = {
    "directional": {"direction"},
    "point": {"position", "range"},
    "spot": {"position", "direction", "range", "inner_angle", "outer_angle"},
}
_UNSET = {
    "position": None,
    "direction": None,
    "range": math.inf,
    "inner_angle": 0.0,
    "outer_angle": 45.0,
}


@dataclass(frozen=True)
class Light:
    """A light as glTF and the TOML scene have it, in the world.

    A "directional" one needs the `direction` in which its light travels, and its `intensity` is in
    lux. A "point" needs a `position`, and a "spot" both. Theirs is in candela, and fades out at
    `range`. A spot fades between its two angles, which are in degrees from its axis.

    >>> sun = rastrum.Light("directional", direction=(0, -1, 0), intensity=3)
    >>> sun.replace(color=(1.0, 0.5, 0.25)).color
    (1.0, 0.5, 0.25)
    """

    kind: Literal["directional", "point", "spot"]
    _: KW_ONLY
    position: ArrayLike | None = None
    direction: ArrayLike | None = None
    color: ArrayLike = (1.0, 1.0, 1.0)
    intensity: float = 1.0
    range: float = math.inf
    inner_angle: float = 0.0
    outer_angle: float = 45.0

    def __post_init__(self) -> None:
        if self.kind not in _PARTS:
            raise ValueError(f"unknown light {self.kind!r}: use one of {', '.join(_PARTS)}")
        fields = vars(self)
        for name in "position", "direction":
            if fields[name] is not None:
                fields[name] = tuple(_arrays.finite(name, fields[name], "3").tolist())
            elif name in _PARTS[self.kind]:
                raise ValueError(f"a {self.kind} light needs a {name}")
        for name in "intensity", "range", "inner_angle", "outer_angle":
            fields[name] = float(_arrays.numbers(name, fields[name], ""))
        fields["color"] = tuple(_colors.linear("color", self.color, "3", glows=True).tolist())
        for name, unset in _UNSET.items():
            if fields[name] != unset and name not in _PARTS[self.kind]:
                raise ValueError(f"a {self.kind} light has no {name}")
        if fields["direction"] == (0, 0, 0):
            raise ValueError("direction must not be zero")
        if min(fields["color"]) < 0 or not 0 <= self.intensity < math.inf:
            raise ValueError("color and intensity must be finite and not negative")
        if not self.range > 0:
            raise ValueError(f"range is {self.range}, but must be positive")
        if not 0 <= self.inner_angle <= self.outer_angle <= 90:
            angles = f"{self.inner_angle} and {self.outer_angle}"
            raise ValueError(f"the angles are {angles}, but must rise from 0 to 90 degrees")

    def replace(self, **changes: Any) -> Light:
        """A copy with other values for some keywords."""
        return replace(self, **changes)


def light_of(record: Mapping[str, Any]) -> Light:
    """A file's light, as it is. It may be one that the constructor would refuse."""
    position, direction, angles = (record[key] for key in ("position", "direction", "angles"))
    light, intensity = object.__new__(Light), max(record["intensity"]) or 1.0
    vars(light).update(
        _UNSET,
        kind="spot" if angles else "point" if position else "directional",
        position=position and tuple(position),
        direction=direction and tuple(direction),
        color=tuple(value / intensity for value in record["intensity"]),
        intensity=intensity,
        range=record["range"] if position else math.inf,
    )
    for name, radians in zip(("inner_angle", "outer_angle"), angles or (), strict=False):
        vars(light)[name] = min(math.degrees(radians), 90.0)
    return light


def records(lights: Light | Iterable[Light]) -> list[dict[str, Any]]:
    def record(light: Any) -> dict[str, Any]:
        _arrays.instance_of("each light", light, Light)
        angles = [math.radians(light.inner_angle), math.radians(light.outer_angle)]
        return {
            "position": light.position,
            "direction": light.direction,
            "angles": angles if light.kind == "spot" else None,
            "intensity": [value * light.intensity for value in light.color],
            "range": light.range,
        }

    return [record(light) for light in ([lights] if isinstance(lights, Light) else lights)]
