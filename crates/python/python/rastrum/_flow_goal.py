"""A Ray job's `flow_to`: the second state of each view, as the command's `--flow-to` gives it."""

from __future__ import annotations

from collections.abc import Sequence

from . import _arrays
from ._flow import FlowTo
from ._objects import Asset

# How many frames and how many views each word leads on.
_STEPS = {
    "next-frame": (1, 0),
    "previous-frame": (-1, 0),
    "next-view": (0, 1),
    "previous-view": (0, -1),
}


class FlowGoal:
    """Fails if a job of that many `views` and `frames` has no such second state."""

    def __init__(self, flow_to: str | float | None, views: int, frames: int) -> None:
        if flow_to is None:
            flow_to = "next-frame" if frames > 1 else "next-view"
        self.frame_step, self.view_step = 0, 0
        self.seconds: float | None = None
        if not isinstance(flow_to, str):
            self.seconds = float(_arrays.finite("flow_to", flow_to, ""))
        elif flow_to in _STEPS:
            self.frame_step, self.view_step = _STEPS[flow_to]
        else:
            words = ", ".join(_STEPS)
            raise ValueError(f"flow_to is {flow_to!r}: use one of {words}, or a number of seconds")
        if self.frame_step and frames < 2:
            raise ValueError("flow to another frame needs two times or more")
        if self.view_step and views < 2:
            raise ValueError(
                "flow needs a second state: give several times or views, or seconds as flow_to"
            )

    def of(self, asset: Asset, views: Sequence[int], frame: int) -> FlowTo:
        """For some of the asset's cameras, at the time of `frame`."""
        times, time = asset.times, self.seconds
        if self.frame_step and 0 <= frame + self.frame_step < len(times):
            time = times[frame + self.frame_step]
        elif self.frame_step:
            time = 2 * times[frame] - times[frame - self.frame_step]
        others = [(view + self.view_step) % len(asset.cameras) for view in views]
        return FlowTo(asset.cameras[others], time=time if asset.scene.animations else None)
