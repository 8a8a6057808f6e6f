"""Quicker code for processors that have AVX2 but cannot count or pack a vector's lanes in one instruction.

Bits are counted by looking up each half of each byte. Splitting the bytes commutes with `&`, so a stride is
four words that are split once: their low halves in the first register and their high halves in the second.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from parallel_mining.kernels import intrinsics, strides
from parallel_mining.kernels.toolchain.cache import processor
from parallel_mining.kernels.toolchain.lowering import (
    INT32,
    LANE_NUMBERS,
    WORD,
    WORDS,
    call,
    element_pointer,
    lowers,
    store_vector,
    value_intrinsic,
    vector,
    word,
)

REGISTER = ir.VectorType(WORD, 4)
REGISTER_BYTES = ir.VectorType(ir.IntType(8), 32)
REGISTER_CELLS = ir.VectorType(INT32, 8)
LOW_HALVES = REGISTER([0x0F0F0F0F0F0F0F0F] * REGISTER.count)
# Each of four registers has 32-bit sums for two strides.
SUMS = types.UniTuple(vector, 2)


def picked(builder: Any, left: Any, right: Any, places: Any) -> Any:
    """The lanes at these places of two vectors laid end to end."""
    return builder.shuffle_vector(left, right, ir.VectorType(INT32, len(places))(list(places)))


def registers(builder: Any, value: Any, kind: Any = REGISTER) -> list[Any]:
    value = builder.bitcast(value, ir.VectorType(kind.element, 2 * kind.count))
    return [picked(builder, value, value, range(first, first + kind.count)) for first in (0, kind.count)]


def joined(builder: Any, first: Any, second: Any) -> Any:
    return builder.bitcast(picked(builder, first, second, range(2 * first.type.count)), WORDS)


def split_bytes(builder: Any, register: Any) -> list[Any]:
    high = builder.lshr(register, REGISTER([4] * REGISTER.count))
    return [builder.and_(register, LOW_HALVES), builder.and_(high, LOW_HALVES)]


def word_counts(builder: Any, low: Any, high: Any) -> Any:
    """One table has 4 plus the bits of a half byte and one has 4 less them, so summing differences adds the two."""
    looked_up = (
        call(
            builder,
            "llvm.x86.avx2.pshuf.b",
            REGISTER_BYTES,
            REGISTER_BYTES([4 + sign * (place % 16).bit_count() for place in range(REGISTER_BYTES.count)]),
            builder.bitcast(halves, REGISTER_BYTES),
        )
        for sign, halves in ((1, low), (-1, high))
    )
    return call(builder, "llvm.x86.avx2.psad.bw", REGISTER, *looked_up)


def narrowed(builder: Any, left: Any, right: Any) -> Any:
    """Small words as 32-bit cells: two of `left`, two of `right`, and then the others likewise."""
    cells = (builder.bitcast(register, REGISTER_CELLS) for register in (left, right))
    packed = call(builder, "llvm.x86.avx2.packusdw", ir.VectorType(ir.IntType(16), 16), *cells)
    return builder.bitcast(packed, REGISTER_CELLS)


def count_bits(_typing: Any, vectors: Any) -> Any:
    """Adding three registers bit by bit leaves two, one of twice the weight, in fewer steps than counting one."""

    def emit(builder: Any, vectors: Any) -> Any:
        plane = [
            part for value in cgutils.unpack_tuple(builder, vectors) for part in registers(builder, value)
        ]
        sums, shift = REGISTER(None), 0
        while plane:
            carries = []
            while len(plane) >= 3:
                first, second, third, *rest = plane
                either = builder.xor(second, third)
                carries.append(builder.or_(builder.and_(second, third), builder.and_(either, first)))
                plane = [builder.xor(either, first), *rest]
            for register in plane:
                counts = word_counts(builder, *split_bytes(builder, register))
                sums = builder.add(sums, builder.shl(counts, REGISTER([shift] * REGISTER.count)))
            plane, shift = carries, shift + 1
        return call(builder, "llvm.vector.reduce.add.v4i64", WORD, sums)

    return value_intrinsic(word(vectors), emit)


def stride_words(_typing: Any) -> Any:
    return value_intrinsic(word(), lambda _builder: WORD(REGISTER.count))


def load_stride(_typing: Any, words: Any, position: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = element_pointer(context, builder, signature.args, arguments)
        register = builder.load(builder.bitcast(pointer, REGISTER.as_pointer()), align=1)
        return joined(builder, *split_bytes(builder, register))

    return vector(words, word), emit


def no_sums(_typing: Any) -> Any:
    return value_intrinsic(SUMS(), lambda _builder: ir.ArrayType(WORDS, SUMS.count)(None))


def sum_registers(builder: Any, sums: Any) -> list[Any]:
    return [
        register
        for value in cgutils.unpack_tuple(builder, sums)
        for register in registers(builder, value, REGISTER_CELLS)
    ]


def add_counts(_typing: Any, sums: Any, eight: Any, shifts: Any) -> Any:
    def emit(builder: Any, sums: Any, eight: Any, shifts: Any) -> Any:
        shifts, _ = registers(builder, shifts)
        shifts, strides_left = narrowed(builder, shifts, shifts), iter(cgutils.unpack_tuple(builder, eight))
        added = []
        for register in sum_registers(builder, sums):
            two = [word_counts(builder, *registers(builder, next(strides_left))) for _ in range(2)]
            added.append(builder.add(register, builder.shl(narrowed(builder, *two), shifts)))
        return cgutils.pack_array(builder, [joined(builder, *added[:2]), joined(builder, *added[2:])])

    return value_intrinsic(SUMS(SUMS, types.UniTuple(vector, WORDS.count), vector), emit)


def totals(_typing: Any, sums: Any) -> Any:
    def emit(builder: Any, sums: Any) -> Any:
        def folded(left: Any, right: Any, places: tuple[int, ...], distance: int) -> Any:
            partners = [place + distance for place in places]
            return builder.add(picked(builder, left, right, places), picked(builder, left, right, partners))

        first, second, third, fourth = sum_registers(builder, sums)
        evens, first_halves = (0, 2, 8, 10, 4, 6, 12, 14), (0, 1, 2, 3, 8, 9, 10, 11)
        low, high = folded(first, second, evens, 1), folded(third, fourth, evens, 1)
        return builder.zext(folded(low, high, first_halves, 4), WORDS)

    return value_intrinsic(vector(SUMS), emit)


def packing_order(builder: Any, lanes: Any, n_lanes: int) -> Any:
    """The order of a register's cells that brings these of its `n_lanes` to the front, from a table."""
    n_cells, orders = REGISTER_CELLS.count, bytearray()
    for chosen in range(1 << n_lanes):
        orders.extend(sorted(range(n_cells), key=lambda cell: ~chosen >> cell * n_lanes // n_cells & 1))
    table = cgutils.global_constant(builder, "packing_orders", cgutils.make_bytearray(orders))
    row = ir.VectorType(ir.IntType(8), n_cells)
    order = builder.load(
        builder.gep(builder.bitcast(table, row.as_pointer()), [lanes], source_etype=row), align=1
    )
    return builder.zext(order, REGISTER_CELLS)


def store_lanes(_typing: Any, array: Any, position: Any, value: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, (value, lanes) = element_pointer(context, builder, signature.args, arguments), arguments[2:]
        is_narrow = array.dtype == types.int32
        parts = (
            [builder.trunc(value, LANE_NUMBERS)] if is_narrow else registers(builder, value, REGISTER_CELLS)
        )
        n_lanes = WORDS.count // len(parts)
        for cells in parts:
            chosen, lanes = builder.and_(lanes, WORD((1 << n_lanes) - 1)), builder.lshr(lanes, WORD(n_lanes))
            order = packing_order(builder, chosen, n_lanes)
            store_vector(builder, call(builder, "llvm.x86.avx2.permd", REGISTER_CELLS, cells, order), pointer)
            pointer = builder.gep(pointer, [builder.ctpop(chosen)])

    return types.none(array, word, vector, word), emit


def prefer_avx2_twins() -> None:
    features = processor()[1].split(",")
    if "+avx2" in features and "+avx512vpopcntdq" not in features:
        for twin in (count_bits, stride_words, load_stride, no_sums, add_counts, totals):
            lowers(getattr(strides, twin.__name__))(twin)
    if "+avx2" in features and "+avx512f" not in features:
        lowers(intrinsics.store_lanes)(store_lanes)
