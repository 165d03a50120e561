"""The compiled passes give what torch and autograd give."""

import numpy as np
import pytest
import torch

from econ_baselines.ppo._central_critic import compress
from econ_baselines.recipes.resolve import resolve

SMALL = {"learner": "ppo", "n_worlds": 19, "n_steps": 8, "total_steps": 19 * 64, "fused": True}

# Widths that fill no vector register, and a third layer.
ODD = {"hidden": [70, 5, 21]}
VARIANTS = [
    {},
    {"central_critic": True},
    pytest.param(ODD, marks=pytest.mark.slow),
    pytest.param(ODD | {"central_critic": True}, marks=pytest.mark.slow),
]
variants = pytest.mark.parametrize("settings", [{}, {"central_critic": True}, {"share_policy": False}])


def trained(settings, rounds):
    learner = resolve(SMALL | settings).make_learner()
    for _ in range(rounds):
        learner.collect()
        learner.update()
    return learner


@pytest.fixture(params=VARIANTS)
def model(request):
    """Part-trained, with a buffer of samples that an older policy drew, so that some ratios are clipped."""
    learner = trained(request.param | {"starting_coin": 5, "lr": 0.02}, 3)
    learner.collect()
    model = learner.trainers["worker"].model
    with torch.no_grad():
        model.policy.action_net.weight.mul_(1.5)
        model.policy.action_net.bias[::2] += 0.5
    return model


def test_gradients_and_figures_are_those_of_autograd(model):
    rows, advantages, returns = model.rollout_buffer.estimate()
    weights = list(model.policy.parameters())
    figures = model._backward_fused(rows.numpy(), advantages.numpy(), returns.numpy())
    fused = [weight.grad.clone() for weight in weights]
    expected = model._backward(rows, advantages, returns)
    assert 0 < expected[-1] < 1
    np.testing.assert_allclose(figures, expected.detach(), rtol=1e-3, atol=1e-5)
    for weight, gradient in zip(weights, fused, strict=True):
        np.testing.assert_allclose(gradient, weight.grad, atol=1e-4 * weight.grad.abs().max())


def test_actions_are_legal_and_drawn_with_the_networks_chances(model):
    sample = model.rollout_buffer.take(torch.full((20_000,), 100))
    chosen, mask = model.choose(sample, sample["mask"]), sample["mask"]
    with torch.no_grad():
        choices, values = model.policy.run(sample, mask)
        log_probs, _ = choices.judge(chosen["action"])
    assert not mask.all() and mask.gather(1, chosen["action"]).all()
    np.testing.assert_allclose(chosen["log_prob"], log_probs, atol=1e-4)
    np.testing.assert_allclose(chosen["value"], values, atol=1e-4)
    actions, first, counts = np.unique(chosen["action"], return_index=True, return_counts=True)
    assert len(actions) > 2
    np.testing.assert_allclose(counts / 20_000, log_probs[first].exp(), atol=0.015)


@variants
def test_stored_samples_are_what_torch_would_store(settings):
    learner = trained(settings | {"starting_coin": 1e6}, 0)  # so much that inputs are clamped
    flat = torch.tensor(learner.observations["worker"]["flat"])
    learner.collect()
    trainer = [*learner.trainers.values()][-1]
    network, buffer = trainer.model.policy, trainer.model.rollout_buffer
    sample = buffer.take(torch.arange(buffer.pos))
    with torch.no_grad():
        choices, values = network.run(sample, sample["mask"])
    first = network.features_extractor.prepare(trainer.group.rows(flat))["flat"]
    assert first.max() == 10 and torch.equal(sample["flat"][: len(first)], first)
    np.testing.assert_allclose(sample["log_prob"], choices.judge(sample["action"])[0], atol=1e-4)
    np.testing.assert_allclose(sample["value"], values, atol=1e-4)


@pytest.mark.parametrize("max_norm", [0.01, 1e6])
def test_the_step_is_that_of_torchs_clip_and_adam(max_norm):
    ours = trained({}, 2)
    theirs = trained({"fused": False}, 0)
    theirs.load_state(ours.state())
    model, reference = (learner.trainers["worker"].model for learner in (ours, theirs))
    reference.policy.optimizer.param_groups[0]["lr"] = model.policy.optimizer.param_groups[0]["lr"]
    for weight, twin in zip(model.policy.parameters(), reference.policy.parameters(), strict=True):
        twin.grad = weight.grad.clone()
    model.fused.step(max_norm)
    torch.nn.utils.clip_grad_norm_(reference.policy.parameters(), max_norm)
    reference.policy.optimizer.step()
    expected = theirs.state()
    for name, array in ours.state().items():
        if "/weights/" in name or "/adam/" in name:
            np.testing.assert_allclose(array, expected[name], rtol=1e-4, atol=1e-7, err_msg=name)


def test_the_state_is_compressed_by_its_logarithm():
    values = np.float32([0, 1e-3, -0.4, 1, 1.5, -7, 1234.5, 1e30])
    expected = np.copysign(np.log1p(abs(values)), values)
    compress(values)
    np.testing.assert_allclose(values, expected, rtol=1e-6, atol=1e-7)


@variants
def test_results_do_not_depend_on_the_count_of_threads(settings):
    larger = settings | {"n_worlds": 75, "n_steps": 32, "total_steps": 10**6, "tax": {"period": 10}}
    one, *more = (trained(larger | {"threads": threads}, 2).state() for threads in (1, 2, 3))
    np.testing.assert_equal(more, [one, one])


@variants
def test_a_resumed_run_repeats_an_unbroken_one(settings):
    first, second = trained(settings, 1), trained(settings, 2)
    second.load_state(first.state())
    for learner in first, second:
        learner.collect()
        learner.update()
    np.testing.assert_equal(first.state(), second.state())


def test_a_planner_keeps_its_own_passes():
    teams = resolve(SMALL | {"tax": "planner"}).make_learner().trainers
    assert teams["worker"].model.fused and not teams["planner"].model.fused


def test_weights_that_are_not_numbers_are_named():
    learner = resolve(SMALL).make_learner()
    learner.trainers["worker"].model.policy.features_extractor.from_flat.bias.data[0] = np.nan
    with pytest.raises(ValueError, match="gives NaN"):
        learner.collect()


@pytest.mark.parametrize(("inputs", "actions"), [(73, 50), (72, 49)])
def test_arrays_of_other_widths_are_refused(inputs, actions):
    model = trained({}, 0).trainers["worker"].model
    seen, mask = {"flat": torch.ones(76, inputs)}, torch.ones(76, actions, dtype=torch.int8)
    for call in model.choose, model.decide:
        with pytest.raises(ValueError, match="not as wide"):
            call(seen, mask)


def test_what_it_cannot_do_is_refused():
    with pytest.raises(ValueError, match="fused=true needs loss_type"):
        resolve(SMALL | {"loss_type": "huber"})
