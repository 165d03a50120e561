"""Plays episodes, for training or for evaluation."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any, TypeAlias, overload

import gymnasium
import numpy as np
from pettingzoo import ParallelEnv

from econ_baselines.classic.agent import Agent
from econ_baselines.classic.spaces import Inputs, _without_bounds
from econ_baselines.classic.worlds import SOLO, GymnasiumWorlds, ParallelWorld, Seed, Worlds
from econ_baselines.rollout.observations import field_scales
from econ_envs.adapters.parallel import ParallelEconomy
from econ_envs.core.arguments import whole_number

Solo: TypeAlias = gymnasium.Env[Any, Any]
Parallel: TypeAlias = ParallelEnv[Any, Any, Any]


def independent_agents(env: Parallel, *, seed: int = 0, **parts: Any) -> dict[str, Agent]:
    """Make an independent learner for each possible agent of a PettingZoo `ParallelEnv`.

    Args:
        env: The environment. An economy's observations are scaled by their fields' `scale`.
        seed: The seed from which each agent's own is derived.
        **parts: The arguments of `Agent`, such as `model`, `policy` and `update`.

    Returns:
        An `Agent` for each name in `env.possible_agents`.
    """
    agents, economy = {}, env.unwrapped
    for name, own_seed in zip(env.possible_agents, spawn(seed, len(env.possible_agents)), strict=True):
        space = env.observation_space(name)
        fields = economy.fields(name) if isinstance(economy, ParallelEconomy) else []
        unwrapped = fields and space == economy.observation_space(name)
        scale: Any = {"scale": field_scales(fields, Inputs(space).size)} if unwrapped else {}
        space = _without_bounds(space) if unwrapped else space
        agents[name] = Agent(space, env.action_space(name), seed=own_seed, **scale | parts)
    return agents


@overload
def train(env: Solo, agents: Agent, episodes: int, seed: int = 0) -> np.ndarray: ...
@overload
def train(
    env: Parallel, agents: Mapping[str, Agent], episodes: int, seed: int = 0
) -> dict[str, np.ndarray]: ...
def train(env: Any, agents: Any, episodes: int, seed: int = 0) -> Any:
    """Train agents for a number of episodes. Their `lr_schedule` spans this one call.

    Args:
        env: A Gymnasium `Env` or a PettingZoo `ParallelEnv`, whose episodes must end.
        agents: One `Agent` for a Gymnasium environment, or a dict of them by name.
        episodes: The number of episodes.
        seed: The seed of the environment.

    Returns:
        Each episode's return, of shape (episodes,), or a dict of those by name. It is NaN for an episode in
        which the agent never appeared.

    Raises:
        TypeError: If `agents` does not suit the kind of environment.
        ValueError: If the weights diverge.
    """
    return _episodes(env, agents, episodes, seed, learning=True)


@overload
def play(env: Solo, agents: Agent, episodes: int, seed: int = 0) -> np.ndarray: ...
@overload
def play(
    env: Parallel, agents: Mapping[str, Agent], episodes: int, seed: int = 0
) -> dict[str, np.ndarray]: ...
def play(env: Any, agents: Any, episodes: int, seed: int = 0) -> Any:
    """Play episodes without learning. The arguments and the result are those of `train`."""
    return _episodes(env, agents, episodes, seed, learning=False)


def run_once(worlds: Worlds, seed: Seed, progress: float | None) -> tuple[dict[str, float], int]:
    """One episode in each world. Returns each agent's mean return, and the environment steps.

    The agents learn after each step, or remember for their next batch, unless `progress` is None.
    """
    agents, steps = worlds.agents, 0
    earned: dict[str, float] = defaultdict(float)
    episodes: Counter[str] = Counter()
    for name, agent in agents.items():
        agent._begin(worlds.n_lanes(name), progress)
    moments = worlds.reset(seed)
    while True:
        actions = {name: agents[name]._step(moment) for name, moment in moments.items()}
        for name, moment in moments.items():
            earned[name] += moment.rewards.sum()
            episodes[name] += int(np.count_nonzero(moment.ended))
        if not worlds.running:
            return {name: float(total / max(1, episodes[name])) for name, total in earned.items()}, steps
        steps += worlds.running
        for agent in agents.values() if progress is not None else ():
            agent.steps += worlds.running
        moments = worlds.step(actions)


def spawn(seed: int, count: int) -> list[int]:
    return np.random.SeedSequence(whole_number("seed", seed, 0)).generate_state(count).tolist()


def _episodes(env: Any, agents: Any, episodes: int, seed: int, learning: bool) -> Any:
    worlds, episodes = _worlds(env, agents), whole_number("episodes", episodes, 1)
    returns = {name: np.full(episodes, np.nan) for name in worlds.agents}  # NaN where an agent never came
    for agent in worlds.agents.values():
        agent.reset(whole_number("seed", seed, 0))
    for episode in range(episodes):
        earned, _ = run_once(worlds, None if episode else seed, episode / episodes if learning else None)
        for name, total in earned.items():
            returns[name][episode] = total
            if learning:
                worlds.agents[name]._learn_from_batch()
    return returns[SOLO] if isinstance(agents, Agent) else returns


def _worlds(env: object, agents: object) -> Worlds:
    if isinstance(env, gymnasium.Env) and isinstance(agents, Agent):
        return GymnasiumWorlds([env], agents)
    if isinstance(env, ParallelEnv) and isinstance(agents, Mapping):
        if len({id(agent) for agent in agents.values() if isinstance(agent, Agent)}) < len(agents):
            raise ValueError("each name needs an Agent of its own, as independent_agents makes them")
        return ParallelWorld(env, agents)
    raise TypeError(
        "give a Gymnasium env with an Agent, or a ParallelEnv with a dict of them,"
        f" not a {type(env).__name__} with a {type(agents).__name__}"
    )
