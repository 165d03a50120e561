"""Skill ranks are assigned at random, and decide each worker's pay and where it starts."""

from collections.abc import Sequence

import numpy as np

from econ_envs.components.build import Build
from econ_envs.core.component import Component
from econ_envs.core.world import World
from econ_envs.economics.skills import ranked_skills

Area = tuple[int, int, int, int]
"""Top, bottom, left and right, with the ends left out."""


class RankedStart(Component):
    """Each skill rank has a fixed pay and its own starting area.

    Its `settings` are one area for each rank, lowest pay first. An area is `(top, bottom, left, right)`,
    without the bottom row and the right column. It comes after `Build`.
    """

    settings: Sequence[Area]

    def setup(self, world: World) -> None:
        self.grid, self.build = world.grid, world.component(Build)
        self.areas = world.constant(self.settings)
        self.skills = world.constant(ranked_skills(len(self.settings), 4.0))
        self.first = world.slots(self.roles[0]).start if self.roles else 0
        self.dealing = world.purpose("ranks")

    def reset(self, worlds: np.ndarray) -> None:
        ranks = self.clock.uniforms(self.dealing, len(self.settings))[worlds].argsort(axis=1)
        slots = slice(self.first, self.first + len(self.settings))
        self.build.dealt_skill[worlds, slots] = self.skills[0][ranks]
        self.grid.start_area[worlds, slots] = self.areas[0][ranks]
