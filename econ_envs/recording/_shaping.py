"""Rewards as an env's wrappers return them. Wrappers keep no record of those, so `step` is watched."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from econ_envs.core.batch import Batch


class _WatchedStep:
    """Takes the place of one env's `step`, and keeps the rewards of the last call that moved the clock."""

    def __init__(self, env: Any, batch: Batch) -> None:
        self.env, self.batch = env, batch
        self.step = vars(env).get("step") or partial(type(env).step, env)  # pickle looks up a method by name
        self.rewards: Any = None
        self.times = np.full(batch.n_worlds, -1)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        before = _times(self.batch)
        results = self.step(*args, **kwargs)
        if ((times := _times(self.batch)) != before).any():
            rewards = self.env.rewards if results is None else results[1]  # an AEC env returns nothing
            self.times, self.rewards = (
                times,
                dict(rewards) if isinstance(rewards, Mapping) else np.array(rewards),
            )
        return results


class ShapedRewards:
    """Watches the wrappers around `env`, and those around the env inside a view."""

    def __init__(self, env: Any, batch: Batch) -> None:
        self._batch, self._steps = batch, list[_WatchedStep]()  # from the inside out
        while (bare := getattr(env, "unwrapped", None)) is not None:
            if bare is not env:
                if not isinstance(vars(env).get("step"), _WatchedStep):
                    env.step = _WatchedStep(env, batch)
                self._steps.insert(0, env.step)
            env = getattr(bare, "env", None)

    def write(self, rewards: np.ndarray, world: int) -> None:
        """Put the last step's shaped rewards into the economy's, which have a column for each slot."""
        for step in self._steps:
            if step.times[world] == _times(self._batch)[world]:
                bare, given = step.env.unwrapped, step.rewards
                if np.ndim(given) == 1:  # the rows of a vector env
                    rewards[self._batch._roles[bare.role].columns] = given.reshape(len(step.times), -1)[world]
                    continue
                named = given if isinstance(given, dict) else {bare.agent: given}
                for name, column in self._columns(getattr(bare, "fixed_slots", False)):
                    rewards[column] = named.get(name, rewards[column])

    def _columns(self, by_slot: bool) -> Iterator[tuple[str, int]]:
        """Those of the agents who are present or have just left, or else of all slots."""
        for role, own in self._batch._roles.items():
            for slot, serial in enumerate(own.serial[0].tolist()):
                if by_slot or own.active[0, slot] or own.left[0, slot]:
                    yield f"{role}_{slot if by_slot else serial}", own.columns.start + slot


def _times(batch: Batch) -> np.ndarray:
    return batch._backend.fetch(batch._world.clock.time).copy()
