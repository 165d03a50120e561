"""Where each skill rank starts, lowest pay first."""

import numpy as np

from econ_envs.components.ranked_start import Area
from econ_envs.layouts import SplitLayout
from econ_envs.layouts.base import WATER


def corner_starts(terrain: np.ndarray, n_workers: int) -> list[Area]:
    """A quarter of the ranks each at the top right, bottom left, top left and bottom right, four to a row."""
    height, width = terrain.shape
    cells: dict[tuple[int, int], None] = {}
    members = [0] * 4
    for rank in range(n_workers):
        group = 4 * rank // n_workers
        rows_in, cols_in = divmod(members[group], 4)
        members[group] += 1
        row = height - 1 - rows_in if group in (1, 3) else rows_in
        col = width - 1 - cols_in if group in (0, 3) else cols_in
        if not (0 <= row < height and 0 <= col < width) or (row, col) in cells:
            raise ValueError(f"the corners of a {height} by {width} map have no room for {n_workers} workers")
        if terrain[row, col] == WATER:
            raise ValueError(f"the corner start of skill rank {rank}, cell {(row, col)}, is blocked by water")
        cells[row, col] = None
    return [(row, row + 1, col, col + 1) for row, col in cells]


def split_starts(layout: SplitLayout, n_workers: int) -> list[Area]:
    terrain, line, top_ranks = layout.terrain(), layout.dividing_row, set(layout.top_ranks)
    if strays := top_ranks - set(range(n_workers)):
        raise ValueError(f"top_ranks has {min(strays)}, but ranks run from 0 to {n_workers - 1}")
    height, width = terrain.shape
    sides = {"above": (0, line, len(top_ranks)), "below": (line + 1, height, n_workers - len(top_ranks))}
    for side, (top, bottom, workers) in sides.items():
        if workers > (cells := np.count_nonzero(terrain[top:bottom] != WATER)):
            raise ValueError(
                f"the map has {cells} open cells {side} the water, too few for {workers} workers"
            )
    best_first = [
        (*sides["above" if rank in top_ranks else "below"][:2], 0, width) for rank in range(n_workers)
    ]
    return best_first[::-1]
