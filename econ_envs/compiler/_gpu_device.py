"""Where a GPU and Numba's simulator differ: launching, addresses, and arrays for users."""

import ctypes
from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import config, cuda

SIMULATED = bool(config.ENABLE_CUDASIM)
STREAM = 1  # the legacy default stream, as the CUDA array interface numbers it
BLOCKS = 128  # about one for each multiprocessor of a large GPU. Numba warns of fewer
MOST_THREADS = 64  # in a block


def grid(n_worlds: int) -> tuple[int, int]:
    """Blocks, and threads in each, for a thread a world. A small batch has small blocks, to spread out."""
    threads = min(MOST_THREADS, 1 << (max(1, n_worlds // BLOCKS).bit_length() - 1))
    return -(-n_worlds // threads), threads


def launch(kernel: Any, blocks: int, threads: int, *arguments: Any) -> None:
    """Queue a kernel on `STREAM`. It must ignore spare blocks."""
    if SIMULATED:
        kernel[blocks, threads](*arguments)
    else:
        kernel[max(blocks, BLOCKS), threads, cuda.legacy_default_stream()](*arguments)


def address_of(array: Any) -> int:
    return array.ctypes.data if SIMULATED else array.__cuda_array_interface__["data"][0]


def device_array(address: int, like: np.ndarray, owner: Any) -> Any:
    """Memory of `owner`, with the shape and strides of `like`. It tells other libraries of `STREAM`."""
    if SIMULATED:
        array = cuda.devicearray.FakeCUDAArray(
            array_at(address, like.shape, like.strides, like.dtype), STREAM
        )
        array.owner = owner
        return array
    described: dict[str, Any] = {"shape": like.shape, "strides": like.strides, "typestr": like.dtype.str}
    described |= {"data": (address, False), "stream": STREAM, "version": 3}
    return cuda.from_cuda_array_interface(described, owner, sync=False)


def adopt(values: Any) -> Any:
    """A user's device array, ready to be read on `STREAM`."""
    if SIMULATED:
        return values
    described = values.__cuda_array_interface__
    return cuda.from_cuda_array_interface(described, values, sync=described.get("stream") != STREAM)


def array_at(address: int, shape: Sequence[int], strides: Sequence[int], dtype: np.dtype) -> np.ndarray:
    """The simulator's device memory, as an array."""
    if 0 in shape:
        return np.empty(shape, dtype)
    extent = dtype.itemsize + sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))
    memory = memoryview((ctypes.c_char * extent).from_address(address))
    return np.ndarray(shape, dtype, memory, strides=strides)
