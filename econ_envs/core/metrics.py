"""Collects the components' metrics."""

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
    """A region's metric is named after it. An agent's is taken from the region in which it lives."""
    world, reporters = engine.world, {"masked_actions": "the engine"}
    by_home: dict[str, np.ndarray] = {}
    for hook in engine.hooks(hook_name):
        with blaming(hook.__self__):
            region, own = hook.__self__._region, hook.__self__.agents.active
            for name, values in hook().items():
                per_slot = hook_name == "agent_metrics" or "{}" in name
                shape = (world.n_worlds, world.agents.slots) if per_slot else (world.n_worlds,)
                if np.shape(values) != shape:
                    axes = "(worlds, slots)" if per_slot else "(worlds,)"
                    raise ValueError(
                        f"its metric {name!r} must have the shape {axes}, not {np.shape(values)}"
                    )
                key = f"{region}_{name}" if region else name
                if key in reporters:
                    raise ValueError(f"its metric {name!r} is also reported by {reporters[key]}")
                reporters[key] = hook.__self__.name
                if region and hook_name == "agent_metrics":
                    if name in reporters:
                        raise ValueError(f"its metric {name!r} is also reported by {reporters[name]}")
                    values, key = np.where(own, values, by_home.get(name, 0)), name
                    by_home[name] = values
                yield key, np.array(values, bool if name == "active" else float)
