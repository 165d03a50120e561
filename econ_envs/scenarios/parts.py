"""What the scenarios share."""

from contextlib import suppress
from typing import Any

import numpy as np
from pydantic import ValidationError, WrapValidator

from econ_envs.components import Growth, Population, RegrowthSettings, WelfareSettings
from econ_envs.components._traits import DrawnTraits
from econ_envs.core.economy import Good, Landmark, Scenario
from econ_envs.core.settings import Reasons, _Tolerated
from econ_envs.layouts import Layout

SPARE_SOURCES = 32  # room for those that users place during an episode
STONE = Good("Stone", symbol="S", color="#8c8c99")
WOOD = Good("Wood", symbol="W", color="#009e73")
WATER = Landmark("Water", "blocking", symbol="@", color="#9fd0f0")
SOLD_HOUSE = Landmark("House", "public", health=4, color="#d9a08c")
"""A house that its builder has sold: anyone may cross it, and it ages."""


def room_for_sources(layout: Layout, *goods: Good, spare: int = SPARE_SOURCES) -> int | None:
    """An economy's `max_sources`."""
    if not layout.is_fixed:
        return None
    return int(np.isin(layout.terrain(), [str(good.symbol) for good in goods]).sum()) + spare


def _has_only_rules_of(kind: type[Scenario], settings: Scenario) -> bool:
    """If not, a user's goods and components may give a setting an effect that it lacks in `kind`."""
    return type(settings).economy is kind.economy and not settings.extra_components


def _overridden(name: str, regrowth: RegrowthSettings, *goods: Good) -> Reasons:
    """The settings of regrowth for which each of the goods has a value of its own."""
    for key in Growth.model_fields:
        if all(getattr(regrowth.goods.get(good.name), key, None) is not None for good in goods):
            yield f"{name}.{key}", f"every good has its own, in {name}.goods"


def _drawn_from(population: Population | None) -> list[DrawnTraits]:
    return [DrawnTraits(population)] if population else []


def _unused_in_gridworld(population: Population | None, welfare: WelfareSettings) -> Reasons:
    """One file serves several economies, so a column that one of them cannot use gets a warning."""
    yield from _unused_welfare_weights(welfare)
    if population:
        yield (
            ("population.hours", "population.observed_rate"),
            _Tolerated("a gridworld has no choice of hours"),
        )
        yield ("build.skills", "build.max_multiplier"), "the pay is the population's"


def _unused_welfare_weights(welfare: WelfareSettings) -> Reasons:
    if welfare.function != "utilitarian":
        yield "population.welfare_weights", _Tolerated("the welfare `function` is not 'utilitarian'")


def or_planner(expected: str) -> WrapValidator:
    """For a setting that is a number or "planner": one plain error in place of one for each."""

    def check(value: Any, validate: Any) -> Any:
        if not isinstance(value, bool):
            with suppress(ValidationError):
                return validate(value)
        raise ValueError(f"should be {expected}, or 'planner', not {value!r:.80}")

    return WrapValidator(check)
