"""Released names that the package itself no longer uses. `_moved.py` serves them at their import paths."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any, Protocol

import numpy as np

from econ_baselines import learner
from econ_baselines.classic.gymnasium_ids import is_gymnasium_id
from econ_baselines.networks.budget import useful_groups
from econ_baselines.recipes.registry import recipe_file
from econ_baselines.rollout import collector
from econ_envs import Batch

Deviation = Callable[[str, dict[str, Any], Any], Any]
Table = dict[str, dict[str, Any]]
PPO_DEFAULTS, TWO_LEVEL_DEFAULTS, DQN_DEFAULTS, TEMPORAL, REINFORCE = (
    recipe_file(name)["scenarios"] for name in ("ppo", "two_level", "dqn_dropout", "sarsa", "reinforce")
)


class Playable(Protocol):
    def make_batch(self, n_worlds: int, seed: int, **overrides: Any) -> Batch: ...
    def seed(self, seed: int) -> None: ...
    def reset(self) -> None: ...
    def act(self, observations: Mapping[str, Any]) -> dict[str, np.ndarray]: ...


def lookup(table: Table, scenario: str) -> dict[str, Any]:
    general, own = table["gymnasium" if is_gymnasium_id(scenario) else "economy"], table.get(scenario, {})
    return general | own | ({"env": general.get("env", {}) | own["env"]} if "env" in own else {})


def as_rows(array: Any, device: Any = "cpu") -> Any:
    return import_module("torch").as_tensor(array, device=device).flatten(0, 1)


def split_mask(observation: Mapping[str, Any], device: Any = "cpu") -> tuple[dict[str, Any], Any]:
    rows = {name: as_rows(array, device) for name, array in observation.items()}
    return rows, rows.pop("action_mask")


def ended_rows(batch: Batch, role: str, done: np.ndarray) -> np.ndarray:
    return (batch.left[role] | (batch.active[role] & done[:, None])).ravel()


def nest(sections: Mapping[str, Mapping[str, Any]]) -> dict[str, np.ndarray]:
    return import_module("econ_baselines.networks.weights").arrays(learner.nest(sections))


def cut_short(batch: Batch, step: int, round_steps: int) -> np.ndarray:
    return collector.cut_short(batch, step, useful_groups(batch.n_worlds, round_steps, batch.max_cycles))


def make_idle(network: Any) -> None:
    network.action_net.weight.data.zero_()
    network.action_net.bias.data.zero_()[np.cumsum([0, *network.head_sizes[:-1]])] = 100.0  # a logit
