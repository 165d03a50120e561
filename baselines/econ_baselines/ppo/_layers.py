"""A small ReLU network's passes over a block of samples, which stays in the processor's cache.

Hidden units are (samples, units), padded with zeros. The outputs are (outputs, samples), so that loops over
actions run along the samples and are vectorised.
"""

from typing import NamedTuple

import numpy as np

from econ_baselines.ppo._matrices import add_product, helper, kernel, padded, transpose, zeros
from econ_envs.compiler.driver import LINE, prefetch

BLOCK = 64
Layers = tuple[np.ndarray, ...]
ZERO = np.float32(0)


class Pass(NamedTuple):
    """The arrays that a block goes through."""

    transposes: list[np.ndarray]  # of the hidden layers' weights
    units: list[np.ndarray]  # the inputs of each layer
    features: np.ndarray  # the last of those, transposed
    outputs: np.ndarray
    legal: np.ndarray
    odds: np.ndarray


@helper
def blocks_for(weights: Layers) -> list[np.ndarray]:
    """Room for the inputs of each layer."""
    return [zeros(BLOCK, padded(weight.shape[1])) for weight in weights]


@kernel
def transposed(weight: np.ndarray) -> np.ndarray:
    matrix = zeros(weight.shape[1], padded(len(weight)))
    transpose(matrix, weight)
    return matrix


@helper
def widened(weight: np.ndarray) -> np.ndarray:
    matrix = zeros(len(weight), padded(weight.shape[1]))
    add(matrix, weight)
    return matrix


@helper
def add(total: np.ndarray, part: np.ndarray) -> None:
    """Add `part` to `total`, where both have entries."""
    for row in range(min(len(total), len(part))):
        for k in range(min(total.shape[1], part.shape[1])):
            total[row, k] += part[row, k]


@helper
def add_transposed(total: np.ndarray, part: np.ndarray) -> None:
    turned = np.empty_like(total)
    transpose(turned, part)
    add(total, turned)


@helper
def take(block: np.ndarray, table: np.ndarray, rows: np.ndarray) -> None:
    """Fill a block with those rows. The last is repeated if they are too few."""
    for i in range(len(block)):
        row = np.uint64(rows[min(i, len(rows) - 1)])
        for k in range(table.shape[1]):
            block[i, k] = table[row, k]


@helper
def fetch_ahead(table: np.ndarray, rows: np.ndarray) -> None:
    """Start to bring those rows into the cache."""
    for row in rows:
        first = np.int64(table.ctypes.data) + row * table.strides[0]
        for address in range(first & -LINE, first + table.strides[0], LINE):
            prefetch(address)


@helper
def linear(units: np.ndarray, inputs: np.ndarray, transposed_weight: np.ndarray, bias: np.ndarray) -> None:
    for i in range(len(units)):
        for k in range(units.shape[1]):
            units[i, k] = bias[k] if k < len(bias) else ZERO
    add_product(units, inputs, transposed_weight, len(transposed_weight), False)


@helper
def relu(units: np.ndarray) -> None:
    """NaN stays, so that it is found."""
    flat = units.reshape(-1)
    for k in range(len(flat)):
        unit = flat[k]
        flat[k] = ZERO if unit < 0 else unit


@helper
def through_relu(slopes: np.ndarray, units: np.ndarray, of_bias: np.ndarray) -> None:
    """Carry slopes back to before the ReLU that gave these units, and add them to its bias's gradient."""
    for i in range(len(units)):
        for k in range(len(of_bias)):
            slope = slopes[i, k]
            slopes[i, k] = slope = slope if units[i, k] > 0 else ZERO
            of_bias[k] += slope


@helper
def require_fit(weights: Layers, width: int, choices: int) -> None:
    if width != weights[0].shape[1] or choices + 1 != len(weights[-1]):
        raise ValueError("the observations or masks are not as wide as the network's inputs and actions")


@helper
def prepare(weights: Layers, inputs: np.ndarray, masks: np.ndarray) -> Pass:
    choices = masks.shape[1]
    require_fit(weights, inputs.shape[1], choices)
    transposes = [transposed(weights[depth]) for depth in range(len(weights) - 1)]
    features, outputs = zeros(weights[-1].shape[1], BLOCK), zeros(choices + 1, BLOCK)
    legal, odds = zeros(BLOCK, padded(choices)), zeros(choices, BLOCK)
    return Pass(transposes, blocks_for(weights), features, outputs, legal, odds)


@helper
def forward(
    weights: Layers, biases: Layers, block: Pass, inputs: np.ndarray, masks: np.ndarray, rows: np.ndarray
) -> None:
    """Fill the block's `outputs` for those rows, and its `odds` with their masks."""
    transposes, units, features, outputs, legal, odds = block
    take(units[0], inputs, rows)
    take(legal, masks, rows)
    transpose(odds, legal)
    for depth in range(len(transposes)):
        linear(units[depth + 1], units[depth], transposes[depth], biases[depth])
        relu(units[depth + 1])
    transpose(features, units[-1])
    bias = biases[-1]
    for k in range(len(bias)):
        for i in range(BLOCK):
            outputs[k, i] = bias[k]
    add_product(outputs, weights[-1], features, len(features), False)
