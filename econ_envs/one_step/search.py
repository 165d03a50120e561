"""Searches for the best schedule. Welfare jumps wherever a worker switches, so none uses a gradient."""

from collections.abc import Callable
from itertools import product

import numpy as np

Score = Callable[[np.ndarray], np.ndarray]
"""From (schedules, brackets) to the welfare of each."""

POPULATION = 15  # for each bracket
GENERATIONS_ON_GRID, GENERATIONS_IN_RANGE = 60, 300
PAIR_LEVELS = 21  # tried for each of two rates that move together


def best_on_grid(score: Score, grid: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Evolve, then climb until no change of one rate, or of two neighbours, helps."""
    brackets, top = len(start), len(grid) - 1

    def rate(indices: np.ndarray) -> np.ndarray:
        return score(grid[indices.astype(int)])

    def neighbours(indices: np.ndarray) -> np.ndarray:
        coarse = np.linspace(0, top, PAIR_LEVELS).round().astype(int)
        singles = [_changed(indices, b, np.arange(top + 1)[:, None]) for b in range(brackets)]
        pairs = np.unique(list(product(coarse, coarse)), axis=0)
        return np.vstack(singles + [_changed(indices, b, pairs) for b in range(brackets - 1)])

    found = _evolve(rate, 0, top, np.searchsorted(grid, start), whole=True) if top else np.zeros(brackets)
    return grid[_climb(rate, found.astype(int), neighbours)]


def best_in_range(score: Score, low: float, high: float, start: np.ndarray) -> np.ndarray:
    """Evolve, then climb with ever finer changes of one rate. The result is no worse than `start`."""
    found = _evolve(score, low, high, start, whole=False) if low < high else start
    steps = np.concatenate([np.linspace(-width, width, 20) for width in (0.05, 0.005, 0.0005)])
    return _nudged(score, found, steps, low, high)


def _nudged(score: Score, start: np.ndarray, steps: np.ndarray, low: float, high: float) -> np.ndarray:
    """Climb by adding one of the steps to one rate."""
    moves = np.kron(np.eye(len(start)), steps[:, None])
    return _climb(score, start, lambda rates: np.clip(rates + moves, low, high))


def best_flat(score: Score, levels: np.ndarray, brackets: int) -> np.ndarray:
    schedules = np.repeat(levels[:, None], brackets, axis=1)
    return schedules[np.argmax(score(schedules))]


def _changed(point: np.ndarray, first: int, values: np.ndarray) -> np.ndarray:
    """A copy of the point for each row of values, which replace its entries from `first` on."""
    copies = np.tile(point, (len(values), 1))
    copies[:, first : first + values.shape[1]] = values
    return copies


def _evolve(score: Score, low: float, high: float, start: np.ndarray, *, whole: bool) -> np.ndarray:
    from scipy.optimize import differential_evolution  # slow to import, and seldom needed

    return differential_evolution(
        lambda population: -score(population.T),
        [(low, high)] * len(start),
        x0=np.clip(start, low + 1e-12, high - 1e-12),
        integrality=[whole] * len(start),
        popsize=POPULATION,
        maxiter=GENERATIONS_ON_GRID if whole else GENERATIONS_IN_RANGE,
        tol=0,
        seed=0,
        polish=False,
        vectorized=True,
        updating="deferred",
    ).x


def _climb(score: Score, point: np.ndarray, neighbours: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    while True:
        candidates = np.vstack([point, neighbours(point)])
        scores = score(candidates)
        if not scores.max() > scores[0] + 1e-9 * min(1, abs(scores[0])):
            return point
        point = candidates[np.argmax(scores)]
