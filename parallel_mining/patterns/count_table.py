"""The counts of all itemsets of a result, within reach of every rank: once a node, or else in scratch space.

`Lookup` searches unexpanded segments of any size. Rules ask for several counts each, and need a hash table.
"""

import hashlib
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.cluster.spool import Spool, using_scratch_space
from parallel_mining.errors import InputError
from parallel_mining.kernels.arrays import Array, fresh_pages
from parallel_mining.kernels.count_table import (
    BUCKET_BYTES,
    BUCKET_SLOTS,
    BUCKET_WORDS,
    IN_MEMORY,
    SLOT_BYTES,
    CountTable,
    Entries,
    fill_part,
    key_itemsets,
)
from parallel_mining.kernels.listing import Batch

# Parts of the memory budget.
PART_SHARE = 1 / 4
ENTRIES_SHARE = 1 / 8
LARGEST_PART_BYTES = 1 << 34
SLOTS_PER_ITEMSET = 2
# Two of a billion itemsets share a key once in 37 tries.
MOST_TRIES = 8


@contextmanager
def count_table(
    job: Job, itemsets: Callable[[], Iterable[Batch]], n_itemsets: int, n_items: int
) -> Iterator[CountTable]:
    """A table of the itemsets that the ranks list between them, which may repeat. Collective."""
    team = job.team
    table_bytes = n_itemsets * SLOTS_PER_ITEMSET * SLOT_BYTES
    part_bytes = min(int(job.memory * PART_SHARE), LARGEST_PART_BYTES)
    fits = table_bytes <= part_bytes * job.n_sharing
    n_parts = team.size if fits else -(-table_bytes // part_bytes)
    for seed in range(MOST_TRIES):
        item_keys = random_keys(seed, n_items)
        parts = _Parts(job, [team.rank] if fits else range(n_parts))
        for entries in team.pooled(_entries_by_part(batch, item_keys, n_parts) for batch in itemsets()):
            parts.add(entries)
        part_size = SLOTS_PER_ITEMSET * max(team.gather(parts.most_entries())) // BUCKET_SLOTS + 1
        with ExitStack() as stack:
            if fits:
                slots = stack.enter_context(team.concatenated(list(parts.filled(part_size)), np.int64))
                table = CountTable(item_keys, slots, n_parts, part_size, IN_MEMORY)
            else:
                with using_scratch_space():
                    file = stack.enter_context(tempfile.TemporaryFile())
                    file.writelines(part.data for part in parts.filled(part_size))
                    file.flush()
                table = CountTable(item_keys, np.empty(0, np.int64), n_parts, part_size, file.fileno())
            if all(team.gather(parts.keys_differ)):
                del parts
                yield table
                return
    raise InputError("this result gives an itemset two counts; mine it again")


def for_one_thread(table: CountTable) -> CountTable:
    return table if table.file == IN_MEMORY else table._replace(slots=np.empty(BUCKET_WORDS, np.int64))


def random_keys(seed: int, n_items: int) -> Array:
    return np.frombuffer(hashlib.shake_128(bytes([seed])).digest(8 * n_items), np.int64)


class _Parts:
    """The entries of the parts that this rank builds."""

    def __init__(self, job: Job, numbers: Iterable[int]) -> None:
        self.keys_differ = True
        self._entries: Spool[Entries] = Spool(int(job.memory * ENTRIES_SHARE))
        self._places: dict[int, list[int]] = {number: [] for number in numbers}
        self._n_entries = dict.fromkeys(self._places, 0)

    def add(self, entries_by_part: dict[int, Entries]) -> None:
        for number in entries_by_part.keys() & self._places.keys():
            self._places[number].append(len(self._entries))
            self._entries.append(entries_by_part[number])
            self._n_entries[number] += len(entries_by_part[number].keys)

    def most_entries(self) -> int:
        return max(self._n_entries.values())

    def filled(self, part_size: int) -> Iterator[Array]:
        for places in self._places.values():
            slots = fresh_pages(part_size * BUCKET_BYTES).view(np.int64)
            for place in places:
                self.keys_differ &= bool(fill_part(self._entries[place], slots))
            yield slots


def _entries_by_part(batch: Batch, item_keys: Array, n_parts: int) -> dict[int, Entries]:
    keys, parts = np.empty_like(batch.counts), np.empty(len(batch.counts), np.int32)
    key_itemsets(item_keys, batch.rows, n_parts, keys, parts)
    if n_parts == 1:
        return {0: Entries(keys, batch.counts.copy())}
    order = parts.argsort()
    groups = np.split(order, np.flatnonzero(np.diff(parts[order])) + 1)
    return {int(parts[group[0]]): Entries(keys[group], batch.counts[group]) for group in groups}
