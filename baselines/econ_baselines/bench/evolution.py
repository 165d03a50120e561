"""Evolution strategies with one slow evaluator. The objective sleeps, so the number of cores is no matter."""

import multiprocessing
import time
from collections.abc import Iterable

import numpy as np

from econ_baselines.es import Evaluators, Strategy, StrategySettings, local_evaluators
from econ_baselines.es.dispatch import Dispatcher
from econ_baselines.es.recipe import ESPlannerRecipe

EVALUATORS = 4
SAMPLE_SECONDS = 0.02
SLOWDOWN = 10
DEFAULT_BATCH = ESPlannerRecipe.model_fields["batch_size"].default


def evolution_speed(batch_sizes: Iterable[int], seconds: float) -> dict[int, dict[str, float]]:
    """Updates a second in each mode, and the `limit` that evaluators would reach if they never idled."""
    pairs_a_second, metrics = (EVALUATORS - 1 + 1 / SLOWDOWN) / (2 * SAMPLE_SECONDS), {}
    with local_evaluators(EVALUATORS) as evaluators:
        for size in batch_sizes:
            synchronous, _ = _run(StrategySettings(batch_size=size, synchronous=True), evaluators, seconds)
            asynchronous, dropped = _run(StrategySettings(batch_size=size), evaluators, seconds)
            metrics[size] = {
                "synchronous": synchronous,
                "asynchronous": asynchronous,
                "limit": pairs_a_second / size,
                "ratio": asynchronous / synchronous,
                "dropped": dropped,
            }
    return metrics


def _run(settings: StrategySettings, evaluators: Evaluators, seconds: float) -> tuple[float, int]:
    """Updates a second, and the results that were dropped."""
    while len(set(evaluators.executor.map(_process_name, [0.5] * EVALUATORS))) < EVALUATORS:
        pass  # Until all have started, and are idle.
    strategy = Strategy(np.zeros(10), settings)
    dispatcher, start = Dispatcher(strategy, _objective, evaluators), time.perf_counter()
    while not strategy.version or time.perf_counter() - start < seconds:
        dispatcher.gather()
        strategy.update()
    return strategy.version / (time.perf_counter() - start), strategy.dropped


def _objective(parameters: np.ndarray) -> float:
    is_slow = int(multiprocessing.current_process().name.rpartition("-")[2]) % EVALUATORS == 0
    time.sleep(SAMPLE_SECONDS * (SLOWDOWN if is_slow else 1))
    return -float(np.sum((parameters - 1) ** 2))


def _process_name(seconds: float) -> str:
    time.sleep(seconds)
    return multiprocessing.current_process().name
