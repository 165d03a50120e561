"""What every layout offers."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from econ_envs.core.settings import Settings

LAND, WATER, WOOD, STONE = ".", "@", "W", "S"
MAX_SIDE = 4096


class Layout(Settings):
    """Maps are arrays of characters: `W` and `S` are sources of wood and stone, and `@` is water."""

    def changed_by(self, given: Any) -> Any:
        other_kind = isinstance(given, Mapping) and given.get("kind") not in (
            None,
            getattr(self, "kind", None),
        )
        completed = given if other_kind else super().changed_by(given)
        return {"kind": getattr(self, "kind", "map"), **completed} if isinstance(given, Mapping) else given

    def terrain(self) -> np.ndarray:
        """What is the same in every episode."""
        raise NotImplementedError

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """One episode's map."""
        return self.terrain()

    @property
    def is_fixed(self) -> bool:
        return type(self).draw is Layout.draw

    @property
    def has_water(self) -> bool:
        """Whether the map observation has a channel for water."""
        return True
