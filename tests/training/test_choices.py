import numpy as np
import pytest
import torch
from sb3_contrib.common.maskable.distributions import MaskableMultiCategoricalDistribution

from econ_baselines.networks.heads import Critic, MaskedCategorical

DRAWS = 20_000
LOGITS = torch.tensor([1.0, 2, 1000, 5, 1000]).log().expand(DRAWS, -1)
MASK = torch.tensor([1, 1, 0, 1, 0], dtype=torch.int8).expand(DRAWS, -1)


def assert_drawn_with(chances, actions, log_chances):
    counts = np.bincount(actions[:, 0], minlength=5)
    assert counts / DRAWS == pytest.approx(chances, abs=0.015)
    assert counts[2] == counts[4] == 0
    assert log_chances.exp().numpy() == pytest.approx(np.array(chances)[actions[:, 0]], abs=1e-6)


def test_samples_follow_the_policy_among_legal_actions():
    drawn = MaskedCategorical(LOGITS, MASK, [5]).sample(torch.Generator().manual_seed(0))
    assert_drawn_with([1 / 8, 2 / 8, 0, 5 / 8, 0], *drawn)


def test_e_greedy_takes_the_best_legal_action_or_any_legal_one():
    drawn = MaskedCategorical(LOGITS, MASK, [5]).sample_e_greedy(0.3, torch.Generator().manual_seed(0))
    assert_drawn_with([0.1, 0.1, 0, 0.8, 0], *drawn)


def test_probabilities_entropy_and_gradients_equal_those_of_sb3():
    generator, sizes = torch.Generator().manual_seed(0), [2, 5, 3]
    logits = torch.randn(64, 10, generator=generator, requires_grad=True)
    mask = torch.rand(64, 10, generator=generator) < 0.6
    mask[:, [0, 2, 7]] = True
    ours = MaskedCategorical(logits, mask, sizes)
    actions, _ = ours.sample(generator)
    theirs = MaskableMultiCategoricalDistribution(sizes).proba_distribution(logits)
    theirs.apply_masking(mask)
    results = [torch.stack(ours.judge(actions)), torch.stack([theirs.log_prob(actions), theirs.entropy()])]
    torch.testing.assert_close(*results)
    weights = torch.randn(2, 64, generator=generator)
    torch.testing.assert_close(*(torch.autograd.grad(result, logits, weights) for result in results))


def test_the_critic_follows_the_size_of_returns_and_keeps_its_predictions():
    critic, features = Critic(3), torch.eye(3)
    critic.follow(torch.tensor([900.0, 1100]))
    assert (critic.mean, critic.std) == (1000, 100)
    before = critic(features)
    critic.follow(torch.tensor([2900.0, 3100]))
    assert (critic.mean.item(), critic.std.item()) == pytest.approx((2000, np.std([900, 1100, 2900, 3100])))
    torch.testing.assert_close(critic(features), before)
