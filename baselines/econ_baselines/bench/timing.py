"""Workloads, and a fair way to compare them on a machine whose speed drifts."""

import multiprocessing
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from statistics import median

import numpy as np

import econ_envs
from econ_envs.adapters._partners import random_action

DEFAULT = "gather_trade_build_v0"
MIN_ROUNDS = 3
Workload = Callable[[], float]
"""A function that does a slice of work, and returns its rate."""


def take_turns(workloads: Mapping[str, Workload], seconds: float) -> dict[str, float]:
    """The median rate of each workload, over rounds in which each runs once. A first round warms up."""
    for workload in workloads.values():
        workload()
    rounds: list[dict[str, float]] = []
    end = time.monotonic() + seconds
    while len(rounds) < MIN_ROUNDS or time.monotonic() < end:
        rounds.append({name: workload() for name, workload in workloads.items()})
    return {name: median(rates[name] for rates in rounds) for name in workloads}


def against_processes(
    threaded: Mapping[str, Workload], make_workload: Callable[[], Workload], seconds: float
) -> dict[str, float]:
    """The rates of "one_thread" and "two_threads", beside that of two processes with a workload each."""
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn) as first, ProcessPoolExecutor(1, spawn) as second:

        def two_processes() -> float:
            return sum(
                each.result() for each in [pool.submit(_run, make_workload) for pool in (first, second)]
            )

        rates = take_turns({**threaded, "two_processes": two_processes}, seconds)
    both = rates["two_threads"]
    return rates | {
        "two_threads_over_one": both / rates["one_thread"],
        "threads_over_processes": both / rates["two_processes"],
    }


def _run(make_workload: Callable[[], Workload]) -> float:
    return _made_once(make_workload)()


@cache
def _made_once(make_workload: Callable[[], Workload]) -> Workload:
    return make_workload()


def stepping(
    batch: econ_envs.Batch, steps: int, *, with_reset: bool = True, wall_clock: bool = False
) -> Workload:
    """Time environment steps a second, from a reset, including the sampling of random legal actions."""
    clock = time.perf_counter if wall_clock else time.process_time

    def run() -> float:
        start = clock()
        batch.reset()
        start = start if with_reset else clock()
        for _ in range(steps):
            if (done := batch.step(batch.sample_actions())[2]).any():
                batch.reset(worlds=done)
        return batch.n_worlds * steps / (clock() - start)

    return run


def stepping_alone(batch: econ_envs.Batch, steps: int) -> Workload:
    """As `stepping`, but only `step` is timed, as for Foundation."""

    def run() -> float:
        batch.reset()
        spent = 0.0
        for _ in range(steps):
            actions, start = batch.sample_actions(), time.process_time()
            batch.step(actions)
            spent += time.process_time() - start
        return batch.n_worlds * steps / spent

    return run


def stepping_one_env() -> Workload:
    """Steps a second through PettingZoo's dictionaries. Only `step` is timed, as for Foundation."""
    env, rng = econ_envs.parallel_env(DEFAULT), np.random.default_rng(0)
    observations, _ = env.reset(seed=0)
    script = []
    while env.agents:
        script.append({agent: random_action(observations[agent]["action_mask"], rng) for agent in env.agents})
        observations = env.step(script[-1])[0]

    def run() -> float:
        env.reset(seed=0)
        start = time.process_time()
        for actions in script:
            env.step(actions)
        return len(script) / (time.process_time() - start)

    return run


def writing_observations(batch: econ_envs.Batch, steps: int) -> Workload:
    """Environment steps a second if a step did nothing but fill as many bytes as its observations have."""
    size = sum(array.nbytes for role in batch.reset().values() for array in role.values())
    buffer = np.zeros(size, np.uint8)

    def run() -> float:
        start = time.process_time()
        for step in range(steps):
            buffer.fill(step % 256)
        return batch.n_worlds * steps / (time.process_time() - start)

    return run
