"""An economy as one role, or one agent, sees it, while given policies play the others."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from econ_envs.adapters._partners import Partner, Partners
from econ_envs.adapters.parallel import ParallelEconomy, Results
from econ_envs.core.settings import unknown


class RoleView(ParallelEnv[str, Any, Any]):
    """The agents of one role. A role with no policy does nothing.

    With `fixed_slots`, the agents are the role's slots, present for the whole episode, which SuperSuit
    needs where agents come and go. An empty slot sees zeros, may only do nothing, and has `"active": False`
    in its info; `"left"` is True on the step on which it empties.
    """

    def __init__(
        self,
        env: ParallelEconomy,
        role: str,
        policies: Mapping[str, Partner] | None = None,
        *,
        fixed_slots: bool = False,
    ) -> None:
        self.env, self.role, self.fixed_slots = env, role, fixed_slots
        self.metadata, self.render_mode = env.metadata, env.render_mode
        count = env.batch.n_slots(role) if fixed_slots else env.batch.most_agents(role)
        self.possible_agents = [f"{role}_{n}" for n in range(count)]
        self.agents: list[str] = []
        self._partners = Partners(env, policies)

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[Results, Results]:
        self._partners.reset(seed, options)
        return self._current()

    def observe(self) -> tuple[Results, Results]:
        """The observations and infos, read again after `env.batch` was edited, set or restored."""
        self._partners.observe()
        return self._current()

    def step(self, actions: Mapping[str, Any]) -> tuple[Results, Results, Results, Results, Results]:
        for agent in actions:
            if agent not in self.possible_agents:
                raise ValueError(unknown("agent", agent, self.possible_agents))
        before = self._names()
        if self.fixed_slots:
            actions = {name: actions.get(slot) for slot, name in before.items()}
        rewards, terminations, truncations = self._partners.step(actions, self._is_ours)
        self._update_agents()
        if not self.fixed_slots:
            observations, infos = self._ours(self._partners.observations), self._ours(self._partners.infos)
            return observations, self._ours(rewards), self._ours(terminations), self._ours(truncations), infos
        observations, infos = self._slots()
        names, over, truncated = self._names(), not self.env.agents, bool(self.env.batch.truncated[0])
        for slot, info in infos.items():
            info["left"] = slot in before and slot not in names
            if over:
                info["episode_metrics"] = dict(next(iter(self._partners.infos.values()))["episode_metrics"])
        rewards = {slot: rewards[names[slot]] if slot in names else 0.0 for slot in infos}
        return (
            observations,
            rewards,
            dict.fromkeys(infos, over and not truncated),
            dict.fromkeys(infos, truncated),
            infos,
        )

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.env.observation_space(agent)

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.env.action_space(agent)

    def render(self) -> Any:
        return self.env.render()

    def state(self) -> np.ndarray:
        return self.env.state()

    @property
    def policies(self) -> Mapping[str, Partner]:
        return self._partners.policies

    @property
    def state_space(self) -> spaces.Box:
        return self.env.state_space

    @property
    def np_random(self) -> np.random.Generator | None:
        return self.env.np_random

    @property
    def max_cycles(self) -> int:
        return self.env.max_cycles

    @max_cycles.setter
    def max_cycles(self, steps: int) -> None:
        self.env.max_cycles = steps

    def _current(self) -> tuple[Results, Results]:
        self._update_agents()
        if self.fixed_slots:
            return self._slots()
        return self._ours(self._partners.observations), self._ours(self._partners.infos)

    def _is_ours(self, agent: str) -> bool:
        return self.env.role_of(agent) == self.role

    def _ours(self, results: Results) -> Results:
        return {agent: value for agent, value in results.items() if self._is_ours(agent)}

    def _update_agents(self) -> None:
        everyone = self.possible_agents if self.fixed_slots and self.env.agents else self.env.agents
        self.agents = [agent for agent in everyone if self._is_ours(agent)]

    def _names(self) -> dict[str, str]:
        """Who is in each occupied slot."""
        return {
            self.possible_agents[slot]: name for name, slot in self.env._present.get(self.role, {}).items()
        }

    def _slots(self) -> tuple[Results, Results]:
        observations, infos = self.env._observe_slots(self.role, self.possible_agents)
        names = self._names()
        for name, info in infos.items():
            info.pop("slot", None)  # The agent's name says it.
            info.update(active=name in names, left=False)
        return observations, infos


class AgentView(gymnasium.Env[Any, Any]):
    """A Gymnasium env of one agent. The policy of its own role plays its fellows.

    The observation is what PettingZoo has under "observation". The mask is `action_masks()`, and in the
    info. With `decisions_only`, a step lasts until the agent has a choice again: a tax period, for a planner.
    """

    def __init__(
        self,
        env: ParallelEconomy,
        agent: str,
        policies: Mapping[str, Partner] | None = None,
        *,
        decisions_only: bool = False,
    ) -> None:
        self.env, self.agent, self.decisions_only = env, agent, decisions_only
        self.metadata, self.render_mode = env.metadata, env.render_mode
        space = env.observation_space(agent)
        self.observation_space = space["observation"] if isinstance(space, spaces.Dict) else space
        self.action_space = env.action_space(agent)
        self._partners = Partners(env, policies)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._partners.reset(seed, options)
        if self.agent not in self.env.agents:
            raise ValueError(f"{self.agent} is not there at the start of an episode")
        return self._observe()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self.agent not in self.env.agents:
            raise ValueError(f"{self.agent} is in no running episode: call reset() before step()")
        reward = 0.0
        while True:
            rewards, terminations, truncations = self._partners.step({self.agent: action}, self.agent.__eq__)
            reward, action = reward + rewards[self.agent], None
            has_choice = self.action_masks().sum() > np.prod(self.action_space.shape or 1)
            if has_choice or not self.decisions_only or self.agent not in self.env.agents:
                observation, info = self._observe()
                return observation, reward, terminations[self.agent], truncations[self.agent], info

    def action_masks(self) -> np.ndarray:
        """The flat mask, as sb3-contrib asks for it."""
        mask = self._partners.seen_by(self.agent)["action_mask"]
        return np.concatenate(mask) if isinstance(mask, tuple) else mask.copy()

    def render(self) -> Any:
        return self.env.render()

    def _observe(self) -> tuple[Any, dict[str, Any]]:
        seen = self._partners.seen_by(self.agent)
        return seen["observation"], self._partners.infos[self.agent] | {"action_mask": seen["action_mask"]}
