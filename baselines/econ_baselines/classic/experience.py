"""An agent's inputs and its episode buffer. A lane is one of its parallel episodes."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

MAX_BYTES = 2**30


class Moment(NamedTuple):
    """One row for each lane whose episode is under way, or has just ended."""

    lanes: np.ndarray
    observations: np.ndarray
    masks: np.ndarray
    rewards: np.ndarray
    ended: np.ndarray
    terminated: np.ndarray
    """A true ending, as against time running out."""


class Visits(NamedTuple):
    """States, each with the reward for reaching it and the action chosen there."""

    features: np.ndarray
    legal: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    ended: np.ndarray
    terminated: np.ndarray

    def take(self, rows: Any) -> "Visits":
        return Visits(*[column[rows] for column in self])


def joined(parts: Sequence[Visits]) -> Visits:
    return Visits(*map(np.concatenate, zip(*parts, strict=True)))


class Memory:
    """Whole episodes, one after another, that wait until there are enough to learn from."""

    def __init__(self) -> None:
        self._whole: list[Visits] = []
        self._recent: list[tuple[np.ndarray, Visits]] = []
        self._rows = 0

    def add(self, lanes: np.ndarray, visits: Visits) -> None:
        self._recent.append((lanes, visits))
        self._rows += len(lanes)
        if self._rows * (visits.features[0].nbytes + 8 * visits.legal[0].size) > MAX_BYTES:
            raise ValueError(
                f"a batch of episodes passes the limit of {MAX_BYTES >> 30} GiB:"
                " lower batch_size, num_episodes_between_training or n_worlds"
            )

    def forget_unfinished(self) -> None:
        self._recent.clear()
        self._rows = sum(len(part.ended) for part in self._whole)

    def batch(self, min_steps: int, min_episodes: int) -> Visits | None:
        """Remove and return all stored episodes, if there are enough. Every episode must have ended."""
        if self._recent:
            lanes, parts = zip(*self._recent, strict=True)
            self._whole.append(joined(parts).take(np.argsort(np.concatenate(lanes), kind="stable")))
            self._recent.clear()
        episodes = sum(np.count_nonzero(part.ended) for part in self._whole)
        if episodes < min_episodes or self._rows - episodes < min_steps:
            return None
        batch, self._whole, self._rows = joined(self._whole), [], 0
        return batch

    def state(self) -> dict[str, np.ndarray]:
        columns = joined(self._whole)._asdict() if self._whole else {}
        return {f"memory/{name}": column for name, column in columns.items()}

    def load_state(self, state: Mapping[str, np.ndarray]) -> None:
        columns = [state[key] for name in Visits._fields if (key := f"memory/{name}") in state]
        self._whole = [Visits(*columns)] if columns else []
        self.forget_unfinished()


class Frames:
    """Each lane's latest inputs, newest first, with zeros for the time before its episode."""

    def __init__(self, n_lanes: int, n_inputs: int, depth: int) -> None:
        self.stacks = np.zeros((n_lanes, n_inputs * depth))

    def push(self, lanes: np.ndarray | slice, inputs: np.ndarray) -> np.ndarray:
        if inputs.shape[1] == self.stacks.shape[1]:
            return inputs
        stacks = self.stacks[lanes] = np.hstack([inputs, self.stacks[lanes, : -inputs.shape[1]]])
        return stacks
