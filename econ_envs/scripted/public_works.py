"""Workers who haul and build, under a planner who keeps up the works that they need."""

from pydantic import Field

from econ_envs.components.works import Works
from econ_envs.core.batch import Batch
from econ_envs.core.economy import PLANNER
from econ_envs.core.settings import unknown
from econ_envs.scenarios.public_works import PublicWorks
from econ_envs.scripted.builders import BuildersScript, TaxOptions


class PublicWorksOptions(TaxOptions):
    sites: tuple[str, ...] = ("bridge 0", "road 0")
    """The sites that the planner keeps up. These two are the straight way to the goods of our map."""
    repair_below: float = Field(default=0.6, gt=0, le=1)
    """It funds a work that has less than this share of its life left."""


class PublicWorksScript(BuildersScript):
    scenario = PublicWorks

    def __init__(self, batch: Batch, options: PublicWorksOptions) -> None:
        super().__init__(batch, options)
        self.works = self.world.component(Works)
        self.site_names = [site.name for site in self.works.sites]
        for name in options.sites:
            if name not in self.site_names:
                raise ValueError(unknown("site", name, self.site_names))

    def decide(self) -> None:
        self.fetch_and_build(self.settings.build.recipe, self.settings.haul.load)
        worn = self.works.life < self.options.repair_below * self.works.lifetime
        for name in self.options.sites:
            self.wish(PLANNER, f"fund {name}", worn[:, [self.site_names.index(name)]])
        self.set_flat_tax(self.options.tax_rate)
