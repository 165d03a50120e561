"""`cuda.jit` with what it lacks: a sealed cache, checked indices, and exceptions that can be told apart."""

import pickle
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any
from unittest.mock import patch

from numba import cuda
from numba.core.caching import NullCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.serialize import dumps

from econ_envs.compiler._gpu_device import SIMULATED
from econ_envs.compiler.cache import SealedFiles
from econ_envs.compiler.fingerprint import Reach, digest, fingerprint, is_foreign, templates_of

if not SIMULATED:
    from numba.cuda.core.callconv import _MinimalCallHelper
    from numba.cuda.dispatcher import _Kernel
    from numba.cuda.target import CUDATargetContext

_exceptions: dict[int, tuple[type[BaseException], tuple[Any, ...]]] = {}


def code_of(kind: type[BaseException] | None, arguments: tuple[Any, ...] | None, _place: Any = None) -> int:
    """A number for an exception, the same in every process. Numba's own start again in each function."""
    kind, arguments = kind or RuntimeError, arguments or ()
    code = 1 << 30 | zlib.crc32(repr((kind, arguments)).encode()) >> 2
    _exceptions[code] = kind, arguments
    return code


def exception_of(code: int) -> BaseException:
    kind, arguments = _exceptions.get(code, (RuntimeError, (f"error {code} in compiled code",)))
    return kind(*arguments)


def cached_kernel(function: Callable[..., Any], *variant: object) -> Any:
    """A kernel that is kept on disk. `variant` must sum up all the rules that it calls."""
    kernel = cuda.jit(function)
    if not SIMULATED:
        kernel._cache = _KernelCache(function, variant)
    return kernel


@contextmanager
def compiling(rules: Sequence[Any], *, checked: bool) -> Iterator[None]:
    """Within it, compiled code raises the numbers of `code_of` and, if `checked`, checks its indices."""
    callees = Reach(*rules).functions
    with global_compiler_lock, ExitStack() as stack:
        _forget(callees if checked else filter(is_foreign, callees))
        stack.enter_context(patch.object(_MinimalCallHelper, "_add_exception", staticmethod(code_of)))
        if checked:
            stack.enter_context(patch.object(CUDATargetContext, "enable_boundscheck", True))
            stack.callback(_forget, callees)
        yield


def _forget(callees: Iterable[Any]) -> None:
    """Numba keeps one form of each callee, with or without checks, and with the constants that it read."""
    for callee in callees:
        vars(callee).pop("_CUDATypingContext__dispatcher", None)  # of a helper under `njit`
        for template in templates_of(callee):
            getattr(template, "_impl_cache", {}).clear()


class _KernelCache(NullCache):
    """A sealed file holds Numba's form of a kernel, and the exceptions that it can raise."""

    def __init__(self, function: Callable[..., Any], variant: object) -> None:
        self._function, self._variant, self._files = function, variant, SealedFiles(function)

    def load_overload(self, signature: Any, context: Any) -> Any:
        if not (code := self._files.read(*self._keys(signature, context.codegen()))):
            return None
        kernel, exceptions = pickle.loads(code)
        _exceptions.update(exceptions)
        return _Kernel._rebuild(**kernel)

    def save_overload(self, signature: Any, kernel: Any) -> None:
        if not kernel.library._linking_files:  # which Numba cannot store
            text = "".join(kernel.library.llvm_strs)
            exceptions = {code: raised for code, raised in _exceptions.items() if str(code) in text}
            self._files.write(
                *self._keys(signature, kernel.codegen), dumps((kernel._reduce_states(), exceptions))
            )

    def _keys(self, signature: Any, codegen: Any) -> tuple[str, str]:
        sources = digest(fingerprint(self._function), Path(__file__).read_bytes(), version("numba-cuda"))
        return digest(str(signature), codegen.magic_tuple(), self._variant), sources
