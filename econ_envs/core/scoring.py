"""The order of the `score` hooks, in which welfare is always that of the final utilities."""

from typing import Any

from econ_envs.compiler.fingerprint import is_foreign
from econ_envs.compiler.rule import rule
from econ_envs.core.component import Component, hooks
from econ_envs.core.world import World


class Rescoring(Component):
    """Lets the later hooks run again, from the utilities that they found the first time."""

    def setup(self, world: World) -> None:
        self.kept = world.buffer(self.agents.slots)

    @rule
    def keep(self) -> None:
        for i in range(self.agents.slots):
            self.kept[i] = self.agents.utility[i]

    @rule
    def rewind(self) -> None:
        for i in range(self.agents.slots):
            self.agents.utility[i] = self.kept[i]


def score_stages(world: World) -> list[Any]:
    """A hook after the welfare function may change utilities, which it reads, and welfare, which it sets.

    So those hooks run once for the final utilities, and again to adjust the welfare of these.
    """
    stages = hooks(world.components, "score")
    for place, welfare in enumerate(stages):
        later = stages[place + 1 :]
        if welfare.__self__._weighs_utility and any(map(_may_change_utility, later)):
            again = world.install(Rescoring())
            return [*stages[: place + 1], again.keep, *later, welfare, again.rewind, *later]
    return stages


def _may_change_utility(hook: Any) -> bool:
    return is_foreign(type(hook.__self__)) or "utility" in hook.__code__.co_names
