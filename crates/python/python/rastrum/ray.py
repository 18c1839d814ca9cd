"""Rendering many files on a Ray cluster, with one actor for each GPU. It needs `rastrum[ray]`."""

from __future__ import annotations

import os
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import ray
import ray.data
from numpy.typing import ArrayLike

from . import Cameras, DeviceError, Renderer, Scene, Settings, _arrays, _native
from ._arrays import SizeLike
from ._environment import as_environment
from ._job import Job
from ._objects import Columns
from ._renderer import Backend
from ._settings import output_names
from ._variations import Variations

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["render"]

_MOST_DEATHS = 3


def render(
    assets: ray.data.Dataset | Iterable[str | os.PathLike[str]],
    views: str | Cameras = "orbit:8",
    outputs: str | Iterable[str] = "color",
    *,
    size: SizeLike | None = None,
    normalize: bool = False,
    confine: bool = False,
    allow_incomplete: bool = False,
    seed: int | None = None,
    fov: ArrayLike | None = None,
    elevation: ArrayLike | None = None,
    distance: ArrayLike | None = None,
    environments: str | os.PathLike[str] | None = None,
    random_lights: int | Sequence[int] | None = None,
    times: ArrayLike | None = None,
    animation: str | int | None = None,
    flow_to: str | float | None = None,
    variant: str | int | None = None,
    objects: bool = False,
    bop_models: str | os.PathLike[str] | None = None,
    video: Literal["gif", "apng", "webp", "mp4"] | None = None,
    fps: float | None = None,
    backend: Backend = "auto",
    actors: int | None = None,
    memory_limit: int | None = None,
    **settings: Unpack[Settings],
) -> ray.data.Dataset:
    """A lazy dataset with a row for each view of each asset.

    `assets` are paths that every node can read, or a dataset whose column "path" holds them.
    `views` is as for `Cameras.around`, with `fov`, `elevation`, `distance` and the setting `up`, or
    the cameras for all assets. Each view draws one of the folder `environments`, which every node
    must be able to read, and a number of `random_lights` from (least, most). Each is drawn at all
    the `times` of an asset's `animation`: seconds, or how many from its start to its end. What is
    random differs for each asset, by `seed` and the name of its file, and is what `rastrum batch`
    draws.

    The output "flow" leads to `flow_to`: "next-frame", "previous-frame", "next-view",
    "previous-view" or seconds. By default it is the next of several `times`, or else the next view.

    A BOP scene's scene_gt.json has its own views, and its models are the dataset's or in
    `bop_models`. `objects` adds each object's id, pose, masks, boxes and visible share. `video`
    adds the bytes of a file of each camera's times, or else of all views, to its first row.

    A row has the asset's own columns, "view", "error", "missing", the arguments of
    `Cameras.from_opencv`, and each output as [height, width, channels]. An asset's column that has
    one of these names gets "asset_" before it.

    An asset that fails gives one row of zeros, with "view" -1 and the cause in "error". One that
    lacks a texture or material library that an output needs is drawn, and the files are named in
    "missing" and, unless `allow_incomplete`, in "error". Otherwise both are empty.

    Each of the `actors` takes one GPU. With `backend="cpu"`, or with "auto" on a cluster that has
    no GPU now, each takes a core. By default there are up to as many as the cluster has. One that
    dies is restarted, and its asset is drawn again. An asset that has killed three actors fails.
    """
    if backend not in ("auto", "cuda", "cpu"):
        raise ValueError(f"backend must be 'auto', 'cuda' or 'cpu', not {backend!r}")
    given = {"fov": fov, "elevation": elevation, "distance": distance}
    ranges = {name: it for name, it in given.items() if it is not None}
    if ranges and isinstance(views, Cameras):
        raise ValueError(f"{', '.join(ranges)} would do nothing to given cameras")
    has_random_light = environments is not None or random_lights is not None
    if seed is not None and isinstance(views, Cameras) and not has_random_light:
        raise ValueError("seed turns views such as 'orbit:8', and does nothing to given cameras")
    if memory_limit is not None and backend == "cpu":
        raise ValueError("memory_limit does nothing on the cpu back end")
    if size is None and isinstance(views, Cameras):
        size = views.size
    extent, names = None if size is None else _arrays.size(size), output_names(outputs)
    # Its texels travel with the job, so that no node needs its file.
    if settings.get("environment") is not None:
        settings["environment"] = as_environment(settings["environment"])
    job = Job(
        views,
        names,
        settings,
        Variations(environments, random_lights, times, settings),
        size=extent,
        ranges=ranges,
        seed=seed,
        loading={
            "normalize": normalize,
            "confine": confine,
            "animation": animation,
            "variant": variant,
        },
        allow_incomplete=allow_incomplete,
        objects=objects,
        bop_models=None if bop_models is None else os.path.abspath(bop_models),
        video=video,
        fps=fps,
        flow_to=flow_to,
    )
    dataset = _one_asset_to_a_block(assets)
    gpus, cores = (int(ray.cluster_resources().get(kind, 0)) for kind in ("GPU", "CPU"))
    if backend == "cuda" and not (gpus or actors):
        raise DeviceError("the cluster has no GPU: pass another backend, or actors to wait for one")
    takes_gpu = backend == "cuda" or (backend == "auto" and gpus > 0)
    # Reading and writing need a core too.
    most = actors or (gpus if takes_gpu else max(1, cores - 1))
    watch = ray.remote(num_cpus=0, max_restarts=-1, max_task_retries=-1)(_Watch).remote()
    return dataset.map_batches(
        _Actor,
        fn_constructor_args=(
            job,
            watch,
            *((backend, memory_limit) if takes_gpu else ("cpu", None)),
        ),
        batch_size=1,
        compute=ray.data.ActorPoolStrategy(min_size=actors or 1, max_size=most),
        num_gpus=int(takes_gpu),
        num_cpus=int(not takes_gpu),
    )


