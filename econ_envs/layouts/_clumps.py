"""How a generated map's sources are scattered: seeds fall where a good has affinity, and grow into clumps.

The `_v0` episodes depend on the order of the draws and of the sums.
"""

import numpy as np

from econ_envs.compiler.cache import cached_jit

ATTEMPTS, SEEDING_ROUNDS, GROWING_ROUNDS = 100, 200, 20_000
TOLERANCE = 1.4  # a map is accepted when both goods' shares are within this factor of their coverage
_SIDE = 7  # of the square of neighbours from which a clump grows


@cached_jit
def scatter(
    rng: np.random.Generator,
    affinities: tuple[np.ndarray, np.ndarray],
    coverages: tuple[float, float],
    clumpiness: tuple[float, float],
) -> np.ndarray:
    """For each cell: 1 for the first good, 2 for the second, or 0."""
    height, width = affinities[0].shape
    goods = np.empty((height, width), np.uint8)
    for _ in range(ATTEMPTS):
        goods.fill(0)
        fits, free = True, goods.size
        for good in range(2):
            seeded = 1 - min(clumpiness[good], 0.99)
            count = _seed(
                rng, goods.reshape(-1), good + 1, affinities[good].reshape(-1), seeded, coverages[good]
            )
            for _ in range(GROWING_ROUNDS):
                if count / goods.size >= coverages[good] or count == free:
                    break
                count += _grow(rng, goods, good + 1)
            fits &= 1 / TOLERANCE <= count / goods.size / coverages[good] <= TOLERANCE
            free -= count
        if fits:
            break
    return goods


@cached_jit
def _seed(
    rng: np.random.Generator,
    cells: np.ndarray,
    good: int,
    affinity: np.ndarray,
    share: float,
    coverage: float,
) -> int:
    """Lower a number for each free cell until enough lie below its affinity. Returns how many do."""
    numbers, thresholds, count = np.empty(len(cells)), np.empty(len(cells)), 0
    for k in range(len(cells)):
        numbers[k], thresholds[k] = rng.random(), 0.1 * share * affinity[k] * (cells[k] == 0)
    for lowered in range(SEEDING_ROUNDS):
        count, factor = 0, 0.9 if lowered else 1.0
        for k in range(len(cells)):
            numbers[k] *= factor
            count += numbers[k] < thresholds[k]
        if count / len(cells) >= share * coverage:
            break
    for k in range(len(cells)):
        if numbers[k] < thresholds[k]:
            cells[k] = good
    return count


@cached_jit
def _grow(rng: np.random.Generator, goods: np.ndarray, good: int) -> int:
    """Take the free cells where a noisy copy of the good's map, convolved with random bits, is positive."""
    (height, width), reach = goods.shape, _SIDE // 2
    line = width + 2 * reach
    field, sums = np.zeros((2 * height + 2 * reach) * line), np.zeros(height * line)
    for row in range(height):
        for col in range(width):
            noise = 0.2 * rng.standard_normal()
            field[(row + reach) * line + col + reach] = (goods[row, col] == good) - 0.25 + noise
    bits = rng.integers(0, 2, _SIDE * _SIDE)
    shifts, terms = np.full(len(bits) + 3, len(field) - len(sums)), 0  # where the field has only zeros
    for place in range(len(bits)):
        if bits[-1 - place]:
            shifts[terms] = place // _SIDE * line + place % _SIDE
            terms += 1
    for t in range(0, terms, 4):
        a, b, c, d = (
            field[shifts[t] :],
            field[shifts[t + 1] :],
            field[shifts[t + 2] :],
            field[shifts[t + 3] :],
        )
        for k in range(len(sums)):
            sums[k] = sums[k] + a[k] + b[k] + c[k] + d[k]
    count = 0
    for row in range(height):
        for col in range(width):
            if goods[row, col] == 0 and sums[row * line + col] > 0:
                goods[row, col] = good
                count += 1
    return count
