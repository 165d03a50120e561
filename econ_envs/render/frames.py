"""A world as a picture: the map, or everyone's wealth if there is none, beside a legend."""

import os
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from econ_envs.core.batch import Batch
from econ_envs.core.economy import Good, Landmark
from econ_envs.render.scene import Scene

SIDE, PANEL, MARGIN, LINE = 450, 290, 10, 18  # pixels
PAPER, LAND, INK = "#ffffff", "#f4f0e6", "#222222"
MAX_LISTED = 10
Box = tuple[float, float, float, float]


def frame(batch: Batch, world: int = 0) -> np.ndarray:
    """A uint8 array of shape (height, width, 3), the same size on every step."""
    scene = Scene(batch, world)
    cell = max(1, SIDE // max(scene.shape or (1,)))
    height, width = (cell * side for side in scene.shape or (1, 1))
    image = Image.new("RGB", (width + PANEL + 2 * MARGIN, max(height, SIDE) + 2 * MARGIN), PAPER)
    draw = ImageDraw.Draw(image)
    draw.rectangle((MARGIN, MARGIN, MARGIN + width - 1, MARGIN + height - 1), LAND)
    if scene.shape:
        _draw_map(draw, scene, cell)
    else:
        _draw_wealth(draw, scene)
    _draw_panel(draw, scene, width + 2 * MARGIN)
    return np.array(image)


def save_gif(frames: Iterable[np.ndarray], path: str | os.PathLike[str], fps: float = 10) -> None:
    """Write frames as a looping GIF."""
    if not 0 < fps <= 50:
        raise ValueError(f"fps must be above 0 and at most 50, not {fps}")
    images = [Image.fromarray(picture).quantize(method=Image.Quantize.FASTOCTREE) for picture in frames]
    if not images:
        raise ValueError("a GIF needs at least one frame")
    images[0].save(path, "GIF", save_all=True, append_images=images[1:], duration=round(1000 / fps), loop=0)


def _draw_map(draw: ImageDraw.ImageDraw, scene: Scene, cell: int) -> None:
    def box(row: int, col: int) -> Box:
        left, top = MARGIN + col * cell, MARGIN + row * cell
        return left, top, left + cell - 1, top + cell - 1

    for row, col, entity in scene.things():
        owner = scene.figures.get(scene.owner[row, col])
        color = owner.color if owner else scene.color_of(entity)
        _draw_entity(draw, box(row, col), entity, color, full=scene.amount[row, col] > 0)
    for slot, figure in scene.figures.items():
        assert figure.position is not None
        _draw_agent(draw, box(*figure.position), figure.color, slot)


def _draw_entity(
    draw: ImageDraw.ImageDraw, box: Box, entity: Good | Landmark, color: str, *, full: bool = True
) -> None:
    """A source is a tile, hollow when empty. A private landmark is a house, and any other fills its cell."""
    gap = (box[2] - box[0]) // 7
    left, top, right, bottom = box[0] + gap, box[1] + gap, box[2] - gap, box[3] - gap
    if isinstance(entity, Good):
        draw.rectangle((left, top, right, bottom), color if full else None, color)
    elif entity.access == "private":
        eaves = (top + bottom) / 2
        draw.polygon(
            [(left, bottom), (left, eaves), ((left + right) / 2, top), (right, eaves), (right, bottom)], color
        )
    else:
        draw.rectangle(box, color)


def _draw_agent(draw: ImageDraw.ImageDraw, box: Box, color: str, slot: int) -> None:
    draw.ellipse(box, color, INK if box[2] - box[0] > 4 else None)
    if box[2] - box[0] >= 12 and slot < 100:
        draw.text(((box[0] + box[2] + 1) / 2, (box[1] + box[3] + 1) / 2), str(slot), PAPER, _font(11), "mm")


def _draw_wealth(draw: ImageDraw.ImageDraw, scene: Scene) -> None:
    coins = [figure.coin for figure in scene.figures.values()]
    most, bar = max([1.0, *coins]), SIDE / max(1, len(coins))
    for place, coin in enumerate(coins):
        top = MARGIN + SIDE - 1 - (SIDE - 2 * LINE) * max(0.0, coin) / most
        draw.rectangle(
            (MARGIN + place * bar, top, MARGIN + (place + 0.7) * bar, MARGIN + SIDE - 1), "#0072b2"
        )
    draw.text((2 * MARGIN, 1.5 * MARGIN), f"coin of each agent (the most is {most:,.0f})", INK, _font(13))


def _draw_panel(draw: ImageDraw.ImageDraw, scene: Scene, left: int) -> None:
    tops = iter(range(MARGIN, 10**6, LINE))

    def write(top: int, label: str, *columns: str) -> None:
        draw.text((left + LINE + 2, top), label, INK, _font(13))
        for place, column in enumerate(columns):
            draw.text((left + 162 + 54 * place, top), column, INK, _font(13), "ra")

    for line in (scene.title, *scene.summary, ""):
        write(next(tops), line)
    write(next(tops), "", "coin", "labour", "utility")
    for (slot, figure), top in zip(list(scene.figures.items())[:MAX_LISTED], tops, strict=False):
        _draw_agent(draw, (left, top, left + 14, top + 14), figure.color, slot)
        write(top, figure.name, *(f"{value:,.0f}" for value in (figure.coin, figure.labor, figure.utility)))
    write(
        next(tops), f"and {len(scene.figures) - MAX_LISTED} more" if len(scene.figures) > MAX_LISTED else ""
    )
    if scene.tax_rates:
        write(next(tops), "tax %:  " + "  ".join(f"{100 * rate:.0f}" for rate in scene.tax_rates))
    for entity, top in zip(scene.entities, tops, strict=False):
        private = getattr(entity, "access", None) == "private"
        _draw_entity(
            draw, (left, top, left + 14, top + 14), entity, INK if private else scene.color_of(entity)
        )
        write(top, entity.name + (", in its owner's colour" if private else ""))


@cache
def _font(size: int) -> Any:
    return ImageFont.load_default(size)
