"""Compiled code is kept on disk, where there is a folder that can be written."""

import hashlib
import os
import pickle
import uuid
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from econ_envs.compiler.fingerprint import Reach, digest, fingerprint, is_foreign, templates_of
from econ_envs.compiler.inlining import INLINED

_SEAL_BYTES = 16


def cached_jit(
    function: Callable[..., Any], *, methods: Sequence[Any] = (), inlined: bool = False, **options: Any
) -> Any:
    """`numba.njit(cache=True)`, but it compiles again if anything that the function reaches has changed.

    So it does if a cached file is damaged, or there is nowhere to keep one. Numba tries `NUMBA_CACHE_DIR`,
    then the source's `__pycache__`, then the user's cache folder. `methods` are those that the
    function can call on its arguments. An `inlined` function compiles sooner, as a mere part of its
    compiled callers, and Python must not call it.
    """
    compiled = numba.njit(**options, **INLINED if inlined else {})(function)
    compiled._cache = _CallersCache() if inlined else _Cache(function, methods, options)
    if not inlined:
        compiled.compile = partial(_with_room, compiled.compile)
    return compiled


def _with_room(function: Callable[..., Any], *arguments: Any) -> Any:
    """Calls from a huge frame, which makes CPython allocate as much again for the frames above it.

    Otherwise it maps and unmaps a chunk of its stack whenever a call crosses into one, which takes a tenth
    of the time of Numba's deep recursion.
    """
    return function(*arguments)


_with_room.__code__ = _with_room.__code__.replace(co_stacksize=2**16)


class SealedFiles:
    """A function's files in the cache, each sealed with a hash of its contents and of its `sources`."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.format: Any = None
        """Numba's folder and format for the function, if there is a folder."""
        if os.path.isfile(function.__code__.co_filename):
            try:
                self.format = CompileResultCacheImpl(function)
            except RuntimeError:
                _warn_once("no folder for the compile cache can be written")

    def read(self, variant: str, sources: str) -> bytes | None:
        """None if the file is missing, stale or damaged."""
        if self.format:
            with suppress(OSError):
                data = self._path(variant).read_bytes()
                seal, code = data[:_SEAL_BYTES], data[_SEAL_BYTES:]
                return code if seal == self._seal(code, sources) else None
        return None

    def write(self, variant: str, sources: str, code: bytes) -> None:
        if not self.format:
            return
        path = self._path(variant)
        unfinished = path.with_name(f"{uuid.uuid4().hex}.tmp")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            unfinished.write_bytes(self._seal(code, sources) + code)
            unfinished.replace(path)
        except OSError as error:
            _warn_once(f"the compile cache cannot be written ({error.strerror})")
            with suppress(OSError):
                unfinished.unlink()

    def _path(self, variant: str) -> Path:
        return Path(self.format.locator.get_cache_path(), f"{self.format.filename_base}.{variant}.nbc")

    def _seal(self, code: bytes, sources: str) -> bytes:
        key = digest(sources, self.format.locator.get_source_stamp())
        return hashlib.blake2b(code, digest_size=_SEAL_BYTES, key=key.encode()).digest()


class _Cache(NullCache):
    """One sealed file for each signature.

    Numba's own cache sees only edits to the function's file. It also writes an index before the code, which
    on a full disk leaves the index pointing to old code.
    """

    def __init__(self, function: Callable[..., Any], methods: Sequence[Any], options: dict[str, Any]) -> None:
        self._function, self._methods, self._files = function, methods, SealedFiles(function)
        self._options = {name: sorted(o) if isinstance(o, set) else o for name, o in options.items()}

    def load_overload(self, signature: Any, context: Any) -> Any:
        self._link(context)
        if code := self._files.read(*self._keys(signature, context.codegen())):
            with suppress(ImportError):  # Code that was run from a path, as by `runpy`, has no module.
                return self._files.format.rebuild(context, pickle.loads(code))
        _forget_callees(self._function, *self._methods)
        return None

    def _link(self, context: Any) -> None:
        """Our own code needs only Numba's runtime. The rest of Numba imports SciPy, which is slow."""
        if any(map(is_foreign, (self._function, *self._methods))):
            context.refresh()
        else:
            rtsys.initialize(context)

    def save_overload(self, signature: Any, result: Any) -> None:
        if (stored := self._files.format) and stored.check_cachable(result):
            self._files.write(*self._keys(signature, result.codegen), dumps(stored.reduce(result)))

    def _keys(self, signature: Any, codegen: Any) -> tuple[str, str]:
        return digest(str(signature), codegen.magic_tuple(), self._options), fingerprint(self._function)


class _CallersCache(NullCache):
    """An inlined function is stored within its callers."""


def _forget_callees(*functions: Callable[..., Any]) -> None:
    """Numba keeps the callees that it has compiled, with the constants that they read at the time."""
    for callee in filter(is_foreign, Reach(*functions).functions):
        if not isinstance(callee, Dispatcher):
            for template in templates_of(callee):
                getattr(template, "_impl_cache", {}).clear()
        elif not isinstance(callee._cache, _Cache | _CallersCache):
            callee.recompile()


@cache
def _warn_once(problem: str) -> None:
    warnings.warn(f"{problem}, so each start is slow: set NUMBA_CACHE_DIR to a writable folder", stacklevel=2)
