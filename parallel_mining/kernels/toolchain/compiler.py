"""A program that compiles one kernel module with numba and writes the object file to standard output.

It runs with `-P`, since another copy of pmine in the working folder would be compiled in place of this one.
"""

import ctypes
import gc
import importlib
import os
import sys
from typing import Any, get_args, get_origin

import llvmlite.binding as llvm
import numba
from numba import types

from parallel_mining.kernels.toolchain.avx2 import prefer_avx2_twins
from parallel_mining.kernels.toolchain.cache import symbol_of, target_machine
from parallel_mining.kernels.toolchain.calling import INLINED, Kernel, layout_of
from parallel_mining.kernels.toolchain.lowering import INTRINSICS, OPTIONS


def numba_type(kind: Any) -> Any:
    if layout := layout_of(kind):
        return types.Array(numba.from_dtype(layout.dtype), layout.ndim, "C")
    if get_origin(kind) is tuple:
        return types.UniTuple(types.int64, len(get_args(kind)))
    if hasattr(kind, "_fields"):
        return types.BaseTuple.from_types(
            [numba_type(field) for field in kind.__annotations__.values()], kind
        )
    return {int: types.int64, float: types.float64, None: types.none}[kind]


def bind_callees() -> None:
    """Point every name by which a kernel calls a helper or an intrinsic at its numba counterpart."""
    prefer_avx2_twins()
    counterparts = {id(function): numba.njit(forceinline=True, **OPTIONS)(function) for function in INLINED}
    counterparts |= {id(declaration): code for declaration, code in INTRINSICS.items()}
    for name, module in list(sys.modules.items()):
        if name.startswith("parallel_mining.kernels."):
            names = vars(module)
            names |= {
                key: counterparts[id(value)] for key, value in names.items() if id(value) in counterparts
            }


def compile_kernel(kernel: Kernel[..., Any]) -> Any:
    """The kernel's optimised LLVM module, with the kernel as its only visible symbol."""
    parameters = tuple(map(numba_type, kernel.parameter_types))
    dispatcher = numba.njit(numba_type(kernel.return_type)(*parameters), **OPTIONS)(kernel.function)
    code = llvm.parse_assembly(dispatcher.inspect_llvm(parameters))
    entry = code.get_function(dispatcher.overloads[parameters].fndesc.llvm_func_name)
    entry.name = symbol_of(kernel.function.__module__, kernel.function.__name__)
    for symbol in (*code.functions, *code.global_variables):
        if not symbol.is_declaration and symbol.name != entry.name:
            symbol.linkage = "internal"
    passes = llvm.create_new_module_pass_manager()
    passes.add_global_dead_code_eliminate_pass()
    passes.run(code, llvm.create_pass_builder(target_machine(), llvm.create_pipeline_tuning_options()))
    return code


def require_standalone(code: Any) -> None:
    """Cached code runs without numba's runtime, so it may call the C library only."""
    for function in code.functions:
        name = function.name
        if function.is_declaration and not name.startswith("llvm.") and not hasattr(ctypes.CDLL(None), name):
            raise TypeError(f"a kernel needs {name} from numba's runtime")


def compile_module(name: str) -> bytes:
    kernels = [
        value
        for value in vars(importlib.import_module(name)).values()
        if isinstance(value, Kernel) and value.function.__module__ == name
    ]
    bind_callees()
    linked, *others = map(compile_kernel, kernels)
    for code in others:
        linked.link_in(code)
    require_standalone(linked)
    return target_machine().emit_object(linked)


if __name__ == "__main__":
    # numba leaves much garbage, and this process is too short-lived to gain from collecting any of it.
    gc.disable()
    sys.stdout.buffer.write(compile_module(sys.argv[1]))
    sys.stdout.flush()
    os._exit(0)
