"""Small economies, and short ways to play them."""

import sys
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import pettingzoo

import econ_envs
from econ_envs import gather_trade_build_v0
from econ_envs.scenarios import registry

EXAMPLES = Path(__file__).parents[2] / "examples"
# Equal pay of 10, no bonus units, no regrowth and no tax, so that every value can be worked out.
PLAIN = {
    "n_workers": 3,
    "layout": {"rows": ["W...S", ".....", "..@..", "....."]},
    "build": {"skills": "none"},
    "gather": {"skills": "none"},
    "regrowth": {"probability": 0},
    "tax": "none",
}


@contextmanager
def private_registry():
    """Forget the scenarios that are registered inside, and the examples that register them."""
    with (
        patch.dict(registry._scenarios),
        patch.dict(pettingzoo.parallel_registry),
        patch.dict(pettingzoo.aec_registry),
    ):
        yield
    for example in EXAMPLES.glob("*.py"):
        sys.modules.pop(example.stem, None)


def extended(**additions):
    """Gather-Trade-Build with more goods, landmarks or components."""

    class Extended(gather_trade_build_v0.Settings):
        def economy(self):
            return super().economy().adding(**additions)

    return Extended


def plain(scenario="gather_trade_build_v0", **settings):
    """A started PettingZoo env, with worker n on cell (1, n)."""
    env = econ_envs.parallel_env(scenario, **PLAIN | settings)
    env.reset(seed=0)
    line_up(env.world)
    return env


def line_up(world):
    for column, agent in enumerate(world.agents):
        for other in world.agents:
            if other != agent and world.position(other) == (1, column):
                world.move(other, 3, int(world.open_cells(other)[3].argmax()))
        world.move(agent, 1, column)


def act(env, steps=1, **named_actions):
    """Take actions by name, then wait for the rest of the steps. Returns the last step's results."""
    results = env.step({agent: env.action_names(agent).index(name) for agent, name in named_actions.items()})
    for _ in range(steps - 1):
        results = env.step({})
    return results


def coins(env):
    return [env.world.holdings(agent)["Coin"] for agent in env.world.agents]


def seen(env, observations, agent, name):
    """The values of one field of an agent's observation."""
    field = next(field for field in env.fields(agent) if field.name == name)
    return observations[agent]["observation"]["flat"][field.slice].tolist()
