"""A rank's rows as memberships of one byte, and the weights of fuzzy itemsets in them."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from parallel_mining.cluster.job import Job
from parallel_mining.cluster.resources import MEGABYTE
from parallel_mining.cluster.spool import Spool
from parallel_mining.counting.counter import accumulate, n_counted
from parallel_mining.counting.pairs import NO_PAIRS, Band
from parallel_mining.data.fuzzy_sets import FuzzySets, memberships
from parallel_mining.data.labels import Labels
from parallel_mining.data.split_table import MISSING, Cells, SplitTable, regrouped
from parallel_mining.errors import InputError, LimitError
from parallel_mining.kernels.arrays import Array, aligned_words
from parallel_mining.kernels.byte_tiles import (
    FULL,
    T_NORMS,
    TILE_ROWS,
    Arrangement,
    Pairs,
    weigh_rows,
    weigh_tiles,
)
from parallel_mining.kernels.candidates import Candidates

VECTORS_SHARE = 1 / 4
BLOCK_BYTES = MEGABYTE // 2
# One tile of this many takes 20 MB.
MOST_ITEMS = 10_000
# A block that compresses to more of its size than this is not worth expanding on every pass.
WORTHWHILE_RATIO = 3 / 4
CODEC = pa.Codec("zstd", compression_level=1)


class Fuzzifier(NamedTuple):
    """What turns a table's cells into memberships, and those into the membership of an itemset."""

    sets: FuzzySets
    fuzziness: float
    min_membership: float
    t_norm: str

    def labels_of(self, column: str) -> Labels:
        return Labels.of(f"{column}={name}" for name in self.sets[column]["names"])

    def bytes_of(self, column: str, values: Array) -> Array:
        shares = memberships(values, self.sets[column]["centres"], self.fuzziness)
        return (shares * FULL + 0.5).astype(np.uint8) * (shares >= self.min_membership)


class Block(NamedTuple):
    """`content` is compressed if it is shorter than `n_bytes`."""

    content: Array
    n_bytes: int
    n_rows: int

    def compressed(self) -> Block:
        packed = np.frombuffer(CODEC.compress(self.content, asbytes=True), np.uint8)
        return self._replace(content=packed) if len(packed) <= WORTHWHILE_RATIO * self.n_bytes else self

    def expanded(self) -> Block:
        if len(self.content) == self.n_bytes:
            return self
        return self._replace(content=np.frombuffer(CODEC.decompress(self.content, self.n_bytes), np.uint8))


