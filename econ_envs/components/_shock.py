"""A persistent random multiplier, for productivity or a wage."""

import math

from pydantic import Field

from econ_envs.compiler.rule import rule
from econ_envs.compiler.state import State
from econ_envs.core.settings import Reasons, Settings
from econ_envs.core.world import World
from econ_envs.economics.skills import lognormal


class ShockSettings(Settings):
    """Settings for a lognormal AR(1) shock with a mean of 1."""

    deviation: float = Field(default=0, ge=0, le=3)
    """The standard deviation of the shock's log. With 0 there is no risk."""
    persistence: float = Field(default=0.9, ge=0, le=1)
    """The autocorrelation of the shock's log from step to step. With 1 the first draw lasts."""

    def without_effect(self) -> Reasons:
        if self.deviation == 0:
            yield "persistence", "the shock's `deviation` is 0"


class Shock(State):
    """Its log is an AR(1) process. It has the same distribution on every step, with a mean of 1."""

    def __init__(self, world: World, settings: ShockSettings) -> None:
        self.clock, self.drawing = world.clock, world.purpose("shock")
        self.deviation, self.persistence = float(settings.deviation), float(settings.persistence)

    @rule
    def first(self, index: int) -> float:
        return self._draw(index, 0.0, 0.0)

    @rule
    def after(self, index: int, value: float) -> float:
        return self._draw(index, math.log(value), self.persistence)

    @rule
    def _draw(self, index: int, last_log: float, kept: float) -> float:
        mean = kept * last_log - (1 - kept) * self.deviation**2 / 2
        first, second = (
            self.clock.uniform(self.drawing, 2 * index),
            self.clock.uniform(self.drawing, 2 * index + 1),
        )
        return lognormal(first, second, mean, self.deviation * math.sqrt(1 - kept**2))
