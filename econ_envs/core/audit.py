"""A check, after each of a user's hooks, that coin, labour, skill, utility and welfare are finite."""

import math

from econ_envs.compiler.rule import rule
from econ_envs.compiler.state import State
from econ_envs.core.agents import Agents


class Audit(State):
    """Its errors name the component, and the hook that it `stands_for`."""

    def __init__(self, agents: Agents, name: str, hook: str) -> None:
        self.agents, self.name, self.stands_for = agents, name, hook

    @rule
    def check(self) -> None:
        agents = self.agents
        for i in range(agents.slots):
            if agents.active[i]:
                if not math.isfinite(agents.wealth(i) + agents.transfers[i] + agents.production[i]):
                    raise ValueError("an agent's coin became NaN or infinite")
                if not math.isfinite(agents.labor[i] + agents.skill[i]):
                    raise ValueError("an agent's labor or skill became NaN or infinite")
                if not math.isfinite(agents.utility[i]):
                    raise ValueError("an agent's utility became NaN or infinite")
        if not math.isfinite(agents.treasury):
            raise ValueError("the treasury's coin became NaN or infinite")
        if not math.isfinite(agents.welfare):
            raise ValueError("the welfare became NaN or infinite")
