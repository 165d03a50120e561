"""The PettingZoo parallel environment, which is a batch of one world."""

import copy
import math
import os
import warnings
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import logger, spaces
from pettingzoo import ParallelEnv

from econ_envs import render
from econ_envs.adapters.packing import RolePacker, _FirstWorld
from econ_envs.core.batch import Batch
from econ_envs.core.economy import Scenario
from econ_envs.core.editor import WorldEditor
from econ_envs.core.interface import Field
from econ_envs.core.overview import _state_space
from econ_envs.core.settings import unknown
from econ_envs.render._window import Window
from econ_envs.scenarios.registry import name_of, scenario_settings

RENDER_MODES = ["human", "rgb_array", "ansi"]
Results = dict[str, Any]


class _ParallelEnv(ParallelEnv[str, Any, Any]):
    """Has the spaces in dicts too, where some trainers look for them."""

    @cached_property
    def observation_spaces(self) -> dict[str, spaces.Space[Any]]:
        """The observation space of each possible agent."""
        return {agent: self.observation_space(agent) for agent in self.possible_agents}

    @cached_property
    def action_spaces(self) -> dict[str, spaces.Space[Any]]:
        """The action space of each possible agent."""
        return {agent: self.action_space(agent) for agent in self.possible_agents}


class ParallelEconomy(_ParallelEnv):
    """A PettingZoo parallel environment for any scenario. It can be pickled at any time.

    Agents are named `<role>_<n>`, and no name is used twice in an episode. There is a `planner_0` only if the
    planner has actions. It is then present on every step, with only the no-op legal between its decisions.

    The setting `observation` chooses what an agent observes:

    - "structured": `{"observation": {"map", "idx_map", "flat"}, "action_mask"}`. Maps hold small integers,
      and are left out for an agent that sees none.
    - "flat": one vector, with the "flat" fields and then both maps. The mask is
      `infos[agent]["action_mask"]`.
    - "compact": `{"observation": vector, "action_mask"}`, whose size does not depend on the population.

    An action mask is an int8 array, or a tuple of them for a multi-action agent such as the planner.

    Args:
        scenario: A scenario's name, class or instance, as in `scenario_settings`.
        render_mode: "human", "rgb_array", "ansi" or None. See `render`.
        seed: The seed of the first `reset`, unless that is given another.
        **settings: The scenario's settings.

    Raises:
        ValueError: If the scenario, a setting or the render mode is invalid.
    """

    _seeded_in: tuple[int, int] | None = None  # the process and the object that chose the random stream

    def __init__(
        self,
        scenario: str | type[Scenario] | Scenario,
        *,
        render_mode: str | None = None,
        seed: int | None = None,
        **settings: Any,
    ) -> None:
        if render_mode is not None and render_mode not in RENDER_MODES:
            raise ValueError(unknown("render_mode", render_mode, RENDER_MODES))
        self.render_mode = render_mode
        self.batch = batch = Batch(scenario_settings(scenario, **settings), seed=seed)
        """The underlying `Batch`, which has one world."""
        name = name_of(batch.settings)
        self.metadata = {
            "name": name,
            "render_modes": RENDER_MODES,
            "render_fps": 10,
            "is_parallelizable": True,
        }
        self._buffers = _FirstWorld(batch)
        self._packers = {role: RolePacker(batch, role) for role in batch.roles}
        self._roles = {f"{role}_{n}": role for role in batch.roles for n in range(batch.most_agents(role))}
        self.possible_agents = list(self._roles)
        """The names of all agents that can take part in an episode, arrivals included."""
        self.agents: list[str] = []
        """The names of the agents that are present."""
        self._spaces: dict[str, tuple[spaces.Space[Any], spaces.Space[Any]]] = {}
        self._present: dict[str, dict[str, int]] = {}  # role, then name, then slot within the role
        self._occupancy = b""
        self.np_random: np.random.Generator | None = None
        """A random generator for wrappers, seeded by `reset`. The rules use the world's own streams."""
        if seed is not None:
            self._seeded_in = os.getpid(), id(self)

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[Results, Results]:
        """Start a new episode.

        Args:
            seed: The seed, which gives the episodes of world 0 of a batch with that seed. None continues with
                the next episode.
            options: Ignored.

        Returns:
            A tuple `(observations, infos)` of dicts by agent.
        """
        self.batch.reset(seed)
        seeded_in, self._seeded_in = self._seeded_in, (os.getpid(), id(self))
        if seed is None and seeded_in not in (None, self._seeded_in):
            warnings.warn(
                "this env is a copy of one that was seeded or reset, so all copies play the same episodes: "
                "copy an env before that, or give each copy its own seed in reset(seed=...)",
                stacklevel=2,
            )
        if seed is not None or self.np_random is None:
            self.np_random = np.random.default_rng(self.batch._first_seed if seed is None else seed)
        self._update_agents()
        return self._pack(self._present)

    def step(self, actions: Mapping[str, Any]) -> tuple[Results, Results, Results, Results, Results]:
        """Advance the world by one step. Later steps do not change the arrays that it returns.

        Args:
            actions: An action for each agent. An agent that is left out takes the no-op. A masked action is
                no error, and is counted in the metric `masked_actions`. Actions are copied, so their arrays
                may be reused.

        Returns:
            A tuple `(observations, rewards, terminations, truncations, infos)` of dicts by agent. On the last
            step, each info has the episode's metrics under "episode_metrics".

        Raises:
            ValueError: If an agent is unknown, an action is outside its space, or no episode is running.
            TypeError: If `actions` is not a dict of numbers.
        """
        self._step_batch(actions)
        buffers, before = self._buffers, self._present
        reported = before
        # A slot stays empty for a step before reuse, so every arrival and departure changes this.
        if self._occupancy != buffers.active.tobytes():
            self._update_agents()
            self._seed_newcomers(before)
            reported = {role: before[role] | self._present[role] for role in before}
        observations, infos = self._pack(reported)
        rewards = {}
        for role, names in reported.items():
            values = buffers.rewards[role]
            for name, slot in names.items():
                rewards[name] = values[slot]
        truncations = (terminations := dict.fromkeys(rewards, False)).copy()
        if done := buffers.done[0]:
            (truncations if self.batch.truncated[0] else terminations).update(
                dict.fromkeys(self.agents, True)
            )
            metrics = self._episode_metrics()
            for info in infos.values():
                info["episode_metrics"] = dict(metrics)
        if reported is not before:
            terminations.update(dict.fromkeys(rewards.keys() - self.agents, True))
        if done:
            self.agents = []
        return observations, rewards, terminations, truncations, infos

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        """Return an agent's observation space."""
        return self._spaces_of(agent)[0]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        """Return an agent's action space, which is `Discrete` or `MultiDiscrete`. Action 0 is the no-op."""
        return self._spaces_of(agent)[1]

    def role_of(self, agent: str) -> str:
        """Return an agent's role, or raise `ValueError` if the agent is unknown."""
        if agent not in self._roles:
            raise ValueError(unknown("agent", agent, self._roles))
        return self._roles[agent]

    def check_action(self, agent: str, action: Any) -> None:
        """Raise the error that `step` would raise for this action, if any."""
        if action is not None:
            self._packers[self.role_of(agent)].check(agent, action)

    def fields(self, agent: str) -> list[Field]:
        """Return a `Field` for each part of the observation vector of an agent or a role."""
        return self.batch.fields(self._roles.get(agent, agent))

    def action_names(self, agent: str) -> list[str]:
        """Return the name of each entry of the action mask of an agent or a role."""
        return self.batch.action_names(self._roles.get(agent, agent))

    def metrics(self) -> dict[str, float]:
        """Return the metrics of the episode so far, by name."""
        return {name: float(values[0]) for name, values in self.batch.metrics().items()}

    def ledger(self) -> dict[str, dict[str, float]]:
        """Return each mobile agent's flows of coin since it arrived, as `{agent: {account: amount}}`.

        Raises:
            ValueError: If the environment was made without `ledger=True`.
        """
        flows = self.batch.ledger(since_arrival=True)
        return {
            agent: {account: float(amounts[0, slot]) for account, amounts in flows.items()}
            for agent, slot in self.world.agents.items()
        }

    def state(self) -> np.ndarray:
        """Return the global state as a float32 vector. See `Batch.state`."""
        return self.batch.state()[0]

    @cached_property
    def state_space(self) -> spaces.Box:
        """The space of `state`.

        The planner's observation has the bounds of its fields, and a parameter has its own, widened to
        include 0. Any other array has those of its type, or a lower bound of 0 for goods, escrow, the
        population and the time.
        """
        return _state_space(self.batch._engine, self.batch.state_fields())

    @property
    def world(self) -> WorldEditor:
        """A `WorldEditor`, to read and edit the world between steps."""
        return self.batch.world(0)

    @property
    def max_cycles(self) -> int:
        """The number of steps after which an episode is truncated. It can be assigned.

        A value below the current step can take the observed share of the episode above 1.
        """
        return self.batch.max_cycles

    @max_cycles.setter
    def max_cycles(self, steps: int) -> None:
        self.batch.max_cycles = steps

    def render(self) -> np.ndarray | str | None:
        """Render the world according to `render_mode`.

        In "human" mode a window shows it after each step and reset, at up to 10 frames a second, until
        `close`. Without a display or the extra `play`, that mode prints the text instead.

        Returns:
            A uint8 array of shape (height, width, 3) for "rgb_array", a string for "ansi", and otherwise
            None.
        """
        if self.render_mode is None:
            logger.warn("render() needs a render_mode, which is given when the environment is made")
        elif self.render_mode == "human":
            self._window.show(self.batch)
        else:
            return render.frame(self.batch) if self.render_mode == "rgb_array" else render.text(self.batch)
        return None

    def close(self) -> None:
        """Close the window of "human" mode."""
        self._window.close()

    @cached_property
    def _window(self) -> Window:
        return Window(self.metadata)

    def _episode_metrics(self) -> dict[str, float]:
        metrics = self.metrics()
        return {name: value for name, value in metrics.items() if "/" not in name and math.isfinite(value)}

    def _mask_of(self, agent: str) -> Any:
        """A copy of the agent's mask. One who is absent may only do nothing."""
        packer = self._packers[role := self.role_of(agent)]
        if (slot := self._present.get(role, {}).get(agent)) is None:
            return packer._by_head(packer._mask_of_nothing())
        return packer._by_head(self._buffers.observations[role]["action_mask"][slot].copy())

    def _step_batch(self, actions: Mapping[str, Any]) -> None:
        if not isinstance(actions, (dict, Mapping)):  # the first is the quicker test
            raise TypeError(f"actions must be a dict from agent to action, not a {type(actions).__name__}")
        if not actions.keys() <= self._roles.keys():
            self.role_of(next(agent for agent in actions if agent not in self._roles))
        if not self._step_plainly(actions):
            self._step_checking(actions)

    def _step_plainly(self, actions: Mapping[str, Any]) -> bool:
        """The fast path, for valid integer actions. The batch's checks take longer than its rules do."""
        batch, buffers = self.batch, self._buffers
        with batch._engine.one_thread:
            is_running = self.agents and batch._interrupted is None and not buffers.done[0]
            if not is_running or self._occupancy != buffers.active.tobytes():
                return False
            for role, names in self._present.items():
                if not self._packers[role]._enter(actions, names, buffers.given[role]):
                    return False
            batch._advance(batch._everywhere)
        return True

    def _step_checking(self, actions: Mapping[str, Any]) -> None:
        arrays = {}
        for role, names in self._present.items():
            row = [self._packers[role].nothing()] * self.batch.n_slots(role)
            for name, slot in names.items():
                if (action := actions.get(name)) is not None:
                    row[slot] = action
            arrays[role] = [row]
        try:
            self.batch.step(arrays)
            return
        except (ValueError, TypeError) as error:  # the batch speaks of slots: look for the agent to name
            problem = error
        for agent in self.agents:
            self.check_action(agent, actions.get(agent))
        raise problem

    def _pack(self, agents: dict[str, dict[str, int]]) -> tuple[Results, Results]:
        observations: Results = {}
        infos: Results = {}
        for role, names in agents.items():
            self._packers[role]._pack(self._buffers.observations[role], names, observations, infos)
        if self.render_mode == "human":
            self.render()
        return observations, infos

    def _update_agents(self) -> None:
        self._present = {
            role: {f"{role}_{own.serial[0, slot]}": slot for slot in np.flatnonzero(own.active[0]).tolist()}
            for role, own in self.batch._roles.items()
        }
        self.agents = [name for names in self._present.values() for name in names]
        self._occupancy = self._buffers.active.tobytes()

    def _seed_newcomers(self, before: dict[str, dict[str, int]]) -> None:
        """Nobody could seed their action spaces at the reset, so the episode's seed does."""
        assert self.np_random is not None
        for agent in self.agents:
            if agent not in before[self._roles[agent]]:
                self.action_space(agent).seed(int(self.np_random.integers(2**63)))

    def _spaces_of(self, agent: str) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
        """Each agent has its own, so that they are seeded apart."""
        if agent not in self._spaces:
            packer = self._packers[self.role_of(agent)]
            self._spaces[agent] = copy.deepcopy((packer.observation_space(), packer.action_space))
        return self._spaces[agent]


def parallel_env(scenario: str | type[Scenario] | Scenario, **settings: Any) -> ParallelEconomy:
    """Create the PettingZoo parallel environment of a scenario.

    Args:
        scenario: A scenario's name, class or instance, as in `scenario_settings`.
        **settings: The scenario's settings, and `render_mode` and `seed` as in `ParallelEconomy`.

    Raises:
        ValueError: If the scenario or a setting is invalid.
    """
    return ParallelEconomy(scenario, **settings)
