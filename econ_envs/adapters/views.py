"""An economy as some of its agents see it, while given policies play the others."""

from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from econ_envs.adapters._attributes import get_attribute, has_attribute, set_attribute
from econ_envs.adapters._partners import Partner, Partners, economy_in
from econ_envs.adapters.parallel import Results, _ParallelEnv
from econ_envs.core.batch import Batch
from econ_envs.core.settings import unknown


class _View:
    """Its attributes include the economy's parameters and `max_cycles`, and its settings to read."""

    env: Any
    """One of our parallel envs, bare or in wrappers."""
    _partners: Partners

    def render(self) -> Any:
        return self.env.render()

    def close(self) -> None:
        self.env.close()

    def metrics(self) -> dict[str, float]:
        """Figures of the episode so far."""
        return self._partners.economy.metrics()

    @property
    def batch(self) -> Batch:
        """The economy's batch of one world."""
        return self._partners.economy.batch

    @property
    def policies(self) -> Mapping[str, Partner]:
        return self._partners.policies

    @property
    def max_cycles(self) -> int:
        return self.batch.max_cycles

    @max_cycles.setter
    def max_cycles(self, steps: int) -> None:
        self.batch.max_cycles = steps

    def __getattr__(self, name: str) -> Any:
        if self._is_the_economys(name):
            return get_attribute(self.batch, name)
        return object.__getattribute__(self, name)  # for the usual error

    def __setattr__(self, name: str, value: Any) -> None:
        if self._is_the_economys(name):
            set_attribute(self.batch, name, value)
        else:
            super().__setattr__(name, value)

    def _is_the_economys(self, name: str) -> bool:
        is_own = name in vars(self) or hasattr(type(self), name)
        return not is_own and "_partners" in vars(self) and has_attribute(self.batch, name)


class _RolesView(_View, _ParallelEnv):
    """The agents of some roles: under their own names, or with `fixed_slots` under those of their slots."""

    def __init__(
        self, env: Any, roles: Sequence[str], policies: Mapping[str, Partner] | None, fixed_slots: bool
    ) -> None:
        batch = economy_in(env).batch
        self.env, self.fixed_slots = env, fixed_slots
        self.metadata, self.render_mode = env.metadata, env.unwrapped.render_mode
        count = batch.n_slots if fixed_slots else batch.most_agents
        self._roles = {f"{role}_{n}": role for role in roles for n in range(count(role))}
        self.possible_agents = list(self._roles)
        self.agents: list[str] = list(self._roles) if fixed_slots else []
        self._partners = Partners(env, policies)

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[Results, Results]:
        self._partners.reset(seed, options)
        return self._current()

    def observe(self) -> tuple[Results, Results]:
        """The observations and infos, read again after `batch` was edited, set or restored."""
        self._partners.observe()
        return self._current()

    def step(self, actions: Mapping[str, Any]) -> tuple[Results, Results, Results, Results, Results]:
        for agent in actions:
            if agent not in self._roles:
                raise ValueError(unknown("agent", agent, self.possible_agents))
        if not self.fixed_slots:
            rewards, terminations, truncations = map(self._ours, self._partners.step(actions, self._is_ours))
            observations, infos = self._current()
            return observations, rewards, terminations, truncations, infos
        before = self._occupants()
        given = {name: actions.get(slot) for slot, name in before.items()}
        earned = self._partners.step(given, self._is_ours)[0]
        observations, infos = self._current()
        for slot, info in infos.items():
            info["left"] = slot in before and not info["active"]
        names, truncated = before | self._occupants(), bool(self.batch.truncated[0])
        rewards = {slot: earned.get(names.get(slot, ""), 0.0) for slot in infos}
        terminated = not self.agents and not truncated
        return observations, rewards, dict.fromkeys(infos, terminated), dict.fromkeys(infos, truncated), infos

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.env.observation_space(agent)

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.env.action_space(agent)

    def state(self) -> np.ndarray:
        return self.env.state()

    @property
    def state_space(self) -> spaces.Box:
        return self.env.state_space

    @property
    def np_random(self) -> np.random.Generator | None:
        return self._partners.economy.np_random

    def _current(self) -> tuple[Results, Results]:
        partners = self._partners
        if not self.fixed_slots:
            self.agents = [agent for agent in self.env.agents if agent in self._roles]
            return self._ours(partners.observations), self._ours(partners.infos)
        self.agents = list(self._roles) if self.env.agents else []
        names, observations, infos = self._occupants(), {}, {}
        for slot in self._roles:
            name = names.get(slot)
            observations[slot], info = (
                (partners.observations[name], partners.infos[name]) if name else partners.seen_by_nobody(slot)
            )
            infos[slot] = {key: info[key] for key in info if key not in ("slot", "episode_metrics")}
            infos[slot].update(active=slot in names, left=False)
        return observations, infos

    def _is_ours(self, agent: str) -> bool:
        return f"{self._partners.economy.role_of(agent)}_0" in self._roles

    def _ours(self, results: Results) -> Results:
        return {agent: value for agent, value in results.items() if agent in self._roles}

    def _occupants(self) -> dict[str, str]:
        """Who is in each of our occupied slots."""
        return {
            f"{role}_{slot}": name
            for role, names in self._partners.economy._present.items()
            if f"{role}_0" in self._roles
            for name, slot in names.items()
        }


