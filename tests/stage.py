"""Small economies set up by hand, and ways to compare worlds."""

import numpy as np

import econ_envs

GTB = "gather_trade_build_v0"
# Ours, without those that other tests register.
SCENARIOS = [name for name in econ_envs.scenarios_available() if hasattr(econ_envs, name)]


def small_env(rows=("." * 5,) * 5, at=((0, 0), (4, 4)), **settings):
    """Equal workers on given cells, with no tax and no regrowth unless asked for."""
    defaults = {
        "build": {"skills": "none"},
        "gather": {"skills": "none"},
        "regrowth": {"probability": 0},
        "tax": "none",
    }
    env = econ_envs.parallel_env(
        GTB, layout={"rows": rows}, n_workers=len(at), start="random", **defaults | settings
    )
    for seed in range(1000):  # until nobody starts where another is to stand
        env.reset(seed=seed)
        if all(env.world.position(f"worker_{i}") not in at[:i] for i in range(len(at))):
            break
    for i, cell in enumerate(at):
        env.world.move(f"worker_{i}", *cell)
    return env


def act(env, **actions):
    """Step with single actions given by name: act(env, worker_0="buy Wood at 3")."""
    return env.step({agent: env.action_names(agent).index(name) for agent, name in actions.items()})


def play(batch, steps):
    for _ in range(steps):
        outcome = batch.step(batch.sample_actions())
    return outcome


def assert_same(first, second, rows=slice(None), other_rows=slice(None)):
    """Nested dicts of arrays are equal to the bit, in the chosen worlds."""
    if isinstance(first, dict):
        assert first.keys() == second.keys()
        for name in first:
            assert_same(first[name], second[name], rows, other_rows)
    else:
        np.testing.assert_array_equal(first[rows], second[other_rows])
