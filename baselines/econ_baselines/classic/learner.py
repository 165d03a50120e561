"""The learners behind `econ train sarsa`, `q_lambda` and `reinforce`. A round is an episode in each world."""

from abc import abstractmethod
from collections.abc import Mapping
from math import ceil, inf
from typing import Any

import numpy as np

from econ_baselines.classic.episodes import run_once
from econ_baselines.classic.gymnasium_ids import is_gymnasium_id
from econ_baselines.classic.policies import EpsilonGreedy
from econ_baselines.classic.recipe import ClassicRecipe
from econ_baselines.classic.trained import EconomyPolicy, GymnasiumPolicy
from econ_baselines.classic.worlds import SOLO, BatchWorlds, GymnasiumWorlds, Seed, Worlds
from econ_baselines.learner import HEADLINES, Learner, nest, section
from econ_baselines.rollout.curriculum import follow
from econ_baselines.rollout.partners import make_partners
from econ_envs import make_batch
from econ_envs.core.policy import PolicyByRole


def make_learner(recipe: ClassicRecipe) -> Learner:
    return GymnasiumLearner(recipe) if is_gymnasium_id(recipe.scenario) else EconomyLearner(recipe)


class _ClassicLearner(Learner):
    """Updates after each step happen in `collect`, and those from batches in `update`."""

    worlds: Worlds

    def __init__(self, recipe: ClassicRecipe, policy: EconomyPolicy | GymnasiumPolicy) -> None:
        self.recipe, self.policy, self.steps, self.episodes = recipe, policy, 0, 0
        limit = recipe.term_cond_max_episodes
        self.total_steps = min(recipe.total_steps, limit * policy.max_steps) if limit else recipe.total_steps
        most = min(recipe.n_worlds, ceil(self.total_steps / policy.max_steps))
        most = min(most, recipe.num_episodes_between_training or most)
        self.n_worlds = next(count for count in range(most, 0, -1) if (limit or 0) % count == 0)

    @property
    def cast(self) -> EconomyPolicy | GymnasiumPolicy:
        """An alias of `policy`."""
        return self.policy

    def collect(self) -> None:
        self._returns, steps = run_once(self.worlds, self._round_seed(), self._progress)
        self.steps += steps
        self.episodes += self.n_worlds

    def update(self) -> dict[str, float]:
        for agent in self.policy.agents.values():
            agent._learn_from_batch()
        behaviour = self.recipe.behaviour()
        epsilon = {"epsilon": behaviour.epsilon(self.steps)} if isinstance(behaviour, EpsilonGreedy) else {}
        return self._metrics() | epsilon

    def evaluate(self) -> dict[str, Any]:
        """Training's draws restart in every round, so the same agents can play."""
        return self.recipe.evaluate(self.policy, self.recipe.evaluation_worlds, self.recipe.evaluation_seed)

    def state(self) -> dict[str, np.ndarray]:
        return {"counts": np.array([self.steps, self.episodes])} | self.policy.state()

    def load_state(self, state: Mapping[str, np.ndarray]) -> None:
        self.policy.load_state(state)
        self.steps, self.episodes = state["counts"].tolist()

    @property
    def _progress(self) -> float:
        return max(self.steps / self.total_steps, self.episodes / (self.recipe.term_cond_max_episodes or inf))

    @abstractmethod
    def _round_seed(self) -> Seed: ...

    @abstractmethod
    def _metrics(self) -> dict[str, float]: ...


class GymnasiumLearner(_ClassicLearner):
    """An env cannot be saved, so each round seeds it afresh."""

    def __init__(self, recipe: ClassicRecipe) -> None:
        super().__init__(recipe, policy := GymnasiumPolicy(recipe))
        self.worlds = GymnasiumWorlds([policy.make_env() for _ in range(self.n_worlds)], policy.agents[SOLO])

    def _round_seed(self) -> Seed:
        return self.recipe.seed, self.episodes, 1

    def _metrics(self) -> dict[str, float]:
        return {f"reward/{SOLO}": self._returns[SOLO]}


class EconomyLearner(_ClassicLearner):
    policy: EconomyPolicy
    worlds: BatchWorlds

    def __init__(self, recipe: ClassicRecipe) -> None:
        recipe.example()
        super().__init__(recipe, EconomyPolicy(recipe))
        self.batch = make_batch(
            recipe.scenario, self.n_worlds, seed=recipe.seed, threads=recipe.threads, **recipe.env
        )
        self.batch.reset()
        self.worlds = BatchWorlds(self.batch, self.policy.agents, self.policy.groups)
        partners = make_partners(recipe.partners, self.policy._kept, self.batch, recipe.task)
        self.worlds.collector.partners = PolicyByRole(self.batch, partners)

    def collect(self) -> None:
        follow(self.recipe.whole_curriculum(), [self.batch], self._progress)
        self.worlds.collector.partners.seed(self.recipe.seed << 48 | self.steps << 4)
        super().collect()

    def state(self) -> dict[str, np.ndarray]:
        return super().state() | nest({"worlds": self.batch.snapshot()}) | self.policy._kept

    def load_state(self, state: Mapping[str, np.ndarray]) -> None:
        super().load_state(state)
        self.batch.restore(section(state, "worlds"))

    def _round_seed(self) -> Seed:
        return None

    def _metrics(self) -> dict[str, float]:
        values: dict[str, Any] = {k: v for k, v in self.batch.metrics().items() if k.startswith(HEADLINES)}
        for name, total in self._returns.items():
            values.setdefault(f"reward/{self.policy.groups[name].role}", []).append(total)
        return {name: float(np.mean(each)) for name, each in values.items()}