class ByteVectors:
    """The items are those that weigh `threshold`, in the order of their columns. `weights` are all ranks'.

    Blocks hold tiles of a vector an item, or `by_rows` one row after another. The table's cells are used up.
    """

    def __init__(
        self, job: Job, table: SplitTable, fuzzifier: Fuzzifier, threshold: int, by_rows: bool
    ) -> None:
        """Collective."""
        self._job, self._table, self._fuzzifier = job, table, fuzzifier
        self._kernel = weigh_rows if by_rows else weigh_tiles
        self._tile_rows = 1 if by_rows else TILE_ROWS
        self._common_codes = _common_codes(job, table, threshold)
        labels, columns = self._vectors()
        self.n_vectors, self.allowance = len(labels), int(job.memory * VECTORS_SHARE)
        self.blocks: Spool[Block] = Spool(self.allowance)
        self.bytes_of_rank = self.n_vectors * table.n_rows // job.team.size
        weights = np.zeros(self.n_vectors, np.int64)
        n_tiles = max(BLOCK_BYTES // (TILE_ROWS * max(self.n_vectors, len(table.labels), 1)), 1)
        pieces = regrouped(table.own_cells.drain(), n_tiles * TILE_ROWS)
        for block, block_weights in job.map(self._block_of, pieces):
            self.blocks.append(block)
            weights += block_weights
        frequent = np.flatnonzero(job.team.sum(weights) >= threshold)
        self.labels, self.weights = Labels.of(labels).take(frequent), weights[frequent]
        self._arrangement = Arrangement(
            frequent * self._tile_rows,
            max(self.n_vectors, 1) * self._tile_rows,
            np.array(columns, np.int32)[frequent],
            T_NORMS.index(fuzzifier.t_norm),
        )

    def weigh(
        self, blocks: Iterable[Block], candidates: Candidates, band: Band = NO_PAIRS
    ) -> tuple[int, Array, Array]:
        """The number of rows in these blocks, the band's weights in them, and the candidates'."""
        origins, n_prefix_bytes = band.origins(), (max(candidates.tree.height, 2) + 1) * TILE_ROWS

        def add(block: Block, sums: Array) -> None:
            prefixes = aligned_words(n_prefix_bytes // 8).view(np.uint8)
            prefixes[:TILE_ROWS] = FULL
            pairs, weights = Pairs(band.first_item, origins, sums[: len(band)]), sums[len(band) : -1]
            self._kernel(block.expanded().content, self._arrangement, pairs, candidates, prefixes, weights)
            sums[-1] += block.n_rows

        sums = accumulate(self._job, blocks, add, len(band) + n_counted(candidates) + 1)
        return int(sums[-1]), sums[: len(band)], sums[len(band) : -1]

    def _vectors(self) -> tuple[list[str], list[int]]:
        """The label and the column of each set and each frequent value."""
        labels: list[str] = []
        columns: list[int] = []
        for position, (name, values) in enumerate(self._table.labels.items()):
            if values is not None:
                labels += values.take(self._common_codes[name][: MOST_ITEMS + 1])
            elif name in self._fuzzifier.sets:
                labels += self._fuzzifier.labels_of(name)
            columns += [position] * (len(labels) - len(columns))
            if len(labels) > MOST_ITEMS:
                raise LimitError(
                    f"{self._table.name} has more than the limit of {MOST_ITEMS:,} fuzzy sets and frequent "
                    "values; raise the threshold, or leave columns out with --ignore"
                )
        for label, n_meanings in Counter(labels).most_common(1):
            if n_meanings > 1:
                raise InputError(f"{self._table.name}: {label!r} would name two items; rename a column")
        return labels, columns

    def _block_of(self, cells: Cells) -> tuple[Block, Array]:
        n_rows, numbers, codes = cells.n_rows, iter(cells.numbers), iter(cells.codes)
        n_tiles, n_filled = -(-n_rows // self._tile_rows), 0
        vectors = np.zeros((self.n_vectors, n_tiles * self._tile_rows), np.uint8)
        for name, values in self._table.labels.items():
            column = next(numbers if values is None else codes)
            if values is not None:
                own = (column == self._common_codes[name][:, None]) * np.uint8(FULL)
            elif name in self._fuzzifier.sets:
                own = self._fuzzifier.bytes_of(name, column)
            else:
                continue
            vectors[n_filled : n_filled + len(own), :n_rows] = own
            n_filled += len(own)
        content = aligned_words(-(-vectors.size // 8)).view(np.uint8)[: vectors.size]
        tiles = content.reshape(n_tiles, self.n_vectors, self._tile_rows)
        tiles.swapaxes(0, 1)[:] = vectors.reshape(self.n_vectors, n_tiles, self._tile_rows)
        block = Block(content, len(content), n_rows)
        is_short_of_room = self.bytes_of_rank > self.allowance
        return block.compressed() if is_short_of_room else block, vectors.sum(axis=1, dtype=np.uint32)


def _common_codes(job: Job, table: SplitTable, threshold: int) -> dict[str, Array]:
    """The frequent values of each nominal column. The others never get a vector."""
    counts = {name: np.zeros(len(labels), np.int64) for name, labels in table.nominal_columns.items()}
    for cells in table.own_cells if counts else ():
        for column_counts, codes in zip(counts.values(), cells.codes, strict=True):
            np.add.at(column_counts, codes[codes != MISSING], 1)
    return {
        name: np.flatnonzero(FULL * job.team.sum(own) >= threshold).astype(np.int32)
        for name, own in counts.items()
    }
