"""The episodes that `econ play` shows: still to be played, or saved."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

import econ_baselines
import econ_envs
from econ_baselines.commands import options
from econ_baselines.recipes.registry import policy_from_factory
from econ_baselines.runs.pretrained import is_pretrained
from econ_baselines.runs.s3 import is_s3
from econ_envs import render
from econ_envs.core.policy import seed_policy
from econ_envs.core.settings import unknown
from econ_envs.recording import Recording, record
from econ_envs.recording.recorder import playing
from econ_envs.render.frames import side_by_side


class Live:
    """An episode still to be played. Its pictures need no recording, and so know no limit of size."""

    def __init__(self, name: str, batch: econ_envs.Batch, policy: Any) -> None:
        self.name, self.batch, self.policy = name, batch, policy
        self.first_step, self.last_step = 0, batch.max_cycles

    def recording(self, observations: bool) -> Recording:
        return record(self.batch, self.policy, name=self.name, observations=observations)

    def pictures(self, steps: range, scale: int) -> Iterator[np.ndarray]:
        for step, _ in enumerate(playing(self.batch, self.policy)):
            if step in steps or self.batch.done[0]:
                yield render.frame(self.batch, scale=scale)


class Saved:
    def __init__(self, path: Path) -> None:
        self.saved = Recording.load(path)
        if self.saved.name == self.saved.header.scenario:  # which would not tell two regimes apart
            self.saved.name = path.stem
        self.name, steps = self.saved.name, self.saved.steps
        self.first_step, self.last_step = steps[0], steps[-1]

    def recording(self, observations: bool) -> Recording:
        if observations:
            return self.saved
        header = self.saved.header.model_copy(update={"has_observations": False})
        return replace(
            self.saved, header=header, arrays={name: self.saved.arrays[name] for name in header.shapes(0)}
        )

    def pictures(self, steps: range, scale: int) -> Iterator[np.ndarray]:
        for step in steps:
            held = min(max(step, self.first_step), self.last_step)
            yield render.recorded_frame(self.saved, held, scale=scale)
            if step >= self.last_step:
                return


def is_recording(run: str) -> bool:
    return run.lower().endswith(".npz") and not is_s3(run) and not Path(run).expanduser().is_dir()


def start(
    run: str,
    settings: list[str] | None,
    seed: int,
    checkpoint: str,
    endpoint: str | None,
    scenario: str | None,
) -> Live:
    if name := options.factory_scenario(run, scenario):
        batch = options.batch_for(name, settings, 1, seed)
        seed_policy(policy := policy_from_factory(run, batch), seed)
        return Live(run, batch, policy)
    if is_pretrained(run) or is_s3(run) or Path(run).expanduser().exists():
        policy = econ_baselines.load_policy(run, checkpoint, options.s3_options(endpoint=endpoint))
        env = options.changed_env(policy.recipe.scenario, policy.recipe.env, settings, type(policy.recipe))
        batch = policy.make_batch(1, seed, **env)
        policy.seed(seed)
        return Live(run, batch, policy)
    if ":" in run or run in econ_envs.scenarios_available():
        return Live(run, options.batch_for(run, settings, 1, seed), None)
    raise ValueError(f"there is no run at {run}; {unknown('scenario', run, econ_envs.scenarios_available())}")


def pictures(episodes: list[Live | Saved], steps: range, scale: int) -> Iterator[np.ndarray]:
    """The episode that ends first keeps its last picture."""
    shown: list[Any] = [None] * len(episodes)
    for latest in zip_longest(*(episode.pictures(steps, scale) for episode in episodes)):
        shown = [old if new is None else new for old, new in zip(shown, latest, strict=True)]
        yield side_by_side(shown, [episode.name for episode in episodes], scale) if shown[1:] else shown[0]
