"""Updates per second of asynchronous and synchronous evolution strategies, with one slow evaluator.

The objective sleeps, so the result does not depend on the number of cores. Run: python baselines/es_speed.py
"""

import multiprocessing
import time

import numpy as np

from econ_baselines.es import Strategy, StrategySettings, evolve, local_evaluators

EVALUATORS = 4
SAMPLE_SECONDS = 0.02
SLOWDOWN = 10
RESULTS = 192


def objective(parameters: np.ndarray) -> float:
    is_slow = int(multiprocessing.current_process().name.rpartition("-")[2]) % EVALUATORS == 0
    time.sleep(SAMPLE_SECONDS * (SLOWDOWN if is_slow else 1))
    return -float(np.sum((parameters - 1) ** 2))


def process_name(seconds: float) -> str:
    time.sleep(seconds)
    return multiprocessing.current_process().name


def main() -> None:
    print("batch_size  synchronous  asynchronous  ratio  dropped")
    with local_evaluators(EVALUATORS) as evaluators:
        for batch_size in 4, 8, 16, 32:
            rates = []
            for synchronous in True, False:
                while len(set(evaluators.executor.map(process_name, [0.5] * EVALUATORS))) < EVALUATORS:
                    pass  # Until all have started, and are idle.
                settings = StrategySettings(batch_size=batch_size, synchronous=synchronous)
                strategy, start = Strategy(np.zeros(10), settings), time.perf_counter()
                evolve(objective, strategy, RESULTS // batch_size, evaluators)
                rates.append(strategy.version / (time.perf_counter() - start))
            ratio = rates[1] / rates[0]
            print(f"{batch_size:10}{rates[0]:13.2f}{rates[1]:14.2f}{ratio:7.2f}{strategy.dropped:9}")


if __name__ == "__main__":
    main()
