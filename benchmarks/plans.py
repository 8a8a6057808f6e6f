"""The planner beside each forced plan on every cell, and the tile kernel beside a bare loop."""

import timeit

import numpy as np

import parallel_mining as pm
from benchmarks.cells import CLASSIC, LARGE
from benchmarks.measure import fastest, generated, public_data, require_equal, row, table
from parallel_mining.counting.bit_vectors import prefix_cache
from parallel_mining.counting.candidates import candidates_of, rows_of
from parallel_mining.kernels.arrays import aligned_words
from parallel_mining.kernels.intrinsics import LANES
from parallel_mining.kernels.tiles import TILE_WORDS, Tiles, count_in_tiles

N_VECTORS, N_TILES = 80, 20


def main():
    tile_kernel()
    table("Data", "auto s", "rows s", "search s", "auto / best")
    for cell in LARGE:
        compare(cell.name, pm.load(generated(cell.name)), min_support=cell.min_support)
    for cell in CLASSIC:
        compare(cell.name, pm.load(cell.text_in(public_data())), min_count=cell.min_count)


def compare(name, baskets, **threshold):
    def timed(plan, repeats):
        return fastest(lambda: len(pm.mine(baskets, **threshold, plan=plan, threads=1)), repeats)

    runs = {plan: timed(plan, 1) for plan in (None, "rows", "search")}
    require_equal(len({total for _, total in runs.values()}), 1)
    auto, *forced = (
        min(seconds, timed(plan, 4)[0]) if seconds < 1 else seconds for plan, (seconds, _) in runs.items()
    )
    row(name, auto, *forced, auto / min(forced))


def tile_kernel():
    """Both count every pair of some random vectors, a tile at a time, from the cache."""
    words = aligned_words(N_TILES * N_VECTORS * TILE_WORDS)
    words[:] = np.random.default_rng(0).integers(2**63, size=len(words))
    tiles = Tiles(words, np.arange(N_VECTORS, dtype=np.int32) * TILE_WORDS, N_VECTORS * TILE_WORDS)
    pairs = np.column_stack(np.triu_indices(N_VECTORS, 1)).astype(np.int32)
    candidates, bare_loop = candidates_of(rows_of(pairs)), compiled_bare_loop()
    prefixes = prefix_cache(candidates)

    def in_tiles():
        weights = np.zeros(len(pairs), np.int64)
        count_in_tiles(tiles, candidates, prefixes, weights)
        return weights.sum()

    require_equal(in_tiles(), bare_loop(words))
    # Calls follow each other, since a collection in between would empty the caches.
    ours, bare = (
        min(timeit.repeat(work, number=1, repeat=500)) for work in (in_tiles, lambda: bare_loop(words))
    )
    billions = N_TILES * len(pairs) * TILE_WORDS / LANES / 1e9
    table("Kernel", "G vectors a second", "Share of the bare loop")
    row("bare AND + popcount", billions / bare, "")
    row("tiles", billions / ours, f"{bare / ours:.0%}")


def compiled_bare_loop():
    """One running sum, with no prefixes kept and no count for each pair."""
    import numba

    from parallel_mining.kernels import intrinsics
    from parallel_mining.kernels.toolchain.lowering import INTRINSICS

    load, popcount, broadcast, lane_sum = (
        INTRINSICS[getattr(intrinsics, name)] for name in ("load", "popcount", "broadcast", "lane_sum")
    )

    @numba.njit
    def bare_loop(words):
        sums = broadcast(0)
        for first in range(0, len(words), TILE_WORDS):
            end_of_tile = (first // (N_VECTORS * TILE_WORDS) + 1) * N_VECTORS * TILE_WORDS
            for second in range(first + TILE_WORDS, end_of_tile, TILE_WORDS):
                for word in range(0, TILE_WORDS, LANES):
                    sums += popcount(load(words, first + word) & load(words, second + word))
        return lane_sum(sums)

    return bare_loop
