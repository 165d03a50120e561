"""Plain integers take a short way through `step`, and other forms of an action the batch's checks."""

import numpy as np
import pytest

import econ_envs
from econ_envs.adapters._partners import random_action
from stage import GTB


@pytest.mark.parametrize(("scenario", "settings"), [(GTB, {"multi_action": True}), ("migration_v0", {})])
def test_both_ways_give_the_same_episode(scenario, settings):
    plain, checked = (econ_envs.parallel_env(scenario, **settings) for _ in range(2))
    (seen, _), _, rng = plain.reset(seed=0), checked.reset(seed=0), np.random.default_rng(0)
    plain._step_checking = None  # it must not be needed
    for _ in range(120):
        acting = [agent for agent in plain.agents if rng.random() < 0.8]
        actions = {agent: random_action(seen[agent]["action_mask"], rng) for agent in acting}
        seen, *rest = plain.step(actions)
        np.testing.assert_equal(
            checked.step({a: np.array(v, float) for a, v in actions.items()}), (seen, *rest)
        )


@pytest.mark.parametrize(
    "actions",
    [{"worker_1": -1}, {"worker_1": 50}, {"planner_0": [0] * 6 + [22]}, {"planner_0": [-1] + [0] * 6}],
)
def test_a_plain_integer_outside_the_space_is_refused(actions):
    env = econ_envs.parallel_env(GTB)
    env.reset(seed=0)
    with pytest.raises(ValueError, match=f"of {next(iter(actions))} is outside its action space"):
        env.step(actions)
