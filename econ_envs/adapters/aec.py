"""PettingZoo's turn-by-turn form. The world steps once every agent has chosen."""

from typing import Any

import numpy as np
from pettingzoo.utils.conversions import parallel_to_aec_wrapper

from econ_envs.adapters.parallel import ParallelEconomy
from econ_envs.core.economy import Scenario


class AecEconomy(parallel_to_aec_wrapper[str, Any, Any]):
    """Checks each action on its turn, so a bad one changes nothing. `unwrapped` is the parallel env."""

    env: ParallelEconomy

    def __init__(self, parallel: ParallelEconomy) -> None:
        super().__init__(parallel)
        self.agents: list[str] = []

    def step(self, action: Any) -> None:
        if not self.agents:
            raise ValueError("no episode is running: call reset() before step()")
        agent = self.agent_selection
        if (self.terminations[agent] or self.truncations[agent]) and action is not None:
            raise ValueError(f"{agent} is done, so its action must be None")
        self.env.check_action(agent, action)
        self._actions[agent] = None  # a newcomer has no entry yet
        super().step(None if action is None else np.array(action))  # a copy, as it waits for the others

    def observe(self, agent: str) -> Any:
        return _copied(super().observe(agent))

    @property
    def max_cycles(self) -> int:
        return self.env.max_cycles

    @max_cycles.setter
    def max_cycles(self, steps: int) -> None:
        self.env.max_cycles = steps


def _copied(seen: Any) -> Any:
    if isinstance(seen, dict):
        return {name: _copied(part) for name, part in seen.items()}
    return type(seen)(map(_copied, seen)) if isinstance(seen, tuple) else seen.copy()


def env(scenario: str | type[Scenario] | Scenario, **settings: Any) -> AecEconomy:
    """The PettingZoo AEC environment of any scenario."""
    return AecEconomy(ParallelEconomy(scenario, **settings))
