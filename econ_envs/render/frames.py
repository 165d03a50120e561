"""A world as a picture: the map, or everyone's wealth if there is none, beside a legend."""

import io
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image

from econ_envs import _files
from econ_envs.core.arguments import whole_number
from econ_envs.core.batch import Batch
from econ_envs.recording import Recording
from econ_envs.render import sprites
from econ_envs.render.panel import draw_panel
from econ_envs.render.scene import Scene
from econ_envs.render.sheet import Sheet
from econ_envs.render.style import BAR, LAND, MUTED

SIDE, PANEL, MARGIN, LINE = 450, 290, 10, 18  # pixels at scale 1
MAX_SCALE = 8


def frame(batch: Batch, world: int = 0, *, scale: int = 1) -> np.ndarray:
    """Draw the current state of a world, as `render_mode="rgb_array"` does.

    Args:
        batch: A batch that has been reset.
        world: The index of the world.
        scale: A whole multiplier of the size, from 1 to 8. Use 3 for print, which makes the default map's
            frame 2,280 pixels wide.

    Returns:
        A uint8 array of shape (height, width, 3), which has the same size on every step.

    Raises:
        ValueError: If `world` or `scale` is out of range.
    """
    return _draw(Scene(batch, world), scale)


def recorded_frame(recording: Recording, step: int | None = None, *, scale: int = 1) -> np.ndarray:
    """Draw one step of a recording, as `frame` draws a world.

    Args:
        recording: The recording.
        step: One of its `steps`. By default, the last.
        scale: A whole multiplier of the size, from 1 to 8.

    Returns:
        A uint8 array of shape (height, width, 3).

    Raises:
        ValueError: If `step` or `scale` is out of range.
    """
    steps = recording.steps
    step = steps[-1] if step is None else whole_number("step", step, steps[0], steps[-1])
    return _draw(Scene(recording, step), scale)


def save_gif(frames: Iterable[np.ndarray], path: str | os.PathLike[str] | BinaryIO, fps: float = 10) -> None:
    """Write frames as a looping GIF. A failed write leaves any existing file intact.

    Args:
        frames: uint8 arrays of shape (height, width, 3).
        path: A path, or a binary file.
        fps: Frames per second, above 0 and at most 50.

    Raises:
        ValueError: If there are no frames, or `fps` is out of range.
    """
    if not 0 < fps <= 50:
        raise ValueError(f"fps must be above 0 and at most 50, not {fps}")
    images = [Image.fromarray(picture).quantize(method=Image.Quantize.FASTOCTREE) for picture in frames]
    if not images:
        raise ValueError("a GIF needs at least one frame")
    gif = io.BytesIO()
    images[0].save(gif, "GIF", save_all=True, append_images=images[1:], duration=round(1000 / fps), loop=0)
    if isinstance(path, str | os.PathLike):
        _files.replace(Path(path).expanduser(), gif.getvalue())
    else:
        path.write(gif.getvalue())


def side_by_side(frames: Sequence[np.ndarray], titles: Sequence[str], scale: int) -> np.ndarray:
    heights, widths = ([picture.shape[axis] // scale for picture in frames] for axis in (0, 1))
    sheet, left = Sheet(sum(widths) + LINE * (len(frames) - 1), max(heights) + LINE + MARGIN, scale), 0
    for picture, title, width in zip(frames, titles, widths, strict=True):
        sheet.stamp(Image.fromarray(picture).convert("RGBA"), left, LINE + MARGIN)
        sheet.write(left + MARGIN, LINE, title, size=18, room=width - 2 * MARGIN)
        left += width + LINE
    return sheet.array()


def _draw(scene: Scene, scale: int) -> np.ndarray:
    cell = max(1, SIDE // max(scene.shape or (1,)))
    height, width = (cell * side for side in scene.shape or (1, 1))
    bottom = MARGIN + max(height, SIDE)
    sheet = Sheet(width + PANEL + 2 * MARGIN, bottom + MARGIN, whole_number("scale", scale, 1, MAX_SCALE))
    sheet.fill(MARGIN, MARGIN, width, height, LAND)
    if scene.shape:
        _draw_map(sheet, scene, cell)
    else:
        _draw_wealth(sheet, scene)
    draw_panel(sheet, scene, width + 2 * MARGIN + 2, MARGIN, bottom)
    return sheet.array()


def _draw_map(sheet: Sheet, scene: Scene, cell: int) -> None:
    size = cell * sheet.scale
    for row, col, entity in scene.things():
        owner = scene.figures.get(scene.owner[row, col])
        look = replace(
            scene.looks[scene.kind[row, col] - 1], color=owner.color if owner else scene.color_of(entity)
        )
        sprite = sprites.thing(look, size, hollow=not scene.amount[row, col])
        sheet.stamp(sprite, MARGIN + col * cell, MARGIN + row * cell)
    for figure in scene.figures.values():
        assert figure.position is not None
        row, col = figure.position
        sheet.stamp(
            sprites.marker(figure.color, figure.label, size), MARGIN + col * cell, MARGIN + row * cell
        )


def _draw_wealth(sheet: Sheet, scene: Scene) -> None:
    coins = [figure.coin for figure in scene.figures.values()]
    most, bar = max([1.0, *coins]), SIDE / max(1, len(coins))
    for place, coin in enumerate(coins):
        height = (SIDE - 2 * LINE) * max(0.0, coin) / most
        sheet.fill(MARGIN + place * bar, MARGIN + SIDE - height, 0.75 * bar, height, BAR)
    sheet.fill(MARGIN, MARGIN + 2 * LINE, SIDE, 0.5, MUTED)
    sheet.write(2 * MARGIN, MARGIN + LINE, f"coin of each agent (the line is at {most:,.0f})")
