"""One role's arrays in the shapes that PettingZoo and its users expect."""

from typing import Any

import numpy as np
from gymnasium import spaces

from econ_envs.core.batch import Batch
from econ_envs.core.economy import economy_of


class RolePacker:
    """A mask is an int8 array, or for a multi-action agent a tuple of them, as `Space.sample` takes it."""

    def __init__(self, batch: Batch, role: str) -> None:
        self.mode, self.parts = batch.settings.observation, batch.observation_space(role).spaces
        self.action_space = batch.action_space(role)
        roles = economy_of(batch.settings).roles
        self.has_arrivals = any(each.name == role and each.max_arrivals for each in roles)
        self.heads: list[slice] = []
        if isinstance(self.action_space, spaces.MultiDiscrete):
            ends = np.cumsum(self.action_space.nvec).tolist()
            self.heads = [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]

    def observation_space(self) -> spaces.Space[Any]:
        parts = dict(self.parts)
        mask = parts.pop("action_mask")
        if self.mode == "flat":
            return parts["flat"]
        if self.heads:
            mask = spaces.Tuple(spaces.Box(0, 1, (head.stop - head.start,), np.int8) for head in self.heads)
        seen = spaces.Dict(parts) if self.mode == "structured" else parts["flat"]
        return spaces.Dict({"observation": seen, "action_mask": mask})

    def pack(
        self, arrays: dict[str, np.ndarray], names: dict[str, int], observations: Any, infos: Any
    ) -> None:
        """Enter copies of the first world's arrays for the agents in these slots."""
        copies = {part: array[0].copy() for part, array in arrays.items()}
        masks = copies.pop("action_mask")
        for name, slot in names.items():
            mask = masks[slot]
            if self.heads:
                mask = tuple([mask[head] for head in self.heads])
            infos[name] = {"slot": slot} if self.has_arrivals else {}  # otherwise it is the agent's number
            if self.mode == "flat":
                observations[name], infos[name]["action_mask"] = copies["flat"][slot], mask
                continue
            seen = (
                {part: rows[slot] for part, rows in copies.items()}
                if self.mode == "structured"
                else copies["flat"][slot]
            )
            observations[name] = {"observation": seen, "action_mask": mask}

    def nothing(self) -> Any:
        return [0] * len(self.heads) if self.heads else 0

    def check(self, agent: str, action: Any) -> None:
        """Raise an error that names the agent, unless the action is in its space."""
        limits = getattr(self.action_space, "nvec" if self.heads else "n")
        if not self.heads and type(action) in (int, np.int64) and 0 <= action < limits:
            return
        wanted = f"{len(self.heads)} whole numbers" if self.heads else "one whole number"
        try:
            values = np.asarray(action)
        except ValueError:
            raise ValueError(
                f"the action of {agent} must be {wanted}, not the ragged {action!r:.60}"
            ) from None
        if values.dtype.kind not in "iuf":
            raise TypeError(f"the action of {agent} must be {wanted}, not {action!r:.60}")
        if values.shape != np.shape(limits):
            raise ValueError(f"the action of {agent} must be {wanted}, not of shape {values.shape}")
        if (values != np.floor(values)).any():
            raise ValueError(f"the action of {agent} must be {wanted}, not the fractional {action!r:.60}")
        if ((values < 0) | (values >= limits)).any():
            raise ValueError(
                f"the action {values} of {agent} is outside its action space, {self.action_space}"
            )