class RoleView(_RolesView):
    """The agents of one role. A role with no policy does nothing.

    With `fixed_slots`, the agents are the role's slots, as in a `SlotView`, which SuperSuit needs where
    agents come and go. The last step's infos have "episode_metrics" either way.
    """

    def __init__(
        self,
        env: Any,
        role: str,
        policies: Mapping[str, Partner] | None = None,
        *,
        fixed_slots: bool = False,
    ) -> None:
        self.role = role
        super().__init__(env, [role], policies, fixed_slots)

    def step(self, actions: Mapping[str, Any]) -> tuple[Results, Results, Results, Results, Results]:
        results = super().step(actions)
        if self.fixed_slots and not self.agents:
            figures = self._partners.economy._episode_metrics()
            for info in results[-1].values():
                info["episode_metrics"] = dict(figures)
        return results


class SlotView(_RolesView):
    """All roles in fixed slots: a parallel env whose `agents` are `possible_agents` until the episode ends.

    An agent is a slot, `<role>_<slot>`, which newcomers take over. An empty one sees zeros, earns 0 and may
    only do nothing. Infos have the same keys on every step: "active", whether the slot holds an agent, and
    "left", whether it has just emptied. So read an episode's figures from `metrics()`.

    `env` is one of our parallel envs, bare or in wrappers. A role that has one of the `policies` is played by
    it and left out of the view. If that leaves no role, it raises a `ValueError`.
    """

    def __init__(self, env: Any, policies: Mapping[str, Partner] | None = None) -> None:
        roles = [role for role in economy_in(env).batch.roles if role not in (policies or {})]
        if not roles:
            raise ValueError("every role has a policy, so no agent is left for the view")
        super().__init__(env, roles, policies, fixed_slots=True)


class AgentView(_View, gymnasium.Env[Any, Any]):
    """A Gymnasium env of one agent. The policy of its own role plays its fellows.

    The observation is what PettingZoo has under "observation". The mask is `action_masks()`, and in the
    info. With `decisions_only`, a step lasts until the agent has a choice again: a tax period, for a planner.
    """

    def __init__(
        self,
        env: Any,
        agent: str,
        policies: Mapping[str, Partner] | None = None,
        *,
        decisions_only: bool = False,
    ) -> None:
        self.env, self.agent, self.decisions_only = env, agent, decisions_only
        self.render_mode, self.metadata = economy_in(env).render_mode, env.metadata
        space = env.observation_space(agent)
        has_mask = isinstance(space, spaces.Dict) and "action_mask" in space.spaces
        self.observation_space = space["observation"] if has_mask else space
        self.action_space = env.action_space(agent)
        self._partners = Partners(env, policies)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._partners.reset(seed, options)
        if self.agent not in self.env.agents:
            raise ValueError(f"{self.agent} is not there at the start of an episode")
        return self._observe()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self.agent not in self._partners.economy.agents:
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
        mask = self._partners.economy._mask_of(self.agent)
        return np.concatenate(mask) if isinstance(mask, tuple) else mask

    def _observe(self) -> tuple[Any, dict[str, Any]]:
        seen = self._partners.seen_by(self.agent)
        return seen["observation"], self._partners.infos[self.agent] | {"action_mask": seen["action_mask"]}
