"""The compiled passes give what torch and autograd give."""

import numpy as np
import pytest
import torch

from econ_baselines.recipes.resolve import resolve

SMALL = {"learner": "ppo", "n_worlds": 19, "n_steps": 8, "total_steps": 19 * 64, "fused": True}


@pytest.fixture(scope="module")
def model():
    """Part-trained, with a buffer of samples that an older policy drew, so that some ratios are clipped."""
    learner = resolve(SMALL | {"starting_coin": 5, "lr": 0.02}).make_learner()
    for _ in range(3):
        learner.collect()
        learner.update()
    learner.collect()
    model = learner.teams["worker"].model
    with torch.no_grad():
        model.policy.action_net.weight.mul_(1.5)
    return model


def test_gradients_and_figures_are_those_of_autograd(model):
    rows, advantages, returns = model.rollout_buffer.estimate()
    weights = list(model.policy.parameters())
    figures = model._backward(rows, advantages, returns)
    fused, model.fused = [weight.grad.clone() for weight in weights], None
    expected = model._backward(rows, advantages, returns)
    assert 0 < expected[-1] < 1
    np.testing.assert_allclose(figures, expected.detach(), rtol=1e-3, atol=1e-5)
    for weight, gradient in zip(weights, fused, strict=True):
        np.testing.assert_allclose(gradient, weight.grad, atol=1e-4 * weight.grad.abs().max())


def test_actions_are_legal_and_drawn_with_the_networks_chances(model):
    one = {name: column[100:101] for name, column in model.rollout_buffer.columns.items()}
    flat, mask = one["flat"].expand(20_000, -1), one["mask"].expand(20_000, -1)
    chosen = model.choose({"flat": flat}, mask)
    with torch.no_grad():
        choices, values = model.policy.run({"flat": flat}, mask)
        log_probs, _ = choices.judge(chosen["action"])
    assert not mask.all() and mask.gather(1, chosen["action"]).all()
    np.testing.assert_allclose(chosen["log_prob"], log_probs, atol=1e-4)
    np.testing.assert_allclose(chosen["value"], values, atol=1e-4)
    actions, first, counts = np.unique(chosen["action"], return_index=True, return_counts=True)
    assert len(actions) > 2
    np.testing.assert_allclose(counts / 20_000, log_probs[first].exp(), atol=0.015)


def test_a_resumed_run_repeats_an_unbroken_one():
    first, second = (resolve(SMALL).make_learner() for _ in range(2))
    first.collect()
    first.update()
    second.load_state(first.state())
    for learner in first, second:
        learner.collect()
        learner.update()
    np.testing.assert_equal(first.state(), second.state())


def test_a_planner_keeps_its_own_passes():
    teams = resolve(SMALL | {"tax": "planner"}).make_learner().teams
    assert teams["worker"].model.fused and not teams["planner"].model.fused


def test_weights_that_are_not_numbers_are_named():
    learner = resolve(SMALL).make_learner()
    learner.teams["worker"].model.policy.features_extractor.from_flat.bias.data[0] = np.nan
    with pytest.raises(ValueError, match="gives NaN"):
        learner.collect()


def test_what_it_cannot_do_is_refused():
    with pytest.raises(ValueError, match="fused=true needs loss_type"):
        resolve(SMALL | {"loss_type": "huber"})
