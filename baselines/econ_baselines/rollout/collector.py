"""The rollout collector, which steps worlds, ends agents' episodes and resets, for every learner."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from econ_envs import Batch
from econ_envs.core.policy import PolicyByRole

_ALL = slice(0, None)


class AgentGroup(NamedTuple):
    """The slots that one model plays, in every world of a batch."""

    role: str
    slots: slice

    def rows(self, array: Any) -> Any:
        """Their part of a (worlds, slots, ...) array or tensor, with a row for each."""
        own = array if self.slots == _ALL else array[:, self.slots]
        return own.reshape(-1, *array.shape[2:])


def agent_groups(batch: Batch, roles: Iterable[str], shared: bool) -> dict[str, AgentGroup]:
    """A group for each role, by its name, or else one for each slot, as `worker_0` and so on."""
    if shared:
        return {role: AgentGroup(role, _ALL) for role in roles}
    return {f"{r}_{n}": AgentGroup(r, slice(n, n + 1)) for r in roles for n in range(batch.n_slots(r))}


class Step(NamedTuple):
    """The result of one step of a batch in training."""

    rewards: dict[str, np.ndarray]
    """Each role's rewards, of shape (worlds, slots)."""
    ended: dict[str, np.ndarray]
    """For each role, bools of shape (worlds, slots): the agent has left, or its episode has stopped."""
    done: np.ndarray
    """Bools of shape (worlds,): the episode is over."""
    cut: np.ndarray
    """Bools of shape (worlds,): the episode was cut short, to stagger the worlds."""
    metrics: dict[str, np.ndarray]
    """Metrics of shape (worlds,), from before any reset. It is empty unless an episode is over."""


class Collector:
    """Steps a batch for a learner.

    `partners` maps roles to a policy or to "random". They act wherever `step` is given no action. With
    several `groups`, first episodes are cut short so that pairs of worlds are spread over an episode.
    Otherwise each update would see only one part of an episode, and agents would forget the rest.
    """

    before_reset: Callable[[np.ndarray], Any] | None = None
    """A function that takes the indices of the worlds about to be reset, and returns their random streams."""

    def __init__(
        self, batch: Batch, partners: Mapping[str, Any] | None = None, groups: int = 1, autoreset: bool = True
    ) -> None:
        self.batch, self.groups, self.autoreset = batch, groups, autoreset
        self.partners = PolicyByRole(batch, partners or {})
        self.observations: dict[str, dict[str, Any]] = {}
        self.time = 0  # the steps taken so far

    def reset(self, seed: int | None = None, worlds: np.ndarray | None = None) -> None:
        """Start new episodes in all worlds, or in those of a mask."""
        chosen = np.arange(self.batch.n_worlds) if worlds is None else np.flatnonzero(worlds)
        streams = self.before_reset(chosen) if self.before_reset else None
        self.observations = self.batch.reset(seed, worlds, streams)
        self.partners.reset(worlds)

    def step(self, actions: Mapping[str, Any], slots: Mapping[str, Any] | None = None) -> Step:
        """Actions are by role: for all its slots, or for the (worlds, slots) that `slots` indexes."""
        batch, chosen = self.batch, self.partners.act(self.observations)
        for role, action in actions.items():
            if slots:
                chosen[role][slots[role]] = action
            else:
                chosen[role] = action
        running = ~batch.done[:, None]
        self.observations, rewards, done = batch.step(chosen)
        self.time += 1
        cut = cut_short(batch, self.time, self.groups) & ~done
        over, left = done | cut, batch.left
        if any_over := over.any():
            left = {role: left[role] | present & over[:, None] for role, present in batch.active.items()}
        step = Step(
            {role: np.array(rewards[role]) for role in batch.roles},
            {role: running & left[role] for role in batch.roles},
            *(done, cut, batch.metrics() if any_over and done.any() else {}),
        )
        if self.autoreset and any_over:
            self.reset(worlds=over)
        return step


def cut_short(batch: Batch, time: int, groups: int) -> np.ndarray:
    """The worlds whose first episode ends after so many steps."""
    group, rest = divmod(time, max(1, batch.max_cycles // groups))
    if rest or not 0 < group < groups:
        return np.zeros(batch.n_worlds, bool)
    return np.arange(batch.n_worlds) // 2 % groups == group
