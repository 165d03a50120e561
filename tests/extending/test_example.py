"""The example of a user's scenario, by each way of naming and of running it."""

import importlib
import json
import sys

import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import api_test, parallel_api_test

import econ_envs
from econ_baselines import cli
from econ_envs import gather_trade_build_v0
from extending.worlds import EXAMPLES, act, coins, plain, private_registry, seen

pytestmark = pytest.mark.usefixtures("examples")
LUSH = {"regrowth": {"probability": 0.5}, "tax": {"period": 10}, "press": {"spoilage": 0.4}}


def test_it_is_short():
    assert len((EXAMPLES / "orchard.py").read_text().splitlines()) < 80


@pytest.mark.parametrize("name", ["orchard:orchard_v0", "orchard_numpy:orchard_numpy_v0"])
def test_apples_are_gathered_pressed_and_taxed(name):
    layout = {"rows": ["AA...", ".....", ".....", "....."]}
    tax = {"cutoffs": [0], "rates": [0.5], "period": 4}
    env = plain(name, layout=layout, tax=tax, press={"spoilage": 0})
    press = env.action_names("worker").index("press cider")
    assert not act(env, worker_0="move up")[0]["worker_0"]["action_mask"][press]
    act(env, worker_0="press cider")  # one apple is too few
    observations = act(env, worker_0="move right")[0]
    assert observations["worker_0"]["action_mask"][press]
    assert seen(env, observations, "worker_0", "Press-ready") == [1]
    act(env, worker_0="press cider")
    assert coins(env) == [6 - 3 + 1, 1, 1]
    assert env.world.holdings("worker_0")["Apple"] == 0
    assert env.world.array("agents.labor").tolist() == [2 + 2 + 1, 0, 0]  # moves, apples and the press
    assert env.metrics()["barrels"] == 1


def test_numpy_and_compiled_forms_give_the_same_worlds():
    compiled = econ_envs.make_batch("orchard:orchard_v0", 7, seed=1, **LUSH)
    in_numpy = econ_envs.make_batch("orchard_numpy:orchard_numpy_v0", 7, seed=1, threads=2, **LUSH)
    compiled.reset(), in_numpy.reset()
    for step in range(300):
        ours, theirs = (batch.step(batch.sample_actions()) for batch in (compiled, in_numpy))
        if step % 20 == 0:
            np.testing.assert_equal(ours, theirs)
        if step == 150:
            compiled.reset(worlds=[2, 3]), in_numpy.reset(worlds=[2, 3])
    np.testing.assert_equal(compiled.snapshot(), in_numpy.snapshot())
    assert compiled.metrics()["barrels"].sum() > 20


def test_barrels_sour_at_the_given_rate():
    batch = econ_envs.make_batch("orchard:orchard_v0", 250, seed=0, press={"spoilage": 0.3})
    batch.reset()
    for index in range(250):
        for agent in batch.world(index).agents:
            batch.world(index).give(agent, "Apple", 2)
    batch.step({"worker": np.full((250, 4), batch.action_names("worker").index("press cider"))})
    assert batch.metrics()["barrels"].sum() == pytest.approx(700, abs=50)  # 3.5 standard deviations


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_pettingzoo_makes_it_and_accepts_it():
    importlib.import_module("orchard")
    assert "orchard_v0" in econ_envs.scenarios_available()
    parallel_api_test(pettingzoo.make("parallel", "econ_envs/orchard-v0", max_cycles=20), 30)
    api_test(pettingzoo.make("aec", "econ_envs/orchard-v0", max_cycles=20), 30)


def install(folder, entry):
    """What pip leaves of a package with one entry point."""
    info = folder / "cider-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: cider\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[econ_envs.scenarios]\n{entry}\n")


def test_an_installed_package_announces_it(tmp_path, monkeypatch):
    install(tmp_path, "orchard_v0 = orchard:Orchard")
    monkeypatch.syspath_prepend(tmp_path)
    assert "orchard_v0" in econ_envs.scenarios_available() and "orchard" not in sys.modules
    assert "Apple" in econ_envs.make_batch("orchard_v0").map_channels("worker")


@pytest.mark.parametrize("entry", ["cider_v0 = no_such_module:Cider", "cider_v0 = orchard:Cider"])
def test_a_broken_entry_point_is_named(tmp_path, monkeypatch, entry):
    install(tmp_path, entry)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ValueError, match=f"cider_v0.*{entry.split()[-1]}"):
        econ_envs.make_batch("cider_v0")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: econ_envs.make_batch("orchard_v0"), "unknown scenario 'orchard_v0'"),
        (lambda: econ_envs.make_batch("orchid:orchard_v0"), "cannot import orchid"),
        (lambda: econ_envs.make_batch("examples/orchard.py:orchard_v0"), "not a path"),
        (lambda: econ_envs.make_batch("./orchard.py:orchard_v0"), "not a path"),
        (lambda: econ_envs.make_batch("orchard:orchard_v1"), "did you mean 'orchard_v0'"),
        (lambda: econ_envs.make_batch("orchard:orchard_v0", press={"aples": 1}), "did you mean 'apples'"),
        (lambda: econ_envs.register("orchard", gather_trade_build_v0.Settings), "ends in its version"),
        (lambda: econ_envs.register("orchard_v0", dict), "subclass of Scenario"),
        (lambda: econ_envs.register("one_step_economy_v0", gather_trade_build_v0.Settings), "belongs to"),
    ],
)
def test_bad_names_are_refused(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_econ_trains_and_evaluates_it(tmp_path, capsys):
    pytest.importorskip("stable_baselines3")

    def econ(*arguments):
        with private_registry(), pytest.raises(SystemExit) as exit:  # each command starts afresh
            cli.main([str(argument) for argument in arguments])
        return exit.value.code, capsys.readouterr()

    run = tmp_path / "run"
    settings = ["scenario=orchard:orchard_v0", "env.max_cycles=20", "env.press.price=9"]
    settings += ["n_worlds=4", "total_steps=256", "evaluations=1", "evaluation_worlds=2"]
    code, output = econ("train", "ppo", "--out", run, *(f"--set={setting}" for setting in settings))
    assert code == 0, output.err
    code, output = econ("evaluate", run)
    assert code == 1 and "--import" in output.err
    code, output = econ("evaluate", run, "--import", "orchard", "--json")
    assert code == 0 and len(json.loads(output.out)["utility"]) == 4
