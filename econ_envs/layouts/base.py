"""The base class of layouts."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import SerializerFunctionWrapHandler, model_serializer

from econ_envs.core._given import Given
from econ_envs.core.settings import Settings

LAND, WATER, WOOD, STONE = ".", "@", "W", "S"
MAX_SIDE = 4096
_subclasses = Given("kind of layout", ("map", "split", "uniform", "quadrant", "multi_zone"))


class Layout(Settings):
    """The base class of map layouts. A subclass defines `terrain`, and also `draw` if its maps vary.

    A map is an array of characters of shape (rows, columns), with up to 4,096 cells a side. In the built-in
    scenarios `W` and `S` are sources of wood and stone, `@` is water, and `.` is land.

    Stored settings hold a subclass's name, in the same way as for a function given to `social_welfare`.
    """

    def changed_by(self, given: Any) -> Any:
        if not isinstance(given, Mapping) or given.get("kind") not in (None, self._stored_kind()):
            return given
        return {**super().changed_by(given), "kind": self._stored_kind()}

    def _stored_kind(self) -> str:
        """A user's subclass goes by its own name, or it would be read back as the layout that it extends."""
        kind = type(self)
        ours = kind.__module__.startswith("econ_envs.")
        return getattr(self, "kind", "map") if ours else _subclasses.name(kind)

    @model_serializer(mode="wrap")
    def _with_kind(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {**serialize(self), "kind": self._stored_kind()}

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if not cls.__module__.startswith("econ_envs."):
            _subclasses.add(cls)

    def terrain(self) -> np.ndarray:
        """Return the part of the map that is the same in every episode."""
        raise NotImplementedError

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """Return one episode's map, taking any random draws from `rng`."""
        return self.terrain()

    @property
    def is_fixed(self) -> bool:
        """Whether every episode has the same map."""
        return type(self).draw is Layout.draw

    @property
    def has_water(self) -> bool:
        """Whether the map observation has a channel for water."""
        return True
