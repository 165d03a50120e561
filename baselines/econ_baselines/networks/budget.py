"""How many worlds a run has, and how long it and its rounds are."""

from dataclasses import dataclass
from math import ceil
from typing import Any

from gymnasium.vector.utils import create_empty_array

from econ_envs import Batch
from econ_envs.core.economy import PLANNER

MAX_ROUND_BYTES = 4 * 2**30
MAX_GROUPS = 10


@dataclass(frozen=True)
class Budget:
    n_worlds: int
    round_steps: int
    """The most steps that each world takes between updates."""
    total_steps: int
    groups: int
    """The worlds start in this many groups, evenly spread over an episode."""
    fitting_steps: int = 2**63
    """The longest round whose samples would fit in memory."""


def plan(recipe: Any, example: Batch) -> Budget:
    """Fits the run to its episode counts, and refuses a round that would not fit in memory."""
    limit, between = recipe.term_cond_max_episodes, getattr(recipe, "num_episodes_between_training", None)
    n_worlds, round_steps, total_steps = recipe.n_worlds, recipe.n_steps, recipe.total_steps
    if counts := [count for count in (limit, between) if count]:
        n_worlds = _worlds_for(min(counts), n_worlds)
        if between:
            round_steps = ceil(between / n_worlds) * example.max_cycles
        if limit:
            total_steps = min(total_steps, ceil(limit / n_worlds) * n_worlds * example.max_cycles)
    n_worlds = min(n_worlds, total_steps)
    world_steps = ceil(total_steps / n_worlds)
    round_steps = min(round_steps, world_steps)

    roles = recipe.learning_roles(example)
    decisions = {role: recipe.for_role(role).n_steps if role == PLANNER else round_steps for role in roles}
    size = (
        n_worlds
        * getattr(recipe, "stack_size", 1)
        * sum(n * step_bytes(example, role) for role, n in decisions.items())
    )
    size += n_worlds * round_steps * 8 * example.state_size if getattr(recipe, "central_critic", False) else 0
    if size > MAX_ROUND_BYTES:
        keys = "num_episodes_between_training" if between else "n_steps, n_worlds"
        raise ValueError(
            f"the samples of one update would take {size / 2**30:.1f} GiB, over the limit of "
            f"{MAX_ROUND_BYTES >> 30} GiB: lower {keys} or stack_size, or use the compact observation"
        )
    # Staggering spoils each world's first episode, which a run that counts episodes cannot spare.
    groups = 1 if counts else useful_groups(n_worlds, round_steps, example.max_cycles)
    return Budget(
        n_worlds, round_steps, world_steps * n_worlds, groups, round_steps * MAX_ROUND_BYTES // size
    )


def useful_groups(n_worlds: int, round_steps: int, max_cycles: int) -> int:
    """Into how many groups to spread the worlds, so that each update sees all stages of an episode."""
    return min(MAX_GROUPS, n_worlds, max(1, max_cycles // round_steps))


def _worlds_for(episodes: int, most: int) -> int:
    """Episodes end in waves, one in each world. Give up half the worlds at most to have none to spare."""
    most = min(most, episodes)
    return min(range(most, (most - 1) // 2, -1), key=lambda n_worlds: -episodes % n_worlds)


def step_bytes(example: Batch, role: str) -> int:
    """About what one step of one world adds to the role's buffer."""
    arrays = create_empty_array(example.observation_space(role))
    assert isinstance(arrays, dict)
    return example.n_slots(role) * (sum(array.nbytes for array in arrays.values()) + 48)
