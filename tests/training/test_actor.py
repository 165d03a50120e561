"""A trained policy's forward pass and draws in NumPy are those of its torch network."""

import numpy as np
import pytest
import torch

from econ_baselines.networks.actor import Distribution, Uniforms
from econ_baselines.networks.heads import MaskedCategorical
from training.small import GRID, learner_of

VECTOR = GRID | {"observation": "compact", "fused": False, "n_worlds": 2}


def rough_policy(base=VECTOR, **settings):
    """Untrained weights give all but even odds, and have no biases."""
    learner, random = learner_of(base, **settings), np.random.default_rng(0)
    state = learner.state()
    for name, array in state.items():
        if "/weights/" in name and name.endswith(("weight", "bias")):
            state[name] = random.normal(0, 0.3, array.shape).astype(array.dtype)
    return learner.recipe.make_policy(state)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"hidden": [8, 24, 16], "observation": "flat", "planner_multi_action": False},
        {"share_policy": False, "central_critic": True},
        {"stack_size": 2, "multi_action": True},
        {"ordered_actions": True, "planner.ordered_actions": True},
    ],
    ids=str,
)
def test_the_chances_are_the_torch_networks(settings):
    policy = rough_policy(**settings)
    assert policy._actors.keys() == policy.groups.keys()
    observations = policy.make_batch(20).reset()
    for name, group in policy.groups.items():
        rows = {key: group.rows(array) for key, array in observations[group.role].items()}
        rows["flat"] = rows["flat"] * np.geomspace(1, 1e3, len(rows["flat"]), dtype=np.float32)[:, None]
        rows["action_mask"] = np.maximum(rows["action_mask"], np.arange(rows["action_mask"].shape[1]) % 2)
        sizes = policy._sizes[group.role]
        for _ in range(2):  # to fill the stack
            ours = Distribution(policy._logits(name, name, rows), rows["action_mask"], sizes, False).odds
            theirs = torch.tensor(policy._logits_in_torch(name, f"{name} in torch", rows))
        for odds, head in zip(ours, theirs.split(sizes), strict=True):
            np.testing.assert_allclose(odds / odds.sum(axis=0), head.softmax(dim=0), rtol=2e-3, atol=1e-6)


@pytest.mark.parametrize("rows", [3, 300])
def test_the_draws_are_torchs(rows):
    random, sizes = np.random.default_rng(0), [5, 9]
    logits, mask = (
        random.normal(0, 2, (rows, 14)).astype(np.float32),
        random.integers(0, 2, (rows, 14), np.int8),
    )
    mask[:, [1, 5]] = 1
    uniforms, generator = Uniforms(2**32 - 1), torch.Generator().manual_seed(2**32 - 1)
    ours = Distribution(logits.T.copy(), mask, sizes, False)
    theirs = MaskedCategorical(torch.tensor(logits), torch.tensor(mask), sizes)
    np.testing.assert_array_equal(ours.mode(uniforms), theirs.sample_e_greedy(0, generator)[0])
    np.testing.assert_array_equal(ours.sample(uniforms), theirs.sample(generator)[0])


def test_a_policy_follows_its_sb3_model_and_refuses_nan():
    policy = rough_policy()
    observations = policy.make_batch(8).reset()
    assert policy.act(observations)["worker"].any()
    bias = policy.sb3_model("worker").policy.action_net.bias.data
    bias[0] = 1e4
    assert not policy.act(observations)["worker"].any()
    bias[0] = np.nan
    with pytest.raises(ValueError, match="gives NaN"):
        policy.act(observations)


@pytest.mark.parametrize("hidden", [(16,), (16, 8), (16, 16, 16)])
def test_weights_of_another_shape_are_refused(hidden):
    learner = learner_of(VECTOR, hidden=[16, 16])
    with pytest.raises(ValueError, match="do not fit"):
        learner.recipe.model_copy(update={"hidden": hidden}).make_policy(learner.state())
