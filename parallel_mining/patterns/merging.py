"""Sorting more itemsets than memory holds: sorted runs wait in scratch space and are merged in rounds."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.cluster.spool import Spool
from parallel_mining.kernels.arrays import Array, nbytes
from parallel_mining.kernels.listing import Batch
from parallel_mining.kernels.merging import LEFT, MERGED, RIGHT, merge_itemsets
from parallel_mining.patterns.listing import empty_batch, joined, part_of

# A merge holds about three chunks for each of its runs.
CHUNK_BYTES = 1 << 18
MOST_RUNS = 32
# Of the memory budget; two rounds' runs exist at a time.
RUNS_SHARE = 1 / 8


def merged(sorted_batches: Iterable[Batch], job: Job) -> Iterator[Batch]:
    """The itemsets of batches that are each in the fixed order, all in that order. Not collective."""
    batches = iter(sorted_batches)
    firsts = deque(islice(batches, 2))
    if len(firsts) < 2:
        yield from firsts
        return
    # Each of the two is let go once it is stored.
    runs = _stored(([batch] for batch in chain((firsts.popleft() for _ in range(2)), batches)), job)
    while len(runs) > MOST_RUNS:
        job.journal.show("sorting")
        groups = [runs[start : start + MOST_RUNS] for start in range(0, len(runs), MOST_RUNS)]
        runs = _stored(map(_merge_all, groups), job)
    yield from _merge_all(runs)


def refitted(
    batches: Iterable[Batch], widths: Array | None, most_itemsets: int, room: int
) -> Iterator[Batch]:
    """The same itemsets in order, in batches that come near these limits and keep to them.

    Without `widths`, each item takes 1 of the room.
    """
    held: list[Batch] = []
    n_held = used = 0
    for batch in batches:
        ends = batch.rows.offsets
        if widths is not None:
            ends = np.append(0, np.add.reduceat(widths.take(batch.rows.items), ends[:-1]).cumsum())
        start = 0
        while start < len(batch.counts):
            fitting = int(np.searchsorted(ends, ends[start] + room - used, "right")) - 1
            stop = max(min(fitting, start + most_itemsets - n_held), start + (not held))
            held.append(part_of(batch, start, stop))
            n_held, used, start = n_held + stop - start, used + ends[stop] - ends[start], stop
            if stop < len(batch.counts):
                yield joined(held)
                held, n_held, used = [], 0, 0
    if held:
        yield joined(held)


def _stored(runs: Iterable[Iterable[Batch]], job: Job) -> list[Iterator[Batch]]:
    chunks: Spool[Batch] = Spool(int(job.memory * RUNS_SHARE))
    stored: list[Iterator[Batch]] = []
    for run in runs:
        first = len(chunks)
        for chunk in chain.from_iterable(map(_in_chunks, run)):
            chunks.append(chunk)
        stored.append(map(chunks.__getitem__, range(first, len(chunks))))
    return stored


def _in_chunks(batch: Batch) -> Iterator[Batch]:
    """Copies of about `CHUNK_BYTES` each, which hold on to no more memory than they need."""
    n_itemsets = len(batch.counts)
    step = -(-n_itemsets // max(round(nbytes(batch) / CHUNK_BYTES), 1))
    return (joined([part_of(batch, start, start + step)]) for start in range(0, n_itemsets, step))


def _merge_all(runs: Sequence[Iterator[Batch]]) -> Iterator[Batch]:
    if len(runs) == 1:
        return runs[0]
    return _merge_two([_merge_all(runs[: len(runs) // 2]), _merge_all(runs[len(runs) // 2 :])])


def _merge_two(runs: Sequence[Iterator[Batch]]) -> Iterator[Batch]:
    heads, places = [next(run) for run in runs], np.zeros(3, np.int64)
    both = _room_after(heads)
    while True:
        ended = merge_itemsets(heads[LEFT], heads[RIGHT], both, places)
        if ended == MERGED:
            if places[MERGED]:
                yield part_of(both, 0, places[MERGED])
            both = _room_after(heads)
        elif following := next(runs[ended], None):
            heads[ended] = following
        else:
            break
        places[ended] = 0
    other = LEFT + RIGHT - ended
    if places[MERGED]:
        yield part_of(both, 0, places[MERGED])
    yield part_of(heads[other], places[other], len(heads[other].counts))
    yield from runs[other]


def _room_after(heads: Sequence[Batch]) -> Batch:
    """An empty chunk in which any itemset of these fits. Offsets and counts get a quarter of its bytes each."""
    longest = max(head.rows.lengths.max() for head in heads)
    return empty_batch(CHUNK_BYTES // 32, max(CHUNK_BYTES // 6, longest))
