"""Skill ranks. Where there are many agents, a rank is a group of them."""

import numpy as np

from econ_envs import Batch

MAX_RANKS = 5
ABSENT = -1


def count_ranks(batch: Batch) -> int:
    """Return the number of skill ranks in a batch that has just been reset."""
    return int(np.clip(batch.agent_metrics()["active"].sum(axis=1).min(), 1, MAX_RANKS))


def skill_ranks(batch: Batch, count: int) -> np.ndarray:
    """Each slot's rank, from 0 for the least skilled, or `ABSENT`. Ties go by slot."""
    agents = batch.agent_metrics()
    present = agents["active"]
    order = np.where(present, agents["skill"], np.inf).argsort(axis=1, kind="stable")
    if present.shape[1] == count and present.all():  # A few types of people are a rank each.
        return order.argsort(axis=1)
    people = np.take_along_axis(present * agents.get("weight", 1), order, axis=1)
    below = np.take_along_axis(people.cumsum(axis=1) - people, order.argsort(axis=1), axis=1)
    return np.where(
        present, below * count // np.maximum(1e-300, people.sum(axis=1, keepdims=True)), ABSENT
    ).astype(int)


def mean_by_rank(
    values: np.ndarray, ranks: np.ndarray, count: int, weights: np.ndarray | None = None
) -> list[float]:
    if weights is None:
        return [mean(values[ranks == rank]) for rank in range(count)]
    known = [(ranks == rank) & np.isfinite(values) for rank in range(count)]
    return [float(np.average(values[own], weights=weights[own])) if own.any() else np.nan for own in known]


def mean(values: np.ndarray) -> float:
    """Return the mean of the finite values."""
    found = values[np.isfinite(values)]
    return float(found.mean()) if found.size else np.nan
