"""The PettingZoo AEC environment."""

from typing import Any

import numpy as np
from pettingzoo.utils.conversions import parallel_to_aec_wrapper

from econ_envs.adapters.parallel import ParallelEconomy
from econ_envs.core.economy import Scenario


class AecEconomy(parallel_to_aec_wrapper[str, Any, Any]):
    """A PettingZoo AEC environment, in which the world steps once every agent has chosen.

    Args:
        parallel: The parallel environment to wrap, which `unwrapped` returns.
    """

    env: ParallelEconomy
    """The parallel environment."""

    def __init__(self, parallel: ParallelEconomy) -> None:
        super().__init__(parallel)
        self.agents: list[str] = []

    def step(self, action: Any) -> None:
        """Take the action of `agent_selection`, which must be None for an agent that is done.

        The action is copied, so its array may be refilled for the next agent.

        Raises:
            ValueError: If the action is outside its space, or no episode is running. Nothing is then changed.
        """
        if not self.agents:
            raise ValueError("no episode is running: call reset() before step()")
        agent = self.agent_selection
        if (self.terminations[agent] or self.truncations[agent]) and action is not None:
            raise ValueError(f"{agent} is done, so its action must be None")
        self.env.check_action(agent, action)
        self._actions[agent] = None  # a newcomer has no entry yet
        super().step(None if action is None else np.array(action))  # a copy, as it waits for the others

    def observe(self, agent: str) -> Any:
        """Return a copy of an agent's latest observation."""
        return _copied(super().observe(agent))

    @property
    def max_cycles(self) -> int:
        """The number of steps after which an episode is truncated. It can be assigned."""
        return self.env.max_cycles

    @max_cycles.setter
    def max_cycles(self, steps: int) -> None:
        self.env.max_cycles = steps


def _copied(seen: Any) -> Any:
    if isinstance(seen, dict):
        return {name: _copied(part) for name, part in seen.items()}
    return type(seen)(map(_copied, seen)) if isinstance(seen, tuple) else seen.copy()


def env(scenario: str | type[Scenario] | Scenario, **settings: Any) -> AecEconomy:
    """Create the PettingZoo AEC environment of a scenario.

    Args:
        scenario: A scenario's name, class or instance, as in `scenario_settings`.
        **settings: The scenario's settings, and `render_mode` and `seed` as in `ParallelEconomy`.

    Raises:
        ValueError: If the scenario or a setting is invalid.
    """
    return AecEconomy(ParallelEconomy(scenario, **settings))
