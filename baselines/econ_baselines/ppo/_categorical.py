"""The masked softmax of a block's logits, which are (actions, samples): its draws, and PPO's slopes."""

import numpy as np

from econ_baselines.ppo._layers import BLOCK, ZERO
from econ_baselines.ppo._matrices import helper

_ONE, _ILLEGAL = np.float32(1), np.float32(-1e30)
_LOWEST = np.float32(-40)  # a logit so far below the best that its action never happens


@helper
def exponentiate(logits: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """Lower each sample's logits until its best is 0. `odds` holds the masks, and gets the exponentials.

    Returns the sums of those.
    """
    best, totals = np.full(BLOCK, _ILLEGAL), np.zeros(BLOCK, np.float32)
    for k in range(len(odds)):
        for i in range(BLOCK):
            logit, highest = logits[k, i], best[i]
            logits[k, i] = logit = logit if odds[k, i] else _ILLEGAL
            best[i] = logit if logit > highest else highest
    for k in range(len(odds)):
        for i in range(BLOCK):
            logit = logits[k, i] - best[i]
            logits[k, i] = logit = _LOWEST if logit < _LOWEST else logit
            odd = _exp(logit)
            odds[k, i] = odd = ZERO if logit == _LOWEST else odd
            totals[i] += odd
    return totals


@helper
def _exp(x: np.float32) -> np.float32:
    """For -40 <= x <= 0: a power of 2, times the series for the rest. The library's is not vectorised."""
    power = np.floor(x * np.float32(1 / np.log(2)) + np.float32(0.5))
    rest, series = x - power * np.float32(np.log(2)), np.float32(1 / 720)
    for factor in (1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        series = series * rest + np.float32(factor)
    return series * np.int32((np.int32(power) + 127) << 23).view(np.float32)


@helper
def draw(odds: np.ndarray, totals: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
    """Each sample's action, for its `uniforms` in [0, 1)."""
    actions, rest = np.zeros(BLOCK, np.int32), np.zeros(BLOCK, np.float32)
    for i in range(len(uniforms)):
        rest[i] = uniforms[i] * totals[i]
    for k in range(len(odds)):
        for i in range(BLOCK):
            earlier = actions[i]
            actions[i] = np.int32(k) if (odds[k, i] > 0) & (rest[i] >= 0) else earlier
            rest[i] -= odds[k, i]
    return actions


@helper
def policy_slopes(
    logits: np.ndarray,
    odds: np.ndarray,
    samples: tuple[np.ndarray, np.ndarray, np.ndarray],
    advantages: np.ndarray,
    clip: float,
    entropy_weight: float,
    metrics: np.ndarray,
) -> None:
    """Replace the logits by the slopes of the clipped objective and the entropy bonus.

    `samples` is the block's rows, then all rows' actions and log-probabilities.
    """
    (rows, actions, log_probs), totals = samples, exponentiate(logits, odds)
    means, pushes, shares = np.zeros_like(totals), np.zeros_like(totals), np.zeros_like(totals)
    for k in range(len(odds)):
        for i in range(BLOCK):
            means[i] += odds[k, i] * logits[k, i]
    for i, row in enumerate(rows):
        shares[i], log_total = _ONE / totals[i], np.log(totals[i])
        means[i] *= shares[i]
        log_ratio = min(logits[actions[row], i] - log_total - log_probs[row], np.float32(20))
        ratio, advantage = np.exp(log_ratio), advantages[i]
        clipped = ((ratio > 1 + clip) & (advantage > 0)) | ((ratio < 1 - clip) & (advantage <= 0))
        pushes[i] = 0 if clipped else advantage * ratio
        metrics[0] -= advantage * (min(1 + clip, max(1 - clip, ratio)) if clipped else ratio)
        metrics[2] += log_total - means[i]
        metrics[3] += ratio - 1 - log_ratio
        metrics[4] += abs(ratio - 1) > clip
    weight = np.float32(entropy_weight)
    for k in range(len(odds)):
        for i in range(BLOCK):
            logits[k, i] = odds[k, i] * shares[i] * (pushes[i] + weight * (logits[k, i] - means[i]))
    for i, row in enumerate(rows):
        logits[actions[row], i] -= pushes[i]
