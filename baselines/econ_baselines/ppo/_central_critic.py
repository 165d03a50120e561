"""The compiled passes of a critic that sees the global state.

Its value is that of `relu(from_features(features) + norm(from_state(state)))`. The state is by far the
widest input, so it is embedded once for the samples of a world that lie side by side.
"""

from typing import NamedTuple

import numpy as np

from econ_baselines.ppo import _layers as layers
from econ_baselines.ppo._layers import BLOCK, ZERO, Layers
from econ_baselines.ppo._matrices import add_product, helper, kernel, padded, zeros

_STATE, _NORM, _FEATURES, _VALUE = range(4)  # the order of the weights and biases
_EPSILON = 1e-5  # torch's, in LayerNorm


class Critic(NamedTuple):
    weights: Layers
    biases: Layers
    from_state: np.ndarray
    """The first weight, transposed."""
    states: np.ndarray
    worlds: np.ndarray
    """Each row's place in `states`."""


class _Embedding(NamedTuple):
    """The embedded states of some samples' worlds, with room for a block's pass and for the gradients."""

    places: np.ndarray  # each sample's row in the following four
    states: np.ndarray
    normed: np.ndarray
    spreads: np.ndarray
    slopes: np.ndarray
    from_features: np.ndarray  # that weight, transposed
    to_features: np.ndarray  # and as it is, for the way back
    units: np.ndarray
    unit_slopes: np.ndarray


@helper
def embed(critic: Critic, rows: np.ndarray) -> _Embedding:
    places, worlds, count = np.empty_like(rows), np.empty_like(rows), 0
    for i, row in enumerate(rows):
        if count == 0 or critic.worlds[row] != worlds[count - 1]:
            worlds[count] = critic.worlds[row]
            count += 1
        places[i] = count - 1
    width, states = len(critic.biases[_STATE]), zeros(count, padded(critic.states.shape[1]))
    normed, spreads = zeros(count, padded(width)), np.empty(count, np.float32)
    layers.take(states, critic.states, worlds[:count])
    layers.linear(normed, states, critic.from_state, critic.biases[_STATE])
    for world in range(count):
        mean = variance = ZERO
        for k in range(width):
            mean += normed[world, k] / np.float32(width)
        for k in range(width):
            variance += (normed[world, k] - mean) * (normed[world, k] - mean)
        spreads[world] = spread = np.float32(np.sqrt(variance / width + _EPSILON))
        for k in range(width):
            normed[world, k] = (normed[world, k] - mean) / spread
    blocks = zeros(BLOCK, padded(width)), zeros(BLOCK, padded(width))
    weights = layers.transposed(critic.weights[_FEATURES]), layers.widened(critic.weights[_FEATURES])
    return _Embedding(places, states, normed, spreads, zeros(count, padded(width)), *weights, *blocks)


@helper
def forward(critic: Critic, seen: _Embedding, start: int, features: np.ndarray, values: np.ndarray) -> None:
    """The values of the block that begins with the sample `start`."""
    gain, shift, head, units = critic.weights[_NORM], critic.biases[_NORM], critic.weights[_VALUE], seen.units
    layers.linear(units, features, seen.from_features, critic.biases[_FEATURES])
    for i, world in enumerate(seen.places[start : start + BLOCK]):
        value = critic.biases[_VALUE][0]
        for k in range(len(shift)):
            unit = units[i, k] + seen.normed[world, k] * gain[0, k] + shift[k]
            units[i, k] = unit = ZERO if unit < 0 else unit
            value += unit * head[0, k]
        values[i] = value


@helper
def backward(
    critic: Critic,
    seen: _Embedding,
    start: int,
    features: tuple[np.ndarray, np.ndarray],
    value_slopes: np.ndarray,
    gradients: tuple[Layers, Layers],
) -> None:
    """Add that block's part to the gradients, and to the slopes of the `features`, which come second."""
    (of_weights, of_biases), head, slopes = gradients, critic.weights[_VALUE], seen.unit_slopes
    width, of_head = head.shape[1], of_weights[_VALUE]
    for i in range(BLOCK):
        of_biases[_VALUE][0] += value_slopes[i]
        for k in range(width):
            of_head[0, k] += value_slopes[i] * seen.units[i, k]
            slopes[i, k] = value_slopes[i] * head[0, k]
    layers.through_relu(slopes, seen.units, of_biases[_FEATURES])
    add_product(of_weights[_FEATURES], slopes, features[0], BLOCK, True)
    add_product(features[1], slopes, seen.to_features, width, False)
    for i, world in enumerate(seen.places[start : start + BLOCK]):
        for k in range(width):
            seen.slopes[world, k] += slopes[i, k]


@helper
def finish(critic: Critic, seen: _Embedding, gradients: tuple[Layers, Layers]) -> None:
    """Carry the slopes that the blocks have left back to the state."""
    (of_weights, of_biases), gain, slopes, normed = gradients, critic.weights[_NORM], seen.slopes, seen.normed
    width, of_gain, of_shift, of_bias = gain.shape[1], of_weights[_NORM], of_biases[_NORM], of_biases[_STATE]
    for world in range(len(slopes)):
        mean = along = ZERO
        for k in range(width):
            of_gain[0, k] += slopes[world, k] * normed[world, k]
            of_shift[k] += slopes[world, k]
            slopes[world, k] *= gain[0, k]
            mean += slopes[world, k] / np.float32(width)
            along += slopes[world, k] * normed[world, k] / np.float32(width)
        for k in range(width):
            slopes[world, k] = (slopes[world, k] - mean - normed[world, k] * along) / seen.spreads[world]
            of_bias[k] += slopes[world, k]
    add_product(of_weights[_STATE], slopes, seen.states, len(slopes), True)


@kernel
def compress(values: np.ndarray) -> None:
    """Replace each x by log(1 + |x|) with its sign, as coins and counts have any size."""
    for k in range(len(values)):
        bits = np.float32(np.float32(1) + abs(values[k])).view(np.int32)
        power = np.int32(bits - 0x3F3504F3) >> 23  # what is left lies from the root of 1/2 to that of 2
        left = np.int32(bits - (power << 23)).view(np.float32)
        odd, series = (left - np.float32(1)) / (left + np.float32(1)), np.float32(2 / 9)
        for factor in (2 / 7, 2 / 5, 2 / 3, 2.0):
            series = series * odd * odd + np.float32(factor)
        values[k] = np.copysign(np.float32(np.int32(power)) * np.float32(np.log(2)) + odd * series, values[k])
