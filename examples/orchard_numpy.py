"""The orchard's rule again, in plain NumPy over the whole batch. Its worlds are the same."""

from dataclasses import replace

from orchard import Orchard, Press

from econ_envs import Economy, register


class NumpyPress(Press):
    name = "Press"  # random draws are keyed by the name

    def step(self) -> None:
        agents = self.agents
        pressing = (self.choice > 0) & (agents.goods[:, :, self.apple] >= self.needed)
        sound = pressing & (self.clock.uniforms(self.souring, agents.slots) >= self.spoilage)
        agents.goods[pressing, self.apple] -= self.needed
        agents.labor += pressing
        agents.earn(sound, self.price)
        self.barrels += sound.sum(axis=1)

    def observe(self) -> None:
        self.sees_ready[:] = self.agents.goods[:, :, self.apple] // self.needed
        self.allowed[:, :, 0] = self.sees_ready > 0


class NumpyOrchard(Orchard):
    def economy(self) -> Economy:
        economy = super().economy()
        rules = [NumpyPress(self.press) if isinstance(old, Press) else old for old in economy.components]
        return replace(economy, components=rules)


register("orchard_numpy_v0", NumpyOrchard)
