"""The step of torch's Adam, compiled, on parameters that lie in one array."""

from itertools import accumulate

import numpy as np
import torch
from torch import Tensor

from econ_baselines.ppo._matrices import kernel

_MOMENTS = "exp_avg", "exp_avg_sq"


class FlatAdam:
    """Moves the parameters into `values`. Their gradients and the optimiser's state become views too."""

    def __init__(self, parameters: list[Tensor], optimizer: torch.optim.Optimizer) -> None:
        self._parameters, self._optimizer = parameters, optimizer
        starts = accumulate((parameter.numel() for parameter in parameters), initial=0)
        self._starts = dict(zip(parameters, starts, strict=False))
        self.values = np.concatenate([parameter.detach().numpy().ravel() for parameter in parameters])
        self.gradient, self._moments = (
            np.zeros_like(self.values),
            np.zeros((2, len(self.values)), np.float32),
        )
        self._steps = np.zeros(len(parameters), np.float32)
        self._state: object = None
        for parameter in parameters:
            parameter.data, parameter.grad = (self._view(a, parameter) for a in (self.values, self.gradient))

    def part(self, flat: np.ndarray, parameters: list[Tensor]) -> np.ndarray:
        """Return the entries of neighbouring parameters in an array like `values`, joined row by row."""
        start, size = self._starts[parameters[0]], sum(parameter.numel() for parameter in parameters)
        return flat[start : start + size].reshape(-1, *parameters[0].shape[1:])

    def gather(self, pieces: np.ndarray, count: int) -> None:
        """Set the gradient to the sum of the pieces over `count`, and clear them."""
        _gather(self.gradient, pieces, np.float32(1 / count))

    def step(self, max_norm: float) -> None:
        if self._optimizer.state is not self._state:  # loading replaces it
            self._adopt_state()
        self._steps += 1
        group = self._optimizer.param_groups[0]
        settings = tuple(map(float, (group["lr"], *group["betas"], group["eps"], max_norm, self._steps[0])))
        _step(self.values, self.gradient, *self._moments, settings)

    def _adopt_state(self) -> None:
        self._state = state = self._optimizer.state
        for parameter, step in zip(self._parameters, torch.from_numpy(self._steps), strict=True):
            views = {
                name: self._view(flat, parameter) for name, flat in zip(_MOMENTS, self._moments, strict=True)
            }
            for name, view in ({"step": step} | views).items():
                view[...] = state[parameter].get(name, 0)
                state[parameter][name] = view

    def _view(self, flat: np.ndarray, parameter: Tensor) -> Tensor:
        return torch.from_numpy(self.part(flat, [parameter]))


@kernel
def _gather(gradient: np.ndarray, pieces: np.ndarray, share: float) -> None:
    gradient.fill(0)
    for piece in range(len(pieces)):
        for k in range(len(gradient)):
            gradient[k] += share * pieces[piece, k]
            pieces[piece, k] = 0


@kernel
def _step(
    values: np.ndarray,
    gradient: np.ndarray,
    means: np.ndarray,
    squares: np.ndarray,
    settings: tuple[float, ...],
) -> None:
    lr, beta1, beta2, epsilon, max_norm, steps = settings
    norm = 0.0
    for slope in gradient:
        norm += slope * slope
    shrink = np.float32(min(1.0, max_norm / (np.sqrt(norm) + 1e-6)))
    rate, unbias = np.float32(lr / (1 - beta1**steps)), np.float32((1 - beta2**steps) ** -0.5)
    for k in range(len(values)):
        slope = shrink * gradient[k]
        means[k] += np.float32(1 - beta1) * (slope - means[k])
        squares[k] += np.float32(1 - beta2) * (slope * slope - squares[k])
        values[k] -= rate * means[k] / (np.sqrt(squares[k]) * unbias + np.float32(epsilon))
