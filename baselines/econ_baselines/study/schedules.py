"""Gives each training episode a tax schedule of its own: at random, or from a planner who learns by it."""

from typing import Protocol

import numpy as np

from econ_baselines.es.strategy import Strategy, StrategySettings
from econ_baselines.es.tasks import Result, Task, noise
from econ_envs import Batch
from econ_envs.components import TaxSettings

FLAT_SHARE = 0.25
PAIRS_PER_UPDATE = 96


class Schedules(Protocol):
    def deal(self, batch: Batch, worlds: np.ndarray) -> np.ndarray:
        """Set the rates of the worlds that are about to be reset, and return their streams."""

    def settle(self, worlds: np.ndarray, welfare: np.ndarray, progress: float) -> None:
        """Take in how the episodes of these worlds ended."""


def random_schedules(tax: TaxSettings, count: int, random: np.random.Generator) -> np.ndarray:
    """Draw tax schedules. Most are low, as workers who mostly meet high rates give up under low ones too."""
    brackets, level = len(tax.bracket_cutoffs()), random.uniform(size=(count, 1)) ** 3
    bumps = np.clip(random.normal(1, 1.5, (count, brackets)), 0, None)
    shares = level * np.where(random.uniform(size=(count, 1)) < FLAT_SHARE, 1, bumps)
    return tax.rate_min + (tax.rate_max - tax.rate_min) * np.minimum(shares, 1)


class RandomSchedules:
    def __init__(self, tax: TaxSettings, seed: int) -> None:
        self.tax, self.random = tax, np.random.default_rng(seed)

    def deal(self, batch: Batch, worlds: np.ndarray) -> np.ndarray:
        batch.set(worlds, tax_rates=random_schedules(self.tax, len(worlds), self.random))
        return worlds

    def settle(self, worlds: np.ndarray, welfare: np.ndarray, progress: float) -> None:
        pass


class EvolvingSchedules:
    """Evolution strategies over the rates, while the workers go on learning in the very same episodes.

    Worlds 2k and 2k + 1 try mirrored samples, and meet the same random draws.
    """

    def __init__(self, tax: TaxSettings, first: np.ndarray, seed: int) -> None:
        self.bounds = tax.rate_min, tax.rate_max
        settings = StrategySettings(
            seed=seed,
            batch_size=PAIRS_PER_UPDATE,
            sigma=0.12,
            lr=0.04,
            schedule="linear",
            final_share=0.4,
            max_to_keep=100,
        )
        self.strategy = Strategy(np.clip(first, *self.bounds), settings, bounds=self.bounds)
        self._tasks: dict[int, Task] = {}

    def deal(self, batch: Batch, worlds: np.ndarray) -> np.ndarray:
        self._tasks |= {pair: self.strategy.ask() for pair in dict.fromkeys((worlds // 2).tolist())}
        tasks = [(self._tasks[world // 2], -1 if world % 2 else 1) for world in worlds.tolist()]
        rates = [
            task.parameters + sign * task.sigma * noise(task.seed, task.parameters.size)
            for task, sign in tasks
        ]
        batch.set(worlds, tax_rates=np.clip(rates, *self.bounds))
        return worlds // 2

    def settle(self, worlds: np.ndarray, welfare: np.ndarray, progress: float) -> None:
        """A pair counts if its episodes end together, as they do unless the scenario can end early."""
        ended = dict(zip(worlds.tolist(), welfare.tolist(), strict=True))
        for world in ended:
            if world % 2 and world - 1 in ended:
                task = self._tasks[world // 2]
                self.strategy.tell(Result(task.seed, task.version, (ended[world - 1], ended[world])))
        if self.strategy.ready:
            self.strategy.update(progress)
