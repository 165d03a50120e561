"""The fixed policies that a recipe names. Trained ones are copied into the run, so it needs no other."""

from collections.abc import Mapping
from typing import Any

import numpy as np

import econ_envs
from econ_baselines.recipes.registry import policy_from_factory
from econ_baselines.recipes.resolve import is_factory, resolve_stored
from econ_baselines.runs.checkpoint import Checkpoint
from econ_baselines.runs.loading import load_checkpoint, resumed_state
from econ_envs import Batch
from econ_envs._benchmark.task import Partners

_PLAIN = {"idle": None, "random": "random"}


def stored_partners(sources: Mapping[str, str], task: str | None = None) -> dict[str, np.ndarray]:
    """The checkpoints of those that are trained, as part of a learner's state."""
    if state := resumed_state.get():
        return {name: array for name, array in state.items() if name.startswith("partners/")}
    return {
        f"partners/{role}": np.frombuffer(load_checkpoint(source).encode(), np.uint8)
        for role, source in sources.items()
        if task is None and source not in _PLAIN and not is_factory(source)
    }


def make_partners(
    sources: Mapping[str, str], state: Mapping[str, np.ndarray], batch: Batch, task: str | None = None
) -> dict[str, Any]:
    """For each role a policy, "random" or None, as a `Collector` takes them."""
    if task is not None:
        return dict.fromkeys(sources, Partners(econ_envs.task(task), batch))
    partners: dict[str, Any] = {}
    for role, source in sources.items():
        if source in _PLAIN:
            partners[role] = _PLAIN[source]
        elif is_factory(source):
            partners[role] = policy_from_factory(source, batch)
        else:
            saved = Checkpoint.decode(state[f"partners/{role}"].tobytes(), source)
            partners[role] = resolve_stored(saved.recipe).make_policy(saved.state)
        if role not in getattr(partners[role], "roles", [role]):
            raise ValueError(f"partners: {source} cannot play the {role}")
    return partners
