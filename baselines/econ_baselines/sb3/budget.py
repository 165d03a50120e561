"""How many worlds a run has, and how long it and its rounds are."""

from dataclasses import dataclass
from math import ceil, prod

from econ_baselines.sb3.recipe import PLANNER, PPORecipe
from econ_envs import Batch

MAX_ROUND_BYTES = 4 * 2**30


@dataclass(frozen=True)
class Budget:
    n_worlds: int
    round_steps: int
    """The most steps that each world takes between updates."""
    total_steps: int


def plan(recipe: PPORecipe, example: Batch) -> Budget:
    """Fits the run to its episode counts, and refuses a round that would not fit in memory."""
    limit, between = recipe.term_cond_max_episodes, recipe.num_episodes_between_training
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

    decisions = {role: recipe.planner.n_steps if role == PLANNER else round_steps for role in example.roles}
    size = n_worlds * recipe.stack_size * sum(n * _bytes(example, role) for role, n in decisions.items())
    if size > MAX_ROUND_BYTES:
        keys = "num_episodes_between_training" if between else "n_steps, n_worlds"
        raise ValueError(
            f"the samples of one update would take {size / 2**30:.1f} GiB, over the limit of "
            f"{MAX_ROUND_BYTES >> 30} GiB: lower {keys} or stack_size, or use the compact observation"
        )
    return Budget(n_worlds, round_steps, world_steps * n_worlds)


def _worlds_for(episodes: int, most: int) -> int:
    """Episodes end in waves, one in each world. Give up half the worlds at most to have none to spare."""
    most = min(most, episodes)
    return min(range(most, (most - 1) // 2, -1), key=lambda n_worlds: -episodes % n_worlds)


def _bytes(example: Batch, role: str) -> int:
    """About what one step of one world adds to the role's buffer."""
    arrays = sum(prod(box.shape) * box.dtype.itemsize for box in example.observation_space(role).values())
    return example.active[role].shape[1] * (arrays + 48)
