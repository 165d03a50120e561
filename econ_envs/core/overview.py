"""The global state, for centralised critics."""

import numpy as np

from econ_envs.core.economy import PLANNER
from econ_envs.core.engine import Engine


def global_state(engine: Engine) -> np.ndarray:
    """(worlds, size): the planner's vector, every agent's holdings, then any positions and map."""
    world, agents = engine.world, engine.world.agents
    parts = [engine.observations[PLANNER].arrays["flat"], agents.active, agents.skill, agents.labor]
    parts += [agents.coin, agents.coin_escrow, agents.goods, agents.goods_escrow]
    if world.economy.map_shape:
        parts += [world.grid.position, world.grid.kind, world.grid.amount, world.grid.ids]
    return np.concatenate([part.reshape(world.n_worlds, -1) for part in parts], axis=1, dtype=np.float32)
