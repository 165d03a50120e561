"""Map layouts, which are read from text or generated for each episode."""

import os
import warnings
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny

from econ_envs.layouts.base import Layout, _subclasses
from econ_envs.layouts.files import BUILT_IN_MAPS, MapLayout, SplitLayout, parse_map, read_map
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
    if isinstance(given, str) and given in (*_KINDS, *BUILT_IN_MAPS) and os.path.isfile(given):
        warnings.warn(f"{given!r} is the built-in layout: for the file, write './{given}'", stacklevel=2)
    if isinstance(given, str) and given in _KINDS:
        return _KINDS[given]()
    if isinstance(given, str | os.PathLike):
        return MapLayout(file=given)
    if isinstance(given, Mapping):
        values = dict(given)
        kind = str(values.pop("kind", "map"))
        return (_KINDS.get(kind) or _subclasses.find(kind))(**values)
    return given


AnyLayout = Annotated[SerializeAsAny[Layout], BeforeValidator(_as_layout)]
"""The type of a `layout` setting.

It accepts a `Layout`, the name of a built-in map or generator, the path of a map file, or a dict of a
layout's settings with its "kind".
"""
