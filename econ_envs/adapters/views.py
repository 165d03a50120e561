"""Environments for some of an economy's agents, in which given policies play the others."""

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
    """The base of views. The economy's parameters and settings can be read as attributes."""

    env: Any
    """The underlying parallel environment, with any wrappers."""
    _partners: Partners

    def render(self) -> Any:
        """Render the underlying environment."""
        return self.env.render()

    def close(self) -> None:
        """Close the underlying environment."""
        self.env.close()

    def metrics(self) -> dict[str, float]:
        """Return the metrics of the episode so far, by name."""
        return self._partners.economy.metrics()

    @property
    def batch(self) -> Batch:
        """The underlying `Batch`, which has one world."""
        return self._partners.economy.batch

    @property
    def policies(self) -> Mapping[str, Partner]:
        """The policy given for each role."""
        return self._partners.policies

    @property
    def max_cycles(self) -> int:
        """The number of steps after which an episode is truncated. It can be assigned."""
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
        """Start a new episode, and return `(observations, infos)`. A seed also seeds the policies."""
        self._partners.reset(seed, options)
        return self._current()

    def observe(self) -> tuple[Results, Results]:
        """Recompute `(observations, infos)` after `batch` was edited, set or restored.

        Raises:
            ValueError: If the underlying environment is in wrappers, which this would bypass.
        """
        self._partners.observe()
        return self._current()

    def step(self, actions: Mapping[str, Any]) -> tuple[Results, Results, Results, Results, Results]:
        """Advance the world by one step, as `ParallelEconomy.step` does, for the agents of this view."""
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
        """Return an agent's observation space."""
        return self.env.observation_space(agent)

    def action_space(self, agent: str) -> spaces.Space[Any]:
        """Return an agent's action space."""
        return self.env.action_space(agent)

    def state(self) -> np.ndarray:
        """Return the global state as a float32 vector. See `Batch.state`."""
        return self.env.state()

    @property
    def state_space(self) -> spaces.Box:
        """The space of `state`."""
        return self.env.state_space

    @property
    def np_random(self) -> np.random.Generator | None:
        """The random generator of the underlying environment."""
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
    """A PettingZoo parallel environment for the agents of one role, such as SuperSuit needs.

    On the last step, each info has the episode's metrics under "episode_metrics".

    Args:
        env: A parallel environment of any scenario, with or without wrappers.
        role: The role to control.
        policies: A policy for each other role. It is "random", a `Policy`, or a function from one agent's
            `{"observation", "action_mask"}` to its action. A function sees what the wrappers return, and a
            `Policy` sees the batch's own observations. A role without a policy takes the no-op.
        fixed_slots: Make the role's slots the agents, as in `SlotView`. SuperSuit needs this if agents come
            and go.

    Raises:
        TypeError: If `env` or a policy is of another type.
        ValueError: If a role is unknown, or a wrapper has changed the action spaces.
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
        """Advance the world by one step, as `ParallelEconomy.step` does, for the agents of this role."""
        results = super().step(actions)
        if self.fixed_slots and not self.agents:
            metrics = self._partners.economy._episode_metrics()
            for info in results[-1].values():
                info["episode_metrics"] = dict(metrics)
        return results


class SlotView(_RolesView):
    """A PettingZoo parallel environment whose `agents` are `possible_agents` until the episode ends.

    Each agent is a slot, named `<role>_<slot>`, which newcomers take over. An empty slot observes zeros and
    gets reward 0, and only the no-op is legal for it. Each info has "active", whether the slot holds an
    agent, and "left", whether it has just emptied. The infos have the same keys on every step, so read the
    episode's metrics from `metrics()`.

    Args:
        env: A parallel environment of any scenario, with or without wrappers.
        policies: Policies by role, as in `RoleView`. A role that has one is left out of the view.

    Raises:
        TypeError: If `env` or a policy is of another type.
        ValueError: If every role has a policy, a role is unknown, or a wrapper has changed the action spaces.
    """

    def __init__(self, env: Any, policies: Mapping[str, Partner] | None = None) -> None:
        roles = [role for role in economy_in(env).batch.roles if role not in (policies or {})]
        if not roles:
            raise ValueError("every role has a policy, so no agent is left for the view")
        super().__init__(env, roles, policies, fixed_slots=True)


class AgentView(_View, gymnasium.Env[Any, Any]):
    """A Gymnasium environment for one agent.

    The observation is the "observation" entry of the parallel environment's. The action mask is in
    `info["action_mask"]`, and `action_masks()` returns it flattened.

    Args:
        env: A parallel environment of any scenario, with or without wrappers.
        agent: The name of the agent to control, such as "planner_0".
        policies: Policies by role, as in `RoleView`. That of the agent's own role plays the others in it.
        decisions_only: Make each step last until the agent has a choice again, and sum the rewards. For a
            planner, one step is then a tax period.

    Raises:
        TypeError: If `env` or a policy is of another type.
        ValueError: If the agent or a role is unknown, or a wrapper has changed the action spaces.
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
        """Start a new episode, and return `(observation, info)`. A seed also seeds the policies.

        Raises:
            ValueError: If the agent is not present at the start of an episode.
        """
        super().reset(seed=seed)
        self._partners.reset(seed, options)
        if self.agent not in self.env.agents:
            raise ValueError(f"{self.agent} is not there at the start of an episode")
        return self._observe()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Take an action, and return `(observation, reward, terminated, truncated, info)`.

        Raises:
            ValueError: If the action is outside its space, or the agent is not in a running episode.
        """
        if self.agent not in self._partners.economy.agents:
            raise ValueError(f"{self.agent} is not in a running episode: call reset() before step()")
        reward = 0.0
        while True:
            rewards, terminations, truncations = self._partners.step({self.agent: action}, self.agent.__eq__)
            reward, action = reward + rewards[self.agent], None
            has_choice = self.action_masks().sum() > np.prod(self.action_space.shape or 1)
            if has_choice or not self.decisions_only or self.agent not in self.env.agents:
                observation, info = self._observe()
                return observation, reward, terminations[self.agent], truncations[self.agent], info

    def action_masks(self) -> np.ndarray:
        """Return the action mask as one int8 vector, as sb3-contrib's `MaskablePPO` expects."""
        mask = self._partners.economy._mask_of(self.agent)
        return np.concatenate(mask) if isinstance(mask, tuple) else mask

    def _observe(self) -> tuple[Any, dict[str, Any]]:
        seen = self._partners.seen_by(self.agent)
        return seen["observation"], self._partners.infos[self.agent] | {"action_mask": seen["action_mask"]}
