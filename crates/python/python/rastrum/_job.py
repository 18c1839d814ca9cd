"""What a Ray job makes of one asset. It is apart from Ray, which is optional."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._cameras import DEFAULT_SIZE, Cameras
from ._files import DEFAULT_FPS
from ._objects import Asset, Columns, load_bop, object_columns, place
from ._renderer import Renderer
from ._scene import Scene, load
from ._settings import Settings, native_settings
from ._variations import Variations, asset_seed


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

    def __post_init__(self) -> None:
        how = native_settings(self.size or DEFAULT_SIZE, self.outputs, self.settings)
        self.layouts = dict(zip(self.outputs, how.layouts(), strict=True))
        if self.video is not None:
            _native.check_video(f"video.{self.video}", "color", self.fps)
            if self.layouts.get("color") != (4, "uint8"):
                raise ValueError("a video needs the output 'color' and encoding='srgb8'")
        elif self.fps is not None:
            raise ValueError("fps does nothing without video")
        _calibration(self._cameras(Scene([]), asset_seed(self.seed, ""), []))

    def draw(self, renderer: Renderer, path: str) -> Columns:
        """A row for each camera at each time. A camera's times come in a row."""
        seed = asset_seed(self.seed, path)
        asset = self._load(path, seed)
        renderer.set_scene(asset.scene)
        how = native_settings(asset.cameras.size or DEFAULT_SIZE, self.outputs, self.settings)
        if self.variations.is_random or self.objects or asset.times or asset.images:
            columns = self._draw_in_turn(renderer, asset, how, seed)
        else:
            columns = renderer.render(asset.cameras, self.outputs, **self.settings)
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
        if self.objects:
            row |= object_columns(size, [], [], [])
        return row if self.video is None else row | {"video": np.full(1, b"", object)}

    def _load(self, path: str, seed: int) -> Asset:
        if not _native.is_bop_scene(path):
            scene = load(path, keep_animations=self.variations.has_times, **self.loading)
            times = self.variations.times_of(scene, self.loading.get("animation"))
            return Asset(scene, self._cameras(scene, seed, times), times)
        is_aimed = isinstance(self.views, Cameras) or self.ranges or self.loading.get("normalize")
        if is_aimed or self.variations.has_times:
            raise ValueError(
                f"{path}: a BOP scene has its own cameras and poses: "
                "leave out cameras, fov, elevation, distance, times and normalize"
            )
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
            for time in asset.times or [0.0]:
                row = self.variations.blank()
                if asset.times:
                    row["time"][0] = time
                    if asset.scene.animations:
                        renderer.set_time(time)
                settings = self.variations.light(renderer, seed, view, row)
                row |= renderer.render(camera, self.outputs, **settings)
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
