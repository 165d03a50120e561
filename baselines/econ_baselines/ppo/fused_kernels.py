"""PPO's choices and gradient for a small ReLU network, compiled.

The last layer gives the logits and then the value, which a central `critic` replaces. A sample's results
do not depend on its place among the others.
"""

import numpy as np

from econ_baselines.ppo import _central_critic as central
from econ_baselines.ppo import _layers as layers
from econ_baselines.ppo._categorical import draw, exponentiate, policy_slopes
from econ_baselines.ppo._layers import BLOCK, ZERO, Layers
from econ_baselines.ppo._matrices import add_product, helper, kernel, zeros


@kernel
def choose(
    weights: Layers,
    biases: Layers,
    inputs: np.ndarray,
    masks: np.ndarray,
    luck: np.ndarray,
    critic: central.Critic | None = None,
    first: int = 0,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each sample's action, that action's probability and the sample's value.

    `luck` has a uniform draw in [0, 1) for each sample. The samples are the critic's rows from `first` on.
    """
    rows, choices = np.arange(len(inputs)), masks.shape[1]
    actions, chances, values = np.zeros(len(rows), np.int32), np.empty_like(luck), np.empty_like(luck)
    block = layers.prepare(weights, inputs, masks)
    units, outputs, odds = block.units, block.outputs, block.odds
    if critic is not None:
        seen = central.embed(critic, np.arange(first, first + len(rows)))
    for start in range(0, len(rows), BLOCK):
        picked = rows[start : start + BLOCK]
        layers.forward(weights, biases, block, inputs, masks, picked)
        if critic is not None:
            central.forward(critic, seen, start, units[-1], outputs[choices])
        totals = exponentiate(outputs, odds)
        drawn = draw(odds, totals, luck[start : start + BLOCK])
        for i, row in enumerate(picked):
            actions[row], values[row] = drawn[i], outputs[choices, i]
            chances[row] = odds[drawn[i], i] / totals[i]
    return actions, chances, values


@kernel
def deciding(masks: np.ndarray) -> np.ndarray:
    """The rows that may do more than nothing."""
    rows, count = np.empty(len(masks), np.int64), 0
    for row in range(len(masks)):
        legal = np.int32(0)
        for k in range(masks.shape[1]):
            legal = np.int32(legal + masks[row, k])
        rows[count] = row
        count += int(legal > 1)
    return rows[:count]


@kernel
def decide(
    network: tuple[Layers, Layers, np.ndarray, float, float, float],
    seen: tuple[np.ndarray, np.ndarray, np.ndarray],
    rows: np.ndarray,
    part: tuple[int, int],
    stored: tuple[np.ndarray, ...],
    actions: np.ndarray,
    critic: central.Critic | None,
) -> bool:
    """Choose `actions` for a part of the `rows`, and fill in their samples. False if a chance is NaN."""
    (weights, biases, scale, limit, mean, std), (flat, masks, all_uniforms) = network, seen
    (inputs, legal, values, chosen, log_probs), (first, stop) = stored, part
    layers.require_fit(weights, flat.shape[1], masks.shape[1])
    uniforms = np.empty(len(rows[first:stop]), np.float32)
    for i in range(len(uniforms)):
        row, place = np.uint64(rows[first + i]), np.uint64(first + i)
        for k in range(len(scale)):
            scaled = flat[row, k] * scale[k]
            inputs[place, k] = limit if scaled > limit else -limit if scaled < -limit else scaled
        uniforms[i] = all_uniforms[row]
    layers.take(legal[first:stop], masks, rows[first:stop])
    drawn, chances, raw = choose(
        weights, biases, inputs[first:stop], legal[first:stop], uniforms, critic, first
    )
    total = ZERO
    for i in range(len(uniforms)):
        actions[rows[first + i], 0] = chosen[first + i, 0] = drawn[i]
        values[first + i], log_probs[first + i] = raw[i] * std + mean, np.log(chances[i])
        total += chances[i]
    return not np.isnan(total)


@kernel
def backward(
    weights: Layers,
    biases: Layers,
    samples: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    rows: np.ndarray,
    advantages: np.ndarray,
    targets: np.ndarray,
    coefficients: tuple[float, float, float],
    of_weights: Layers,
    of_biases: Layers,
    critic: central.Critic | None = None,
    of_critic: tuple[Layers, Layers] | None = None,
) -> np.ndarray:
    """Add the gradients of the loss on those `rows` to `of_weights` and `of_biases`. Sums its `METRICS`."""
    (inputs, masks, actions, log_probs), metrics = samples, np.zeros(5)
    (clip, entropy_weight, value_weight), choices, top = coefficients, masks.shape[1], len(weights) - 1
    block = layers.prepare(weights, inputs, masks)
    units, outputs, odds = block.units, block.outputs, block.odds
    slopes, wide = layers.blocks_for(weights), [layers.widened(weight) for weight in weights]
    sums = [zeros(*matrix.shape) for matrix in block.transposes] + [zeros(*wide[top].shape)]
    of_outputs = zeros(choices + 1, BLOCK)
    if critic is not None:
        seen = central.embed(critic, rows)
    for start in range(0, len(rows), BLOCK):
        picked = rows[start : start + BLOCK]
        layers.forward(weights, biases, block, inputs, masks, picked)
        if critic is not None:
            central.forward(critic, seen, start, units[top], outputs[choices])

        layers.fetch_ahead(inputs, rows[start + BLOCK : start + 2 * BLOCK])
        judged = picked, actions, log_probs
        policy_slopes(outputs, odds, judged, advantages[start:], clip, entropy_weight, metrics)
        for i in range(BLOCK):
            error = outputs[choices, i] - targets[start + i] if i < len(picked) else ZERO
            outputs[choices, i] = 2 * value_weight * error
            metrics[1] += error * error

        layers.fetch_ahead(masks, rows[start + BLOCK : start + 2 * BLOCK])
        slopes[top].fill(0)
        if critic is not None:
            central.backward(critic, seen, start, (units[top], slopes[top]), outputs[choices], of_critic)
            outputs[choices].fill(0)
        layers.add(of_outputs, outputs)
        add_product(sums[top], outputs, units[top], BLOCK, False)
        add_product(slopes[top], outputs, wide[top], len(wide[top]), True)
        for depth in range(top - 1, -1, -1):
            layers.through_relu(slopes[depth + 1], units[depth + 1], of_biases[depth])
            add_product(sums[depth], units[depth], slopes[depth + 1], BLOCK, True)
            if depth:
                slopes[depth].fill(0)
                add_product(slopes[depth], slopes[depth + 1], wide[depth], len(wide[depth]), False)
    if critic is not None:
        central.finish(critic, seen, of_critic)
    layers.add(of_weights[top], sums[top])
    _add_row_sums(of_biases[top], of_outputs)
    for depth in range(top):
        layers.add_transposed(of_weights[depth], sums[depth])
    return metrics


@helper
def _add_row_sums(sums: np.ndarray, block: np.ndarray) -> None:
    for k in range(len(sums)):
        total = ZERO
        for i in range(BLOCK):
            total += block[k, i]
        sums[k] += total
