"""Rules compiled again, with one economy's sizes as constants.

A rule reads its sizes from a table. Here it is inlined into a loop over worlds that fills such a table with
constants, so LLVM unrolls its loops, folds its indexing and knows which arrays cannot overlap. Addresses and
real numbers are still read from the rule's own table, so all batches with the same sizes share the code,
and the arithmetic is the same to the last bit.
"""

import pickle
import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import llvmlite.binding as llvm
import numpy as np
from numba.core.compiler_lock import global_compiler_lock

from econ_envs.compiler.cache import SealedFiles
from econ_envs.compiler.fingerprint import digest
from econ_envs.compiler.view import Entry

_MOST_CONSTANT_BYTES = 1024
# By Numba's convention, a status of 0 or -2 is a return, and any other an exception.
_LOOP = """
{constants}
declare i32 @RULE(ptr, ptr, ptr, i64)
define i32 @NAME(ptr %result, ptr %error, ptr %own, i64 %first, i64 %stop, ptr %selected, ptr %gate,
                 ptr %failed_world) {{
  {find_arrays}
  %status = call i32 @loop(ptr %result, ptr %error, ptr %own, i64 %first, i64 %stop, ptr %selected,
                           ptr %gate, ptr %failed_world {arrays})
  ret i32 %status
}}
define internal i32 @loop(ptr noalias %result, ptr noalias %error, ptr noalias %own, i64 %first,
                          i64 %stop, ptr %selected, ptr %gate, ptr %failed_world {arrays}) noinline {{
start:
  %table = alloca i64, i64 {words}
  {fill_table}
  br label %test
test:
  %world = phi i64 [%first, %start], [%following, %next]
  %selected.at = getelementptr i8, ptr %selected, i64 %world
  %gate.at = getelementptr i8, ptr %gate, i64 %world
  %is_selected = load i8, ptr %selected.at
  %is_open = load i8, ptr %gate.at
  %both = and i8 %is_selected, %is_open
  %is_due = icmp ne i8 %both, 0
  br i1 %is_due, label %run, label %next
run:
  %status = call i32 @RULE(ptr %result, ptr %error, ptr %table, i64 %world) alwaysinline
  switch i32 %status, label %raise [i32 0, label %next  i32 -2, label %next]
raise:
  store i64 %world, ptr %failed_world
  ret i32 %status
next:
  %following = add i64 %world, 1
  %more = icmp slt i64 %following, %stop
  br i1 %more, label %test, label %end, !llvm.loop !0
end:
  ret i32 0
}}
!0 = distinct !{{!0, !1, !2}}
!1 = !{{!"llvm.loop.unroll.disable"}}
!2 = !{{!"llvm.loop.vectorize.width", i32 1}}
"""


def specialize(entries: Sequence[Entry], compiled: Any, owner: Callable[[np.ndarray], np.ndarray]) -> int:
    """The address of a loop over worlds for a compiled rule and its table. `owner` finds a view's array."""
    with global_compiler_lock:
        return _compile(_loop(entries, owner), compiled.library, compiled.fndesc)[0]


def _loop(entries: Sequence[Entry], owner: Callable[[np.ndarray], np.ndarray]) -> str:
    arrays: dict[int, str] = {}  # their names, by address
    constants: list[str] = []
    find_arrays: list[str] = []
    fill_table: list[str] = []
    for k, entry in enumerate(entries):
        own_word = f"%own.{k} = getelementptr i64, ptr %own, i64 {k}"
        if isinstance(entry, int):
            word = f"i64 {entry}"
        elif isinstance(entry, float) or not entry.size:
            fill_table += own_word, f"%word.{k} = load i64, ptr %own.{k}"
            word = f"i64 %word.{k}"
        else:
            whole = owner(entry)
            offset = entry.ctypes.data - whole.ctypes.data
            if not entry.flags.writeable and whole.dtype.kind != "f" and whole.nbytes <= _MOST_CONSTANT_BYTES:
                array, content = f"@constant.{k}", "".join(f"\\{byte:02x}" for byte in whole.tobytes())
                constants.append(f'{array} = private constant [{whole.nbytes} x i8] c"{content}", align 8')
            elif (array := arrays.setdefault(whole.ctypes.data, f"%array.{k}")) == f"%array.{k}":
                find_arrays += own_word, f"%view.{k} = load ptr, ptr %own.{k}"
                find_arrays.append(f"{array} = getelementptr i8, ptr %view.{k}, i64 {-offset}")
            fill_table.append(f"%word.{k} = getelementptr i8, ptr {array}, i64 {offset}")
            word = f"ptr %word.{k}"
        fill_table += f"%place.{k} = getelementptr i64, ptr %table, i64 {k}", f"store {word}, ptr %place.{k}"
    return _LOOP.format(
        constants="\n".join(constants),
        words=len(entries),
        arrays="".join(f", ptr noalias {array}" for array in arrays.values()),
        find_arrays="\n".join(find_arrays),
        fill_table="\n".join(fill_table),
    )


@cache
def _compile(loop: str, general: Any, rule: Any) -> tuple[int, Any]:
    """Also the object that keeps the code alive. Its file is sealed with all the LLVM code behind it."""
    codegen, files = general.codegen, SealedFiles(specialize)
    stored = llvm.parse_bitcode(general._get_module_for_linking().as_bitcode())  # as the cache would give it
    source = _without_hints(str(stored))
    variant, seal = digest(loop, rule.qualname, codegen.magic_tuple()), digest(loop, source)
    name = f"specialized_{seal}"
    if code := files.read(variant, seal):
        library = codegen.unserialize_library(pickle.loads(code))
    else:
        module = llvm.parse_assembly(source)
        caller = loop.replace("@NAME", f"@{name}").replace("@RULE", f'@"{rule.llvm_func_name}"')
        library = codegen.create_library(name)
        library.enable_object_caching()
        library.add_llvm_module(llvm.parse_assembly(f'target triple = "{module.triple}"{caller}'))
        library._final_module.link_in(module)
        library.finalize()
        files.write(variant, seal, pickle.dumps(library.serialize_using_object_code()))
    return library.get_pointer_to_function(name), library


def _without_hints(source: str) -> str:
    """Those of `view.py` and `rows.py` suit loops of unknown length, and a table that nobody writes."""
    source = re.sub(r"(?m)^;.*\n| *; preds = .*|, !invariant\.load !\d+", "", source)
    return re.sub(
        r"(?m)^attributes .*", lambda line: re.sub("optsize|noimplicitfloat", "nounwind", line[0]), source
    )
