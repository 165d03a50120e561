"""Loads a trained policy from a run or from one of its checkpoints."""

import logging
import os
from collections.abc import Mapping
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import numpy as np

from econ_baselines.recipes.resolve import is_factory, resolve_stored
from econ_baselines.runs.checkpoint import BEST, LAST, Checkpoint
from econ_baselines.runs.pretrained import is_pretrained, pretrained_file
from econ_baselines.runs.s3 import Prefix, S3Options, is_s3
from econ_envs.core.settings import unknown

_NAMES = {"best": (BEST, LAST), "last": (LAST,)}
resumed_state: ContextVar[Mapping[str, np.ndarray] | None] = ContextVar("resumed_state", default=None)
"""The checkpoint's state, while a resumed run builds its learner. It has copies of the partners."""
log = logging.getLogger(__name__)


def load_policy(run: str | os.PathLike[str], checkpoint: str = "best", s3: S3Options | None = None) -> Any:
    """Load a trained policy.

    Args:
        run: A run's folder, an S3 prefix, a checkpoint file, or a name such as "pretrained:free_market".
        checkpoint: Which of a run's checkpoints to load, "best" or "last".
        s3: How to reach S3.

    Returns:
        A `TrainedPolicy`, such as a `PPOPolicy`. A run of `sac_planner` or `es_planner` gives a
        `SchedulePolicy`, and a run in a Gymnasium environment gives a `GymnasiumPolicy`.

    Raises:
        ValueError: If there is no such run, if its checkpoint is damaged or has a newer format, or if it
            needs a module of yours that has not been imported.
        ModuleNotFoundError: If the policy needs torch, which is not installed.
    """
    saved = load_checkpoint(run, checkpoint, s3)
    try:
        return resolve_stored(saved.recipe).make_policy(saved.state)
    except ModuleNotFoundError as error:
        if error.name not in ("torch", "stable_baselines3", "sb3_contrib"):
            raise
        raise ModuleNotFoundError(
            f"this policy needs {error.name}: pip install '.[train]'", name=error.name
        ) from None


def load_checkpoint(
    run: str | os.PathLike[str], checkpoint: str = "best", s3: S3Options | None = None
) -> Checkpoint:
    if checkpoint not in _NAMES:
        raise ValueError(unknown("checkpoint", checkpoint, _NAMES))
    if is_s3(run):
        return _from_s3(Prefix(str(run), s3 or S3Options()), checkpoint)
    if is_pretrained(run):
        return Checkpoint.read(pretrained_file(str(run)))
    return _from_disk(Path(run).expanduser(), checkpoint)


def _loaded(policy: Any) -> Any:
    """Load the policy that a run's name stands for. A `module:factory`, or a policy, is returned as it is."""
    is_run = isinstance(policy, str | os.PathLike) and (not is_factory(policy) or os.path.exists(policy))
    return load_policy(policy) if is_run else policy


def _from_disk(path: Path, checkpoint: str) -> Checkpoint:
    if not path.exists():
        raise ValueError(f"there is no run at {path}")
    return Checkpoint.read(path / _choose(checkpoint, os.listdir(path), path) if path.is_dir() else path)


def _from_s3(remote: Prefix, checkpoint: str) -> Checkpoint:
    name = _choose(checkpoint, remote.names(), remote.url)
    return Checkpoint.decode(remote.read(name), f"{remote.url}/{name}")


def _choose(checkpoint: str, names: list[str], run: object) -> str:
    wanted = _NAMES[checkpoint]
    for name in wanted:
        if name in names:
            if name != wanted[0]:
                log.warning("%s has no %s yet, so this is its %s", run, wanted[0], name)
            return name
    raise ValueError(f"{run} holds no {' or '.join(wanted)}")
