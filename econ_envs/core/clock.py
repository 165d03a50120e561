"""Each world's time, and the luck that belongs to it."""

from typing import TYPE_CHECKING, Any

import numpy as np

from econ_envs.compiler.rule import rule
from econ_envs.compiler.state import Invariants, State, within
from econ_envs.core.random import branch, uniform

if TYPE_CHECKING:
    from econ_envs.core.world import World

_LONGEST = 2 * 10**9  # steps, which some arrays hold in 32 bits


class Clock(State):
    """Luck is keyed by seed, stream, episode, step, purpose and an index (an agent or a cell)."""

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
        self.episode[worlds] += 1
        self.episode_key[worlds] = branch(
            branch(self.seed[worlds], self.stream[worlds]), self.episode[worlds]
        )
        self.step_key[worlds] = branch(self.episode_key[worlds], self.time[worlds])

    @rule
    def tick(self) -> None:
        self.time += 1
        self.step_key = branch(self.episode_key, self.time)

    @rule
    def end(self) -> None:
        """End the episode after this step, as a true ending."""
        self.done = True

    @rule
    def key(self, purpose: int) -> Any:
        """This step's key for a `world.purpose`, from which `random.uniform` draws."""
        return branch(self.step_key, purpose)

    @rule
    def uniform(self, purpose: int, index: int) -> float:
        """In a rule: a number in [0, 1), the same for the same step, purpose and index."""
        return uniform(self.key(purpose), index)

    def uniforms(self, purpose: int, count: int) -> np.ndarray:
        """In NumPy: the first `count` of those numbers for every world, (worlds, count)."""
        return uniform(self._keys(purpose)[:, None], np.arange(count))

    def generators(self, purpose: int, worlds: np.ndarray) -> list[np.random.Generator]:
        """In NumPy: a generator for each of these worlds, the same for the same step and purpose."""
        return [np.random.default_rng(key) for key in self._keys(purpose)[worlds]]

    def _invariants(self) -> Invariants:
        yield f"clock.length must be from 1 to {_LONGEST:,}", within(self.length, 1, _LONGEST)
        yield f"clock.time must be from 0 to {_LONGEST:,}", within(self.time, 0, _LONGEST)

    def _keys(self, purpose: int) -> np.ndarray:
        return branch(self.step_key, np.array([purpose]))
