"""The order of the `score` hooks, in which welfare is always that of the final utilities."""

from itertools import takewhile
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
        if welfare.__self__._weighs_utility:
            welfares = [welfare, *takewhile(_is_regional_welfare, stages[place + 1 :])]
            later = stages[place + len(welfares) :]
            if any(map(_may_change_utility, later)):
                again = world.install(Rescoring())
                return [*stages[:place], *welfares, again.keep, *later, *welfares, again.rewind, *later]
    return stages


def _is_regional_welfare(hook: Any) -> bool:
    return bool(hook.__self__._region) and hook.__self__._overwrites == "welfare"


def _may_change_utility(hook: Any) -> bool:
    return is_foreign(type(hook.__self__)) or "utility" in hook.__code__.co_names
