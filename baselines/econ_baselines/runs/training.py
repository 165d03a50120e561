"""`train`: one run, from a recipe to a folder or an S3 prefix."""

import logging
import os
from collections.abc import Callable, Mapping
from contextvars import copy_context
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from econ_baselines.recipes.request import Request, Source
from econ_baselines.recipes.resolve import resolve_stored
from econ_baselines.runs.checkpoint import Progress
from econ_baselines.runs.folder import LAST, PROFILES, Folder
from econ_baselines.runs.interrupts import stop_requests
from econ_baselines.runs.loading import load_checkpoint, resumed_state
from econ_baselines.runs.loop import Loop
from econ_baselines.runs.mirror import Mirror
from econ_baselines.runs.profiler import Profiler
from econ_baselines.runs.resume import Start, resumed
from econ_baselines.runs.s3 import Prefix, S3Options, is_s3

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    """The result of a call of `train`."""

    folder: Path
    """The run's folder, or its local copy."""
    steps: int
    """The environment steps taken, summed over the worlds."""
    episodes: int
    """The episodes finished, summed over the worlds."""
    best_score: float | None
    """The score of the best checkpoint, or None if no evaluation gave one."""
    ended_by: str | None
    """The key of the recipe that ended the run. None if it was interrupted, and can be resumed."""
    profile: str
    """A report of where the time went, or "" if the run was not profiled."""


def train(
    recipe: Source | None,
    out: str | os.PathLike[str],
    *,
    hyperparameters: str | os.PathLike[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    resume: bool = False,
    profile: bool = False,
    s3: S3Options | None = None,
    cluster: str | None = None,
    on_round: Callable[[int, int], None] = lambda steps, total_steps: None,
) -> Outcome:
    """Train a recipe into a folder or an S3 prefix, as `econ train` does.

    Ctrl-C or SIGTERM finishes the round, saves a checkpoint and returns. A second Ctrl-C stops at once. A
    lock keeps other processes out of the folder, and files there that are not the run's are left alone.

    Resuming drops the metrics that were logged after the checkpoint, and records any changed keys in
    `run.json`. It changes nothing in a finished run.

    A learner's setting without effect gives only a warning if the setting that turns it off is given too, so
    that a sweep can vary that one alone.

    Args:
        recipe: A built-in name, a YAML or JSON file, or a mapping. It may be None with `resume`.
        out: The run's folder, or `s3://bucket/prefix`.
        hyperparameters: A flat JSON file in the format of AWS DeepRacer, which overrides the recipe.
        settings: Values that override both, as `--set` does. Keys may be dotted.
        resume: Continue from the last checkpoint, or start the run if there is none. A resumed run may change
            only `total_steps`, `term_cond_avg_score`, `threads` and `checkpoint_seconds`.
        profile: Profile rollouts and updates, and write `rollout_worker_profiler.pstats` and
            `training_worker_profiler.pstats` into the run. They cover the latest profiled call.
        s3: How to reach S3.
        cluster: The address of a Dask scheduler, for a learner that can use one, such as `es_planner`.
        on_round: Called with the steps so far and the total, at the start and after each round.

    Returns:
        An `Outcome` with the run's folder, its length and its best score.

    Raises:
        ValueError: If a setting is unknown, invalid or without effect, if `out` already holds a run and
            `resume` is False, or if another process is training there.
        OSError: If a file cannot be written, or is still not uploaded at the end.
    """
    request, s3 = Request(recipe, hyperparameters, settings), s3 or S3Options()
    fresh = None if resume else Start(request.recipe())
    folder, mirror = _destination(out, s3)
    profile_store = _profile_store(s3) if profile else None
    with stop_requests() as stop_requested, folder.locked():
        if fresh:
            _refuse_existing(out, folder, mirror)
        elif mirror and (names := mirror.names(needed=not folder.names())):
            mirror.pull(names)
        start = fresh or resumed(folder, request)
        loop = _prepare(start, folder, Profiler(profile), mirror, s3)
        if cluster is not None:
            loop.learner.use_cluster(cluster)
        done = loop.ending() and loop.progress.evaluated and not start.changes and LAST in folder.names()
        if done:
            log.info("The run had finished already")
        else:
            folder.record_start(start.recipe, loop.progress.steps, start.changes)
            loop.run(stop_requested, on_round)
        if mirror:
            mirror.finish(loop.progress.steps)
        if profile_store:
            _upload_profiles(folder, profile_store)
    return Outcome(
        folder=folder.path,
        steps=loop.progress.steps,
        episodes=loop.progress.episodes,
        best_score=loop.best.score if loop.best else None,
        ended_by=loop.ending(),
        profile=loop.profiler.report(),
    )


def _destination(out: str | os.PathLike[str], s3: S3Options) -> tuple[Folder, Mirror | None]:
    if not is_s3(out):
        if not str(out) or "://" in str(out):
            raise ValueError(f"--out {str(out)!r}: should be a folder, or s3://bucket/prefix")
        return Folder(Path(out).expanduser()), None
    remote = Prefix(str(out), s3)
    folder = Folder(Path(s3.local_copy or Path("runs", "s3", *remote.parts)).expanduser())
    return folder, Mirror(folder, remote)


def _refuse_existing(out: object, folder: Folder, mirror: Mirror | None) -> None:
    advice = "add --resume to carry on, or choose another --out"
    if names := folder.names():
        place = f"{folder.path}, the local copy of {out}," if mirror else out
        raise ValueError(f"{place} already holds a run's {names[0]}; {advice}")
    if mirror and (names := mirror.names(needed=False)):
        raise ValueError(f"{out} already holds a run's {names[0]}; {advice}")


def _prepare(start: Start, folder: Folder, profiler: Profiler, mirror: Mirror | None, s3: S3Options) -> Loop:
    context = copy_context()
    context.run(resumed_state.set, start.checkpoint.state if start.checkpoint else None)
    learner, progress = context.run(start.recipe.make_learner), Progress()
    if start.checkpoint:
        learner.load_state(start.checkpoint.state)
        progress = start.checkpoint.progress
        log.info("Resuming at step %s", f"{progress.steps:,}")
    elif start.recipe.init_from:
        parent = load_checkpoint(start.recipe.init_from, s3=s3)
        learner.init_from(resolve_stored(parent.recipe), parent.state)
    on_save = mirror.push if mirror else lambda steps: None
    return Loop(start.recipe, learner, folder, progress, start.best, profiler, on_save)


def _profile_store(s3: S3Options) -> Prefix | None:
    bucket, prefix = os.environ.get("PROFILER_S3_BUCKET"), os.environ.get("PROFILER_S3_PREFIX", "")
    if prefix and not bucket:
        log.warning("PROFILER_S3_PREFIX is set but PROFILER_S3_BUCKET is not, so profiles stay in the run")
    return Prefix(f"s3://{bucket}/{prefix.strip('/')}", s3) if bucket else None


def _upload_profiles(folder: Folder, store: Prefix) -> None:
    waiting = [name for name in folder.names() if name in PROFILES.values()]
    try:
        while waiting:
            store.write(waiting[0], (folder.path / waiting[0]).read_bytes())
            del waiting[0]
    except OSError as error:
        raise OSError(f"not uploaded yet: {', '.join(waiting)} ({error}). See {folder.path}") from None
