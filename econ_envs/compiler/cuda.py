"""The CUDA back end: the same rules, joined into one kernel that gives each world a thread.

Every array has a copy on the device, which is the current one. The host's copy is updated on demand.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numba import cuda

from econ_envs.compiler._gpu_device import address_of, adopt, device_array, grid, launch
from econ_envs.compiler._gpu_jit import exception_of
from econ_envs.compiler._gpu_memory import Memory
from econ_envs.compiler.cpu import _NO_WORLD, Cpu, _locate
from econ_envs.compiler.kernels import CODES, FAILED, copy_kernel, kernel_for
from econ_envs.compiler.rule import is_rule
from econ_envs.compiler.state import State, is_checked
from econ_envs.compiler.view import table_of, view_type

_FLAGS, _REPORT = slice(0, 1), slice(0, 2)  # parts of the memory


class Cuda(Cpu):
    def __init__(self) -> None:
        if not cuda.is_available():
            raise ValueError("device='cuda' needs an NVIDIA GPU and its driver, and none was found")

    def attach(
        self,
        arrays: Sequence[np.ndarray],
        constants: Sequence[np.ndarray],
        states: Sequence[State] = (),
        by_world: Sequence[np.ndarray] = (),
    ) -> None:
        """The first array comes back with every program. `Memory` explains `states` and `by_world`."""
        self.flags = np.zeros((1, 2), bool)
        """Shared by all worlds. Rules may set `VETOED`, after which none runs until the next `wait`."""
        self.n_worlds, self._count = len(arrays[0]), len(arrays)
        self._memory = Memory([self.flags, *arrays], constants, states, [self.flags, *by_world])
        self._flags = self.expose(self.flags[0])
        self._failures = cuda.to_device(np.zeros(self.n_worlds, np.int64))

    def require_rules(self, hooks: Sequence[Any]) -> None:
        for hook in hooks:
            if not is_rule(hook):
                raise ValueError(
                    f"component {hook.__self__.name} cannot run with device='cuda', "
                    f"because its {hook.__name__} is NumPy code and not a @rule"
                )

    def compile(self, rule: Any) -> None:
        """Rules are compiled together, in `program`."""

    def program(self, rules: Sequence[Any], gates: Sequence[np.ndarray] = ()) -> "_Program":
        return _Program(self, rules)

    def wait(self, rules: Sequence[Any]) -> np.ndarray:
        """Wait for the queued kernels, by one read. Raises what these rules raised, or returns the flags."""
        self._memory.read(_REPORT)
        flags = self.flags[0].copy()
        if flags.any():
            self.flags[:] = False
            self._memory.write(_FLAGS)
        if flags[FAILED]:
            failures = self._failures.copy_to_host()
            self._failures.copy_to_device(np.zeros_like(failures))
            raise _first_error(failures, rules)
        return flags

    def read(self, count: int, worlds: np.ndarray | None = None) -> None:
        """Fetch the first `count` arrays, in all worlds or in those with these indices."""
        self._memory.read(slice(1, 1 + count), self._some(worlds))

    def write(self, count: int, worlds: np.ndarray | None = None) -> None:
        """The reverse of `read`."""
        self._memory.write(slice(1, 1 + count), self._some(worlds))

    @contextmanager
    def on_host(self, *, write: bool, count: int = 0, worlds: np.ndarray | None = None) -> Iterator[None]:
        self.read(count or self._count, worlds)
        try:
            yield
        finally:
            if write:
                self.write(count or self._count, worlds)

    def expose(self, array: np.ndarray) -> Any:
        return self._memory.expose(array)

    def fetch(self, array: np.ndarray) -> np.ndarray:
        if array.size:
            self._memory.read(self._memory.part_of(array))
        return array

    def send(self, array: np.ndarray) -> None:
        if array.size:
            self._memory.write(self._memory.part_of(array))

    def holds(self, values: Any) -> bool:
        return hasattr(values, "__cuda_ndarray__") or hasattr(values, "__cuda_array_interface__")

    def receive(self, array: np.ndarray, values: Any) -> None:
        source = adopt(values)
        if source.dtype.kind not in "iu":
            raise TypeError(f"actions on the GPU must be integers, not {source.dtype}")
        launch(copy_kernel, *grid(len(array)), self.expose(array.reshape(source.shape)), source)

    def clone(self, array: np.ndarray) -> Any:
        fresh = cuda.device_array(array.shape, array.dtype)
        launch(copy_kernel, *grid(len(array)), fresh, self.expose(array))
        return device_array(address_of(fresh), np.empty(array.shape, array.dtype), fresh)

    def _some(self, worlds: np.ndarray | None) -> np.ndarray | None:
        return None if worlds is None or len(np.unique(worlds)) == self.n_worlds else worlds


class _Program:
    """Called with a mask of worlds, it runs its rules and waits for them."""

    def __init__(self, backend: Cuda, rules: Sequence[Any]) -> None:
        self.rules, self._backend, memory = rules, backend, backend._memory
        twins = [memory.twin_state(rule.__self__) for rule in rules]
        named = tuple((view_type(twin), rule.__name__) for twin, rule in zip(twins, rules, strict=True))
        self._kernel = kernel_for(named, any(is_checked(rule.__self__) for rule in rules))
        words = [word for twin in twins for word in table_of(twin, memory.address)]
        self._table = cuda.to_device(np.array(words, np.int64))
        self._mask, self._sent = cuda.device_array(backend.n_worlds, np.bool_), b""

    def __call__(self, selected: np.ndarray) -> None:
        self.queue(selected)
        self._backend.wait(self.rules)

    def queue(self, selected: np.ndarray) -> None:
        if self._sent != (wanted := selected.tobytes()):
            self._mask.copy_to_device(selected)
            self._sent = wanted
        backend = self._backend
        launch(self._kernel, *grid(len(selected)), self._table, self._mask, backend._flags, backend._failures)


def _first_error(failures: np.ndarray, rules: Sequence[Any]) -> BaseException:
    """That of the earliest rule, in the lowest world."""
    worlds = np.flatnonzero(failures)
    world = worlds[np.argmin(failures[worlds] // CODES)]
    index, code = divmod(int(failures[world]), CODES)
    error: Any = exception_of(code)
    _locate(error, rules, np.where(np.arange(len(rules)) == index, world, _NO_WORLD))
    return error
