"""A replay buffer of decisions."""

import numpy as np
from torch import Tensor

from econ_baselines.sb3.buffer import LAST, OPEN, DecisionBuffer


class DecisionReplay(DecisionBuffer):
    """A transition runs from a decision to the same agent's next, so each observation is stored once."""

    def keep_latest(self, count: int) -> None:
        """Forget all older decisions. A decision's successor is newer, so no transition loses its end."""
        if (dropped := self.pos - count) <= 0:
            return
        for column in self._columns.values():
            column[:count] = column[dropped : self.pos].clone()
        following = self._next[dropped : self.pos]
        self._next[:count] = np.where(following < 0, following, following - dropped)
        self._reward[:count] = self._reward[dropped : self.pos]
        self._open = np.where(self._open < dropped, OPEN, self._open - dropped)
        self.pos = count

    def closed(self) -> np.ndarray:
        """The indices of the decisions whose outcome is known."""
        return np.flatnonzero(self._next[: self.pos] != OPEN)

    def outcomes(self, indices: np.ndarray) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        """The rewards of closed decisions, whether their agents decided again, and those next decisions."""
        following = self._next[indices]
        after = self.take(self.to_torch(following.clip(min=0)))
        return self.to_torch(self._reward[indices]).float(), self.to_torch(following != LAST), after