def _one_asset_to_a_block(
    assets: ray.data.Dataset | Iterable[str | os.PathLike[str]],
) -> ray.data.Dataset:
    """A block is what Ray draws again after a death, so no asset shares another's fate."""
    if isinstance(assets, ray.data.Dataset):
        return assets.repartition(target_num_rows_per_block=1)
    paths = [assets] if isinstance(assets, str | os.PathLike) else assets
    rows = [{"path": os.path.abspath(path)} for path in paths]
    return ray.data.from_items(rows, override_num_blocks=len(rows) or None)


def _joined(asset: Columns, drawn: Columns) -> Columns:
    """The asset's one row beside each of its views. No column takes the place of another."""
    kept: Columns = {}
    for name, own in asset.items():
        if name in drawn:
            while name in drawn or name in asset or name in kept:
                name = f"asset_{name}"
        kept[name] = np.repeat(own, len(drawn["view"]), axis=0)
    return kept | drawn


class _Watch:
    """Counts the actors that died on each asset, as Ray by itself would try one for ever."""

    def __init__(self) -> None:
        self.drawing: dict[str, str] = {}
        self.deaths: Counter[str] = Counter()

    def begin(self, actor: str, path: str) -> int:
        """A restarted actor keeps its id, so one that begins twice has died in between."""
        if actor in self.drawing:
            self.deaths[self.drawing[actor]] += 1
        self.drawing[actor] = path
        return self.deaths[path]

    def end(self, actor: str) -> None:
        self.drawing.pop(actor, None)


class _Actor:
    def __init__(self, job: Job, watch: Any, backend: Backend, memory_limit: int | None) -> None:
        if backend == "cpu":
            os.environ.setdefault("RAYON_NUM_THREADS", "1")
        # Ray shows each actor its own GPU alone, as number 0.
        self.job, self.renderer = job, Renderer(backend=backend, memory_limit=memory_limit)
        self.watch, self.id = watch, ray.get_runtime_context().get_actor_id()
        # Ray has promised a GPU. The renderer warns only of one that it can see.
        if (reason := self.renderer.fallback_reason) and not _native.has_gpu():
            warnings.warn(f"drawing on the CPU, because {reason}", stacklevel=1)

    def __call__(self, asset: Columns) -> Columns:
        try:
            self.renderer.set_scene(Scene([]))
            self.renderer.render(Cameras.look_at((0, 0, 1), size=1), "triangle")
        except DeviceError:
            # The asset before this one broke the GPU, which only a new process can use again.
            os._exit(1)
        columns = self.draw(str(asset["path"][0]))
        ray.get(self.watch.end.remote(self.id))
        return _joined(asset, columns)

    def draw(self, path: str) -> Columns:
        if ray.get(self.watch.begin.remote(self.id, path)) >= _MOST_DEATHS:
            return self.job.failure(f"{path}: {_MOST_DEATHS} actors died while drawing it")
        try:
            return self.job.draw(self.renderer, path)
        except (OSError, ValueError, MemoryError, DeviceError) as error:
            return self.job.failure(str(error))
