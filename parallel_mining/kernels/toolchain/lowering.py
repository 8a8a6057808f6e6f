"""LLVM code for the declarations in `kernels/intrinsics.py`. Only the compiler's process imports this."""

import operator
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, overload, register_model

from parallel_mining.kernels import intrinsics
from parallel_mining.kernels.toolchain.cache import processor

# With numba's runtime off there is no reference counting, and allocating in a kernel is a compile error.
OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
# These processors have pext, but in microcode, at hundreds of cycles.
SLOW_PEXT = ("bdver4", "znver1", "znver2")

WORD = ir.IntType(intrinsics.WORD_BITS)
WORDS = ir.VectorType(WORD, intrinsics.LANES)
INT32 = ir.IntType(32)
LANE_NUMBERS = ir.VectorType(INT32, intrinsics.LANES)
CELLS = ir.VectorType(INT32, intrinsics.VECTOR_CELLS)
FLAGS = ir.VectorType(ir.IntType(1), intrinsics.LANES)
FLAG_BITS = ir.IntType(intrinsics.LANES)
BYTES = ir.VectorType(ir.IntType(8), intrinsics.VECTOR_BITS // 8)

INTRINSICS: dict[Callable[..., Any], Any] = {}


class VectorType(types.Type):  # type: ignore[misc]
    pass


vector = VectorType("Vector")
word = types.int64
register_model(VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, WORDS))


def lowers(declaration: Callable[..., Any]) -> Callable[[Any], None]:
    return lambda typer: INTRINSICS.update({declaration: intrinsic(typer)})


