"""A fee on the harvest, paid back to everyone in equal shares."""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from econ_envs.compiler.rule import rule
from econ_envs.components.decision import Decision
from econ_envs.components.harvest import Harvest
from econ_envs.components.levy import Levy
from econ_envs.core.world import World

FEES = tuple(tenths / 10 for tenths in range(11))


class HarvestFee(Levy):
    """The fee is a share of the pay, collected and rebated on the step of the harvest.

    It comes after `Harvest`.
    """

    def __init__(self, fee: float | Literal["planner"], period: int) -> None:
        super().__init__()
        self.planned, self.first_fee = fee == "planner", 0.0 if fee == "planner" else float(fee)
        self.period = period

    def setup(self, world: World) -> None:
        super().setup(world)
        self.harvest, self.fees = world.component(Harvest), world.constant(FEES)
        world.account("harvest_fee", "tax")
        choices = [f"at {fee:g}" for fee in FEES]
        self.decision = Decision(world, ["fee"], choices, self.period, offered=self.planned)
        self.fee, self.collected = world.array(fill=self.first_fee), world.array()
        self.sees, self.planner_sees = (
            each.field(
                "rate",
                "The fee, as a share of the pay",
                low=min(0, self.first_fee),
                high=max(1, self.first_fee),
            )
            for each in (world.mobile, world.planner)
        )

    @rule
    def step(self) -> None:
        if self.decision.chosen(0) >= 0:
            self.fee = self.fees[self.decision.chosen(0)]
        revenue = 0.0
        for i in range(self.agents.slots):
            self.agents.coin[i] -= self.fee * self.harvest.pay[i]
            revenue += self.agents.weight[i] * self.fee * self.harvest.pay[i]
        if revenue > 0:
            self.share_out(revenue)
            self.collected += revenue

    @rule
    def observe(self) -> None:
        self.decision.offer(0, True)
        self.planner_sees[0] = self.fee
        for i in range(self.agents.slots):
            self.sees[i] = self.fee

    def metrics(self) -> Mapping[str, np.ndarray]:
        return {"fee": self.fee, "fees_collected": self.collected}
