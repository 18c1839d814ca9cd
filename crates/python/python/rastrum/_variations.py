"""The times and the random light of a Ray job's views."""

from __future__ import annotations

import functools
import numbers
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _native
from ._environment import Environment
from ._objects import Columns
from ._renderer import Renderer
from ._scene import Scene
from ._settings import Settings

_MOST_FRAMES = 1 << 20

# It holds the decoded environments, so a process keeps it from one asset to the next.
_random_light = functools.lru_cache(1)(_native.RandomLight)


def asset_seed(seed: int | None, path: str) -> int:
    """That of `rastrum batch`, for an asset whose folder is named after its file or BOP scene."""
    given = _arrays.whole("seed", seed or 0, 2**64 - 1)
    name = Path(path).parent.name if _native.is_bop_scene(path) else Path(path).stem
    return _native.asset_seed(given, os.fsencode(name))


class Variations:
    """Fails for a bad argument when it is made."""

    def __init__(
        self,
        environments: str | os.PathLike[str] | None,
        random_lights: int | Sequence[int] | None,
        times: ArrayLike | None,
        settings: Settings,
    ) -> None:
        self.settings, self.folder, self.lights, self.times = settings, None, None, []
        self.has_times, self.spans_animation = (
            times is not None,
            isinstance(times, numbers.Integral),
        )
        if environments is not None:
            if settings.get("environment") is not None:
                raise ValueError("give environment or environments, not both")
            self.folder = os.path.abspath(_arrays.path("environments", environments))
        if random_lights is not None:
            if settings.get("lights") is not None:
                raise ValueError("give lights or random_lights, not both")
            _arrays.check_shape("random_lights", np.shape(random_lights), "", "2")
            ends = np.broadcast_to(random_lights, 2)
            self.lights = tuple(_arrays.whole("random_lights", end, 2**32 - 1) for end in ends)
            self.settings = settings | {"lights": "file"}
        if self.spans_animation:
            self.times = np.linspace(0, 1, _arrays.whole("times", times, _MOST_FRAMES)).tolist()
        elif times is not None:
            self.times = _arrays.finite("times", times, "n").tolist()
        if self.has_times and not self.times:
            raise ValueError("times is empty")
        self.is_random = self.folder is not None or self.lights is not None
        self.turns = settings.get("environment_turn") is None
        _native.RandomLight(self.lights, self.folder, self.turns)

    def times_of(self, scene: Scene, animation: str | int | None) -> list[float]:
        """The seconds at which to draw `scene`, which was loaded with `animation`."""
        if not self.spans_animation:
            return list(self.times)
        lengths = [seconds for name, seconds in scene.animations if name == str(animation)]
        lengths = lengths or [seconds for _, seconds in scene.animations][int(animation or 0) :]
        return [share * (lengths[0] if lengths else 0) for share in self.times]

    def blank(self) -> Columns:
        """One row of the columns that say what was drawn."""
        row: Columns = {"time": np.zeros(1)} if self.has_times else {}
        if self.folder is not None:
            row |= {"environment": np.full(1, "", object), "environment_turn": np.zeros(1)}
        if self.lights is not None:
            row["lights"] = np.zeros((1, max(self.lights[1], 1), 2, 3))
        return row

    def light(self, renderer: Renderer, seed: int, view: int, row: Columns) -> Settings:
        """Gives `renderer` the view's lights, notes its light in `row`, and returns its settings."""
        settings, up = self.settings.copy(), self.settings.get("up")
        source = _random_light(self.lights, self.folder, self.turns)
        upward = [0.0, 1.0, 0.0] if up is None else _arrays.finite("up", up, "3").tolist()
        environment, turn, lights = source.draw(renderer._native, seed, view, upward)
        if environment is not None:
            settings["environment"] = Environment._of(environment[1])
            settings["environment_turn"] = settings["environment_turn"] if turn is None else turn
            row["environment"][0] = environment[0]
            row["environment_turn"][0] = settings["environment_turn"]
        if lights:
            row["lights"][0, : len(lights)] = lights
        return settings
