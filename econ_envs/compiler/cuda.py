"""The CUDA back end: the same rules, joined into one kernel that gives each world a thread.

Every array has a twin on the device, where the truth is. The host's copy is brought up to date on demand.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numba import config, cuda

from econ_envs.compiler.cpu import Cpu
from econ_envs.compiler.kernels import array_at, copy_kernel, kernel_for
from econ_envs.compiler.rule import is_rule
from econ_envs.compiler.view import table_of

THREADS_PER_BLOCK = 64


class Cuda(Cpu):
    can_raise = False

    def __init__(self) -> None:
        if not cuda.is_available():
            raise ValueError("device='cuda' needs an NVIDIA GPU and its driver, and none was found")
        self._hosts: list[np.ndarray] = []
        self._twins: list[Any] = []

    def attach(self, arrays: Sequence[np.ndarray], constants: Sequence[np.ndarray]) -> None:
        self._hosts = sorted(
            (_bytes(array) for array in (*arrays, *constants) if array.size),
            key=lambda host: host.ctypes.data,
        )
        self._starts = [host.ctypes.data for host in self._hosts]
        needed = sum(host.nbytes for host in self._hosts)
        if needed > (free := cuda.current_context().get_memory_info().free):
            raise ValueError(
                f"the batch needs {needed / 2**30:.1f} GiB of GPU memory, but {free / 2**30:.1f} is free"
            )
        self._twins = [cuda.to_device(host) for host in self._hosts]

    def require_rules(self, hooks: Sequence[Any]) -> None:
        for hook in hooks:
            if not is_rule(hook):
                raise ValueError(
                    f"component {hook.__self__.name} cannot run with device='cuda', "
                    f"because its {hook.__name__} is NumPy code and not a @rule"
                )

    def compile(self, rule: Any) -> None:
        """Rules are compiled together, when their program first runs."""

    def program(self, rules: Sequence[Any], gates: Sequence[np.ndarray]) -> Callable[[np.ndarray], None]:
        kernel = kernel_for(rules)
        words = [word for rule in rules for word in table_of(rule.__self__, self._address)]
        table = cuda.to_device(np.array(words, np.int64))
        mask: Any = None
        sent = b""

        def run(selected: np.ndarray) -> None:
            nonlocal mask, sent
            if sent != selected.tobytes():
                mask, sent = cuda.to_device(selected), selected.tobytes()
            kernel[_grid(len(selected))](table, mask)

        return run

    @contextmanager
    def on_host(self, *, write: bool) -> Iterator[None]:
        for host, twin in zip(self._hosts, self._twins, strict=True):
            twin.copy_to_host(host)
        yield
        for host, twin in zip(self._hosts, self._twins, strict=True) if write else ():
            twin.copy_to_device(host)

    def expose(self, array: np.ndarray) -> Any:
        if config.ENABLE_CUDASIM:
            return array_at(self._address(array), array.shape, array.strides, array.dtype)
        described = {"shape": array.shape, "strides": array.strides, "typestr": array.dtype.str, "version": 3}
        return cuda.from_cuda_array_interface(
            described | {"data": (self._address(array), False)}, self._twins
        )

    def fetch(self, array: np.ndarray) -> np.ndarray:
        if array.size:
            self._twins[index := self._index(array)].copy_to_host(self._hosts[index])
        return array

    def send(self, array: np.ndarray) -> None:
        self._twins[index := self._index(array)].copy_to_device(self._hosts[index])

    def holds(self, values: Any) -> bool:
        return hasattr(values, "__cuda_ndarray__") or hasattr(values, "__cuda_array_interface__")

    def receive(self, array: np.ndarray, values: Any) -> None:
        source = values if hasattr(values, "__cuda_ndarray__") else cuda.as_cuda_array(values)
        if source.dtype.kind not in "iu":
            raise TypeError(f"actions on the GPU must be integers, not {source.dtype}")
        copy_kernel[_grid(len(array))](self.expose(array.reshape(source.shape)), source)

    def clone(self, array: np.ndarray) -> Any:
        fresh = cuda.device_array(array.size, array.dtype)
        fresh.copy_to_device(self.expose(array.reshape(-1)))
        return fresh.reshape(array.shape)

    def _index(self, array: np.ndarray) -> int:
        return bisect_right(self._starts, array.ctypes.data) - 1

    def _address(self, array: np.ndarray) -> int:
        """Where an array, or a view of one, starts on the device."""
        if not array.size:
            return 0
        twin = self._twins[index := self._index(array)]
        start = twin.ctypes.data if config.ENABLE_CUDASIM else twin.__cuda_array_interface__["data"][0]
        return start + array.ctypes.data - self._starts[index]


def _bytes(array: np.ndarray) -> np.ndarray:
    return array.reshape(-1).view(np.uint8)


def _grid(threads: int) -> tuple[int, int]:
    return -(-threads // THREADS_PER_BLOCK), min(threads, THREADS_PER_BLOCK)
