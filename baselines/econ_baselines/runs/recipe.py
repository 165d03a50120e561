"""The settings that every learner shares. Each learner's recipe adds its own, and may change the defaults."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from pydantic import Field

import econ_envs
from econ_baselines.runs.learner import Learner
from econ_envs.core.settings import Settings


class Recipe(Settings):
    """All that it takes to repeat a run. A subclass's module imports without the learner's libraries.

    Stored runs lack any key that is added later, so its default must mean what they did.
    """

    learner: str
    """A built-in learner's name, or `package.module:RecipeClass`."""
    scenario: str = "gather_trade_build_v0"
    """The economy, with its version."""
    env: dict[str, Any] = Field(default_factory=dict)
    """The scenario's settings."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """The seed of the weights, the worlds and every other draw in training."""
    threads: int = Field(default=1, ge=1, le=1024)
    """Threads for the engine and the learner. Weights repeat exactly for equal counts."""
    device: Literal["cpu", "cuda"] = "cpu"
    """Where the worlds and the learner run."""
    n_worlds: int = Field(default=256, ge=1)
    """Worlds stepped together."""
    total_steps: int = Field(default=1_000_000, ge=1)
    """World-steps to train for, summed over the worlds."""
    term_cond_max_episodes: int | None = Field(default=None, ge=1)
    """Stop after this many episodes, summed over the worlds. The worlds and schedules shrink to fit."""
    term_cond_avg_score: float | None = None
    """Stop at the first evaluation whose score is at least this."""
    evaluations: int = Field(default=10, ge=1)
    """Evaluations, spread evenly over the run. The last is at its end."""
    evaluation_worlds: int = Field(default=32, ge=1)
    """Episodes in one evaluation."""
    evaluation_seed: int = Field(default=2**32, ge=0, lt=2**63)
    """The seed of every evaluation. The default is one that training cannot have."""
    checkpoint_seconds: float = Field(default=30, ge=0)
    """Seconds between checkpoints; each evaluation also saves one. It has no effect on the result."""

    @classmethod
    def defaults_for(cls, scenario: str) -> dict[str, Any]:
        """Defaults that depend on the scenario. Those under "env" that it lacks are dropped."""
        return {}

    @classmethod
    def settings_of(cls, scenario: str, env: Mapping[str, Any]) -> Settings:
        """A scenario's validated settings. A learner that trains on other environments overrides this."""
        return econ_envs.scenario_settings(scenario, **env)

    @abstractmethod
    def make_learner(self) -> Learner:
        """A learner at step 0."""

    @abstractmethod
    def make_policy(self, state: Mapping[str, np.ndarray]) -> Any:
        """The policy in a learner's `state()`."""

    def evaluate(self, policy: Any, n_worlds: int, seed: int, /, **env: Any) -> dict[str, Any]:
        """What `econ evaluate` prints for that policy, in a scenario with the settings `env`."""
        from econ_baselines import evaluation

        return evaluation.evaluate(policy, n_worlds, seed, **env)
