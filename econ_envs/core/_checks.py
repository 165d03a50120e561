"""Checks of the parts that an economy is put together from."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import Any

from econ_envs.compiler.rule import is_rule
from econ_envs.core.component import Component
from econ_envs.core.economy import _MAX_REGIONS, _MAX_WITHOUT_MAP, MAX_AGENTS, Economy, Good, Landmark, Role


def check_economy(economy: Economy) -> None:
    parts = {
        Component: economy.components,
        Good: economy.goods,
        Landmark: economy.landmarks,
        Role: economy.roles,
    }
    for kind, given in parts.items():
        for part in given:
            if not isinstance(part, kind):
                raise TypeError(f"{part!r} is not an instance of {kind.__name__}")
    entities: list[Any] = [*economy.goods, *economy.landmarks]
    for entity in (entity for entity in entities if entity.symbol is not None):
        if len(entity.symbol) != 1:
            raise ValueError(f"the symbol of {entity.name} must be one character, not {entity.symbol!r}")
        if not getattr(entity, "collectible", True):
            raise ValueError(f"{entity.name} is not collectible, so it cannot have a symbol on the map")
    require_unique("roles are named", (role.name for role in economy.roles))
    require_unique("goods or landmarks are named", ["Coin", *(entity.name for entity in entities)])
    require_unique("goods or landmarks have the symbol", (e.symbol.upper() for e in entities if e.symbol))
    if len(entities) > 254:
        raise ValueError(f"an economy can have 254 goods and landmarks, not {len(entities)}")
    most = MAX_AGENTS if economy.map_shape or economy.weights is None else _MAX_WITHOUT_MAP
    if not 1 <= (slots := sum(role.slots for role in economy.roles)) <= most:
        raise ValueError(f"an economy needs room for 1 to {most:,} mobile agents, not {slots:,}")
    if type(economy.n_regions) is not int or not 0 <= economy.n_regions <= _MAX_REGIONS:
        raise ValueError(f"an economy can have 0 to {_MAX_REGIONS} regions, not {economy.n_regions!r}")
    if economy.weights is not None and not (
        len(economy.weights) == slots and all(0 < weight < math.inf for weight in economy.weights)
    ):
        raise ValueError(f"an economy's weights must be {slots:,} positive numbers, one for each slot")


def check_rule_names(kind: type) -> None:
    """The compiler finds a rule by the name in its `def`."""
    for name, function in vars(kind).items():
        if is_rule(function) and getattr(kind, function.__name__, None) is not function:
            raise ValueError(f"its rule {name} must be defined under that name, not as {function.__name__}")


def require_unique(what: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{count} {what} {name!r}")
