"""The agents that a recipe calls for, and the policies that trained ones make."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np

from econ_baselines.classic.agent import Agent
from econ_baselines.classic.episodes import spawn
from econ_baselines.classic.gymnasium_ids import is_gymnasium_id
from econ_baselines.classic.recipe import ClassicRecipe
from econ_baselines.classic.spaces import _without_bounds
from econ_baselines.classic.worlds import SOLO
from econ_baselines.learner import nest, section
from econ_baselines.rollout.observations import field_scales
from econ_baselines.rollout.partners import stored_partners
from econ_baselines.rollout.policy import TrainedPolicy
from econ_envs import Batch


class AgentCollection:
    """The agents of a run, by name."""

    agents: dict[str, Agent]

    def __init__(self, recipe: ClassicRecipe) -> None:
        self.recipe = recipe

    def seed(self, seed: int) -> None:
        """Seed the random draws of actions."""
        for agent in self.agents.values():
            agent.reset(seed)

    def reset(self) -> None:
        """Forget the stacked frames. Call it whenever the environment is reset."""
        for agent in self.agents.values():
            agent.reset()

    def state(self) -> dict[str, np.ndarray]:
        return nest({f"agents/{name}": agent.state() for name, agent in self.agents.items()})

    def load_state(self, state: Mapping[str, np.ndarray]) -> None:
        for name, agent in self.agents.items():
            agent.load_state(section(state, f"agents/{name}"))


class GymnasiumPolicy(AgentCollection):
    """A classic agent that was trained in a Gymnasium environment, as `load_policy` returns it.

    Call it as `policy(observation, info)` to get an action.
    """

    def __init__(self, recipe: ClassicRecipe) -> None:
        super().__init__(recipe)
        with recipe.gymnasium_settings().make(recipe.scenario) as env:
            self._spaces = env.observation_space, env.action_space
            self.max_steps: int = env.spec.max_episode_steps  # type: ignore[union-attr, assignment]
        self.agents = {SOLO: recipe.make_agent(*self._spaces, seed=recipe.seed)}

    def __call__(self, observation: Any, info: Mapping[str, Any] | None = None) -> Any:
        """Return the action for an observation."""
        return self.agents[SOLO](observation, info)

    def make_env(self, **overrides: Any) -> gymnasium.Env[Any, Any]:
        """Make the environment that it was trained in, with `max_episode_steps` or `options` changed."""
        env = self.recipe.gymnasium_settings(**overrides).make(self.recipe.scenario)
        if (env.observation_space, env.action_space) != self._spaces:
            raise ValueError("with these settings the env has other spaces than the policy was trained with")
        return env

    def make_batch(self, n_worlds: int = 1, seed: int = 0, **overrides: Any) -> Batch:
        """Raise a ValueError, as a Gymnasium environment has no batch."""
        raise ValueError(f"{self.recipe.scenario} is Gymnasium's, not an economy: see the policy's make_env")


class EconomyPolicy(TrainedPolicy, AgentCollection):
    """Plays every role of an economy, in a batch or in a plain PettingZoo loop."""

    recipe: ClassicRecipe

    def __init__(self, recipe: ClassicRecipe, state: Mapping[str, np.ndarray] | None = None) -> None:
        super().__init__(
            recipe, state or stored_partners(recipe.partners, recipe.task), shared=not recipe.independent
        )
        example = self._example
        self.seats, self.max_steps, self.agents = self.groups, example.max_cycles, {}
        for (name, (role, _)), seed in zip(
            self.groups.items(), spawn(recipe.seed, len(self.groups)), strict=True
        ):
            if "map" in example.observation_space(role).spaces:
                raise ValueError("a classic agent reads one vector: set observation to 'compact' or 'flat'")
            space = _without_bounds(example.observation_space(role)["flat"])
            scale = field_scales(example.fields(role), space.shape[0])
            self.agents[name] = recipe.make_agent(space, example.action_space(role), scale=scale, seed=seed)

    def seed(self, seed: int) -> None:
        super().seed(seed)
        AgentCollection.seed(self, seed)

    def reset(self, worlds: np.ndarray | None = None) -> None:
        super().reset(worlds)
        for name, agent in self.agents.items():
            if worlds is None:
                agent.reset()
            elif frames := agent._frames.get(name):
                frames.stacks[np.repeat(worlds, len(frames.stacks) // len(worlds))] = 0

    def _choose(self, name: str, viewer: str, rows: dict[str, np.ndarray]) -> np.ndarray:
        return self.agents[name]._act(rows["flat"], rows["action_mask"], viewer)


def make_policy(recipe: ClassicRecipe, state: Mapping[str, np.ndarray]) -> GymnasiumPolicy | EconomyPolicy:
    policy = GymnasiumPolicy(recipe) if is_gymnasium_id(recipe.scenario) else EconomyPolicy(recipe, state)
    policy.load_state(state)
    return policy
