"""What the CUDA back end promises beyond equal results: `checks.py NAME...`, or all of them.

It runs under the simulator, on a GPU, and under `fake_driver.py`.
"""

import math
import sys
import traceback
from contextlib import contextmanager
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest
from against_cpu import BUSY, GTB, assert_agree
from numba import config, cuda

import econ_envs
from econ_envs.compiler.rule import rule
from econ_envs.core.component import Component

SMALL = "one_step_economy_v0"
CHECKS = {}


def check(function):
    CHECKS[function.__name__] = function


def started(scenario, n_worlds, device="cuda", **settings):
    batch = econ_envs.make_batch(scenario, n_worlds, seed=1, device=device, **settings)
    batch.reset()
    return batch


@contextmanager
def transfers():
    """The bytes of each copy from the device and to it."""
    seen = SimpleNamespace(reads=[], writes=[])

    def counting(owner, name, sizes, size_of):
        real = getattr(owner, name)

        def counted(*arguments, **options):
            sizes.append(size_of(*arguments))
            return real(*arguments, **options)

        return patch.object(owner, name, counted)

    if config.ENABLE_CUDASIM:
        array, size = cuda.devicearray.FakeCUDAArray, lambda array, *_: array.nbytes
        with (
            counting(array, "copy_to_host", seen.reads, size),
            counting(array, "copy_to_device", seen.writes, size),
            counting(cuda, "to_device", seen.writes, size),
        ):
            yield seen
    else:
        driver, size = cuda.cudadrv.driver, lambda target, source, size: size
        with (
            counting(driver, "device_to_host", seen.reads, size),
            counting(driver, "host_to_device", seen.writes, size),
        ):
            yield seen


def state_bytes(batch):
    """Of one world without its observations, and room for its index and the mask."""
    return batch.state_bytes + 64


@check
def a_reset_moves_only_its_worlds():
    batch = started(GTB, 4, **BUSY)
    with transfers() as some:
        batch.reset(worlds=[2])
    with transfers() as everyone:
        batch.reset()
    assert len(some.reads) == 2 and len(some.writes) <= 4, some
    assert sum(some.writes) <= state_bytes(batch) and sum(some.reads) < state_bytes(batch) / 3, some
    assert len(everyone.reads) == 2 and len(everyone.writes) <= 2, everyone


@check
def metrics_and_edits_leave_the_observations():
    batch = started(GTB, 4, **BUSY)
    batch.metrics()  # which sends its kernel's table
    padding = 128 * len(batch._world.storage.arrays())
    for call in batch.metrics, batch.agent_metrics, batch.snapshot:
        with transfers() as seen:
            call()
        assert len(seen.reads) <= 2 and not seen.writes, seen
        assert sum(seen.reads) <= 4 * state_bytes(batch) + padding, seen
    with transfers() as seen:
        batch.world(1).give("worker_0", "Coin", 5)
    assert sum(seen.writes) <= state_bytes(batch), seen
    assert batch.snapshot()["agents.coin"][:, 0].tolist() == [9, 14, 9, 9]


@check
def a_step_waits_once():
    batch = started(SMALL, 2, n_workers=3)
    batch.step(batch.sample_actions())  # which sends its kernels' tables
    batch.reset()
    with transfers() as seen:
        done = batch.step(batch.sample_actions())[2]
        assert (batch.done == done).all()
    assert len(seen.reads) == 1 and sum(seen.reads) <= 256 and not seen.writes, seen


@check
def an_invalid_action_changes_nothing():
    batch, twin = (started(SMALL, 3, device, n_workers=3) for device in ("cuda", "cpu"))
    for each in batch, twin:  # world 0 is finished, and its rewards must stay too
        each.step(each.sample_actions())
        each.reset(worlds=[1, 2])
        each.step(each.sample_actions())
    actions = {"worker": np.ones((3, 3), int)}
    wrong = {"worker": cuda.to_device(np.array([[1, 1, 1], [1, 1, 1], [1, -1, 1]]))}
    with pytest.raises(ValueError, match=r"worker action -1 \(world 2, slot 1\) is outside"):
        batch.step(wrong)
    assert_agree(batch.snapshot(), twin.snapshot())
    assert_agree(batch.step(actions), twin.step(actions))


@check
def threads_spread_out_and_read_side_by_side():
    from econ_envs.compiler._gpu_device import grid

    assert [grid(n) for n in (1, 512, 1000, 65_536)] == [(1, 1), (128, 4), (250, 4), (1024, 64)]
    batch = econ_envs.make_batch(GTB, 8, device="cuda")
    world, seen = batch._world, batch._observations["worker"]
    for array in batch._backend.expose(world.agents.goods), seen["flat"], seen["action_mask"]:
        assert array.shape[0] == 8 and array.strides[0] == array.dtype.itemsize


@check
def arrays_declare_their_stream():
    batch = started(SMALL, 2, n_workers=3)
    actions = batch.sample_actions()
    observations, rewards, _ = batch.step(actions)
    for array in actions["worker"], rewards["worker"], *observations["worker"].values():
        assert (array.stream if config.ENABLE_CUDASIM else array.__cuda_array_interface__["stream"]) == 1


class Faulty(Component):
    """Goes wrong in the way that its parameter says."""

    def setup(self, world):
        self.fault = world.parameter("fault", low=0, high=9)
        self.row = world.array(2)

    def reset(self, worlds):
        self.row[worlds] = self.clock.episode[worlds, None] + np.arange(2)

    @rule
    def step(self):
        if self.fault == 1:
            self.refuse()
        if self.fault == 2:
            raise KeyError("lost")
        if self.fault == 3:
            self.agents.coin[0] = math.nan
        if self.fault == 4:
            self.row[0] = self.agents.wealth(self.agents.slots)

    @rule
    def refuse(self):
        raise ValueError("refused")


@check
def errors_reach_python_as_on_the_cpu():
    both = [
        started(SMALL, 3, device, n_workers=3, extra_components=["__main__:Faulty"])
        for device in ("cuda", "cpu")
    ]
    for fault, kind in enumerate((ValueError, KeyError, ValueError, IndexError), 1):
        told = []
        for batch in both:
            batch.set(fault=[0, fault, fault])
            with pytest.raises(kind) as caught:
                batch.step({})
            told.append(" ".join([str(caught.value), *getattr(caught.value, "__notes__", ())]))
            with pytest.raises(ValueError, match="stopped these worlds halfway"):
                batch.step({})
            batch.reset()
        assert "component Faulty: its step, in world 1" in told[0], told
        assert told[0] == told[1] or (kind is IndexError and config.ENABLE_CUDASIM), told
    for batch in both:
        batch.set(fault=0)
        batch.step({})
        batch.reset(worlds=[1])  # by the user's NumPy hook too
    assert_agree(*(batch.snapshot() for batch in both))


if __name__ == "__main__":
    for name in sys.argv[1:] or CHECKS:
        try:
            CHECKS[name]()
            print(name, "holds")
        except (Exception, pytest.fail.Exception):
            print(name, "fails")
            traceback.print_exc()
