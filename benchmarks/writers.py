"""Time each way of writing 10M itemsets: python benchmarks/writers.py FOLDER"""

import sys
import time
from pathlib import Path

import numpy as np

from parallel_mining import Itemsets
from parallel_mining.cluster.job import Job
from parallel_mining.data.labels import Labels
from parallel_mining.kernels.arrays import Tree
from parallel_mining.kernels.segments import ANY_LENGTH, Segment
from parallel_mining.patterns.result import Collector

N_ITEMS, N_ROWS, N_SEGMENTS, N_NODES = 16_000, 100_000, 2_000, 5_000


def generated_itemsets(n_segments: int) -> Itemsets:
    """Random trees without perfect extensions, whose itemsets have four to six items."""
    rng = np.random.default_rng(0)
    collector = Collector(Job.start(threads=1, memory="1G"), Labels.of(map(str, range(N_ITEMS))))
    nodes = np.arange(N_NODES, dtype=np.int32)
    depths = np.minimum(nodes, 3 + nodes % 3)
    for _ in range(n_segments):
        items = rng.choice(N_ITEMS, N_NODES, replace=False).astype(np.int32)
        counts = np.minimum(5 + 5 * rng.pareto(1.5, N_NODES), N_ROWS).astype(np.int64)
        collector.add(Segment(Tree(depths, items), counts, 1, ANY_LENGTH))
    return Itemsets(collector.finish(N_ROWS, {"min_count": 5}))


def measure(itemsets: Itemsets, folder: Path) -> list[str]:
    lines = []
    for suffix, sort in [(suffix, None) for suffix in (".h5", ".txt", ".csv", ".jsonl", ".parquet")] + [
        (".txt", "count")
    ]:
        path, started = folder / f"pmine-writers{suffix}", time.process_time()
        itemsets.save(path, sort)
        lines.append(
            f"{suffix} {sort=}: {time.process_time() - started:.2f} s, {path.stat().st_size / 1e6:.0f} MB"
        )
        path.unlink()
    started = time.process_time()
    table = itemsets.to_arrow()
    return [*lines, f"to_arrow: {time.process_time() - started:.2f} s, {table.nbytes / 1e6:.0f} MB"]


if __name__ == "__main__":
    warm_up, timed = (measure(generated_itemsets(size), Path(sys.argv[1])) for size in (20, N_SEGMENTS))
    print(*timed, sep="\n")
