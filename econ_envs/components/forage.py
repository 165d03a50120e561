"""Gathering as an occupation: several roles can move, and only one collects."""

from collections.abc import Sequence

from econ_envs.compiler.rule import rule
from econ_envs.components.gather import Gather, GatherSettings
from econ_envs.core.world import World


class Forage(Gather):
    def __init__(self, settings: GatherSettings, *, walkers: Sequence[str], collector: str) -> None:
        super().__init__(settings, roles=walkers)
        self.collector_name = collector

    def setup(self, world: World) -> None:
        super().setup(world)
        self.collector = world.role(self.collector_name)

    @rule
    def may_collect(self, agent: int) -> bool:
        return self.agents.role[agent] == self.collector
