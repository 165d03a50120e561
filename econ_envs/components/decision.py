"""Choices that the planner makes once a period."""

from collections.abc import Sequence

import numpy as np

from econ_envs.compiler.rows import allow_first
from econ_envs.compiler.rule import rule
from econ_envs.compiler.state import State
from econ_envs.core.world import World


class Decision(State):
    """Planner heads that count on the first step of each period, and are masked on all others.

    If they are not `offered`, the planner gets no heads and nothing is ever chosen.
    """

    def __init__(
        self, world: World, heads: Sequence[str], choices: Sequence[str], period: int, *, offered: bool = True
    ) -> None:
        self.clock, self.period = world.clock, period
        if offered:
            self.choice, self.allowed = world.planner.heads(heads, choices)
        else:
            self.choice = world.constant(np.zeros((1, len(heads)), np.int32))
            self.allowed = world.buffer((1, len(heads), len(choices)), np.int8)

    @rule
    def opens(self) -> bool:
        """In `step`: whether this is a period's first step."""
        return (self.clock.time - 1) % self.period == 0

    @rule
    def chosen(self, head: int) -> int:
        """In `step`: the index of the choice made on this step, or -1."""
        return self.choice[0, head] - 1 if self.choice[0, head] > 0 and self.opens() else -1

    @rule
    def phase(self) -> float:
        """The share of the period that has passed."""
        return self.clock.time % self.period / self.period

    @rule
    def offer(self, head: int, possible: bool) -> None:
        """In `observe`: unmask a head's choices if they are possible and the coming step opens a period."""
        mask = self.allowed[0, head]
        allow_first(mask, len(mask) if possible and self.clock.time % self.period == 0 else 0)
