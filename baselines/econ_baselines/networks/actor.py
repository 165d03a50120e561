"""A trained actor's forward pass and its draws, in NumPy, so that playing needs no torch.

Arrays are (units, rows) here, so that every loop runs along the rows.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import accumulate, pairwise

import numpy as np
from gymnasium import spaces
from threadpoolctl import ThreadpoolController

LIMIT = 10  # on scaled inputs, so that one rich agent cannot swamp a layer
ILLEGAL = 1e8  # taken off an illegal action's logit; finite, so that 0 * log(0) is 0
NOT_A_NUMBER = "the policy gives NaN: an observation or reward is not finite, or lr is too high"
MISFIT = "the stored weights do not fit the network that the recipe describes"
NARROWEST = 0.25  # the width of a Gaussian, in choices: enough to all but settle on one
_LOWEST = -80  # below the best logit. Lower ones would give subnormal numbers, which are slow.
_STEPS = 2**24  # of a float32 from 0 to 1
_FEW_ROWS = 16


def head_sizes(space: spaces.Space) -> list[int]:
    """The number of choices of each head, its no-op included."""
    if isinstance(space, spaces.MultiDiscrete):
        return space.nvec.tolist()
    if isinstance(space, spaces.Discrete):
        return [int(space.n)]
    raise TypeError(f"actions should be Discrete or MultiDiscrete, not {space}")


class Actor:
    """ReLU layers from a vector to free logits. `widths` include both. It follows changes to `weights`.

    With `curves`, the sizes of ordered heads, the last layer gives a `DiscretizedGaussian` of one peak.
    """

    def __init__(
        self, weights: Mapping[str, np.ndarray], widths: Sequence[int], curves: Sequence[int] = ()
    ) -> None:
        hidden = ["from_flat", *(f"layers.{number}" for number in range(len(widths) - 3))]
        names = [*(f"features_extractor.{name}" for name in hidden), "action_net" + ".shape" * bool(curves)]
        widths = [*widths[:-1], 2 * len(curves) or widths[-1]]
        shapes: dict[str, tuple[int, ...]] = {"features_extractor.scale": (widths[0],)}
        for name, (inputs, outputs) in zip(names, pairwise(widths), strict=True):
            shapes |= {f"{name}.weight": (outputs, inputs), f"{name}.bias": (outputs,)}
        ours = "features_extractor.", "action_net."
        if shapes != {name: array.shape for name, array in weights.items() if name.startswith(ours)}:
            raise ValueError(MISFIT)
        self._weights, self._names, self._curves = weights, names, curves

    def logits(self, flat: np.ndarray) -> np.ndarray:
        """Return logits of shape (choices, rows), for an observation in each row."""
        if len(flat) <= _FEW_ROWS:
            return self._forward(flat)
        with _libraries().limit(limits=1):  # Threads cost more than they gain, above all on a busy machine.
            return self._forward(flat)

    def _forward(self, flat: np.ndarray) -> np.ndarray:
        units = np.multiply(flat, self._weights["features_extractor.scale"], dtype=np.float32)
        units = units.clip(-LIMIT, LIMIT, out=units).T
        for depth, name in enumerate(self._names):
            units = self._weights[f"{name}.weight"] @ (units.clip(0, np.inf, out=units) if depth else units)
            units += self._weights[f"{name}.bias"][:, None]
        if not self._curves:
            return units
        return np.concatenate([*map(_parabola, np.split(units, len(self._curves)), self._curves)])


def _parabola(shape: np.ndarray, size: int) -> np.ndarray:
    place, spread = (1 + np.tanh(shape / 2)) / 2  # the sigmoid
    distance = np.arange(size, dtype=np.float32)[:, None] - ((size + 1) * place - 1)
    return -0.5 * (distance / (NARROWEST + size / 2 * spread)) ** 2


class Uniforms:
    """The numbers that `torch.rand` gives for a seed, so that a stored run plays as it always has."""

    def __init__(self, seed: int) -> None:
        self._twister = np.random.MT19937()
        np.random.RandomState(self._twister).seed(seed)  # the legacy seeding, which is torch's

    def points(self, count: int, rising: bool) -> np.ndarray:
        """Draw numbers in (0, 1]: just above each of torch's if `rising`, or else 1 less it."""
        steps = (self._twister.random_raw(count) & (_STEPS - 1)).astype(np.float32)
        return (steps + 1 if rising else _STEPS - steps) / _STEPS


class Distribution:
    """For each row, one independent choice per head among the legal actions. Actions are (rows, heads).

    It takes over `logits`, which are (choices, rows). `rising` is passed on to `Uniforms.points`.
    """

    def __init__(self, logits: np.ndarray, mask: np.ndarray, sizes: Sequence[int], rising: bool) -> None:
        legal = mask.T.astype(np.float32, order="C")
        logits += (legal - 1) * ILLEGAL
        heads = [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]
        for head in heads:
            logits[head] -= (best := logits[head].max(axis=0))
            if not np.isfinite(best).all():
                raise ValueError(NOT_A_NUMBER)
        np.exp(np.maximum(logits, _LOWEST, out=logits), out=logits)
        logits *= legal
        self.odds, self._rising = [logits[head] for head in heads], rising

    def sample(self, uniforms: Uniforms) -> np.ndarray:
        """Inverts each row's cumulative sum at a point in (0, total], which no illegal action can own."""
        actions = np.empty((self.odds[0].shape[1], len(self.odds)), np.int64)
        for head, odds in enumerate(self.odds):
            cumulative = _cumulative(odds)
            points = uniforms.points(len(actions), self._rising) * cumulative[-1]
            actions[:, head] = (cumulative < points).sum(axis=0, dtype=np.int32)
        return actions

    def mode(self, uniforms: Uniforms) -> np.ndarray:
        """Each head's likeliest action. It uses up as many numbers as `sample`."""
        uniforms.points(len(self.odds) * self.odds[0].shape[1], self._rising)
        return np.stack([odds.argmax(axis=0) for odds in self.odds], axis=1)


def _cumulative(odds: np.ndarray) -> np.ndarray:
    """`cumsum` takes one column at a time, which is slow for many."""
    if odds.shape[1] <= 4 * _FEW_ROWS:
        return odds.cumsum(axis=0)
    for before, row in pairwise(sums := odds.copy()):
        row += before
    return sums


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
