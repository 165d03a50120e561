"""A world as text."""

import numpy as np

from econ_envs.core.batch import Batch
from econ_envs.render.scene import Scene
from econ_envs.render.style import _percent

MAX_LISTED = 12


def text(batch: Batch, world: int = 0) -> str:
    """Return a world as text, with the map, up to 12 agents and the tax rates, as `render_mode="ansi"` does.

    On the map, an empty source is in lower case, and an agent is the last digit of its slot.

    Args:
        batch: A batch that has been reset.
        world: The index of the world.
    """
    scene = Scene(batch, world)
    lines = ["  ".join([scene.title, *scene.summary])]
    if scene.shape:
        cells = np.full(scene.shape, ".")
        for row, col, entity in scene.things():
            symbol = entity.symbol or entity.name[0]
            cells[row, col] = (
                symbol.lower() if entity.access == "source" and not scene.amount[row, col] else symbol
            )
        for slot, figure in scene.figures.items():
            cells[figure.position] = str(slot % 10)
        lines += [" ".join(row) for row in cells]
    for figure in list(scene.figures.values())[:MAX_LISTED]:
        lines.append(
            f"{figure.name}: coin {figure.coin:.1f}, labour {figure.labor:.1f}, utility {figure.utility:.1f}"
        )
    if len(scene.figures) > MAX_LISTED:
        lines.append(f"and {len(scene.figures) - MAX_LISTED} more")
    for region, rates in enumerate(scene._schedules):
        place = f" in region {region}, of {len(scene._residents[region])}" if scene._residents else ""
        lines.append(f"tax rates{place}: " + " ".join(map(_percent, rates)))
    return "\n".join(lines)
