"""Buffers of decisions, for agents that come and go and for roles that act only now and then."""

from collections.abc import Mapping
from functools import cached_property, partial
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
        self._set_columns({})
        self._reward = np.zeros(0)
        self._next = np.zeros(0, np.int64)
        self._open = np.full(self.n_envs, OPEN)  # each row's open sample
        self._states, self._n_states = torch.empty(0), 0

    @property
    def n_closed(self) -> int:
        return self.pos - int(np.count_nonzero(self._open != OPEN))

    @property
    def columns(self) -> Mapping[str, Tensor]:
        """The samples. With a central critic, "world" indexes "state", which has a row per world and step."""
        return self._columns | ({"state": self._states} if self._n_states else {})

    @cached_property
    def arrays(self) -> dict[str, np.ndarray]:
        """The columns of a buffer on the CPU, as NumPy sees them."""
        return {name: column.numpy() for name, column in self._columns.items()}

    def record(self, rows: Tensor, samples: Mapping[str, Tensor]) -> None:
        """Open a sample for each of `rows`, closing the one before. `samples` has all rows, and a "value"."""
        samples = dict(samples)
        central = {name: samples.pop(name) for name in ("state", "world") if name in samples}
        new = self.open(rows.cpu().numpy(), samples, **central)
        for name, values in samples.items():
            torch.index_select(values, 0, rows, out=self._columns[name][new])

    def open(
        self, rows: np.ndarray, like: Mapping[str, Any], state: Tensor | None = None, world: Any = None
    ) -> slice:
        """As `record`, but it returns the new samples' part of the `columns`, for the caller to fill."""
        new = slice(self.pos, self.pos + len(rows))
        if new.stop > len(self._next):
            capacity = max(2 * new.stop, (self.buffer_size + 1) * self.n_envs)
            self._grow(capacity, {**like} if state is None else {**like, "world": world})
        _link(self._open, self._next, self._reward, rows, self.pos)
        if state is not None:
            self._columns["world"][new] = world[rows] + self._n_states
            self._add_states(state)
        self.pos = new.stop
        return new

    def credit(self, rewards: np.ndarray, ended: np.ndarray) -> None:
        """Add one step's rewards to the open samples, and close those of the rows that have ended."""
        if not len(rewards) == len(ended) == len(self._open):
            raise ValueError(f"the buffer has {len(self._open)} rows, not {len(rewards)}")
        rewards, ended = np.ascontiguousarray(rewards, float), np.ascontiguousarray(ended, bool)
        _credit(self._open, self._next, self._reward, rewards, ended)

    def estimate(self, decisions: Tensor | None = None) -> tuple[Tensor, Tensor, Tensor]:
        """The indices of the closed samples, with their advantages and returns.

        If not all samples are decisions, `decisions` has the indices of those that are.
        """
        values = self._columns["value"][: self.pos].cpu().numpy()
        is_decision = np.full(self.pos, decisions is None)
        if decisions is not None:
            is_decision[decisions.cpu().numpy()] = True
        advantages = _advantages(self._reward, values, self._next, is_decision, self.gamma, self.gae_lambda)
        closed = np.flatnonzero(self._next[: self.pos] != OPEN)
        advantages = advantages[closed]
        return self.to_torch(closed), self.to_torch(advantages), self.to_torch(advantages + values[closed])

    def take(self, indices: Tensor) -> dict[str, Tensor]:
        sample = {name: column.index_select(0, indices) for name, column in self._columns.items()}
        if self._n_states:
            worlds, sample["world"] = sample["world"].unique(return_inverse=True)
            sample["state"] = self._states[worlds]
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
        self._n_states = 0
        if "state" in sample:
            self._add_states(sample.pop("state"))
        for name, values in sample.items():
            self._columns[name][: self.pos] = values
        self._reward[: self.pos], self._next[: self.pos] = self._reward[kept], OPEN
        self._open[waiting] = np.arange(self.pos)

    def state(self) -> dict[str, Any]:
        used = {"reward": self._reward, "next": self._next} | self._columns
        states = {"state": self._states[: self._n_states]} if self._n_states else {}
        return {name: column[: self.pos] for name, column in used.items()} | {"open": self._open} | states

    def load_state(self, state: Mapping[str, np.ndarray], precision: torch.dtype) -> None:
        arrays = {name: array.copy() for name, array in state.items()}
        self._open, self._reward, self._next = map(arrays.pop, ("open", "reward", "next"))
        self._set_columns({name: self.to_torch(array) for name, array in arrays.items()})
        self._states = self._columns.pop("state", torch.empty(0))
        self._n_states = len(self._states)
        if "flat" in arrays:
            self._columns["flat"] = self._columns["flat"].to(precision)
        self.pos = len(self._next)

    def _grow(self, capacity: int, like: Mapping[str, Any]) -> None:
        self._reward, self._next = np.resize(self._reward, capacity), np.resize(self._next, capacity)
        columns = {name: _room_for(capacity, example) for name, example in like.items()}
        for name, column in columns.items() if self.pos else ():
            column[: self.pos] = self._columns[name][: self.pos]
        self._set_columns(columns)

    def _set_columns(self, columns: dict[str, Tensor]) -> None:
        self._columns = columns
        vars(self).pop("arrays", None)

    def _add_states(self, states: Tensor) -> None:
        old, new = self._states[: self._n_states], slice(self._n_states, self._n_states + len(states))
        if new.stop > len(self._states):
            self._states = _room_for(2 * new.stop, states.numpy() if states.is_cpu else states)
            self._states[: len(old)] = old.view(-1, states.shape[1])
        self._states[new], self._n_states = states, new.stop


def _room_for(rows: int, example: Tensor | np.ndarray) -> Tensor:
    """NumPy asks for huge pages, from which shuffled rows are read sooner."""
    shape = rows, *example.shape[1:]
    return (
        example.new_empty(shape)
        if isinstance(example, Tensor)
        else torch.from_numpy(np.empty(shape, example.dtype))
    )


@partial(cached_jit, boundscheck=True)
def _link(
    opened: np.ndarray, following: np.ndarray, rewards: np.ndarray, rows: np.ndarray, first: int
) -> None:
    for place, row in enumerate(rows, first):
        if opened[row] != OPEN:
            following[opened[row]] = place
        opened[row], following[place], rewards[place] = place, OPEN, 0


@cached_jit
def _credit(
    opened: np.ndarray, following: np.ndarray, rewards: np.ndarray, earned: np.ndarray, ended: np.ndarray
) -> None:
    for row, place in enumerate(opened):
        if place != OPEN:
            rewards[place] += earned[row]
            if ended[row]:
                following[place], opened[row] = LAST, OPEN


@cached_jit
def _advantages(
    rewards: np.ndarray,
    values: np.ndarray,
    following: np.ndarray,
    is_decision: np.ndarray,
    gamma: float,
    gae_lambda: float,
) -> np.ndarray:
    """Generalised advantage estimation along each agent's chain of decisions. An open sample's is 0."""
    advantages = np.zeros_like(values)
    for i in range(len(values) - 1, -1, -1):
        j = following[i]
        if j >= 0 and not is_decision[j]:  # Its reward belongs to the decision before it, undiscounted.
            advantages[i] = rewards[i] + values[j] + advantages[j] - values[i]
        elif j != OPEN:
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
