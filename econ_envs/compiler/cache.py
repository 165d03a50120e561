"""Compiled code is kept on disk, where there is a folder that can be written."""

import hashlib
import os
import pickle
import uuid
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.dispatcher import Dispatcher
from numba.core.serialize import dumps

from econ_envs.compiler.fingerprint import Reach, digest, fingerprint, is_foreign, templates_of

_SEAL_BYTES = 16


def cached_jit(function: Callable[..., Any], *, methods: Sequence[Any] = (), **options: Any) -> Any:
    """`numba.njit(cache=True)`, but it compiles again if anything that the function reaches has changed.

    So it does if a cached file is damaged, or there is nowhere to keep one. Numba tries `NUMBA_CACHE_DIR`,
    then the source's `__pycache__`, then the user's cache folder. `methods` are those that the
    function can call on its arguments.
    """
    compiled = numba.njit(**options)(function)
    compiled._cache = _Cache(function, methods, options)
    return compiled


class _Cache(NullCache):
    """One file for each signature, sealed with a hash of its contents and of all that it was compiled from.

    Numba's own cache sees only edits to the function's file. It also writes an index before the code, which
    on a full disk leaves the index pointing to old code.
    """

    def __init__(self, function: Callable[..., Any], methods: Sequence[Any], options: dict[str, Any]) -> None:
        self._function, self._methods, self._format = function, methods, None
        self._options = {name: sorted(o) if isinstance(o, set) else o for name, o in options.items()}
        if os.path.isfile(function.__code__.co_filename):
            try:
                self._format = CompileResultCacheImpl(function)
            except RuntimeError:
                _warn_once("no folder for the compile cache can be written")

    def load_overload(self, signature: Any, context: Any) -> Any:
        if self._format:
            context.refresh()
            with suppress(OSError):
                data = self._path(signature, context.codegen()).read_bytes()
                seal, code = data[:_SEAL_BYTES], data[_SEAL_BYTES:]
                if seal == self._seal(code):
                    return self._format.rebuild(context, pickle.loads(code))
        _forget_callees(self._function, *self._methods)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if not (self._format and self._format.check_cachable(result)):
            return
        code, path = dumps(self._format.reduce(result)), self._path(signature, result.codegen)
        partial = path.with_name(f"{uuid.uuid4().hex}.tmp")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(self._seal(code) + code)
            partial.replace(path)
        except OSError as error:
            _warn_once(f"the compile cache cannot be written ({error.strerror})")
            with suppress(OSError):
                partial.unlink()

    def _path(self, signature: Any, codegen: Any) -> Path:
        assert self._format
        variant = digest(str(signature), codegen.magic_tuple(), self._options)
        return Path(self._format.locator.get_cache_path(), f"{self._format.filename_base}.{variant}.nbc")

    def _seal(self, code: bytes) -> bytes:
        assert self._format
        sources = digest(fingerprint(self._function), self._format.locator.get_source_stamp())
        return hashlib.blake2b(code, digest_size=_SEAL_BYTES, key=sources.encode()).digest()


def _forget_callees(*functions: Callable[..., Any]) -> None:
    """Numba keeps the callees that it has compiled, with the constants that they read at the time."""
    for callee in filter(is_foreign, Reach(*functions).functions):
        if not isinstance(callee, Dispatcher):
            for template in templates_of(callee):
                getattr(template, "_impl_cache", {}).clear()
        elif not isinstance(callee._cache, _Cache):
            callee.recompile()


@cache
def _warn_once(problem: str) -> None:
    warnings.warn(f"{problem}, so each start is slow: set NUMBA_CACHE_DIR to a folder that can", stacklevel=2)
