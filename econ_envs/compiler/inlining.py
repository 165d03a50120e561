"""How Numba compiles a function that only compiled code calls. It needs no machine code of its own."""

from typing import Any

import llvmlite.binding as llvm
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _Callee(Compiler):
    def __init__(self, typing: Any, target: Any, library: Any, args: Any, *rest: Any) -> None:
        is_method = bool(args) and hasattr(args[0], "all_rules")
        library = (_MethodLibrary if is_method else _FunctionLibrary)(target.codegen(), "callee")
        super().__init__(typing, target, library, args, *rest)


class _FunctionLibrary(JITCodeLibrary):
    """A plain function is still optimised alone, as its loops may be vectorised and a method's may not."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        shared = (each for each in self._final_module.global_variables if each.linkage == llvm.Linkage.common)
        self._codegen._add_module(llvm.parse_assembly("\n".join(map(str, shared))))  # Numba assigns to these
        self._finalized = True


class _MethodLibrary(_FunctionLibrary):
    def _optimize_final_module(self) -> None:
        """Its caller does."""


INLINED = {"pipeline_class": _Callee, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
"""Options for `njit`."""
