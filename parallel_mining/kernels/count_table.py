"""A hash table of itemsets' counts, in which a subset is found without reading its items.

An itemset's key is the XOR of its items' random keys. Building checks that no two counts share a key, and
only itemsets of the table are asked for, so every answer is exact.
"""

from typing import NamedTuple

from parallel_mining.kernels.arrays import Int32s, Int64s, Rows
from parallel_mining.kernels.intrinsics import (
    broadcast,
    lanes_at_least,
    load,
    prefetch,
    read_file,
    shift_right,
    trailing_zeros,
)
from parallel_mining.kernels.toolchain.calling import inline, kernel

IN_MEMORY = -1
SLOT_WORDS = 2
SLOT_BYTES = 8 * SLOT_WORDS
# A bucket fills a cache line and is searched without a branch. Few are full.
BUCKET_SLOTS = 4
BUCKET_WORDS = BUCKET_SLOTS * SLOT_WORDS
BUCKET_BYTES = BUCKET_SLOTS * SLOT_BYTES
LANES_OF_KEYS = 0b01010101
LOW_HALF = (1 << 32) - 1
LOOK_AHEAD = 16


class CountTable(NamedTuple):
    """Equal parts end to end, each of `part_size` buckets. A slot is a key and a count, which is 0 if it is free.

    A full bucket overflows into the next. If the table is in a `file`, `slots` is room for the one bucket that
    a thread has read.
    """

    item_keys: Int64s
    slots: Int64s
    n_parts: int
    part_size: int
    file: int


class Entries(NamedTuple):
    keys: Int64s
    counts: Int64s


@inline
def key_of(item_keys: Int64s, itemsets: Rows, row: int) -> int:
    key = 0
    for position in range(itemsets.offsets[row], itemsets.offsets[row + 1]):
        key ^= item_keys[itemsets.items[position]]
    return key


@inline
def part_of_key(key: int, n_parts: int) -> int:
    return shift_right(shift_right(key, 32) * n_parts, 32)


@inline
def home_of_key(key: int, part_size: int) -> int:
    return shift_right((key & LOW_HALF) * part_size, 32)


@inline
def expect(table: CountTable, key: int) -> None:
    bucket = part_of_key(key, table.n_parts) * table.part_size + home_of_key(key, table.part_size)
    prefetch(table.slots, bucket * BUCKET_WORDS)


@inline
def count_of(table: CountTable, key: int) -> int:
    """0 if the itemset is missing."""
    first, bucket = part_of_key(key, table.n_parts) * table.part_size, home_of_key(key, table.part_size)
    while True:
        start = (first + bucket) * BUCKET_WORDS
        if table.file != IN_MEMORY:
            if read_file(table.slots, 0, table.file, BUCKET_BYTES, 8 * start) != BUCKET_BYTES:
                return 0
            start = 0
        words, keys = load(table.slots, start), broadcast(key)
        matches = lanes_at_least(words, keys) & lanes_at_least(keys, words) & LANES_OF_KEYS
        # The first match counts: the empty itemset's key is also that of the free slots after it.
        if matches:
            return table.slots[start + trailing_zeros(matches) + 1]
        if table.slots[start + BUCKET_WORDS - 1] == 0:
            return 0
        bucket = bucket + 1 if bucket + 1 < table.part_size else 0


@kernel
def key_itemsets(item_keys: Int64s, itemsets: Rows, n_parts: int, keys: Int64s, parts: Int32s) -> None:
    for row in range(len(keys)):
        keys[row] = key_of(item_keys, itemsets, row)
        parts[row] = part_of_key(keys[row], n_parts)


@kernel
def fill_part(entries: Entries, slots: Int64s) -> int:
    """Returns whether each key has one count. The part must have room to spare."""
    keys, counts = entries
    part_size = len(slots) // BUCKET_WORDS
    for entry in range(len(keys)):
        prefetch(slots, home_of_key(keys[min(entry + LOOK_AHEAD, len(keys) - 1)], part_size) * BUCKET_WORDS)
        word = home_of_key(keys[entry], part_size) * BUCKET_WORDS
        while slots[word + 1] and slots[word] != keys[entry]:
            word = word + SLOT_WORDS if word + SLOT_WORDS < len(slots) else 0
        if slots[word + 1] and slots[word + 1] != counts[entry]:
            return False
        slots[word], slots[word + 1] = keys[entry], counts[entry]
    return True
