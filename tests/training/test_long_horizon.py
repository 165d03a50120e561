"""PPO's second phase, and the averaging of its last weights."""

import numpy as np
import pytest

from econ_baselines import load_recipe
from econ_baselines.networks import budget

SMALL = {"n_worlds": 4, "max_cycles": 20, "total_steps": 4 * 72, "evaluation_worlds": 2}
PHASES = SMALL | {"long_horizon.after_steps": 4 * 32, "long_horizon.n_steps": 10}


def learner_of(settings):
    return load_recipe("ppo", settings=settings).make_learner()


def one_round(learner):
    learner.collect()
    metrics = learner.update()
    return metrics, {name: array for name, array in learner.state().items() if "/weights/" in name}


def test_the_second_phase_has_its_own_settings_and_the_full_cost_of_labour():
    learner, seen = learner_of(PHASES), []
    model = learner.trainers["worker"].model
    while not learner.finished:
        labor = one_round(learner)[0]["labor_weight"]
        buffer = model.rollout_buffer
        seen.append((learner.steps // 4, labor, buffer.gamma, buffer.gae_lambda, model.ent_coef))
    assert seen[:2] == [(16, 0, 0.99, 0.8, 0.1), (32, 1, 0.99, 0.8, pytest.approx(0.065))]
    assert seen[2:] == [(steps, 1, 0.998, 0.98, 0.01) for steps in (42, 52, 62, 72)]


@pytest.mark.parametrize("setting", [{"gamma": 0.9}, {"gae_lambda": 0.5}, {"n_steps": 8}])
def test_whoever_sets_the_horizon_gets_it_throughout(setting):
    assert load_recipe("ppo").long_horizon and load_recipe("ppo", settings=setting).long_horizon is None
    assert load_recipe("ppo", settings=setting | {"long_horizon.lr": 0.001}).long_horizon.lr == 0.001


def test_long_rounds_shrink_to_the_memory_that_short_ones_fit_in(monkeypatch):
    recipe = load_recipe("ppo", settings=PHASES | {"long_horizon.n_steps": 40})
    monkeypatch.setattr(budget, "MAX_ROUND_BYTES", 4 * 20 * budget.step_bytes(recipe.example(), "worker"))
    learner = recipe.make_learner()
    with pytest.warns(UserWarning, match="n_steps=40 would not fit in memory, so it is 20"):
        for _ in range(3):
            one_round(learner)
    assert learner.steps == 4 * (16 + 16 + 20)


def test_a_phase_that_never_comes_is_refused():
    with pytest.raises(ValueError, match="no effect: total_steps is no more than"):
        load_recipe({"learner": "ppo", "total_steps": 1000}, settings={"long_horizon.lr": 0.001})


def test_a_run_ends_with_the_mean_of_its_last_weights_also_when_resumed():
    plain = learner_of(PHASES | {"averaged_share": 0})
    last = [one_round(plain)[1] for _ in range(6)][3:]
    first, resumed = (learner_of(PHASES | {"averaged_share": 0.45}) for _ in range(2))
    for _ in range(5):
        one_round(first)
    resumed.load_state(first.state())
    for name, weights in one_round(resumed)[1].items():
        np.testing.assert_allclose(weights, np.mean([each[name] for each in last], axis=0), atol=1e-6)
    assert resumed.finished and not np.array_equal(*(each[name] for each in last[1:]))
