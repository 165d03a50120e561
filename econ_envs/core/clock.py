"""Each world's time and random streams."""

from typing import TYPE_CHECKING, Any

import numpy as np

from econ_envs.compiler.rule import rule
from econ_envs.compiler.state import Invariants, State, within
from econ_envs.core.random import branch, uniform

if TYPE_CHECKING:
    from econ_envs.core.world import World

_LONGEST = 2 * 10**9  # steps, which some arrays hold in 32 bits


class Clock(State):
    """A world's time and random numbers, which a component has as `self.clock`.

    A random draw depends only on the seed, stream, episode, step, purpose and an index, such as an agent or a
    cell. The order of draws does not matter. The attributes are numbers in a rule, and arrays of shape
    (worlds,) in NumPy code.

    Attributes:
        time: The number of steps taken in this episode, including the current one.
        length: The step at which the episode is truncated.
        done: Whether the episode has ended.
        truncated: Whether the time limit ended it.
        completions: The number of episodes finished since the last seeded reset.
    """

    def __init__(self, world: "World") -> None:
        self.time = world.array(dtype=np.int64)
        self.length = world.array(dtype=np.int64, fill=world.scenario.episode_length(), keep="always")
        self.done = world.array(dtype=bool)
        self.truncated = world.array(dtype=bool)
        self.completions = world.array(dtype=np.int64, keep="until_seeded")  # before this episode
        self.episode = world.array(dtype=np.int64, fill=-1, keep="until_seeded", in_state=False)
        self.seed = world.array(dtype=np.uint64, keep="always", in_state=False)
        self.stream = world.array(dtype=np.int64, keep="always", in_state=False)
        self.episode_key = world.array(dtype=np.uint64, in_state=False)
        self.step_key = world.array(dtype=np.uint64, in_state=False)

    def begin_episode(self, worlds: np.ndarray) -> None:
        """Derive the random keys of a new episode in the worlds with these indices. The engine calls it."""
        self.episode[worlds] += 1
        self.episode_key[worlds] = branch(
            branch(self.seed[worlds], self.stream[worlds]), self.episode[worlds]
        )
        self.step_key[worlds] = branch(self.episode_key[worlds], self.time[worlds])

    @rule
    def tick(self) -> None:
        """Advance the time by one step. The engine calls it."""
        self.time += 1
        self.step_key = branch(self.episode_key, self.time)

    @rule
    def end(self) -> None:
        """Terminate the episode after this step."""
        self.done = True

    @rule
    def key(self, purpose: int) -> Any:
        """Return this step's random key for a `World.purpose`, for `econ_envs.core.random.uniform`."""
        return branch(self.step_key, purpose)

    @rule
    def uniform(self, purpose: int, index: int) -> float:
        """Return a uniform random number in [0, 1). Use it in a rule.

        Args:
            purpose: A result of `World.purpose`.
            index: Which draw of this step and purpose it is. The same index gives the same number.
        """
        return uniform(self.key(purpose), index)

    def uniforms(self, purpose: int, count: int) -> np.ndarray:
        """Return the draws of `uniform` for the indices below `count`, as (worlds, count), in NumPy code."""
        return uniform(self._keys(purpose)[:, None], np.arange(count))

    def generators(self, purpose: int, worlds: np.ndarray) -> list[np.random.Generator]:
        """Return a NumPy generator for each index in `worlds`, seeded by the step and the `purpose`."""
        return [np.random.default_rng(key) for key in self._keys(purpose)[worlds]]

    def _invariants(self) -> Invariants:
        yield f"clock.length must be from 1 to {_LONGEST:,}", within(self.length, 1, _LONGEST)
        yield f"clock.time must be from 0 to {_LONGEST:,}", within(self.time, 0, _LONGEST)

    def _keys(self, purpose: int) -> np.ndarray:
        return branch(self.step_key, np.array([purpose]))
