"""One loop on threads, on local processes and on a Dask cluster."""

import itertools
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from distributed import Client, LocalCluster

from econ_baselines import classic, cli, load_policy, train
from econ_baselines.es import (
    Evaluators,
    Strategy,
    StrategySettings,
    cluster_evaluators,
    evolve,
    local_evaluators,
)
from es.objectives import bowl, bowl_that_kills_once

SYNCHRONOUS = StrategySettings(batch_size=4, lr=0.1, synchronous=True)


def alone(updates):
    with local_evaluators(0) as evaluators:
        return evolve(bowl, Strategy(np.zeros(3), SYNCHRONOUS), updates, evaluators)


@pytest.fixture
def cluster(monkeypatch):
    """A scheduler and two worker processes, which nothing restarts."""
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    here = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None, "processes": True}
    no_pages = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, scheduler_kwargs=no_pages, **here) as scheduler:
        address = scheduler.scheduler_address
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--host", "127.0.0.1"]
        command += ["--nthreads", "1", "--no-nanny", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
        workers = [subprocess.Popen(command, env=environment) for _ in range(2)]
        try:
            with Client(address, set_as_default=False) as client:
                client.wait_for_workers(2, timeout=120)
            yield address, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_updates_go_on_while_an_evaluator_is_stuck_and_its_result_is_still_used():
    first, release = threading.Lock(), threading.Event()

    def objective(parameters):
        if first.acquire(blocking=False):
            assert release.wait(60)
        return bowl(parameters)

    class Watched(Strategy):
        def update(self, progress):
            figures.append(super().update(progress))
            if self.version == 20:
                release.set()

    figures, strategy = [], Watched(np.zeros(3), StrategySettings(batch_size=1, max_to_keep=1000))
    with ThreadPoolExecutor(2) as threads:
        evolve(objective, strategy, 500, Evaluators(threads, lambda: 2))
    assert max(each["staleness"] for each in figures) >= 20 and strategy.dropped == 0


@pytest.mark.slow
def test_a_killed_local_process_loses_no_update(tmp_path):
    objective = partial(bowl_that_kills_once, tmp_path / "killed")
    assert np.array_equal(evolve(objective, Strategy(np.zeros(3), SYNCHRONOUS), 20), alone(20))
    assert (tmp_path / "killed").exists()


@pytest.mark.slow
@pytest.mark.parametrize("synchronous", [True, False])
def test_a_killed_dask_worker_loses_no_update(tmp_path, cluster, synchronous):
    (address, workers), told = cluster, []

    class Watched(Strategy):
        def tell(self, result):
            told.append(result.seed)
            super().tell(result)

    settings = SYNCHRONOUS.model_copy(update={"synchronous": synchronous, "max_to_keep": 99})
    strategy = Watched(np.zeros(3), settings)
    with cluster_evaluators(address) as evaluators:
        found = evolve(partial(bowl_that_kills_once, tmp_path / "killed"), strategy, 40, evaluators)
    assert {worker.poll() for worker in workers} == {None, -9}
    assert (strategy.version, strategy.dropped, len(set(told))) == (40, 0, 160)
    assert {number for _, number in told} >= set(range(1, 101))  # The lost task is among these.
    assert np.array_equal(found, alone(40)) if synchronous else bowl(found) > -0.2

    if synchronous:  # The command, on the worker that is left.
        small = {"synchronous": True, "total_steps": 256, "n_workers": 4, "tax.rate_step": 0.5}
        options = [f"--set={key}={value}" for key, value in small.items()]
        with pytest.raises(SystemExit, match="0"):
            cli.main(["train", "es_planner", "--out", str(tmp_path / "far"), "--cluster", address, *options])
        near = train("es_planner", tmp_path / "near", settings=small | {"evaluators": 0}).folder
        assert np.array_equal(load_policy(tmp_path / "far", "last").rates, load_policy(near, "last").rates)


def test_a_policy_network_evolves():
    env = gymnasium.make("CartPole-v1", max_episode_steps=100)
    parts = {"model": classic.MLP(hidden=(4,)), "policy": classic.Softmax(), "update": classic.Reinforce()}
    agent = classic.Agent(env.observation_space, env.action_space, **parts)

    calls = itertools.count()  # Both samples of a pair meet the same luck.

    def objective(weights, episodes=1):
        agent.weights[:] = weights
        return classic.play(env, agent, episodes, seed=next(calls) // 2).mean()

    with local_evaluators(0) as evaluators:
        strategy = Strategy(agent.weights, StrategySettings(batch_size=8, sigma=0.5, lr=0.3))
        before, after = strategy.parameters, evolve(objective, strategy, 15, evaluators)
    assert objective(after, 20) > 2 * objective(before, 20)


def test_on_windows_a_pool_has_at_most_61_processes(monkeypatch, caplog):
    monkeypatch.setattr("econ_baselines.es.evaluators.sys", SimpleNamespace(platform="win32"))
    with local_evaluators(128) as evaluators:  # None starts before the first task.
        assert evaluators.count() == evaluators.executor._pool._max_workers == 61
    assert "using 61 processes, not 128" in caplog.text
