"""Models: differentiable functions from inputs in [-1, 1] to a value or a preference for each action."""

from abc import ABC, abstractmethod
from itertools import pairwise
from typing import Annotated, Literal

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from econ_envs.core.settings import Settings

MAX_WEIGHTS = 2**24
MAX_JOINT_INPUTS = 4


class Function(ABC):
    """A model with its weights. `slopes` are some quantity's derivatives by the outputs, (rows, outputs)."""

    weights: np.ndarray
    """One vector, changed in place."""
    default_lr: float
    step_scale = 1.0
    """What a learning rate is multiplied by."""

    def features(self, inputs: np.ndarray) -> np.ndarray:
        """The part of the work that does not depend on the weights."""
        return inputs

    @abstractmethod
    def outputs(self, features: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def gradient(self, features: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """Return the gradient with respect to the weights, summed over the rows."""

    def mark(self, trace: np.ndarray, features: np.ndarray, slopes: np.ndarray) -> None:
        """Enter one row's gradient in an eligibility trace."""
        trace += self.gradient(features[None], slopes[None])


class TileCoding(Settings):
    """A linear model over tile-coded inputs. On a `Discrete` observation it is a table.

    The learning rate is divided by the number of tilings, over all groups.
    """

    tilings: int = Field(default=8, ge=1, le=256)
    """The number of shifted grids over each group of inputs."""
    tiles: int = Field(default=8, ge=1, le=4096)
    """Tiles across the range of one input."""
    groups: tuple[Annotated[tuple[int, ...], Field(min_length=1)], ...] | None = Field(None, min_length=1)
    """The indices of the inputs that are tiled together. By default all, or each alone if over 4."""
    traces: Literal["replacing", "accumulating"] = "replacing"
    """Whether a visit sets a tile's trace to 1, or adds 1 to it."""
    initial_weight: float = 0.0
    """The first weight of every tile. An output starts at this times the number of all tilings."""

    def build(self, n_inputs: int, n_outputs: int, rng: np.random.Generator) -> Function:
        return _Tiles(self, n_inputs, n_outputs)

    def table(self, n_states: int, n_outputs: int) -> Function:
        """Build the model for a one-hot input, with one tiling and a tile for each state."""
        return _Table(self.model_copy(update={"tilings": 1, "tiles": n_states - 1}), 1, n_outputs)


class MLP(Settings):
    """A multilayer perceptron with tanh layers, whose outputs start at 0. Its traces accumulate."""

    hidden: tuple[Annotated[int, Field(ge=1, le=4096)], ...] = Field(default=(32,), max_length=8)
    """The widths of the layers. With none, the model is linear."""

    def build(self, n_inputs: int, n_outputs: int, rng: np.random.Generator) -> Function:
        return _Network((n_inputs, *self.hidden, n_outputs), rng)


class _Tiles(Function):
    """A tile-coded model. Its features are the indices of the active tiles, one in each tiling."""

    default_lr = 0.3

    def __init__(self, settings: TileCoding, n_inputs: int, n_outputs: int) -> None:
        everything = tuple(range(n_inputs))
        groups = settings.groups or ([everything] if n_inputs <= MAX_JOINT_INPUTS else list(zip(everything)))
        if missing := [index for group in groups for index in group if not 0 <= index < n_inputs]:
            raise ValueError(f"groups names input {missing[0]}, but the inputs are 0 to {n_inputs - 1}")
        tilings, side = settings.tilings, settings.tiles + 1  # A shifted grid needs one more tile.
        sizes = [side ** len(group) for group in groups for _ in range(tilings)]
        _check_size(sum(sizes) * n_outputs, "use fewer tiles or tilings, or smaller groups")
        self.weights = np.full(sum(sizes) * n_outputs, float(settings.initial_weight))
        self.step_scale = 1 / len(sizes)
        self._n_outputs, self._tiles, self._replacing = n_outputs, side - 1, settings.traces == "replacing"

        # One axis for each input of each tiling. Odd shifts keep the grids off one diagonal.
        axes = [(index, k, t) for group in groups for t in range(tilings) for k, index in enumerate(group)]
        self._input, place, tiling = np.array(axes).T
        self._shift, self._stride = (2 * place + 1) * tiling % tilings / tilings, side**place
        self._first_axis, self._first_tile = np.flatnonzero(place == 0), np.cumsum([0, *sizes[:-1]])

    def features(self, inputs: np.ndarray) -> np.ndarray:
        cells = (((inputs + 1) * (self._tiles / 2))[:, self._input] + self._shift).astype(np.int64)
        tiles = np.add.reduceat(cells * self._stride, self._first_axis, axis=1) + self._first_tile
        return tiles.astype(np.int32)

    def outputs(self, features: np.ndarray) -> np.ndarray:
        table = self.weights.reshape(-1, self._n_outputs)
        if features.size * self._n_outputs < 2**14:  # Quicker than making the sparse matrix.
            return table[features].sum(axis=1)
        return self._hits(features) @ table

    def gradient(self, features: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        return (self._hits(features).T @ slopes).ravel()

    def mark(self, trace: np.ndarray, features: np.ndarray, slopes: np.ndarray) -> None:
        taken = slopes.nonzero()[0]
        entries = features[:, None] * self._n_outputs + taken
        trace[entries] = slopes[taken] + (0 if self._replacing else trace[entries])

    def _hits(self, features: np.ndarray) -> csr_array:
        starts = np.arange(0, features.size + 1, features.shape[1])
        shape = (len(features), len(self.weights) // self._n_outputs)
        return csr_array((np.ones(features.size), features.ravel(), starts), shape)


class _Table(_Tiles):
    def features(self, inputs: np.ndarray) -> np.ndarray:
        return inputs.argmax(axis=1, keepdims=True)


class _Network(Function):
    default_lr = 0.01

    def __init__(self, widths: tuple[int, ...], rng: np.random.Generator) -> None:
        sizes = [(n_in + 1) * n_out for n_in, n_out in pairwise(widths)]
        _check_size(sum(sizes), "use narrower layers")
        self.weights, self._widths = np.zeros(sum(sizes)), widths[1:]
        self._parts = [slice(*ends) for ends in pairwise(np.cumsum([0, *sizes]).tolist())]
        for layer in self._layers()[:-1]:
            layer[:-1] = rng.normal(0, (len(layer) - 1) ** -0.5, layer[:-1].shape)

    def outputs(self, features: np.ndarray) -> np.ndarray:
        layers = self._layers()
        return _entering(layers, features)[-1] @ layers[-1][:-1] + layers[-1][-1]

    def gradient(self, features: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        layers, parts = self._layers(), []
        for layer, entering in zip(layers[::-1], _entering(layers, features)[::-1], strict=True):
            parts += [slopes.sum(axis=0), (entering.T @ slopes).ravel()]
            if layer is not layers[0]:
                slopes = slopes @ layer[:-1].T * (1 - entering**2)
        return np.concatenate(parts[::-1])

    def _layers(self) -> list[np.ndarray]:
        """Views of the weights. A layer's last row is its bias."""
        return [self.weights[part].reshape(-1, n) for part, n in zip(self._parts, self._widths, strict=True)]


def _entering(layers: list[np.ndarray], inputs: np.ndarray) -> list[np.ndarray]:
    values = [inputs]
    for layer in layers[:-1]:
        values.append(np.tanh(values[-1] @ layer[:-1] + layer[-1]))
    return values


def _check_size(n_weights: int, advice: str) -> None:
    if n_weights > MAX_WEIGHTS:
        raise ValueError(f"the model would pass the limit of {MAX_WEIGHTS:,} weights: {advice}")
