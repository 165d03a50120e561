"""A small ReLU network's forward pass and PPO's gradient, compiled.

Samples go through in blocks that stay in the processor's cache. A block is (units, samples), so that every
inner loop runs along the samples and is vectorised. The last layer gives the logits, then the value.
"""

from functools import partial

import numpy as np

from econ_envs.compiler.cache import cached_jit

BLOCK = 128
Layers = tuple[np.ndarray, ...]

_ZERO, _ONE, _ILLEGAL = np.float32(0), np.float32(1), np.float32(-1e30)
_LOWEST = np.float32(-40)  # a logit so far below the best that its action never happens

_kernel = partial(cached_jit, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})


@_kernel
def choose(
    weights: Layers, biases: Layers, inputs: np.ndarray, masks: np.ndarray, luck: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each sample's action, drawn with its `luck` in [0, 1); the chance of that action; and its value."""
    size = len(inputs)
    actions, chances, values = np.zeros(size, np.int32), np.empty_like(luck), np.empty_like(luck)
    for start in range(0, size, BLOCK):
        part = slice(start, start + BLOCK)
        outputs = _forward(weights, biases, inputs[part])[-1]
        odds, totals = _odds(outputs[:-1], masks[part])
        picked, rest = actions[part], luck[part] * totals
        for k in range(len(odds)):
            for i in range(len(rest)):
                picked[i] = np.int32(k) if (odds[k, i] > 0) & (rest[i] >= 0) else picked[i]
                rest[i] -= odds[k, i]
        for i in range(len(rest)):
            chances[start + i], values[start + i] = odds[picked[i], i] / totals[i], outputs[-1, i]
    return actions, chances, values


@_kernel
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
) -> np.ndarray:
    """Add the gradients of the loss on those `rows` to `of_weights` and `of_biases`. Sums its `METRICS`."""
    (inputs, masks, actions, log_probs), metrics = samples, np.zeros(5)
    clip, entropy_weight, value_weight = coefficients
    for start in range(0, len(rows), BLOCK):
        part = slice(start, start + BLOCK)
        picked = rows[part]
        below = _take(inputs, picked)
        layers = _forward(weights, biases, below)
        slopes = layers[-1]
        judged = actions[picked], log_probs[picked], advantages[part]
        _policy_slopes(slopes[:-1], _take(masks, picked), judged, clip, entropy_weight, metrics)
        for i in range(len(picked)):
            error = slopes[-1, i] - targets[start + i]
            slopes[-1, i] = 2 * value_weight * error
            metrics[1] += error * error
        for depth in range(len(weights) - 1, 0, -1):
            _accumulate(slopes, layers[depth - 1].T, of_weights[depth], of_biases[depth])
            slopes = _through_relu(np.dot(weights[depth].T, slopes), layers[depth - 1])
        _accumulate(slopes, below, of_weights[0], of_biases[0])
    return metrics


@_kernel
def _take(table: np.ndarray, rows: np.ndarray) -> np.ndarray:
    taken = np.empty((len(rows), table.shape[1]), table.dtype)
    for i in range(len(rows)):
        source, target = table[rows[i]], taken[i]
        for k in range(len(target)):
            target[k] = source[k]
    return taken


@_kernel
def _forward(weights: Layers, biases: Layers, inputs: np.ndarray) -> list[np.ndarray]:
    layers = [np.dot(weights[0], inputs.T)]
    for depth in range(len(weights)):
        units, last = layers[depth], depth == len(weights) - 1
        floor = _ILLEGAL if last else _ZERO
        for k in range(len(units)):
            bias = biases[depth][k]
            for i in range(units.shape[1]):
                units[k, i] = floor if units[k, i] + bias < floor else units[k, i] + bias
        if not last:
            layers.append(np.dot(weights[depth + 1], units))
    return layers


@_kernel
def _odds(logits: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Lower each sample's logits until its best is 0. Returns their exponentials, and the sums of those."""
    choices, size = logits.shape
    legal, best = np.empty((choices, size), np.int8), np.full(size, _ILLEGAL)
    for i in range(size):
        for k in range(choices):
            legal[k, i] = masks[i, k]
    for k in range(choices):
        for i in range(size):
            logit = logits[k, i]
            logits[k, i] = logit = logit if legal[k, i] else _ILLEGAL
            best[i] = logit if logit > best[i] else best[i]
    odds, totals = np.empty_like(logits), np.zeros_like(best)
    for k in range(choices):
        for i in range(size):
            logit = logits[k, i] - best[i]
            logits[k, i] = logit = _LOWEST if logit < _LOWEST else logit
            odds[k, i] = _ZERO if logit == _LOWEST else _exp(logit)
            totals[i] += odds[k, i]
    return odds, totals


@_kernel
def _exp(x: np.float32) -> np.float32:
    """For -40 <= x <= 0: the series for x / 32, to the 32nd power. The library's is not vectorised."""
    x, series = x * np.float32(1 / 32), _ONE
    for term in (1 / 8, 1 / 7, 1 / 6, 1 / 5, 1 / 4, 1 / 3, 1 / 2, 1.0):
        series = _ONE + series * x * np.float32(term)
    for _ in range(5):
        series *= series
    return series


@_kernel
def _policy_slopes(
    logits: np.ndarray,
    masks: np.ndarray,
    judged: tuple[np.ndarray, np.ndarray, np.ndarray],
    clip: float,
    entropy_weight: float,
    metrics: np.ndarray,
) -> None:
    """Replace the logits by the slopes of the clipped objective and the entropy bonus."""
    (actions, log_probs, advantages), (odds, totals) = judged, _odds(logits, masks)
    means, pushes, shares = np.zeros_like(totals), np.empty_like(totals), _ONE / totals
    for k in range(len(odds)):
        for i in range(len(means)):
            means[i] += odds[k, i] * shares[i] * logits[k, i]
    for i in range(len(means)):
        log_total = np.log(totals[i])
        log_ratio = min(logits[actions[i], i] - log_total - log_probs[i], np.float32(20))
        ratio = np.exp(log_ratio)
        clipped = ratio > 1 + clip if advantages[i] > 0 else ratio < 1 - clip
        pushes[i] = 0 if clipped else advantages[i] * ratio
        metrics[0] -= advantages[i] * (min(1 + clip, max(1 - clip, ratio)) if clipped else ratio)
        metrics[2] += log_total - means[i]
        metrics[3] += ratio - 1 - log_ratio
        metrics[4] += abs(ratio - 1) > clip
    weight = np.float32(entropy_weight)
    for k in range(len(odds)):
        for i in range(len(means)):
            logits[k, i] = odds[k, i] * shares[i] * (pushes[i] + weight * (logits[k, i] - means[i]))
    for i in range(len(means)):
        logits[actions[i], i] -= pushes[i]


@_kernel
def _through_relu(slopes: np.ndarray, units: np.ndarray) -> np.ndarray:
    for k in range(len(units)):
        for i in range(units.shape[1]):
            slope = slopes[k, i]
            slopes[k, i] = slope if units[k, i] > 0 else _ZERO
    return slopes


@_kernel
def _accumulate(slopes: np.ndarray, inputs: np.ndarray, of_weight: np.ndarray, of_bias: np.ndarray) -> None:
    """Add a block's part to a layer's gradients. Here `inputs` is (samples, units)."""
    part = np.dot(slopes, inputs)
    for k in range(len(part)):
        total = _ZERO
        for i in range(slopes.shape[1]):
            total += slopes[k, i]
        of_bias[k] += total
        for j in range(part.shape[1]):
            of_weight[k, j] += part[k, j]
