"""What a Ray job makes of one asset. It is apart from Ray, which is optional."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arrays, _native
from ._cameras import DEFAULT_SIZE, Cameras
from ._files import DEFAULT_FPS
from ._flow import FlowTo
from ._objects import Asset, Columns, load_bop, object_columns, place
from ._renderer import Renderer
from ._scene import Scene, load
from ._settings import Settings, native_settings
from ._variations import Variations, asset_seed

_CHANNEL = "channel:"


@dataclass
class Job:
    """Fails for a bad argument when it is made, rather than once for each asset."""

    views: str | Cameras
    outputs: list[str]
    settings: Settings
    variations: Variations
    # None is the default, or for a BOP scene its own.
    size: tuple[int, int] | None
    ranges: Mapping[str, Any]
    seed: int | None
    # Keywords of `load`.
    loading: Mapping[str, Any]
    allow_incomplete: bool = False
    objects: bool = False
    bop_models: str | None = None
    video: str | None = None
    fps: float | None = None
    flow_to: str | float | None = None

    def __post_init__(self) -> None:
        # Flow and channels are made from the weights, and need the files that those do.
        self.drawn = ["barycentric" if _native.is_derived(it) else it for it in self.outputs]
        self.drawn = list(dict.fromkeys(self.drawn))
        self.channels = [name for name in self.outputs if name.startswith(_CHANNEL)]
        how = native_settings(self.size or DEFAULT_SIZE, self.drawn, self.settings)
        layouts = dict(zip(self.drawn, how.layouts(), strict=True)) | {"flow": (2, "float32")}
        # Only an asset tells a channel's width.
        self.layouts = {name: layouts.get(name, (1, "float32")) for name in self.outputs}
        if self.video is not None:
            _native.check_video(f"video.{self.video}", "color", self.fps)
            if self.layouts.get("color") != (4, "uint8"):
                raise ValueError("a video needs the output 'color' and encoding='srgb8'")
        elif self.fps is not None:
            raise ValueError("fps does nothing without video")
        cameras = self._cameras(Scene([]), asset_seed(self.seed, ""), [])
        _calibration(cameras)
        self.goal: str | None = None
        self.has_second_time = False
        if "flow" in self.outputs:
            given, frames = self.flow_to, len(self.variations.times)
            if not (given is None or isinstance(given, str)):
                given = str(_arrays.finite("flow_to", given, "").item())
            self.goal, self.has_second_time = _native.flow_goal(given, len(cameras), frames)
        elif self.flow_to is not None:
            raise ValueError("flow_to does nothing without the output 'flow'")

    def draw(self, renderer: Renderer, path: str) -> Columns:
        """A row for each camera at each time. A camera's times come in a row."""
        seed = asset_seed(self.seed, path)
        asset = self._load(path, seed)
        renderer.set_scene(asset.scene)
        how = native_settings(asset.cameras.size or DEFAULT_SIZE, self.drawn, self.settings)
        if self.variations.is_random or self.objects or asset.times or asset.images:
            columns = self._draw_in_turn(renderer, asset, how, seed)
        else:
            flow_to = self._second_state(asset, range(len(asset.cameras)), 0)
            columns = renderer.render(asset.cameras, self.outputs, flow_to=flow_to, **self.settings)
        columns |= self._channel_cells(columns)
        if "triangle" in columns and columns["triangle"].itemsize > 4:
            raise ValueError("its triangle ids take 64 bits, and the column has 32")
        if self.video is not None:
            columns["video"] = self._videos(columns["color"], asset.times)
        views = np.repeat(np.arange(len(asset.cameras)), max(len(asset.times), 1))
        numbers = np.array([image[0] for image in asset.images]) if asset.images else views
        missing = ", ".join(asset.scene._missing.needed_by(how))
        error = f"{path}: it lacks {missing}" if missing and not self.allow_incomplete else ""
        return _labels(numbers, error, missing) | _calibration(asset.cameras[views]) | columns

    def failure(self, cause: str) -> Columns:
        size, row = self.size or DEFAULT_SIZE, _labels(np.array([-1]), cause, "")
        calibration = _calibration(Cameras.look_at((0, 0, 1)))
        row |= {name: np.zeros_like(column) for name, column in calibration.items()}
        row |= self.variations.blank()
        for name, (channels, kind) in self.layouts.items():
            row[name] = np.zeros((1, *size[::-1], channels), kind)
        row |= self._channel_cells(row)
        if self.objects:
            row |= object_columns(size, [], [], [])
        return row if self.video is None else row | {"video": np.full(1, b"", object)}

    def _channel_cells(self, columns: Columns) -> Columns:
        """Assets may differ in a channel's width, so each cell is an array of its own."""
        return {name: np.fromiter(columns[name], object) for name in self.channels}

    def _second_state(self, asset: Asset, views: Sequence[int], frame: int) -> FlowTo | None:
        if self.goal is None:
            return None
        states = _native.second_states(self.goal, views, len(asset.cameras), frame, asset.times)
        time = states[0][1] if asset.scene.animations else None
        return FlowTo(asset.cameras[[camera for camera, _ in states]], time=time)

    def _load(self, path: str, seed: int) -> Asset:
        if not _native.is_bop_scene(path):
            plays = self.variations.has_times or self.has_second_time
            channels = [name.removeprefix(_CHANNEL) for name in self.channels]
            scene = load(path, keep_animations=plays, channels=channels, **self.loading)
            times = self.variations.times_of(scene, self.loading.get("animation"))
            return Asset(scene, self._cameras(scene, seed, times), times)
        is_aimed = isinstance(self.views, Cameras) or self.ranges or self.loading.get("normalize")
        if is_aimed or self.variations.has_times:
            raise ValueError(
                f"{path}: a BOP scene has its own cameras and poses: "
                "leave out cameras, fov, elevation, distance, times and normalize"
            )
        if self.goal or self.channels:
            raise ValueError(f"{path}: a job cannot draw flow or channels of a BOP scene")
        return load_bop(path, self.size, self.bop_models, bool(self.loading.get("confine")))

    def _cameras(self, scene: Scene, own_seed: int, times: list[float]) -> Cameras:
        size = self.size or DEFAULT_SIZE
        if not isinstance(self.views, Cameras):
            given = self.settings.get("up")
            up = (0, 1, 0) if given is None else given
            has_range = any(np.ptp(it) > 0 for it in self.ranges.values())
            is_random = has_range or str(self.views).startswith(("random", "hammersley"))
            seed = own_seed if is_random else self.seed
            return Cameras.around(
                scene, self.views, size=size, up=up, seed=seed, times=times, **self.ranges
            )
        rows = self.views._rows.copy()
        rows["size"] = size
        return Cameras._of(rows.tobytes())

    def _draw_in_turn(
        self, renderer: Renderer, asset: Asset, how: _native.Settings, seed: int
    ) -> Columns:
        survey, rows = _native.Survey(renderer._native) if self.objects else None, []
        for view, camera in enumerate(asset.cameras):
            placed = place(renderer, asset, view) if survey or asset.images else []
            indices, poses = [it[0] for it in placed], [it[1] for it in placed]
            ids = [asset.scene.objects[index].id for index in indices]
            for frame, time in enumerate(asset.times or [0.0]):
                row = self.variations.blank()
                if asset.times:
                    row["time"][0] = time
                    if asset.scene.animations:
                        renderer.set_time(time)
                settings = self.variations.light(renderer, seed, view, row)
                flow_to = self._second_state(asset, [view], frame)
                row |= renderer.render(camera, self.outputs, flow_to=flow_to, **settings)
                if survey:
                    found = survey.view(renderer._native, camera._rows.tobytes(), how, indices)
                    row |= object_columns(camera.size or DEFAULT_SIZE, ids, poses, found)
                rows.append(row)
        return {name: np.concatenate([row[name] for row in rows]) for name in rows[0]}

    def _videos(self, color: NDArray[np.uint8], times: list[float]) -> NDArray[Any]:
        """One for each camera's times, or else one of all views, each in its first row."""
        step = abs(times[1] - times[0]) if len(times) > 1 else 0
        fps, frames = self.fps or (1 / step if step else DEFAULT_FPS), len(times) or len(color)
        videos = np.full(len(color), b"", object)
        for first in range(0, len(color), frames):
            some = color[first : first + frames]
            videos[first] = _native.encode_video(f"video.{self.video}", some, fps)
        return videos


def _labels(views: NDArray[Any], error: str, missing: str) -> Columns:
    texts = {"error": error, "missing": missing}
    return {"view": views} | {name: np.full(len(views), it, object) for name, it in texts.items()}


def _calibration(cameras: Cameras) -> Columns:
    intrinsics, world_to_camera = cameras.to_opencv()
    matrices = {"intrinsics": intrinsics, "world_to_camera": world_to_camera}
    return {**matrices, "distortion": cameras.distortion, "fisheye": cameras.fisheye}
