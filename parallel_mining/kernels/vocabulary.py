"""Numbering labels, and bringing rows of such numbers into their final form."""

from typing import NamedTuple

import numpy as np

from parallel_mining.kernels.arrays import Bytes, Int32s, Int64s, Rows, Texts
from parallel_mining.kernels.hashing import EMPTY_SLOT, MULTIPLIER, absorb, empty_slots, hash_run, scramble
from parallel_mining.kernels.intrinsics import (
    VECTOR_CELLS,
    add_where_above,
    broadcast,
    load,
    load_word,
    multiply_high,
    shift_right,
    store,
)
from parallel_mining.kernels.runs import copy_exactly, copy_items
from parallel_mining.kernels.sorting import sort_run
from parallel_mining.kernels.toolchain.calling import inline, kernel

NO_ITEM = -1
# Ranking is quadratic, so longer rows are sorted.
LONGEST_RANKED = 256
# A short label's key is its bytes and then a 1, so equal keys mean equal labels. A longer one's is a negative hash.
WORD_BYTES, LONGEST_IN_KEY, SIGN_BIT = 8, 7, -(2**63)


class Vocabulary(NamedTuple):
    """A hash table of the first `size[0]` strings of `texts`. The caller sees that there is room."""

    texts: Texts
    keys: Int64s
    slots: Int32s
    size: Int64s

    @classmethod
    def with_room(cls, n_labels: int, n_bytes: int) -> Vocabulary:
        texts = Texts(np.zeros(n_labels + 1, np.int64), np.empty(n_bytes, np.uint8))
        return cls(texts, np.empty(n_labels, np.int64), empty_slots(n_labels), np.zeros(1, np.int64))

    @property
    def known(self) -> Texts:
        offsets = self.texts.offsets[: self.size[0] + 1]
        return Texts(offsets, self.texts.utf8[: offsets[-1]])


@inline
def is_long_label(texts: Texts, label: int, utf8: Bytes, start: int, stop: int) -> bool:
    first = texts.offsets[label]
    if texts.offsets[label + 1] - first != stop - start:
        return False
    last = stop - start - WORD_BYTES
    differences = load_word(texts.utf8, first + last) ^ load_word(utf8, start + last)
    place = 0
    while place < last:
        differences |= load_word(texts.utf8, first + place) ^ load_word(utf8, start + place)
        place += WORD_BYTES
    return differences == 0


@inline
def long_key(utf8: Bytes, start: int, stop: int) -> int:
    """Long labels are read a word at a time. The last word may overlap the one before it."""
    state = absorb(stop - start, load_word(utf8, stop - WORD_BYTES))
    while start < stop - WORD_BYTES:
        state = absorb(state ^ shift_right(state, 32), load_word(utf8, start))
        start += WORD_BYTES
    return state | SIGN_BIT


@inline
def intern(vocabulary: Vocabulary, utf8: Bytes, start: int, stop: int, first_bytes: int) -> int:
    """The id of the label `utf8[start:stop]`, whose first bytes are as `load_word` gives them. A new one is added."""
    texts, keys, slots, size = vocabulary
    if stop - start > LONGEST_IN_KEY:
        key = long_key(utf8, start, stop)
    else:
        end_bit = 1 << 8 * (stop - start)
        key = first_bytes & (end_bit - 1) | end_bit
    # Only the top bits of the product depend on a short label's last bytes, and `slot_of` takes lower ones.
    slot = multiply_high(key * MULTIPLIER, len(slots))
    while slots[slot] != EMPTY_SLOT:
        if keys[slots[slot]] == key and (key > 0 or is_long_label(texts, slots[slot], utf8, start, stop)):
            return slots[slot]
        slot = (slot + 1) & (len(slots) - 1)
    label = slots[slot] = size[0]
    keys[label], size[0] = key, label + 1
    first = texts.offsets[label]
    copy_exactly(utf8, start, stop, texts.utf8, first)
    texts.offsets[label + 1] = first + stop - start
    return label


@kernel
def intern_all(vocabulary: Vocabulary, labels: Texts, ids: Int32s) -> None:
    """The id of each label; `NO_ITEM` for an empty one."""
    for label in range(len(ids)):
        start, stop = labels.offsets[label], labels.offsets[label + 1]
        first_bytes = 0
        for place in range(min(stop - start, LONGEST_IN_KEY)):
            first_bytes |= labels.utf8[start + place] << 8 * place
        ids[label] = intern(vocabulary, labels.utf8, start, stop, first_bytes) if start < stop else NO_ITEM


@kernel
def translate_and_count(rows: Rows, ids: Int32s, first_row: int, last_row_of: Int32s, counts: Int64s) -> None:
    """Replace each entry by its id, in place, dropping `NO_ITEM` and repeats within a row."""
    offsets, items = rows
    start = n_kept = 0
    for row in range(len(offsets) - 1):
        for position in range(start, offsets[row + 1]):
            item = ids[items[position]]
            if item != NO_ITEM and last_row_of[item] != first_row + row:
                last_row_of[item] = first_row + row
                counts[item] += 1
                items[n_kept] = item
                n_kept += 1
        start, offsets[row + 1] = offsets[row + 1], n_kept


@inline
def sort_by_rank(items: Int32s, start: int, stop: int, scratch: Int32s) -> None:
    """Place each distinct item by counting the smaller ones. With no branches, it beats insertion."""
    length, first_rank = stop - start, LONGEST_RANKED
    copy_items(items, start, stop, scratch, 0)
    for first in range(0, length, VECTOR_CELLS):
        cells, ranks = load(scratch, first), broadcast(0)
        for place in range(length):
            ranks = add_where_above(ranks, cells, scratch[place])
        store(scratch, first_rank + first, ranks)
    for place in range(length):
        items[start + scratch[first_rank + place]] = scratch[place]


@kernel
def renumber_and_sort(rows: Rows, new_ids: Int32s, scratch: Int32s) -> None:
    """`scratch` has twice `LONGEST_RANKED` places."""
    offsets, items = rows
    for position in range(len(items)):
        items[position] = new_ids[items[position]]
    for row in range(len(offsets) - 1):
        if offsets[row + 1] - offsets[row] <= LONGEST_RANKED:
            sort_by_rank(items, offsets[row], offsets[row + 1], scratch)
        else:
            sort_run(items, offsets[row], offsets[row + 1])


@kernel
def fingerprint_rows(rows: Rows, first_row: int) -> int:
    """A hash of rows and their positions that can be combined across blocks by exclusive or."""
    fingerprint = 0
    for row in range(len(rows.offsets) - 1):
        content = hash_run(rows.items, rows.offsets[row], rows.offsets[row + 1])
        fingerprint ^= scramble(absorb(scramble(content), first_row + row))
    return fingerprint
