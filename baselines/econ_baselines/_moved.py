"""Re-exports. A released import path stays when its module moves, as programs and SB3's zips name it."""

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_PACKAGE = "econ_baselines."
# For each old module, those that have its names now, and `old=module:new` for names that changed.
_MODULES = {
    "classic.cast": "Cast=classic.trained:AgentCollection classic.trained",
    "classic.defaults": "_released",
    "classic.optimizer": "optimizer",
    "known_answers": "evaluation.known_answers",
    "runs.learner": "learner",
    "runs.recipe": "recipes.recipe",
    "sb3.budget": "networks.budget",
    "sb3.buffer": "networks.buffer",
    "sb3.choices": "Choices=networks.heads:MaskedCategorical networks.heads",
    "sb3.dqn": "dqn.algorithm",
    "sb3.dqn_learner": "DQNTeam=dqn.learner:DQNTrainer dqn.learner",
    "sb3.dqn_network": "dqn.network",
    "sb3.dqn_recipe": "SCENARIO_DEFAULTS=_released:DQN_DEFAULTS dqn.recipe",
    "sb3.dqn_replay": "networks.buffer",
    "sb3.encoder": "networks.encoder",
    "sb3.fused": "ppo.fused",
    "sb3.fused_kernels": "ppo.fused_kernels",
    "sb3.learner": "ppo.learner",
    "sb3.model": "ppo.model networks.heads",
    "sb3.network": "ppo.network networks.heads",
    "sb3.ordered": "Bell=networks.heads:DiscretizedGaussian networks.heads",
    "sb3.policy": "Policy=ppo.policy:PPOPolicy",
    "sb3.ppo": "FIGURES=ppo.algorithm:METRICS ppo.algorithm",
    "sb3.recipe": "TeamRecipe=networks.recipe:NetworkRecipe SCENARIO_DEFAULTS=_released:PPO_DEFAULTS"
    " ppo.recipe networks.recipe",
    "sb3.rows": "Frames=networks.history:History _released",
    "sb3.sac": "sac.learner",
    "sb3.sac_recipe": "sac.recipe",
    "sb3.speed": "bench.training",
    "sb3.state": "nest=_released:nest learner networks.weights",
    "sb3.team": "Team=ppo.learner:PPOTrainer",
    "sb3.two_level": "ppo.two_level ppo.policy",
    "sb3.two_level_recipe": "SCENARIO_DEFAULTS=_released:TWO_LEVEL_DEFAULTS ppo.recipe",
    "sb3.wage_encoder": "networks.encoder",
    "study.weights": "ppo.transfer _released",
}


def lazily(*modules: str, **names: str) -> Callable[[str], Any]:
    """A module's `__getattr__`. It imports a name from `module[:name]`, or the first of `modules` with it."""

    def find(name: str) -> Any:
        others = [] if name.startswith("__") else [f"{module}:{name}" for module in modules]
        for path in [names[name]] if name in names else others:
            module, _, new = path.partition(":")
            found = import_module(_PACKAGE + module)
            if not new or hasattr(found, new):
                return getattr(found, new) if new else found
        raise AttributeError(f"the module has no attribute {name!r}")

    return find


class _OldModules(MetaPathFinder, Loader):
    def find_spec(self, fullname: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        moved = fullname.startswith(_PACKAGE) and fullname.removeprefix(_PACKAGE) in _MODULES
        return ModuleSpec(fullname, self) if moved else None

    def exec_module(self, module: ModuleType) -> None:
        places = _MODULES[module.__name__.removeprefix(_PACKAGE)].split()
        renamed = dict(place.split("=") for place in places if "=" in place)
        vars(module)["__getattr__"] = lazily(*(place for place in places if "=" not in place), **renamed)


sys.meta_path.append(_OldModules())