def call(builder: Any, name: str, returned: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(returned, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def element_pointer(context: Any, builder: Any, kinds: Any, arguments: Any, checked: bool = True) -> Any:
    """The address of `arguments[0][arguments[1]]`."""
    array_type, index_type = kinds[:2]
    array = context.make_array(array_type)(context, builder, arguments[0])
    index = context.cast(builder, arguments[1], index_type, types.intp)
    checked = checked and context.enable_boundscheck
    return cgutils.get_item_pointer(context, builder, array_type, array, [index], boundscheck=checked)


def value_intrinsic(signature: Any, emit: Callable[..., Any]) -> Any:
    """The typing and code of an intrinsic that needs only the builder and its arguments."""
    return signature, lambda _context, builder, _signature, arguments: emit(builder, *arguments)


# numba's own indexing tests each index for being negative, which lengthens inner loops and stops them from
# vectorising. These two match one-dimensional arrays more closely than numba's, and so take their place.
INDEXED_TYPES = (types.uint8, types.int32, types.int64, types.float64)


def read_element(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(element_pointer(context, builder, signature.args, arguments))


def write_element(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    value = context.cast(builder, arguments[2], signature.args[2], signature.args[0].dtype)
    builder.store(value, element_pointer(context, builder, signature.args, arguments))


for element_type in INDEXED_TYPES:
    lower_builtin(operator.getitem, element_type[::1], types.Integer)(read_element)
    lower_builtin(operator.setitem, element_type[::1], types.Integer, types.Any)(write_element)


def lower_wrapping(method: str) -> None:
    """numba lets LLVM assume that signed integers never overflow, but hashes rely on their wrapping."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return getattr(builder, method)(*arguments)

    for name in (f"__{method}__", f"__i{method}__"):
        lower_builtin(getattr(operator, name), word, word)(emit)


for method in ("add", "sub", "mul"):
    lower_wrapping(method)


def load_unaligned(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    pointer = element_pointer(context, builder, signature.args, arguments)
    loaded = context.get_value_type(signature.return_type)
    return builder.load(builder.bitcast(pointer, loaded.as_pointer()), align=1)


lowers(intrinsics.load)(lambda _typing, words, position: (vector(words, word), load_unaligned))
lowers(intrinsics.load_word)(lambda _typing, utf8, position: (word(utf8, word), load_unaligned))


def store_vector(builder: Any, value: Any, pointer: Any) -> None:
    builder.store(value, builder.bitcast(pointer, value.type.as_pointer()), align=1)


@lowers(intrinsics.store)
def store(_typing: Any, words: Any, position: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        store_vector(builder, arguments[2], element_pointer(context, builder, signature.args, arguments))

    return types.none(words, word, vector), emit


@lowers(intrinsics.store_lanes)
def store_lanes(_typing: Any, array: Any, position: Any, value: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, (value, lanes) = element_pointer(context, builder, signature.args, arguments), arguments[2:]
        stored = ir.VectorType(context.get_data_type(array.dtype), WORDS.count)
        if "+avx512f" in processor()[1]:
            flags = builder.bitcast(builder.trunc(lanes, FLAG_BITS), FLAGS)
            packed = call(builder, "llvm.x86.avx512.mask.compress.v8i64", WORDS, value, WORDS(None), flags)
            store_vector(builder, builder.trunc(packed, stored), pointer)
            return
        for lane in range(WORDS.count):
            builder.store(builder.trunc(builder.extract_element(value, INT32(lane)), stored.element), pointer)
            pointer = builder.gep(pointer, [builder.and_(builder.lshr(lanes, WORD(lane)), WORD(1))])

    return types.none(array, word, vector, word), emit


@lowers(intrinsics.prefetch)
def prefetch(_typing: Any, array: Any, position: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = element_pointer(context, builder, signature.args, arguments, checked=False)
        for_reading, into_all_caches, as_data = INT32(0), INT32(3), INT32(1)
        address = builder.bitcast(pointer, cgutils.voidptr_t)
        call(builder, "llvm.prefetch.p0", ir.VoidType(), address, for_reading, into_all_caches, as_data)

    return types.none(array, word), emit


@lowers(intrinsics.read_file)
def read_file(_typing: Any, array: Any, position: Any, file: Any, n_bytes: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = builder.bitcast(
            element_pointer(context, builder, signature.args, arguments), cgutils.voidptr_t
        )
        return call(builder, "pread", WORD, builder.trunc(arguments[2], INT32), address, *arguments[3:])

    return word(array, word, word, word, word), emit


def splat(builder: Any, value: Any, kind: Any = WORDS) -> Any:
    first_lane = builder.insert_element(kind(None), value, INT32(0))
    return builder.shuffle_vector(first_lane, first_lane, ir.VectorType(INT32, kind.count)(None))


@lowers(intrinsics.broadcast)
def broadcast(_typing: Any, value: Any) -> Any:
    return value_intrinsic(vector(word), splat)


@lowers(intrinsics.lane_sum)
def lane_sum(_typing: Any, value: Any) -> Any:
    return value_intrinsic(
        word(vector), lambda builder, lanes: call(builder, "llvm.vector.reduce.add.v8i64", WORD, lanes)
    )


@lowers(intrinsics.lane_sums)
def lane_sums(_typing: Any, vectors: Any) -> Any:
    def emit(builder: Any, vectors: Any) -> Any:
        sums = cgutils.unpack_tuple(builder, vectors)
        evens, odds = (LANE_NUMBERS(list(range(first, 2 * WORDS.count, 2))) for first in (0, 1))
        while len(sums) > 1:
            sums = [
                builder.add(builder.shuffle_vector(*pair, evens), builder.shuffle_vector(*pair, odds))
                for pair in zip(sums[::2], sums[1::2], strict=True)
            ]
        return sums[0]

    return value_intrinsic(vector(types.UniTuple(vector, WORDS.count)), emit)


@lowers(intrinsics.vector_of)
def vector_of(_typing: Any, words: Any) -> Any:
    def emit(builder: Any, words: Any) -> Any:
        lanes = WORDS(None)
        for lane, value in enumerate(cgutils.unpack_tuple(builder, words)):
            lanes = builder.insert_element(lanes, value, INT32(lane))
        return lanes

    return value_intrinsic(vector(types.UniTuple(word, WORDS.count)), emit)


@lowers(intrinsics.maximum)
def maximum(_typing: Any, left: Any, right: Any) -> Any:
    return value_intrinsic(
        vector(vector, vector), lambda builder, *both: call(builder, "llvm.smax.v8i64", WORDS, *both)
    )


@lowers(intrinsics.lanes_at_least)
def lanes_at_least(_typing: Any, left: Any, right: Any) -> Any:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        return builder.zext(builder.bitcast(builder.icmp_signed(">=", left, right), FLAG_BITS), WORD)

    return value_intrinsic(word(vector, vector), emit)


@lowers(intrinsics.inserted)
def inserted(_typing: Any, cells: Any, cell: Any) -> Any:
    def emit(builder: Any, cells: Any, cell: Any) -> Any:
        cells, new = builder.bitcast(cells, CELLS), splat(builder, builder.trunc(cell, INT32), CELLS)
        moved_up = builder.shuffle_vector(cells, new, CELLS([CELLS.count, *range(CELLS.count - 1)]))
        from_new_on = call(builder, "llvm.smax.v16i32", CELLS, moved_up, new)
        return builder.bitcast(call(builder, "llvm.smin.v16i32", CELLS, cells, from_new_on), WORDS)

    return value_intrinsic(vector(vector, word), emit)


@lowers(intrinsics.add_where_above)
def add_where_above(_typing: Any, counts: Any, cells: Any, cell: Any) -> Any:
    def emit(builder: Any, counts: Any, cells: Any, cell: Any) -> Any:
        bounds = splat(builder, builder.trunc(cell, INT32), CELLS)
        ones = builder.zext(builder.icmp_signed(">", builder.bitcast(cells, CELLS), bounds), CELLS)
        return builder.bitcast(builder.add(builder.bitcast(counts, CELLS), ones), WORDS)

    return value_intrinsic(vector(vector, vector, word), emit)


@lowers(intrinsics.bytes_equal)
def bytes_equal(_typing: Any, value: Any, byte: Any) -> Any:
    def emit(builder: Any, value: Any, byte: Any) -> Any:
        wanted = splat(builder, builder.trunc(byte, BYTES.element), BYTES)
        return builder.bitcast(builder.icmp_unsigned("==", builder.bitcast(value, BYTES), wanted), WORD)

    return value_intrinsic(word(vector, word), emit)


def lower_bytewise(declaration: Callable[..., Any], combine: Callable[..., Any]) -> None:
    def emit(builder: Any, *vectors: Any) -> Any:
        return builder.bitcast(combine(builder, *(builder.bitcast(value, BYTES) for value in vectors)), WORDS)

    lowers(declaration)(lambda _typing, left, right: value_intrinsic(vector(vector, vector), emit))


def multiply_bytes(builder: Any, left: Any, right: Any) -> Any:
    wide = ir.VectorType(ir.IntType(16), BYTES.count)
    product = builder.mul(builder.zext(left, wide), builder.zext(right, wide))
    rounded = builder.udiv(builder.add(product, wide([127] * wide.count)), wide([255] * wide.count))
    return builder.trunc(rounded, BYTES)


lower_bytewise(intrinsics.byte_minimum, lambda builder, *both: call(builder, "llvm.umin.v64i8", BYTES, *both))
lower_bytewise(
    intrinsics.byte_excess, lambda builder, *both: call(builder, "llvm.usub.sat.v64i8", BYTES, *both)
)
lower_bytewise(intrinsics.byte_product, multiply_bytes)


@lowers(intrinsics.popcount)
def popcount(_typing: Any, bits: Any) -> Any:
    kind, name = (vector, "llvm.ctpop.v8i64") if bits == vector else (word, "llvm.ctpop.i64")
    return value_intrinsic(kind(kind), lambda builder, value: call(builder, name, value.type, value))


@lowers(intrinsics.trailing_zeros)
def trailing_zeros(_typing: Any, value: Any) -> Any:
    return value_intrinsic(word(word), lambda builder, value: builder.cttz(value, cgutils.false_bit))


@lowers(intrinsics.shift_right)
def shift_right(_typing: Any, value: Any, places: Any) -> Any:
    return value_intrinsic(word(word, word), lambda builder, value, places: builder.lshr(value, places))


@lowers(intrinsics.multiply_high)
def multiply_high(_typing: Any, left: Any, right: Any) -> Any:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        wide = ir.IntType(2 * WORD.width)
        product = builder.mul(builder.zext(left, wide), builder.zext(right, wide))
        return builder.trunc(builder.lshr(product, wide(WORD.width)), WORD)

    return value_intrinsic(word(word, word), emit)


def extract_bits_natively(_typing: Any, value: Any, mask: Any) -> Any:
    return value_intrinsic(
        word(word, word),
        lambda builder, value, mask: call(builder, "llvm.x86.bmi.pext.64", WORD, value, mask),
    )


def extract_bits_portably(value: int, mask: int) -> int:
    packed = place = 0
    while mask:
        packed |= ((value & mask & -mask) != 0) << place
        place += 1
        mask &= mask - 1
    return packed


if "+bmi2" in processor()[1] and processor()[0] not in SLOW_PEXT:
    lowers(intrinsics.extract_bits)(extract_bits_natively)
else:
    INTRINSICS[intrinsics.extract_bits] = numba.njit(forceinline=True, **OPTIONS)(extract_bits_portably)


def lower_operator(function: Callable[..., Any], instruction: str) -> None:
    def typer(_typing: Any, left: Any, right: Any) -> Any:
        return value_intrinsic(vector(vector, vector), getattr(ir.IRBuilder, instruction))

    lane_by_lane = intrinsic(typer)

    def select(left, right):  # type: ignore[no-untyped-def]  # numba compares this signature with the lambda's
        return (lambda left, right: lane_by_lane(left, right)) if left == right == vector else None

    overload(function, inline="always", jit_options=OPTIONS)(select)


INSTRUCTIONS = {"and": "and_", "or": "or_", "xor": "xor", "add": "add", "lshift": "shl", "rshift": "ashr"}
for method, instruction in INSTRUCTIONS.items():
    lower_operator(getattr(operator, f"__{method}__"), instruction)
    lower_operator(getattr(operator, f"__i{method}__"), instruction)
