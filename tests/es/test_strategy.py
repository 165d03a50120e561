"""The update rule against cases worked out here, and the model store."""

import shutil
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from econ_baselines.es import ModelStore, Result, Strategy, StrategySettings, evolve, local_evaluators
from econ_baselines.es.strategy import centred_ranks
from econ_baselines.es.tasks import noise
from econ_baselines.runs.checkpoint import Checkpoint, Progress
from es.objectives import bowl

PLAIN = {"optimizer": "sgd", "sigma": 0.5, "lr": 3, "batch_size": 1}


def strategy_of(initial=(0, 0), store=None, **settings):
    return Strategy(initial, StrategySettings(**settings), store=store)


def answer(strategy, task, returns):
    strategy.tell(Result(task.seed, task.version, returns))
    return noise(task.seed, len(task.parameters))


def evolved(strategy, updates):
    with local_evaluators(0) as evaluators:
        return evolve(bowl, strategy, updates, evaluators)


def test_ranks_ignore_scale_and_share_ties():
    assert centred_ranks(np.array([[1e9, 2, 2, -np.inf, 3]])) == approx(
        np.array([[4, 1.5, 1.5, 0, 3]]) / 4 - 0.5
    )


def test_samples_are_mirrored_about_a_clone():
    strategy, seen = strategy_of([1, 2], sigma=0.5), []
    task = strategy.ask()
    result = task.evaluate(lambda parameters: seen.append(parameters) or len(seen))
    assert result == (task.seed, 0, (1, 2))
    assert np.array(seen) == approx(np.array([1, 2]) + np.outer([0.5, -0.5], noise(task.seed, 2)))
    assert not np.shares_memory(task.parameters, strategy.parameters)


@pytest.mark.parametrize("optimizer", ["sgd", "adam"])
def test_one_update(optimizer):
    strategy = strategy_of(**PLAIN | {"batch_size": 2, "optimizer": optimizer})
    first = answer(strategy, strategy.ask(), (100, 1))  # The ranks are 1/2 and -1/2,
    assert not strategy.ready
    second = answer(strategy, strategy.ask(), (2, 3))  # and -1/6 and 1/6.
    assert strategy.ready and strategy.update()["mean_return"] == 26.5
    gradient = (first - second / 3) / (4 * 0.5)
    assert strategy.parameters == approx(3 * (gradient if optimizer == "sgd" else np.sign(gradient)))


@pytest.mark.parametrize(
    ("correct", "lr", "lead", "weight"),
    [(True, 0.01, 9, 4 / 3), (True, 3, 9, 4 / 3), (True, 3, -9, 0), (False, 3, 9, 0)],
)
def test_a_stale_pair_that_beats_the_fresh_ones_pulls_back(correct, lr, lead, weight):
    strategy = strategy_of(**PLAIN | {"lr": lr}, correct_stale=correct, schedule="linear", final_share=0.5)
    late = strategy.ask()
    answer(strategy, strategy.ask(), (1, 0))
    strategy.update(progress=1)  # Halves sigma and lr.
    now = strategy.parameters
    old, new = answer(strategy, late, (lead + 1, lead)), answer(strategy, strategy.ask(), (1, 0))
    assert strategy.update()["staleness"] == 0.5
    # Ranks differ by 1/3 within a pair. The better pair's add up to 2/3, and the other's to -2/3.
    drift = -now if lr < 1 else -0.25 * now / np.linalg.norm(now)  # A long one is cut to sigma.
    pull = (0.5 * old + 0.25 * new) / 3 + weight * drift
    assert strategy.parameters == approx(now + lr / 2 * pull / (4 * 0.25**2))


@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
@pytest.mark.parametrize("delays", [(0, 1, 2, 3, 4, 5, 6, 7), (0, 4, 4, 4, 4, 4, 4, 4)])
def test_corrected_stale_samples_beat_uncorrected_ones_on_a_quadratic(optimizer, delays):
    def loss(correct, seed):
        settings = {"optimizer": optimizer, "lr": 0.1, "correct_stale": correct}
        strategy, due, losses = strategy_of(np.zeros(10), seed=seed, **settings), defaultdict(list), []
        for update in range(100):
            for delay in delays:
                due[update + delay].append(strategy.ask().evaluate(bowl))
            for result in due[update]:
                strategy.tell(result)
            strategy.update()
            losses.append(-bowl(strategy.parameters))
        return np.mean(losses[50:])

    assert all(loss(True, seed) < loss(False, seed) for seed in range(3))


def test_results_older_than_the_store_are_dropped_and_counted(tmp_path):
    strategy = strategy_of(store=tmp_path, **PLAIN, max_to_keep=3)
    tasks = []
    for _ in range(4):
        tasks.append(strategy.ask())
        answer(strategy, strategy.ask(), (1, 0))
        strategy.update()
    assert ModelStore(tmp_path, 99).versions == [2, 3, 4] and len(list(tmp_path.iterdir())) == 3
    restarted = strategy_of(store=tmp_path, **PLAIN, max_to_keep=3)
    for task in tasks:
        answer(restarted, task, (1, 0))
    figures = restarted.update()
    assert (figures["dropped"], figures["staleness"]) == (2, 1.5)


def test_a_restart_carries_on_from_the_store(tmp_path):
    evolved(strategy_of(store=tmp_path), 13)
    restarted = strategy_of(store=tmp_path, max_to_keep=2)
    assert np.array_equal(evolved(restarted, 20), evolved(strategy_of(), 20))
    assert ModelStore(tmp_path, 99).versions == [19, 20]


def test_a_store_of_format_1_still_opens(tmp_path):
    shutil.copytree(Path(__file__).with_name("store_format_1"), tmp_path / "store")
    strategy = strategy_of(store=tmp_path / "store")
    assert strategy.store.versions == [2, 3] and strategy.parameters == approx([0.09, 0.09], abs=0.005)
    assert bowl(evolved(strategy, 60)) > -0.1


def test_a_full_disk_leaves_the_store_whole(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    evolved(strategy := strategy_of(store=tmp_path, max_to_keep=1), 2)
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match="No space left"):
        evolved(strategy, 3)
    assert ModelStore(tmp_path, 1).versions == [2]


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda data: data[:-5], "truncated or damaged. Move it away"),
        (lambda data: Checkpoint({"model_store_format": 2}, Progress(), {}).encode(), "upgrade"),
        (lambda data: Checkpoint({"learner": "ppo"}, Progress(), {}).encode(), "not one of a model store"),
    ],
)
def test_a_bad_file_is_named_and_kept(tmp_path, damage, reason):
    strategy_of(store=tmp_path)
    path = tmp_path / "model_0.safetensors"
    path.write_bytes(data := damage(path.read_bytes()))
    with pytest.raises(ValueError, match=f"model_0.*{reason}"):
        strategy_of(store=tmp_path)
    assert path.read_bytes() == data


def test_bad_input(tmp_path):
    strategy_of(store=tmp_path)
    with pytest.raises(ValueError, match="not one of 3 parameters"):
        strategy_of([0, 0, 0], store=tmp_path)
    with pytest.raises(ValueError, match="vector of finite numbers"):
        strategy_of([[0, 0]])
    with pytest.raises(ValueError, match="within the bounds"):
        Strategy([2], bounds=(0, 1))
    with pytest.raises(ValueError, match="returned NaN"):
        strategy_of().ask().evaluate(lambda parameters: np.nan)
