"""Recording an episode."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from econ_envs.core.arguments import whole_number
from econ_envs.core.batch import Batch
from econ_envs.core.policy import episode
from econ_envs.recording._shaping import ShapedRewards
from econ_envs.recording.episode import Recording
from econ_envs.recording.file import MAX_BYTES
from econ_envs.recording.probe import Arrays, Probe


class Recorder:
    """Records one episode of one world from your own loop.

    Create it after the reset or any step, call `capture` after each further step, and then call `recording`.

    Args:
        env: A `Batch`, or a parallel, AEC or vector environment or a view, with or without wrappers. Rewards
            are recorded as its `step` returns them. All else is the economy's own, utility included.
        world: The index of the world to record.
        observations: Whether to keep observations and action masks, which are most of a recording's size.

    Raises:
        ValueError: If `reset` has not been called, or there is no such world.
        TypeError: If `env` is of another type.
    """

    def __init__(self, env: Any, world: int = 0, *, observations: bool = True) -> None:
        batch = _batch_of(env)
        batch._require_started("Recorder")
        self._probe = Probe(
            batch, whole_number("world", world, 0, batch.n_worlds - 1), observations=observations
        )
        self._shaped = ShapedRewards(env, batch)
        first = self._probe.moment()
        for name, array in first.items():
            if name == "reward" or name.startswith("actions."):  # of a step that is not recorded
                array.fill(0)
        self._moments, self._events = [first], [self._probe.events()]
        self._moment_bytes = sum(array.nbytes for array in first.values())

    def capture(self) -> None:
        """Record the step that was just taken. It does nothing if the world has not advanced.

        Raises:
            ValueError: If a step was skipped, the world was reset, or the recording would exceed 1 GiB. What
                was captured before is kept.
        """
        probe = self._probe
        last, now = int(self._moments[-1]["step"]), probe.editor.time
        if now < last or probe.luck != probe.header.luck:
            raise ValueError("the world was reset or restored: make a new Recorder for each episode")
        if now > last + 1:
            raise ValueError(f"the world went from step {last} to {now}: call capture() after every step")
        if now > last:
            self._require_room(len(self._moments))
            moment = probe.moment()
            self._shaped.write(moment["reward"], probe.index)
            self._moments.append(moment)
            self._events.append(probe.events())

    def recording(self, name: str | None = None) -> Recording:
        """Return the steps captured so far as a `Recording`, whose `name` is by default the scenario's."""
        header = self._probe.header
        arrays = _joined(self._moments, np.stack) | _joined(self._events, np.concatenate)
        return Recording(header.scenario if name is None else name, header, arrays)

    def _require_room(self, steps: int) -> None:
        if (steps + 1) * self._moment_bytes > MAX_BYTES:
            hint = ", or leave out the observations" if self._probe.header.has_observations else ""
            raise ValueError(
                f"a recording holds up to {MAX_BYTES / 2**30:g} GiB, which is "
                f"{MAX_BYTES // self._moment_bytes - 1:,} steps of this economy, not {steps:,}: "
                f"record fewer steps{hint}"
            )


def record(
    batch: Batch,
    policy: Any = None,
    *,
    world: int = 0,
    seed: int | None = None,
    name: str | None = None,
    observations: bool = True,
) -> Recording:
    """Reset a batch, play until one world's episode ends, and return its `Recording`.

    Args:
        batch: The batch.
        policy: A `Policy`, or a function like its `act`. None plays random legal actions.
        world: The index of the world to record.
        seed: The seed of the reset.
        name: The recording's title. By default, the scenario's name.
        observations: Whether to keep observations and action masks, which are most of a recording's size.

    Raises:
        ValueError: If the episode could exceed 1 GiB, which is checked before it is played.
        TypeError: If `batch` is not a `Batch`. For an environment, use `Recorder`.
    """
    if not isinstance(batch, Batch):
        raise TypeError(f"record takes a Batch, not a {type(batch).__name__}: for an env, use a Recorder")
    steps = playing(batch, policy, whole_number("world", world, 0, batch.n_worlds - 1), seed)
    next(steps)
    recorder = Recorder(batch, world, observations=observations)
    recorder._require_room(batch.max_cycles)
    for _ in steps:
        recorder.capture()
    return recorder.recording(name)


def playing(batch: Batch, policy: Any, world: int = 0, seed: int | None = None) -> Iterator[None]:
    """Pauses after the reset, and after each step of a world's episode."""
    for _ in episode(batch, policy, seed):
        yield
        if batch.done[world]:
            return


def _batch_of(env: Any, taker: str = "Recorder") -> Batch:
    batch = getattr(getattr(env, "unwrapped", env), "batch", env)
    if not isinstance(batch, Batch):
        raise TypeError(f"a {taker} takes a Batch or an econ-envs environment, not a {type(env).__name__}")
    return batch


def _joined(rows: list[Arrays], join: Callable[[list[np.ndarray]], np.ndarray]) -> Arrays:
    return {name: join([row[name] for row in rows]) for name in rows[0]}
