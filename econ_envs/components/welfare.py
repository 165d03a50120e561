"""The planner's utility: social welfare, over the agents present."""

import math
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, field_serializer, field_validator, model_validator

from econ_envs.compiler.rule import rule
from econ_envs.components._consumption import consumed_in
from econ_envs.components._traits import WELFARE_WEIGHT, traits_in
from econ_envs.core._given import Given
from econ_envs.core.component import Component
from econ_envs.core.settings import Reasons, Settings
from econ_envs.core.world import World
from econ_envs.economics.inequality import _sort_with, _weighted_gini, gini_of_sorted, sort
from econ_envs.economics.welfare import equality_times_productivity, inverse_weighted_mean

WelfareFunction = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""From wealth, utility and who is present, each (worlds, slots), to welfare (worlds,)."""

_FOUNDATIONS = ("equality_times_productivity", "inverse_income_coin", "inverse_income_utility")
_BUILT_IN = (*_FOUNDATIONS, "utilitarian", "rawlsian")
_PRODUCT, _COIN, _UTILITY, _UTILITARIAN, _RAWLSIAN = range(5)
_given = Given("welfare function", _BUILT_IN)


class WelfareSettings(Settings):
    """Settings for the social welfare function. A scenario also accepts a `function` alone."""

    function: Any = "equality_times_productivity"
    """One of "equality_times_productivity", "inverse_income_coin", "inverse_income_utility", "utilitarian"
    (mean utility) and "rawlsian" (the lowest utility), or your own NumPy function from
    (wealth, utility, present), each (worlds, slots), to finite welfare (worlds,).
    """
    mix: float = Field(default=0, ge=0, le=1)
    """Equality is replaced by `(1 - mix) * equality + mix`."""
    weights: Literal["wealth", "production", "skill"] = "wealth"
    """The inverse-income weights are 1 over wealth, over income before tax ("production") or over skill.

    They apply to the inverse-income metrics under any function.
    """
    pareto_weights: tuple[Annotated[float, Field(ge=0, le=1e12)], ...] = Field(default=(1,), min_length=1)
    """The "utilitarian" weights of equally large groups by skill, lowest first, or of each agent."""

    @model_validator(mode="before")
    @classmethod
    def _from_shorthand(cls, given: Any) -> Any:
        return {"function": given} if isinstance(given, str) or callable(given) else given

    def changed_by(self, given: Any) -> Any:
        changes = self._from_shorthand(given)  # type: ignore[operator]
        name = changes.get("function") if isinstance(changes, Mapping) else None
        if callable(self.function) and name in _given.add(self.function):
            changes = {**changes, "function": _given.find(name, preferred=self.function)}
        return super().changed_by(changes)

    def without_effect(self) -> Reasons:
        if self.function != _BUILT_IN[_PRODUCT]:
            yield "mix", "the welfare function is not equality times productivity"
        if self.function != _BUILT_IN[_UTILITARIAN]:
            yield "pareto_weights", "the welfare `function` is not 'utilitarian'"

    @field_validator("pareto_weights")
    @classmethod
    def _count_someone(cls, weights: tuple[float, ...]) -> tuple[float, ...]:
        if not any(weights):
            raise ValueError("all are 0")
        return weights

    @field_validator("function")
    @classmethod
    def _find(cls, function: Any) -> Any:
        if callable(function):
            _given.add(function)
            return function
        return function if str(function) in _BUILT_IN else _given.find(str(function))

    @field_serializer("function", when_used="json")
    def _name(self, function: Any) -> str:
        return _given.name(function) if callable(function) else function


class Welfare(Component):
    """The planner's reward is the change in social welfare.

    It takes `WelfareSettings`, overwrites `agents.welfare` in `score`, and reports the metrics `productivity`
    and `equality`. For a welfare function of your own, use `social_welfare`.
    """

    settings: WelfareSettings = WelfareSettings()
    _overwrites = "welfare"

    def setup(self, world: World) -> None:
        function = self.settings.function
        self.function, self.mix = (
            _BUILT_IN.index(function) if function in _BUILT_IN else -1,
            float(self.settings.mix),
        )
        self.incomes = world.buffer(self.agents.slots)
        self.by_production, self.by_skill = (
            self.settings.weights == "production",
            self.settings.weights == "skill",
        )
        self.wealth = world.buffer(self.agents.slots)
        self.equality, self.productivity = world.buffer(), world.buffer()
        self.by_function = world.buffer(len(_FOUNDATIONS))
        self._sizes, self._people = world.buffer(self.agents.slots), world.buffer()
        self._traits, self._by_rank = traits_in(world)[0], world.constant(self.settings.pareto_weights, float)
        self.has_map, self._consumed = world.economy.map_shape is not None, consumed_in(world)

    @property
    def _weighs_utility(self) -> bool:  # type: ignore[override]
        return self.function not in (_PRODUCT, _COIN) or type(self).score is not Welfare.score

    @rule
    def _coin(self, agent: int) -> float:
        """Coin that has been consumed still counts as the agent's."""
        return self.agents.wealth(agent) + self._consumed[agent]

    @rule
    def tally(self) -> None:
        """Compute the arrays `equality` and `productivity` from the current wealth."""
        agents, count, total = self.agents, 0, 0.0
        if agents.is_weighted:
            self._tally_weighted()
            return
        for i in range(agents.slots):
            if agents.active[i]:
                self.wealth[count] = self._coin(i)
                total += self.wealth[count]
                count += 1
        sort(self.wealth, count)
        self.equality, self.productivity = 1 - gini_of_sorted(self.wealth, count), total
        self._people = max(1, count)

    @rule
    def _tally_weighted(self) -> None:
        agents, count, people, total = self.agents, 0, 0.0, 0.0
        for i in range(agents.slots):
            if agents.active[i]:
                self.wealth[count], self._sizes[count] = self._coin(i), agents.weight[i]
                people += agents.weight[i]
                total += agents.weight[i] * self._coin(i)
                count += 1
        _sort_with(self.wealth, self._sizes, count)
        self.equality, self.productivity = 1 - _weighted_gini(self.wealth, self._sizes, count), total
        self._people = people if count else 1.0

    @rule
    def value(self, function: int, mix: float) -> float:
        """Return welfare under a built-in function, given by its place in `WelfareSettings.function`."""
        agents = self.agents
        if function == _PRODUCT:
            self.tally()
            mean = self.productivity / self._people
            return mean if mean < 0 else equality_times_productivity(self.equality, mean, mix)
        if function == _UTILITARIAN:
            return self._mean_utility()
        if function == _RAWLSIAN:
            return self._lowest_utility()
        for i in range(agents.slots):
            self.wealth[i], self._sizes[i] = self._coin(i), agents.active[i] * agents.weight[i]
            given = agents.production[i] if self.by_production else agents.skill[i]
            self.incomes[i] = given if self.by_production or self.by_skill else self.wealth[i]
        return inverse_weighted_mean(
            self.wealth if function == _COIN else agents.utility, self.incomes, self._sizes
        )

    @rule
    def _mean_utility(self) -> float:
        agents, skills, slots, count, people = self.agents, self.incomes, self._sizes, 0, 0.0
        for i in range(agents.slots):
            if agents.active[i]:
                skills[count], slots[count] = agents.skill[i], i
                people += agents.weight[i]
                count += 1
        groups, below, total, weights = len(self._by_rank), 0.0, 0.0, 0.0
        _sort_with(skills, slots, count if groups > 1 else 0)
        for rank in range(count):
            i = int(slots[rank])
            group = rank if groups == count else int((below + agents.weight[i] / 2) / people * groups)
            weight = (
                agents.weight[i] * self._by_rank[min(group, groups - 1)] * self._traits[i, WELFARE_WEIGHT]
            )
            below += agents.weight[i]
            total += weight * agents.utility[i]
            weights += weight
        return total / weights if weights > 0 else 0.0

    @rule
    def _lowest_utility(self) -> float:
        lowest = math.inf
        for i in range(self.agents.slots):
            if self.agents.active[i]:
                lowest = min(lowest, self.agents.utility[i])
        return lowest if self.agents.count else 0.0

    @rule
    def score(self) -> None:
        self.agents.welfare = self.value(self.function, self.mix)

    @rule
    def measure(self) -> None:
        for function in range(len(self.by_function)):
            self.by_function[function] = self.value(function, 0.0)

    def metrics(self) -> Mapping[str, np.ndarray]:
        by_coin = {"social_welfare/inv_income_weighted_coin_endow": self.by_function[:, _COIN]}
        return {
            "productivity": self.productivity,
            "equality": self.equality,
            "social/productivity": self.productivity,
            "social/equality": self.equality,
            "social_welfare/coin_eq_times_productivity": self.by_function[:, _PRODUCT],
            "social_welfare/inv_income_weighted_utility": self.by_function[:, _UTILITY],
            **(by_coin if self.has_map else {}),
        }


