"""Maps: from a file, or generated anew for each episode."""

import os
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny

from econ_envs.core.settings import unknown
from econ_envs.layouts.base import Layout
from econ_envs.layouts.files import MapLayout, SplitLayout, parse_map, read_map
from econ_envs.layouts.generated import MultiZoneLayout, QuadrantLayout, UniformLayout

__all__ = [
    "AnyLayout",
    "Layout",
    "MapLayout",
    "MultiZoneLayout",
    "QuadrantLayout",
    "SplitLayout",
    "UniformLayout",
    "parse_map",
    "read_map",
]

_KINDS: dict[str, type[Layout]] = {
    "map": MapLayout,
    "split": SplitLayout,
    "uniform": UniformLayout,
    "quadrant": QuadrantLayout,
    "multi_zone": MultiZoneLayout,
}


def _as_layout(given: Any) -> Any:
    if isinstance(given, str) and given in _KINDS:
        return _KINDS[given]()
    if isinstance(given, str | os.PathLike):
        return MapLayout(file=given)
    if isinstance(given, Mapping):
        if not isinstance(kind := given.get("kind", "map"), str) or kind not in _KINDS:
            raise ValueError(unknown("kind of layout", kind, _KINDS))
        return _KINDS[kind](**given)
    return given


AnyLayout = Annotated[SerializeAsAny[Layout], BeforeValidator(_as_layout)]
"""A setting that takes a built-in name, a path, a layout, or a layout's settings with their "kind"."""
