"""The two decorators of kernel modules, and the call from Python into compiled code.

Importing numba takes longer than mining a few million rows, so a warm run never does: it loads cached
machine code and calls it through ctypes, which also releases the GIL.
"""

import ctypes
import functools
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, get_args

from parallel_mining.kernels.arrays import Layout
from parallel_mining.kernels.toolchain.cache import address_of

# numba's calling convention reports "returned a value" as 0 and "returned None" as -2.
RETURNED_NORMALLY = (0, -2)
ReturnedWords = ctypes.c_int64 * 8
# An array is passed as two owners, its size, item size and address, and then its shape and strides.
ARRAY_HEADER_WORDS = 5
NO_OWNER = 0

INLINED: list[Callable[..., Any]] = []
# What loading and compiling kernels has taken in this process so far.
SPENT_LOADING = {"wall_seconds": 0.0, "cpu_seconds": 0.0}
_one_loader = threading.Lock()


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Mark a function that only kernels call. It is compiled into each of them."""
    INLINED.append(function)
    return function


class Kernel[**Parameters, Returned]:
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
    def _native(self) -> tuple[Callable[..., int], Callable[[Any, list[Any]], None]]:
        """The machine code, whose first two parameters take its result and its exception, and its flattener."""
        with _loading():
            words = [word for kind in self.parameter_types for word in _word_types(kind)]
            signature = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, *words)
            address = address_of(self.function.__module__, self.function.__name__)
            return signature(address), _tuple_flattener(self.parameter_types)

    def __call__(self, *arguments: Parameters.args, **_: Parameters.kwargs) -> Returned:
        native, flatten = self._native
        returned = ReturnedWords()
        words: list[Any] = [returned, ReturnedWords()]
        flatten(arguments, words)
        if native(*words) not in RETURNED_NORMALLY:
            raise RuntimeError(f"the kernel {self.function.__name__} raised an exception")
        values: Any = None
        if self.return_type is int:
            values = returned[0]
        elif self.return_type is not None:
            values = tuple(returned[: len(get_args(self.return_type))])
        return values


kernel = Kernel


@contextmanager
def _loading() -> Iterator[None]:
    with _one_loader:
        started, cpu_at_start = time.perf_counter(), time.thread_time()
        yield
        SPENT_LOADING["wall_seconds"] += time.perf_counter() - started
        SPENT_LOADING["cpu_seconds"] += time.thread_time() - cpu_at_start


def layout_of(kind: Any) -> Layout | None:
    """The layout of an array annotation; None for any other."""
    return kind.__metadata__[0] if hasattr(kind, "__metadata__") else None


def _word_types(kind: Any) -> list[Any]:
    """The machine words that numba passes for one argument."""
    if layout := layout_of(kind):
        return [ctypes.c_int64] * (ARRAY_HEADER_WORDS + 2 * layout.ndim)
    if kind in (int, float):
        return [ctypes.c_int64 if kind is int else ctypes.c_double]
    return [word for field in kind.__annotations__.values() for word in _word_types(field)]


def _flattener(kind: Any) -> Callable[[Any, list[Any]], None]:
    """What appends the values of those words to a list."""
    if layout := layout_of(kind):
        dtype, ndim = layout

        def flatten_array(array: Any, words: list[Any]) -> None:
            if array.dtype != dtype or array.ndim != ndim or not array.flags.c_contiguous:
                raise TypeError(f"expected a contiguous {layout}, not {array.dtype}{array.shape}")
            words += (
                NO_OWNER,
                NO_OWNER,
                array.size,
                array.itemsize,
                array.ctypes.data,
                *array.shape,
                *array.strides,
            )

        return flatten_array
    if kind in (int, float):
        return lambda number, words: words.append(number)
    return _tuple_flattener(kind.__annotations__.values())


def _tuple_flattener(kinds: Iterable[Any]) -> Callable[[Any, list[Any]], None]:
    flatteners = list(map(_flattener, kinds))

    def flatten_tuple(values: Any, words: list[Any]) -> None:
        for flatten, value in zip(flatteners, values, strict=True):
            flatten(value, words)

    return flatten_tuple
