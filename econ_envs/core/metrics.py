"""Collects the components' figures."""

from collections.abc import Iterator

import numpy as np

from econ_envs.core.engine import Engine
from econ_envs.core.world import blaming


def gather_metrics(engine: Engine) -> dict[str, np.ndarray]:
    metrics = {"masked_actions": sum(actions.masked.astype(float) for actions in engine.actions.values())}
    for name, values in _reported(engine, "metrics"):
        if "{}" in name:
            metrics |= {name.replace("{}", str(slot)): column for slot, column in enumerate(values.T.copy())}
        else:
            metrics[name] = values
    return metrics  # type: ignore[return-value]


def gather_agent_metrics(engine: Engine) -> dict[str, np.ndarray]:
    return dict(_reported(engine, "agent_metrics"))


def _reported(engine: Engine, hook_name: str) -> Iterator[tuple[str, np.ndarray]]:
    world, reporters = engine.world, {"masked_actions": "the engine"}
    for hook in engine.hooks(hook_name):
        with blaming(hook.__self__):
            for name, values in hook().items():
                per_slot = hook_name == "agent_metrics" or "{}" in name
                shape = (world.n_worlds, world.agents.slots) if per_slot else (world.n_worlds,)
                if np.shape(values) != shape:
                    axes = "(worlds, slots)" if per_slot else "(worlds,)"
                    raise ValueError(
                        f"its metric {name!r} must have the shape {axes}, not {np.shape(values)}"
                    )
                if name in reporters:
                    raise ValueError(f"its metric {name!r} is also reported by {reporters[name]}")
                reporters[name] = hook.__self__.name
                yield name, np.array(values, bool if name == "active" else float)
