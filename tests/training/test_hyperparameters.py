import numpy as np
import pytest
import torch

from econ_baselines import load_recipe
from econ_baselines.networks.history import History
from training import quiz
from training.small import advance, differences, learner_of, trained

E_GREEDY = {"exploration_type": "e-greedy"}


def weights(**settings):
    return {
        name: array
        for name, array in trained(total_steps=240, **settings).state().items()
        if "/weights/" in name
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    ("base", "change"),
    [
        ({}, {"batch_size": 8}),
        ({}, {"num_epochs": 3}),
        ({}, {"stack_size": 2}),
        ({}, {"lr": 1e-4}),
        ({}, {"beta_entropy": 0.5}),
        ({}, {"discount_factor": 0.5}),
        ({}, {"loss_type": "huber"}),
        ({}, E_GREEDY),
        (E_GREEDY | {"epsilon_steps": 50}, {"e_greedy_value": 0.9}),
        (E_GREEDY, {"epsilon_steps": 50}),
        ({}, {"planner.lr": 1e-4}),
    ],
)
def test_a_key_changes_what_is_learned(base, change):
    assert differences(weights(**base), weights(**base | change))


def test_batch_size_and_epochs_set_the_number_of_gradient_steps():
    learner = trained(n_steps=12, total_steps=96, batch_size=48, num_epochs=3)
    assert learner.state()["roles/local/adam/0/step"] == 3 * (96 * 2) / 48


def test_huber_loss_grows_linearly():
    losses = {}
    for loss_type in "huber", "mean squared error":
        learner = learner_of(loss_type=loss_type, precision="float32")
        learner.collect()
        model = learner.trainers["local"].model
        sample = model.rollout_buffer.take(torch.arange(2))
        losses[loss_type] = model._backward(
            torch.arange(2), torch.zeros(2), sample["value"] + torch.tensor([0.5, 10])
        )[1]
    assert losses == pytest.approx({"huber": (0.125 + 9.5) / 2, "mean squared error": (0.25 + 100) / 2})


def test_epsilon_falls_to_its_value_and_stays():
    figures = advance(learner_of(**E_GREEDY, e_greedy_value=0.1, epsilon_steps=120), 4)
    assert [round["epsilon"] for round in figures] == pytest.approx([0.7, 0.4, 0.1, 0.1])


def test_the_e_greedy_ratio_is_the_policys_probability_over_the_chance_of_being_taken():
    learner = learner_of(**E_GREEDY, e_greedy_value=0.5, epsilon_steps=1, precision="float32")
    model = learner.trainers["local"].model
    model.policy.action_net.weight.data.zero_()
    model.policy.action_net.bias.data = torch.tensor(
        [6.0, 1, 1, 1, 1, 1]
    ).log()  # one of the last five is masked
    learner.collect()
    sample = model.rollout_buffer.take(torch.arange(16, 80))  # from the second step, when epsilon has fallen
    ratios = torch.where(sample["action"][:, 0] == 0, 0.6 / (0.5 + 0.5 / 5), 0.1 / (0.5 / 5))
    model.normalize_advantage = False
    assert -model._backward(torch.arange(16, 80), torch.ones(64), torch.zeros(64))[0] == pytest.approx(
        ratios.mean()
    )


def test_frames_stack_oldest_first_and_start_from_zeros():
    frames = History(3)

    def push(*rows):
        return frames.push({"flat": torch.tensor(rows)[:, None]})["flat"].tolist()

    assert [push(1, 5), push(2, 6), push(3, 0)] == [
        [[0, 0, 1], [0, 0, 5]],
        [[0, 1, 2], [0, 5, 6]],
        [[1, 2, 3], [0, 0, 0]],
    ]
    assert push(4, 7) == [[2, 3, 4], [0, 0, 7]]  # the slot was empty, so this is another agent
    frames.clear(np.array([True, False]))
    assert push(9, 8) == [[0, 0, 9], [0, 7, 8]]


@pytest.mark.parametrize(("between", "n_worlds"), [(3, 3), (20, 5), (16, 8)])
def test_updates_come_after_whole_episodes(between, n_worlds):
    learner = learner_of(num_episodes_between_training=between, total_steps=10**6)
    advance(learner, 2)
    assert (learner.batch.n_worlds, learner.episodes, learner.steps) == (
        n_worlds,
        2 * between,
        2 * between * quiz.STEPS,
    )


def test_a_small_episode_budget_means_few_worlds_and_a_short_run():
    learner = learner_of({"scenario": quiz.NAME}, term_cond_max_episodes=5)
    advance(learner)
    assert (learner.batch.n_worlds, learner.episodes, learner.steps) == (5, 5, 5 * quiz.STEPS)


def test_a_round_too_large_for_memory_is_refused():
    with pytest.raises(ValueError, match="over the limit of 4 GiB: lower num_episodes_between_training"):
        learner_of({}, num_episodes_between_training=5000, observation="structured")


def test_only_the_default_economy_loses_its_tax():
    taxes = [
        load_recipe("ppo", settings=given).env["tax"]["model"]
        for given in ({}, {"tax": "saez"}, {"scenario": "one_step_economy_v0"})
    ]
    assert taxes == ["none", "saez", "planner"]
