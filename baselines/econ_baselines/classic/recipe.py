"""The settings of `econ train sarsa`, `q_lambda` and `reinforce`. Each recipe is also its own update."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from gymnasium import spaces
from pydantic import Field, model_validator

from econ_baselines.classic.agent import MAX_STACK_SIZE, Agent
from econ_baselines.classic.episodes import run_once
from econ_baselines.classic.gymnasium_ids import GymnasiumSettings, is_gymnasium_id
from econ_baselines.classic.models import MLP, TileCoding
from econ_baselines.classic.policies import Behaviour, EpsilonGreedy, Gaussian, Random, Softmax, _Epsilon
from econ_baselines.classic.reinforce import Reinforce
from econ_baselines.classic.temporal import QLambda, Sarsa
from econ_baselines.classic.update import Update
from econ_baselines.classic.worlds import SOLO, GymnasiumWorlds
from econ_baselines.recipes.recipe import Share  # noqa: F401
from econ_baselines.rollout.curriculum import Points
from econ_baselines.rollout.recipe import Ramp, RolloutRecipe
from econ_envs.core.settings import Reasons, Settings

Exploration = Literal["e-greedy", "categorical", "gaussian", "random"]
POLICIES: dict[str, type[Behaviour]] = {
    "e-greedy": EpsilonGreedy,
    "categorical": Softmax,
    "gaussian": Gaussian,
    "random": Random,
}
MAX_WORLDS = 4096


class ClassicRecipe(Update, RolloutRecipe):
    """The settings that the classic recipes share. `scenario` may also be a Gymnasium id."""

    n_worlds: int = Field(default=1, ge=1, le=MAX_WORLDS)
    """Episodes played together. An update after each step is the mean over them."""
    device: Literal["cpu"] = "cpu"
    """Classic agents run on the CPU."""
    model: Literal["tile_coding", "mlp"] = "tile_coding"
    """The kind of model. It is described by the section `tile_coding` or `mlp`."""
    tile_coding: TileCoding = Field(default_factory=TileCoding)
    """The model's settings, if it is `tile_coding`."""
    mlp: MLP = Field(default_factory=MLP)
    """The model's settings, if it is `mlp`."""
    exploration_type: Exploration = "e-greedy"
    """The policy: epsilon-greedy, softmax, Gaussian or random."""
    temperature: float = Field(default=1.0, ge=1e-6)
    """The temperature of the softmax policy."""
    stack_size: int = Field(default=1, ge=1, le=MAX_STACK_SIZE)
    """How many of its latest observations an agent sees."""
    independent: bool = True
    """Whether each slot of an economy has its own learner. Otherwise each role has one."""
    labor_ramp: Ramp = (0.0, 0.0)

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        self.check(self.behaviour())
        if is_gymnasium_id(self.scenario) and (self.partners or self.curriculum):
            raise ValueError(f"partners and curriculum are for economies, and {self.scenario} is Gymnasium's")
        return self

    def without_effect(self) -> Reasons:
        if is_gymnasium_id(self.scenario):
            yield ("labor_ramp", "independent"), f"{self.scenario} is not an economy"
        else:
            yield from super().without_effect()
        yield "mlp" if self.model == "tile_coding" else "tile_coding", f"model={self.model}"
        own = POLICIES[self.exploration_type].model_fields
        others = {name for kind in POLICIES.values() for name in kind.model_fields if name not in own}
        yield tuple(others), f"exploration_type={self.exploration_type}"
        if self.lr_schedule == "constant":
            yield "final_lr_share", "lr_schedule=constant"

    def whole_curriculum(self) -> dict[str, Points]:
        return super().whole_curriculum() if self.labor_ramp[1] else dict(self.curriculum)

    @classmethod
    def _section_names(cls, scenario: str) -> list[str]:
        return ["gymnasium" if is_gymnasium_id(scenario) else "economy", scenario]

    @classmethod
    def settings_of(cls, scenario: str, env: Mapping[str, Any]) -> Settings:
        return GymnasiumSettings(**env) if is_gymnasium_id(scenario) else super().settings_of(scenario, env)

    def gymnasium_settings(self, **overrides: Any) -> GymnasiumSettings:
        return GymnasiumSettings(**self.env | overrides)

    def behaviour(self) -> Behaviour:
        kind = POLICIES[self.exploration_type]
        return kind(**{name: value for name, value in self if name in kind.model_fields})

    def make_agent(self, observations: spaces.Space[Any], actions: spaces.Space[Any], **more: Any) -> Agent:
        parts = {"model": getattr(self, self.model), "policy": self.behaviour(), "update": self}
        return Agent(observations, actions, stack_size=self.stack_size, **parts, **more)

    def evaluate(self, policy: Any, n_worlds: int, seed: int, /, **env: Any) -> dict[str, Any]:
        """Evaluate a policy. In a Gymnasium env the score is the mean return."""
        if not is_gymnasium_id(self.scenario):
            return super().evaluate(policy, n_worlds, seed, **env)
        if n_worlds > MAX_WORLDS:
            raise ValueError(f"a Gymnasium env is evaluated on at most {MAX_WORLDS:,} episodes")
        policy.seed(seed)
        envs = [policy.make_env(**env) for _ in range(n_worlds)]
        returns, _ = run_once(GymnasiumWorlds(envs, policy.agents[SOLO]), seed, None)
        for each in envs:
            each.close()
        return {"score": returns[SOLO], "rewards": returns}


class SarsaRecipe(Sarsa, _Epsilon, ClassicRecipe):
    """The settings of `econ train sarsa`.

    `scenario` is an economy with compact or flat observations, or a Gymnasium id. For an id, `env` takes
    `max_episode_steps` (by default the environment's own, or else 1,000) and `options`, which are keywords
    for `gymnasium.make`. The score is then the mean return. A round of training is one episode in each world.
    """

    learner: str = "sarsa"


class QLambdaRecipe(QLambda, _Epsilon, ClassicRecipe):
    """The settings of `econ train q_lambda`. `scenario` may be a Gymnasium id, as for `SarsaRecipe`."""

    learner: str = "q_lambda"


class ReinforceRecipe(Reinforce, ClassicRecipe):
    """The settings of `econ train reinforce`. `scenario` may be a Gymnasium id, as for `SarsaRecipe`."""

    learner: str = "reinforce"
    model: Literal["tile_coding", "mlp"] = "mlp"
    """Which of the sections `tile_coding` and `mlp` is used."""
    exploration_type: Exploration = "categorical"
    """The policy: softmax, or Gaussian for real actions."""
    initial_std: float = Field(default=0.5, gt=0)
    """The Gaussian policy's first standard deviation, in halves of the action's range."""
