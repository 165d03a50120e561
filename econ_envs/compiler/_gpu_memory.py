"""A batch's arrays in one allocation on the GPU, so that any run of them moves in one transfer.

Most are interleaved: an element of one world lies beside the same element of the next. Neighbouring threads
then read neighbouring addresses.
"""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numba import cuda

from econ_envs.compiler._gpu_device import SIMULATED, address_of, device_array, launch
from econ_envs.compiler._gpu_jit import cached_kernel
from econ_envs.compiler.state import State, members
from econ_envs.compiler.view import entries_of

ALIGNMENT = 128  # bytes of a cache line
LANES = 2 if SIMULATED else 64  # threads that pack one world


class Memory:
    """A `part` is a slice of `arrays`.

    Those in `by_world` keep the host's layout, as do those of which `states` hold a view that needs it.
    """

    def __init__(
        self,
        arrays: Sequence[np.ndarray],
        constants: Sequence[np.ndarray],
        states: Sequence[State],
        by_world: Sequence[np.ndarray],
    ) -> None:
        self._hosts = hosts = [*arrays, *constants]
        self._sorted = sorted((host.ctypes.data, index) for index, host in enumerate(hosts) if host.size)
        self._starts = [0, *accumulate(-(-host.nbytes // ALIGNMENT) * ALIGNMENT for host in hosts)]
        entries = (entry for state in states for entry in entries_of(state))
        views = [entry for entry in entries if isinstance(entry, np.ndarray) and entry.size]
        by_world = [*by_world, *(v for v in views if not _survives_interleaving(v, hosts[self._index(v)]))]
        self._interleaved = set(range(len(arrays))) - set(map(self._index, by_world))
        if (needed := self._starts[-1]) > (free := cuda.current_context().get_memory_info().free):
            raise ValueError(
                f"the batch needs {needed / 2**30:.1f} GiB of GPU memory, but {free / 2**30:.1f} is free"
            )
        self._mirror = np.zeros(needed, np.uint8)  # on the host, laid out as on the device
        self._twins = [self.twin(host) for host in hosts]
        for host, twin in zip(hosts, self._twins, strict=True):
            twin[...] = host
        self._device = cuda.to_device(self._mirror)
        self._places = cuda.to_device(np.array([self._place(i) for i in range(len(arrays))], np.int64))

    def twin(self, view: np.ndarray) -> np.ndarray:
        """The same elements in the mirror, and so with the strides that they have on the device."""
        if not view.size:
            return view
        host = self._hosts[index := self._index(view)]
        offset, strides = view.ctypes.data - host.ctypes.data, view.strides
        if index in self._interleaved:
            offset, strides = offset * len(host), (host.itemsize, *(s * len(host) for s in strides[1:]))
        return np.ndarray(view.shape, view.dtype, self._mirror, self._starts[index] + offset, strides)

    def twin_state(self, state: State) -> State:
        """What rules are compiled for: the state with twins for arrays."""
        twin = object.__new__(type(state))
        vars(twin).update(vars(state))
        for name, value in members(state):
            if isinstance(value, State | np.ndarray):
                vars(twin)[name] = self.twin_state(value) if isinstance(value, State) else self.twin(value)
        return twin

    def address(self, twin: np.ndarray) -> int:
        return address_of(self._device) + twin.ctypes.data - self._mirror.ctypes.data if twin.size else 0

    def expose(self, view: np.ndarray) -> Any:
        return device_array(self.address(twin := self.twin(view)), twin, self._device)

    def part_of(self, view: np.ndarray) -> slice:
        return slice(index := self._index(view), index + 1)

    def read(self, part: slice, worlds: np.ndarray | None = None) -> None:
        """Bring the host's arrays up to date, in all worlds or in those with these indices."""
        if worlds is None:
            span = self._span(part)
            self._device[span].copy_to_host(self._mirror[span])
            for host, twin in zip(self._hosts[part], self._twins[part], strict=True):
                host[...] = twin
            return
        rows = [_rows(host) for host in self._hosts[part]]
        ends = list(accumulate(row.shape[1] for row in rows))
        parcel = cuda.device_array((len(worlds), ends[-1]), np.uint8)
        self._pack(part, worlds, parcel, unpack=False)
        for row, values in zip(rows, np.split(parcel.copy_to_host(), ends[:-1], axis=1), strict=True):
            row[worlds] = values

    def write(self, part: slice, worlds: np.ndarray | None = None) -> None:
        """The reverse of `read`."""
        if worlds is None:
            for host, twin in zip(self._hosts[part], self._twins[part], strict=True):
                twin[...] = host
            span = self._span(part)
            self._device[span].copy_to_device(self._mirror[span])
        else:
            parcel = np.concatenate([_rows(host)[worlds] for host in self._hosts[part]], axis=1)
            self._pack(part, worlds, cuda.to_device(np.ascontiguousarray(parcel)), unpack=True)

    def _pack(self, part: slice, worlds: np.ndarray, parcel: Any, *, unpack: bool) -> None:
        chosen = cuda.to_device(np.ascontiguousarray(worlds, np.int64))
        launch(pack_kernel, len(worlds), LANES, self._device, self._places[part], chosen, parcel, unpack)

    def _place(self, index: int) -> tuple[int, ...]:
        """Its start, the strides of worlds and of elements, and the bytes of an element and of a world."""
        host = self._hosts[index]
        size, width = host.itemsize, host.nbytes // len(host)
        strides = (size, size * len(host)) if index in self._interleaved else (width, size)
        return self._starts[index], *strides, size, width

    def _span(self, part: slice) -> slice:
        return slice(self._starts[part.start or 0], self._starts[part.stop])

    def _index(self, view: np.ndarray) -> int:
        return self._sorted[bisect_right(self._sorted, (view.ctypes.data, len(self._hosts))) - 1][1]


def _survives_interleaving(view: np.ndarray, host: np.ndarray) -> bool:
    """Whether it picks whole elements, the same in each world. Bytes that are seen as words do not."""
    return view.itemsize == host.itemsize and (len(host) == 1 or view.strides[0] == host.strides[0])


def _rows(host: np.ndarray) -> np.ndarray:
    return host.reshape(len(host), host.size // len(host)).view(np.uint8)


@cached_kernel
def pack_kernel(memory: Any, places: Any, worlds: Any, parcel: Any, unpack: bool) -> None:
    """A block copies the bytes of one world to a row of the parcel, or back."""
    row, first = cuda.blockIdx.x, 0
    if row < len(worlds):
        for array in range(len(places)):
            start = places[array, 0] + places[array, 1] * worlds[row]
            stride, size, width = places[array, 2], places[array, 3], places[array, 4]
            for byte in range(cuda.threadIdx.x, width, cuda.blockDim.x):
                at = start + byte // size * stride + byte % size
                if unpack:
                    memory[at] = parcel[row, first + byte]
                else:
                    parcel[row, first + byte] = memory[at]
            first += width
