import pytest
import safetensors.numpy
import torch

from econ_baselines.evaluation import evaluate
from training import quiz
from training.small import GRID, QUIZ, advance, differences, learner_of, policy_of, trained

LESSON = {"n_worlds": 64, "n_steps": 6, "total_steps": 30_000, "batch_size": 256, "lr": 0.02}


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {"precision": "float32"},
        {"precision": "bfloat16", "stack_size": 2, "loss_type": "huber"},
        {"exploration_type": "e-greedy", "e_greedy_value": 0.2},
    ],
)
def test_every_role_of_a_users_scenario_learns_its_best_play(settings):
    policy = policy_of(trained(**LESSON, **settings, planner={"lr": 0.01, "batch_size": 64}))
    best = {"local": quiz.STEPS, "visitor": (3 + 5) / 2, "planner": quiz.STEPS / quiz.PERIOD}
    assert evaluate(policy, 64, 0)["rewards"] == pytest.approx(best, rel=0.1)
    guessing = evaluate(policy, 64, 0, random_roles=policy.roles)["rewards"]
    assert all(guessing[role] < 0.4 * best[role] for role in best)


@pytest.mark.slow
def test_workers_learn_to_gather_and_build():
    settings = {"max_cycles": 100, "n_worlds": 64, "total_steps": 200_000, "batch_size": 1024, "hidden": [64]}
    policy = policy_of(trained({"labor_ramp": [0, 1], "lr": 0.01, "n_steps": 16}, **settings))
    learned, random = (evaluate(policy, 32, 0, random_roles=roles) for roles in ((), ["worker"]))
    assert learned["productivity"] > 3 * random["productivity"]
    assert learned["mean_utility"] > random["mean_utility"] + 5


def test_only_decisions_become_samples():
    learner = learner_of(n_steps=quiz.STEPS)
    learner.collect()
    samples = {role: team.model.rollout_buffer.n_closed / 8 for role, team in learner.trainers.items()}
    # The first visitor also decides on the step on which it leaves.
    assert samples == {"local": 2 * quiz.STEPS, "visitor": 4 + 5, "planner": quiz.STEPS / quiz.PERIOD}


@pytest.mark.parametrize(
    "settings",
    [
        QUIZ | {"stack_size": 3, "exploration_type": "e-greedy", "epsilon_steps": 300},
        GRID | {"precision": "bfloat16", "multi_action": True},
        GRID | {"observation": "structured", "map_encoder": "conv", "stack_size": 2, "precision": "float32"},
    ],
)
@pytest.mark.parametrize("rounds", [0, 1, 7])
def test_a_restored_learner_carries_on_bit_for_bit(settings, rounds):
    whole, resumed = learner_of(settings), learner_of(settings)
    advance(whole, rounds)
    saved = whole.state()
    figures = advance(whole)
    resumed.load_state(safetensors.numpy.load(safetensors.numpy.save(saved)))
    assert advance(resumed) == figures
    assert differences(whole.state(), resumed.state()) == []


def test_a_seed_repeats_whatever_else_happens_in_the_process():
    quiet, busy = trained(GRID), learner_of(GRID)
    while advance(busy, 4):
        assert busy.evaluate() == busy.evaluate()
        torch.rand(1)
    assert differences(quiet.state(), busy.state()) == []
    assert "roles/worker/weights/action_net.weight" in differences(
        quiet.state(), trained(GRID, seed=1).state()
    )


def test_labour_is_free_at_first_and_costs_in_full_at_evaluation():
    learner = learner_of(GRID, n_steps=12, labor_ramp=[0.2, 0.6])
    at_full_cost = learner.evaluate()
    learner.collect()
    assert learner.evaluate() == at_full_cost
    figures = [learner.update(), *advance(learner)]
    assert [round["labor_weight"] for round in figures] == pytest.approx([0, 0, 0.5, 1, 1])
    assert figures[0]["reward/worker"] >= 0 > figures[-1]["reward/worker"]


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_cuda_without_a_gpu_is_refused():
    with pytest.raises(ValueError, match="needs a GPU"):
        learner_of(device="cuda")