class _OwnWelfare(Welfare):
    name = "Welfare"

    def setup(self, world: World) -> None:
        super().setup(world)
        shape = (2 + (self.agents.slots == 2), self.agents.slots)  # a trial, with axes of unlike sizes
        self._ask(np.ones(shape), np.ones(shape), np.ones(shape, bool))

    def score(self) -> None:
        """A world with nobody in it has welfare 0, as under the built-in functions."""
        agents, peopled = self.agents, self.agents.count > 0
        agents.welfare = 0
        if peopled.any():
            wealth = agents.coin + agents.coin_escrow + self._consumed
            agents.welfare[peopled] = self._ask(
                wealth[peopled], agents.utility[peopled], agents.active[peopled]
            )

    def _ask(self, wealth: np.ndarray, utility: np.ndarray, present: np.ndarray) -> np.ndarray:
        values = np.asarray(self.settings.function(wealth, utility, present), float)
        if values.shape != (len(wealth),):
            raise ValueError(f"the welfare function must return one value for each world, not {values.shape}")
        if not np.isfinite(values).all():
            raise ValueError(f"the welfare function returned {values[~np.isfinite(values)][0]}")
        return values


def social_welfare(settings: WelfareSettings) -> Welfare:
    """Create the welfare component for these settings. Place it after `Utility`.

    A welfare function of your own runs in NumPy, so `device="cuda"` refuses it. It is called only for worlds
    that have an agent, and an empty world has welfare 0. Stored settings hold its name. The name of a
    closure, a partial or a callable object ends in a hash of the values that it holds.
    """
    return (_OwnWelfare if callable(settings.function) else Welfare)(settings)
