import numpy as np
import pytest
import torch
from stable_baselines3 import SAC

from econ_baselines import load_recipe
from family.tiny import learner_of, trained
from training.small import advance, policy_of


@pytest.mark.slow
def test_a_short_run_beats_the_best_flat_tax():
    result = trained("sac_planner", welfare="equality_times_productivity", total_steps=1280).evaluate()
    assert result["gap_closed"] > 0.7  # the best flat tax closes 0.55


def test_the_buffer_holds_the_engines_welfare_and_hands_it_out_in_standard_units():
    learner = learner_of("sac_planner", n_worlds=2)
    learner.collect()
    buffer, env = learner.model.replay_buffer, learner.env
    assert buffer.rewards[:2, 0] == pytest.approx(env.solver.welfare(env.rates(buffer.actions[:2, 0])))
    assert buffer.sample(64).rewards.unique().tolist() == pytest.approx([-1, 1], abs=1e-4)


def test_a_larger_alpha_keeps_the_schedules_wider():
    spreads = []
    for alpha in 0.001, 2:
        learner = learner_of("sac_planner", sac_alpha=alpha, num_epochs=24, lr=0.01)
        assert advance(learner)[-1]["ent_coef/planner"] == pytest.approx(alpha)
        spreads.append(learner.model.predict(np.zeros((500, 1), np.float32))[0].std(axis=0).mean())
    assert spreads[1] > 2 * spreads[0]


def test_training_leaves_the_global_generators_alone():
    before = torch.get_rng_state(), np.random.get_state()[1:3]
    learner = learner_of("sac_planner")
    advance(learner)
    learner.evaluate()
    assert torch.equal(torch.get_rng_state(), before[0])
    np.testing.assert_equal(np.random.get_state()[1:3], before[1])


def test_stock_sac_loads_the_model_and_gives_the_policys_schedule():
    learner = learner_of("sac_planner")
    advance(learner, 5)
    policy = policy_of(learner)
    policy.sb3_model().save("model")
    action, _ = SAC.load("model").predict(np.zeros(1, np.float32), deterministic=True)
    assert learner.env.rates(action).tolist() == policy.rates.tolist() == learner.evaluate()["tax_rates"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"scenario": "gather_trade_build_v0"}, "train its planner with two_level"),
        ({"tax": "us_federal"}, "needs a planner who sets 7 rates"),
        ({"sac_alpha": -1}, "sac_alpha=-1"),
    ],
)
def test_what_it_cannot_train_is_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        load_recipe("sac_planner", settings=settings).make_learner()
