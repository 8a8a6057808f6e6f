"""The two decorators of kernel modules, and the call from Python into compiled code.

Importing numba takes longer than mining a few million rows, so a warm run never does: it loads cached
machine code and calls it through ctypes, which also releases the GIL.
"""

import ctypes
import functools
from collections.abc import Callable
from typing import Any, Generic, ParamSpec, TypeVar, get_args

from parallel_mining.kernels.arrays import Layout
from parallel_mining.kernels.toolchain.cache import address_of

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")
Function = TypeVar("Function", bound=Callable[..., Any])

# numba's calling convention reports "returned a value" as 0 and "returned None" as -2.
RETURNED_NORMALLY = (0, -2)
MOST_RETURNED_WORDS = 8

INLINED: list[Callable[..., Any]] = []


def inline(function: Function) -> Function:
    """Mark a function that only kernels call. It is compiled into each of them."""
    INLINED.append(function)
    return function


class Kernel(Generic[Parameters, Returned]):
    """A compiled function, typed by its annotations.

    It takes integers, floats, the array types of `kernels.arrays` and named tuples of these, by position.
    It returns None, an integer or a tuple of integers. Indexes are never negative and never checked, and
    arithmetic on words wraps around.
    """

    def __init__(self, function: Callable[Parameters, Returned]) -> None:
        self.function = function
        self.parameter_types = [kind for name, kind in function.__annotations__.items() if name != "return"]
        self.return_type = function.__annotations__["return"]

    @functools.cached_property
    def _native(self) -> Callable[..., int]:
        address = address_of(self.function.__module__, self.function.__name__)
        return ctypes.CFUNCTYPE(ctypes.c_int32)(address)

    def __call__(self, *arguments: Parameters.args, **_: Parameters.kwargs) -> Returned:
        returned = (ctypes.c_int64 * MOST_RETURNED_WORDS)()
        flattened: list[Any] = [returned, ctypes.byref(ctypes.c_void_p())]
        for kind, argument in zip(self.parameter_types, arguments, strict=True):
            _flatten(kind, argument, flattened)
        if self._native(*flattened) not in RETURNED_NORMALLY:
            raise RuntimeError(f"the kernel {self.function.__name__} raised an exception")
        values: Any = None
        if self.return_type is int:
            values = returned[0]
        elif self.return_type is not None:
            values = tuple(returned[: len(get_args(self.return_type))])
        return values


kernel = Kernel


def layout_of(kind: Any) -> Layout | None:
    """The layout of an array annotation; None for any other."""
    return kind.__metadata__[0] if hasattr(kind, "__metadata__") else None


def _flatten(kind: Any, argument: Any, flattened: list[Any]) -> None:
    """Append the machine words that numba passes for one argument."""
    if kind is int:
        flattened.append(ctypes.c_int64(argument))
    elif kind is float:
        flattened.append(ctypes.c_double(argument))
    elif layout := layout_of(kind):
        if (argument.dtype, argument.ndim) != layout or not argument.flags.c_contiguous:
            raise TypeError(f"expected a contiguous {layout}, not {argument.dtype}{argument.shape}")
        no_owner = (0, 0)
        header = (*no_owner, argument.size, argument.itemsize, argument.ctypes.data)
        flattened.extend(map(ctypes.c_int64, (*header, *argument.shape, *argument.strides)))
    else:
        for field_kind, field in zip(kind.__annotations__.values(), argument, strict=True):
            _flatten(field_kind, field, flattened)
