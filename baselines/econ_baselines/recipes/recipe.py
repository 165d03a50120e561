"""The settings that every learner shares. Each learner's recipe adds its own, and may change the defaults."""

from collections.abc import Collection, Mapping
from copy import deepcopy
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

import econ_envs
from econ_baselines import evaluation
from econ_baselines.learner import Learner
from econ_baselines.recipes.registry import built_in_name, paired_with, recipe_file
from econ_envs.core.settings import Settings

Share = Annotated[float, Field(ge=0, le=1)]
Width = Annotated[int, Field(ge=1, le=4096)]


class Recipe(Settings):
    """The base class of recipes. A recipe holds every setting that is needed to repeat a training run.

    A subclass's module must import without the learner's libraries. Stored runs lack any field that is added
    later, so its default must keep their behaviour.
    """

    learner: str
    """A built-in learner's name, or `package.module:RecipeClass`."""
    scenario: str = "gather_trade_build_v0"
    """The scenario's name with its version, or `package.module:name`."""
    env: dict[str, Any] = Field(default_factory=dict)
    """The scenario's settings."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """The seed of the initial weights, the worlds and every other random draw in training."""
    threads: int = Field(default=1, ge=1, le=1024)
    """Threads for the engine and the learner. Without `fused`, the weights depend on their number."""
    device: Literal["cpu", "cuda"] = "cpu"
    """Where the worlds and the learner run.

    With `cuda`, rewards and bookkeeping still pass through the host, and evaluation runs on the CPU.
    """
    n_worlds: int = Field(default=256, ge=1)
    """Worlds stepped together."""
    total_steps: int = Field(default=1_000_000, ge=1)
    """The environment steps to train for, summed over the worlds."""
    term_cond_max_episodes: int | None = Field(default=None, ge=1)
    """Stop after this many episodes, summed over the worlds. The worlds and schedules shrink to fit.

    In `ppo`, `n_worlds` is lowered to a divisor of the count where that keeps over half of the worlds.
    Otherwise the last episodes go a little over the count.
    """
    term_cond_avg_score: float | None = None
    """Stop at the first evaluation whose score is at least this."""
    evaluations: int = Field(default=10, ge=1)
    """The number of evaluations, spread evenly over the run. The last is at its end."""
    evaluation_worlds: int = Field(default=32, ge=1)
    """Episodes in one evaluation."""
    evaluation_seed: int = Field(default=2**32, ge=0, lt=2**63)
    """The seed of every evaluation. The default is one that training cannot have."""
    checkpoint_seconds: float = Field(default=30, ge=0)
    """Seconds between checkpoints; each evaluation also saves one. It has no effect on the result."""
    init_from: str | None = None
    """A run, a checkpoint file or `pretrained:NAME`, whose weights the learner starts from.

    The optimiser and the schedules start afresh. PPO needs the same `hidden`, `map_encoder`, `recurrent`,
    `ordered_actions` and `peaks`, and matches inputs and actions by name, so that the economy may differ.
    Other learners need the same shapes.
    """

    @classmethod
    def defaults_for(cls, scenario: str) -> dict[str, Any]:
        """Return the defaults that apply in a scenario, from the recipe's file.

        A subclass may override this. Keys in "env" that the scenario lacks are dropped later.
        """
        name = built_in_name(cls)
        general, *sections = cls.layers_of(recipe_file(name) if name else {}, scenario)
        defaults = {"env": general.get("env", {})}
        for section in sections:
            defaults |= {**section, "env": defaults["env"] | section.get("env", {})}
        return deepcopy(defaults)

    @classmethod
    def layers_of(cls, values: Mapping[str, Any], scenario: str) -> list[Mapping[str, Any]]:
        """Return a recipe file's top level, and then the parts of its `scenarios` section that apply."""
        sections = values.get("scenarios") or {}
        if not isinstance(sections, Mapping) or not all(isinstance(s, Mapping) for s in sections.values()):
            raise ValueError("scenarios: should hold the names of scenarios, each with settings")
        general = {key: value for key, value in values.items() if key != "scenarios"}
        return [general, *(sections[name] for name in cls._section_names(scenario) if name in sections)]

    @classmethod
    def _expanded(cls, layer: Mapping[str, Any]) -> Mapping[str, Any]:
        """A layer of settings, with those that one of them stands for."""
        return layer

    @classmethod
    def _displaced_by(cls, keys: Collection[str]) -> list[str]:
        """The scenario's defaults that give way when a user sets these keys."""
        return []

    @classmethod
    def _section_names(cls, scenario: str) -> list[str]:
        return [scenario]

    @classmethod
    def settings_of(cls, scenario: str, env: Mapping[str, Any]) -> Settings:
        """Validate a scenario's settings. A learner for other kinds of environment overrides this."""
        return econ_envs.scenario_settings(scenario, **env)

    def make_learner(self) -> Learner:
        """Return a new `Learner` at step 0. A recipe of your own implements this."""
        return paired_with(type(self), "learner")(self)

    def make_policy(self, state: Mapping[str, np.ndarray]) -> Any:
        """Return the policy that a learner's `state()` holds. A recipe of your own implements this."""
        return paired_with(type(self), "policy")(self, state)

    def evaluate(self, policy: Any, n_worlds: int, seed: int, /, **env: Any) -> dict[str, Any]:
        """Evaluate a policy as `econ evaluate` does. The arguments and result are those of `evaluate`."""
        return evaluation.evaluate(policy, n_worlds, seed, **env)
