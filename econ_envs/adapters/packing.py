"""One role's arrays in the shapes that PettingZoo and its users expect."""

from collections.abc import Mapping
from operator import itemgetter
from typing import Any

import numpy as np
from gymnasium import spaces

from econ_envs.core.batch import Batch

_INTEGERS = frozenset({int, np.int32, np.int64})


class _FirstWorld:
    """A batch's buffers for its first world. Python reads and writes numbers fastest through memoryviews."""

    def __init__(self, batch: Batch) -> None:
        self.batch, engine = batch, batch._engine
        self.observations = {
            role: {part: array[0] for part, array in arrays.items()}
            for role, arrays in batch._observations.items()
        }
        self.given = {role: taker.given[0].reshape(-1).data for role, taker in engine.actions.items()}
        self.rewards = {role: array[0].data for role, array in batch._rewards.items()}
        self.done, self.active = engine.world.clock.done.data, engine.world.agents.active[0].data

    def __reduce__(self) -> tuple[Any, ...]:
        return _FirstWorld, (self.batch,)


class _UnequalMasks(tuple[np.ndarray, ...]):
    """The masks of heads of unequal sizes. `Space.sample` needs a tuple, and TorchRL one flat tensor."""

    def __dlpack__(self, **options: Any) -> Any:
        return np.concatenate(self).__dlpack__(**options)

    def __dlpack_device__(self) -> Any:
        return self[0].__dlpack_device__()


class RolePacker:
    """A mask is an int8 array, or for a multi-action agent a tuple of them, as `Space.sample` takes it."""

    def __init__(self, batch: Batch, role: str) -> None:
        self.mode, self.parts = batch.settings.observation, batch.observation_space(role).spaces
        self.action_space = batch.action_space(role)
        self.has_arrivals = batch._roles[role].role.max_arrivals > 0
        self._limits = batch._engine.actions[role].sizes[0].tolist()
        self.heads: list[slice] = []
        if isinstance(self.action_space, spaces.MultiDiscrete):
            ends = np.cumsum(self.action_space.nvec).tolist()
            self.heads = [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]
            self._split = itemgetter(*self.heads)
            self._masks = _UnequalMasks if np.ptp(self.action_space.nvec) else tuple
        self._nothing = self.nothing()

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
        self._pack({part: array[0] for part, array in arrays.items()}, names, observations, infos)

    def _pack(
        self, world: dict[str, np.ndarray], names: dict[str, int], observations: Any, infos: Any
    ) -> None:
        flats, masks, mode, heads = world["flat"].copy(), world["action_mask"].copy(), self.mode, self.heads
        if has_maps := "map" in world:
            maps, ids = world["map"].copy(), world["idx_map"].copy()
        for name, slot in names.items():
            seen, mask = flats[slot], masks[slot]
            if heads:
                mask = self._by_head(mask)
            infos[name] = {"slot": slot} if self.has_arrivals else {}  # otherwise it is the agent's number
            if mode == "flat":
                observations[name], infos[name]["action_mask"] = seen, mask
                continue
            if mode == "structured":
                seen = {"map": maps[slot], "idx_map": ids[slot], "flat": seen} if has_maps else {"flat": seen}
            observations[name] = {"observation": seen, "action_mask": mask}

    def _by_head(self, mask: np.ndarray) -> Any:
        if len(self.heads) > 1:
            return self._masks(self._split(mask))
        return (mask,) if self.heads else mask

    def _mask_of_nothing(self) -> np.ndarray:
        """The flat mask of an empty slot."""
        mask = np.zeros(self.parts["action_mask"].shape or (), np.int8)
        mask[[head.start for head in self.heads] or 0] = 1
        return mask

    def _enter(self, actions: Mapping[str, Any], names: dict[str, int], given: memoryview) -> bool:
        """Write the actions of the agents in these slots to `given`, if all are integers in the space."""
        limits = self._limits
        if not self.heads:
            for name, slot in names.items():
                if type(action := actions.get(name, 0)) not in _INTEGERS or not 0 <= action < limits[0]:
                    return False
                given[slot] = action
            return True
        for name, slot in names.items():
            action, place = actions.get(name, self._nothing), slot * len(limits)
            action = action.tolist() if type(action) is np.ndarray else action
            if type(action) is not list or len(action) != len(limits):
                return False
            for head, choice in enumerate(action):
                if type(choice) not in _INTEGERS or not 0 <= choice < limits[head]:
                    return False
                given[place + head] = choice
        return True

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
