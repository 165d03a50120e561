"""Numba's compiler without the work that inlining makes needless, which is a third of a cold start."""

from typing import Any

import llvmlite.binding as llvm
from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _CallerLibrary(JITCodeLibrary):
    """Optimised once, with all that it calls."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _LoopLibrary(_CallerLibrary):
    """Has no machine code. It is optimised alone, as its loops may be vectorised and a method's may not."""

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        shared = (each for each in self._final_module.global_variables if each.linkage == llvm.Linkage.common)
        self._codegen._add_module(llvm.parse_assembly("\n".join(map(str, shared))))  # Numba assigns to these
        self._finalized = True


class _CalleeLibrary(_LoopLibrary):
    def _optimize_final_module(self) -> None:
        """Its caller does."""


class Caller(Compiler):
    """For a function that is called by its address."""

    def __init__(self, typing: Any, target: Any, library: Any, args: Any, *rest: Any) -> None:
        library = self._library_for(args)(target.codegen(), "rules")
        library.enable_object_caching()
        super().__init__(typing, target, library, args, *rest)

    def _library_for(self, args: Any) -> type:
        return _CallerLibrary


class _Callee(Caller):
    def _library_for(self, args: Any) -> type:
        is_method = bool(args) and hasattr(args[0], "all_rules")
        has_arrays = any(isinstance(arg, types.Array) for arg in args)
        return _LoopLibrary if has_arrays and not is_method else _CalleeLibrary


INLINED = {"pipeline_class": _Callee, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
"""Options of `njit`, for a function that only compiled code calls."""
