"""A Dask scheduler that is killed."""

import json
import logging
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import numpy as np
import pytest

from econ_baselines.es import Strategy, StrategySettings, cluster_evaluators, evolve
from econ_baselines.study.folder import StudyFolder
from econ_baselines.study.scheduler import Scheduler
from es.objectives import bowl
from study.toy_jobs import job


@pytest.fixture
def scheduler(tmp_path, monkeypatch):
    """Its address and its process. It has no workers, so every task waits."""
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    command = [sys.executable, "-m", "distributed.cli.dask_scheduler", "--host", "127.0.0.1", "--port", "0"]
    command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", tmp_path / "s"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        address = None
        while not address and process.poll() is None:
            time.sleep(0.05)
            with suppress(OSError, ValueError):
                address = json.loads((tmp_path / "s").read_bytes())["address"]
        yield address, process
        process.kill()


def learn(evaluators, folder, synchronous):
    evolve(bowl, Strategy(np.zeros(3), StrategySettings(synchronous=synchronous)), 1, evaluators)


def study(evaluators, folder):
    Scheduler([job(folder, "only")], StudyFolder(folder / "study")).run(evaluators)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("work", "moment"),
    [
        (partial(learn, synchronous=True), "with tasks out"),
        (partial(learn, synchronous=True), "long before"),
        (partial(learn, synchronous=False), "just before"),
        (study, "with tasks out"),
    ],
)
def test_its_death_is_one_clear_message(scheduler, tmp_path, monkeypatch, caplog, work, moment):
    address, process = scheduler
    monkeypatch.setattr(logging.getLogger("distributed"), "propagate", True)
    message = f"the Dask scheduler at {address} has gone away"
    with pytest.raises(OSError, match=message), cluster_evaluators(address) as evaluators:
        client = evaluators.executor._client
        client._timeout = client.rpc.timeout = 0.5  # to reconnect in

        def kill():
            while moment == "with tasks out" and not client.futures:
                time.sleep(0.05)
            process.kill()
            process.wait()
            while moment == "long before" and client.status != "closed":
                time.sleep(0.05)

        with ThreadPoolExecutor(1) as thread:
            killing = thread.submit(kill)
            if moment != "with tasks out":
                killing.result()
            work(evaluators, tmp_path)
    assert not [record for record in caplog.records if record.exc_info]


def test_another_error_is_left_as_it_is(scheduler):
    with pytest.raises(ZeroDivisionError), cluster_evaluators(scheduler[0]):
        raise ZeroDivisionError
