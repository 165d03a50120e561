"""A CUDA driver whose device is this processor. The simulator runs rules as Python; with this, numba-cuda
compiles, links, caches and launches them as for a GPU, and their LLVM code runs here, a thread at a time.

`fake_driver.py SCRIPT ARGUMENT...` runs a script with it.
"""

import ctypes
import re
import runpy
import sys
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
from llvmlite import binding as llvm
from numba import cuda
from numba.cuda import codegen, dispatcher
from numba.cuda.cudadrv import devices, driver

REGISTERS = {name: ctypes.c_int32() for name in ("tid", "ntid", "ctaid", "nctaid")}


class Stream(driver.Stream):
    def synchronize(self):
        raise AssertionError("the host waited for a stream")


class Context:
    device = SimpleNamespace(id=0, compute_capability=(9, 0))

    def get_memory_info(self):
        return SimpleNamespace(free=2**33)

    def memalloc(self, size):
        memory = np.full(size, 0xAB, np.uint8)
        return driver.MemoryPointer(self, ctypes.c_void_p(memory.ctypes.data), size, owner=memory)

    def create_external_stream(self, handle):
        return Stream(driver.binding.CUstream(handle))

    def get_legacy_default_stream(self):
        return self.create_external_stream(driver.binding.CU_STREAM_LEGACY)


def install():
    context = Context()
    cuda.is_available = lambda: True
    devices._runtime.get_or_create_context = lambda number: context
    devices._runtime.ensure_context = nullcontext
    driver.host_to_device = driver.device_to_host = _copy
    driver._to_core_stream = lambda stream: stream
    codegen.CUDACodeLibrary.get_cufunc = _load
    dispatcher._Kernel.bind = lambda kernel: kernel.library.get_cubin()
    dispatcher.LaunchConfig, dispatcher.launch = SimpleNamespace, _launch
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    for name, register in REGISTERS.items():
        llvm.add_symbol(f"register_{name}", ctypes.addressof(register))


def _copy(target, source, size, stream=0):
    ends = [
        driver.device_pointer(a) if driver.is_device_memory(a) else a.ctypes.data for a in (target, source)
    ]
    ctypes.memmove(*ends, size)


def _load(library):
    if 0 not in library._cufunc_cache:
        machine = llvm.Target.from_default_triple().create_target_machine(opt=0, jit=True)
        module = llvm.parse_assembly("".join(map(_reader, REGISTERS)))
        for text in reversed(library.llvm_strs):
            module.link_in(llvm.parse_assembly(_for_this_processor(text)))
        engine = llvm.create_mcjit_compiler(module, machine)
        engine.finalize_object()
        library._cufunc_cache[0] = SimpleNamespace(
            kernel=engine.get_function_address(library._entry_name), engine=engine
        )
    return library._cufunc_cache[0]


def _reader(name):
    return f"""@register_{name} = external global i32
        define i32 @read_{name}() {{ %value = load i32, ptr @register_{name}\n ret i32 %value }}\n"""


def _for_this_processor(text):
    text = re.sub(r"^target .*", "", text, flags=re.M)
    text = re.sub(r"llvm\.nvvm\.read\.ptx\.sreg\.(\w+)\.x", r"read_\1", text)
    text = re.sub(r"^define (linkonce_odr )?", "define weak_odr ", text, flags=re.M)
    text = re.sub(r"__nv_isfinited", "finite", text)
    text = re.sub(r"__nv_is(nan|inf)d", r"is\1", text)
    return text.replace("__nv_", "")  # the rest of libdevice has the names of C's library


def _launch(stream, config, address, *arguments):
    assert int(stream) == driver.binding.CU_STREAM_LEGACY
    values = [each if isinstance(each, ctypes._SimpleCData) else ctypes.c_int64(each) for each in arguments]
    kernel = ctypes.CFUNCTYPE(None, *map(type, values))(address)
    REGISTERS["nctaid"].value, REGISTERS["ntid"].value = config.grid[0], config.block[0]
    for REGISTERS["ctaid"].value, REGISTERS["tid"].value in np.ndindex(config.grid[0], config.block[0]):
        kernel(*values)


if __name__ == "__main__":
    install()
    sys.modules["fake_driver"], sys.argv = sys.modules[__name__], sys.argv[1:]
    runpy.run_path(sys.argv[0], run_name="__main__")
