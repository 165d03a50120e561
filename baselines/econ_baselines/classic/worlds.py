"""Gymnasium envs, a ParallelEnv and a Batch, each seen as named agents with lanes of episodes."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from pettingzoo import ParallelEnv

from econ_baselines.classic.agent import Agent
from econ_baselines.classic.experience import Moment
from econ_baselines.rollout.collector import AgentGroup, Collector, Step
from econ_envs import Batch

Seat = AgentGroup
SOLO = "agent"
Seed = int | Sequence[int] | None


class Worlds(ABC):
    """`reset` and `step` leave out an agent that has no episode under way or just ended."""

    agents: Mapping[str, Agent]
    running: int
    """How many worlds have not finished."""

    @abstractmethod
    def n_lanes(self, name: str) -> int: ...

    @abstractmethod
    def reset(self, seed: Seed) -> dict[str, Moment]: ...

    @abstractmethod
    def step(self, actions: Mapping[str, np.ndarray]) -> dict[str, Moment]:
        """Takes an action for each row of the last moments, and ignores those of ended episodes."""


class GymnasiumWorlds(Worlds):
    def __init__(self, envs: Sequence[gymnasium.Env[Any, Any]], agent: Agent) -> None:
        self.envs, self.agents = envs, {SOLO: agent}

    def n_lanes(self, name: str) -> int:
        return len(self.envs)

    def reset(self, seed: Seed) -> dict[str, Moment]:
        seeds = enumerate(zip(self.envs, _seeds(seed, len(self.envs)), strict=True))
        starts = {lane: env.reset(seed=number) for lane, (env, number) in seeds}
        return self._show({lane: (seen, 0, False, False, info) for lane, (seen, info) in starts.items()})

    def step(self, actions: Mapping[str, np.ndarray]) -> dict[str, Moment]:
        return self._show({lane: self.envs[lane].step(actions[SOLO][row]) for row, lane in self._going})

    def _show(self, results: Mapping[int, tuple[Any, ...]]) -> dict[str, Moment]:
        moment = _moment(self.agents[SOLO], results)
        self._going = [(row, lane) for row, lane in enumerate(results) if not moment.ended[row]]
        self.running = len(self._going)
        return {SOLO: moment}


class ParallelWorld(Worlds):
    def __init__(self, env: ParallelEnv[Any, Any, Any], agents: Mapping[str, Agent]) -> None:
        self.env, self.agents = env, agents

    def n_lanes(self, name: str) -> int:
        return 1

    def reset(self, seed: Seed) -> dict[str, Moment]:
        observations, infos = self.env.reset(seed=_seeds(seed, 1)[0])
        self._present: set[str] = set()
        return self._show(observations, {}, {}, {}, infos)

    def step(self, actions: Mapping[str, np.ndarray]) -> dict[str, Moment]:
        return self._show(*self.env.step({name: actions[name][0] for name in self.env.agents}))

    def _show(self, observations: Any, *outcomes: Any) -> dict[str, Moment]:
        rewards, terminations, _, infos = outcomes
        before, self._present = self._present, set(self.env.agents)
        self.running = int(bool(self._present))
        moments = {}
        for name, seen in observations.items():
            if name in before or name in self._present:
                if name not in self.agents:
                    raise ValueError(f"the env has {name!r}, but there is no agent of that name")
                gone = name not in self._present
                result = seen, rewards.get(name, 0), terminations.get(name, False), gone, infos.get(name)
                moments[name] = _moment(self.agents[name], {0: result})
        return moments


class BatchWorlds(Worlds):
    def __init__(self, batch: Batch, agents: Mapping[str, Agent], seats: Mapping[str, AgentGroup]) -> None:
        self.batch, self.agents, self._groups = batch, agents, seats
        self.collector = Collector(batch, autoreset=False)

    def n_lanes(self, name: str) -> int:
        group = self._groups[name]
        return len(group.rows(self.batch.active[group.role]))

    def reset(self, seed: Seed) -> dict[str, Moment]:
        self.collector.reset(_seeds(seed, 1)[0])
        nothing, done = (
            {role: np.zeros_like(active) for role, active in self.batch.active.items()},
            self.batch.done,
        )
        return self._show(
            Step({role: 0.0 * zeros for role, zeros in nothing.items()}, nothing, done, done, {})
        )

    def step(self, actions: Mapping[str, np.ndarray]) -> dict[str, Moment]:
        batch, given = self.batch, {}
        for name, chosen in actions.items():
            role, slots = self._groups[name]
            if role not in given:
                given[role] = np.zeros((batch.n_worlds, batch.n_slots(role), *chosen.shape[1:]), np.int64)
            own = given[role][:, slots]
            own[np.divmod(self._lanes[name], own.shape[1])] = chosen
        return self._show(self.collector.step(given))

    def _show(self, step: Step) -> dict[str, Moment]:
        active, left, true_end = self.batch.active, self.batch.left, step.done & ~self.batch.truncated
        columns = {
            role: (
                active[role] & ~step.done[:, None] | step.ended[role],
                *(seen["flat"], seen["action_mask"], step.rewards[role]),
                *(step.ended[role], left[role] | true_end[:, None]),
            )
            for role, seen in self.collector.observations.items()
        }
        self.running, moments = int(np.count_nonzero(~step.done)), {}
        for name, group in self._groups.items():
            shown, *parts = map(group.rows, columns[group.role])
            if len(lanes := shown.nonzero()[0]):
                moments[name] = Moment(lanes, *[part[lanes] for part in parts])
        self._lanes = {name: moment.lanes for name, moment in moments.items()}
        return moments


def _moment(agent: Agent, results: Mapping[int, tuple[Any, ...]]) -> Moment:
    """Build a `Moment` from what each lane's `step` returned."""
    rows = []
    for lane, (observation, reward, terminated, truncated, info) in results.items():
        if not np.isfinite(reward):
            raise ValueError(f"the env gave a reward of {reward}")
        ended = bool(terminated or truncated)
        seen, mask = agent._read(observation, info, ended)
        rows.append((lane, seen[0], mask[0], float(reward), ended, bool(terminated)))
    return Moment(*map(np.array, zip(*rows, strict=True)))


def _seeds(seed: Seed, count: int) -> list[Any]:
    return [None] * count if seed is None else np.random.SeedSequence(seed).generate_state(count).tolist()
