"""Rules compiled for one economy's sizes give what the general ones give, to the last bit."""

import os
import subprocess
import sys

import numpy as np
import pytest

import econ_envs
from econ_baselines.bench.sections import FIRST_STEP
from econ_envs import Component, Economy, Role, Scenario, rule
from econ_envs.compiler import cpu
from stage import GTB, SCENARIOS


def play(scenario, steps, **settings):
    """Every array of a batch, with some worlds finished and others reset along the way."""
    batch = econ_envs.make_batch(scenario, 40, seed=1, **settings)
    batch.reset()
    for step in range(steps):
        done = batch.step(batch.sample_actions())[2]
        if step == 5 or done.all():
            batch.reset(worlds=done if done.all() else [1, 35])
    return [array.tobytes() for array in batch._world.storage.arrays()]


def assert_same_when_specialized(monkeypatch, *args, **settings):
    general = play(*args, **settings)
    monkeypatch.setattr(cpu, "_LONG_RUN", 100)  # so it changes over within the episode
    assert play(*args, **settings) == general


def test_the_default_economy(monkeypatch):
    assert_same_when_specialized(monkeypatch, GTB, 220, max_cycles=210)


@pytest.mark.slow
@pytest.mark.parametrize("observation", ["compact", "flat"])
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_every_scenario(monkeypatch, scenario, observation):
    assert_same_when_specialized(monkeypatch, scenario, 260, observation=observation, threads=2)


@pytest.mark.slow
def test_a_second_process_compiles_nothing(tmp_path):
    def files_after_a_step():
        subprocess.run(
            [sys.executable, "-c", FIRST_STEP],
            env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)},
            check=True,
        )
        return {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nbc")}

    first = files_after_a_step()
    assert any("specialize" in path.name for path in first) and files_after_a_step() == first


class Pay(Component):
    """Its settings are a whole number, a real one and a list, and all three reach the rule."""

    def setup(self, world):
        self.whole, self.real, listed = self.settings
        self.listed = world.constant(listed)

    @rule
    def step(self):
        slot = 2 if self.whole < 0 and self.clock.stream == 70 else 0
        self.agents.coin[slot] += self.whole + self.real + self.listed[1]


def paid(*settings):
    class Bare(Scenario):
        def economy(self):
            return Economy([Role("worker", 2)], [Pay(settings)])

    batch = econ_envs.make_batch(Bare, cpu._LARGE_BATCH, seed=0)
    batch.reset()
    batch.step({})
    return np.unique(batch.agent_metrics()["wealth"][:, 0]).item()


def test_no_economy_is_served_the_constants_of_another():
    settings = (1, 0.5, [0, 10]), (2, 0.5, [0, 10]), (1, 0.25, [0, 10]), (1, 0.5, [0, 20])
    assert [paid(*each) for each in settings] == [11.5, 12.5, 11.25, 21.5]


def test_an_error_still_names_its_component_and_world():
    with pytest.raises(IndexError, match="component Pay: its step, in world 70: index is out of bounds"):
        paid(-1, 0.5, [0, 10])
