"""Buffers of decisions, for agents that come and go and for roles that act only now and then."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.buffers import RolloutBuffer
from torch import Tensor

from econ_envs.compiler.cache import cached_jit

OPEN, LAST = -1, -2
"""In place of the index of an agent's next decision: it has not been made yet; there is none."""


class DecisionBuffer(RolloutBuffer):
    """One sample per decision, with the rewards up to the agent's next decision or its end.

    A sample is open until then. Open samples wait for the next update, and lend this one their values.
    What the network needs stays on its device, and is copied once in and once out.
    """

    def reset(self) -> None:
        self.pos = 0
        self._columns: dict[str, Tensor] = {}
        self._reward = np.zeros(0)
        self._next = np.zeros(0, np.int64)
        self._open = np.full(self.n_envs, OPEN)  # each row's open sample
        self._states: list[Tensor] = []  # a central critic's, which the column "world" indexes

    @property
    def n_closed(self) -> int:
        return self.pos - int(np.count_nonzero(self._open != OPEN))

    @property
    def columns(self) -> Mapping[str, Tensor]:
        return self._columns

    def record(self, rows: Tensor, samples: Mapping[str, Tensor]) -> None:
        """Open a sample for each of `rows`, closing the one before. `samples` has all rows, and a "value"."""
        new, samples = slice(self.pos, self.pos + len(rows)), dict(samples)
        if "state" in samples:
            samples["world"] = samples["world"] + sum(map(len, self._states))
            self._states.append(samples.pop("state"))
        if new.stop > len(self._next):
            self._grow(max(2 * new.stop, (self.buffer_size + 1) * self.n_envs), samples)
        for name, values in samples.items():
            torch.index_select(values, 0, rows, out=self._columns[name][new])
        self._reward[new], self._next[new] = 0, OPEN
        deciders, indices = rows.cpu().numpy(), np.arange(new.start, new.stop)
        before = self._open[deciders]
        self._next[before[before != OPEN]] = indices[before != OPEN]
        self._open[deciders] = indices
        self.pos = new.stop

    def credit(self, rewards: np.ndarray, ended: np.ndarray) -> None:
        """Add one step's rewards to the open samples, and close those of the rows that have ended."""
        waiting = self._open != OPEN
        self._reward[self._open[waiting]] += rewards[waiting]
        self._next[self._open[waiting & ended]] = LAST
        self._open[ended] = OPEN

    def estimate(self) -> tuple[Tensor, Tensor, Tensor]:
        """The indices of the closed samples, with their advantages and returns."""
        values = self._columns["value"][: self.pos].cpu().numpy()
        advantages = _advantages(self._reward, values, self._next, self.gamma, self.gae_lambda)
        closed = np.flatnonzero(self._next[: self.pos] != OPEN)
        advantages = advantages[closed]
        return self.to_torch(closed), self.to_torch(advantages), self.to_torch(advantages + values[closed])

    def take(self, indices: Tensor) -> dict[str, Tensor]:
        sample = {name: column.index_select(0, indices) for name, column in self._columns.items()}
        if self._states:
            self._states = [torch.cat(self._states)] if self._states[1:] else self._states
            worlds, sample["world"] = sample["world"].unique(return_inverse=True)
            sample["state"] = self._states[0][worlds]
        return sample

    def sequences(self, closed: Tensor) -> Tensor:
        """Each agent's closed samples in order, as a column of places in `closed`, padded with -1."""
        places = np.full(self.pos + 2, -1)  # OPEN and LAST index the two at the end
        places[closed.cpu().numpy()] = np.arange(len(closed))
        following = np.append(places[self._next[closed.cpu().numpy()]], -1)
        steps = [np.setdiff1d(np.arange(len(closed)), following)]
        while (step := following[steps[-1]]).max() >= 0:
            steps.append(step)
        return self.to_torch(np.stack(steps))

    def drop_closed(self) -> None:
        waiting = self._open != OPEN
        kept = self._open[waiting]
        self.pos = len(kept)
        sample = self.take(self.to_torch(kept))
        self._states = [sample.pop("state")] if "state" in sample else []
        for name, values in sample.items():
            self._columns[name][: self.pos] = values
        self._reward[: self.pos], self._next[: self.pos] = self._reward[kept], OPEN
        self._open[waiting] = np.arange(self.pos)

    def state(self) -> dict[str, Any]:
        used = {"reward": self._reward, "next": self._next} | self._columns
        states = {"state": torch.cat(self._states)} if self._states else {}
        return {name: column[: self.pos] for name, column in used.items()} | {"open": self._open} | states

    def load_state(self, state: Mapping[str, np.ndarray], precision: torch.dtype) -> None:
        arrays = {name: array.copy() for name, array in state.items()}
        self._open, self._reward, self._next = map(arrays.pop, ("open", "reward", "next"))
        self._columns = {name: self.to_torch(array) for name, array in arrays.items()}
        self._states = [self._columns.pop("state")] if "state" in arrays else []
        if "flat" in arrays:
            self._columns["flat"] = self._columns["flat"].to(precision)
        self.pos = len(self._next)

    def _grow(self, capacity: int, like: Mapping[str, Tensor]) -> None:
        self._reward, self._next = np.resize(self._reward, capacity), np.resize(self._next, capacity)
        for name, example in like.items():
            column = example.new_empty((capacity, *example.shape[1:]))
            if self.pos:
                column[: self.pos] = self._columns[name][: self.pos]
            self._columns[name] = column


@cached_jit
def _advantages(
    rewards: np.ndarray, values: np.ndarray, following: np.ndarray, gamma: float, gae_lambda: float
) -> np.ndarray:
    """Generalised advantage estimation along each agent's chain of decisions. An open sample's is 0."""
    advantages = np.zeros_like(values)
    for i in range(len(values) - 1, -1, -1):
        j = following[i]
        if j != OPEN:
            future = 0.0 if j == LAST else values[j] + gae_lambda * advantages[j]
            advantages[i] = rewards[i] + gamma * future - values[i]
    return advantages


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
