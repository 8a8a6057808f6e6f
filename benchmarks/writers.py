"""Each way of writing a result of ten million itemsets, on one thread."""

import parallel_mining as pm
from benchmarks.measure import WORK, fastest, generated, row, table

OUTPUTS = [
    (".h5", None),
    (".txt", None),
    (".csv", None),
    (".jsonl", None),
    (".parquet", None),
    (".txt", "count"),
]


def main():
    itemsets = pm.mine(generated("T10I4D200K"), min_count=3, threads=1)
    table(f"{len(itemsets):,} itemsets to", "Seconds", "MB")
    for suffix, sort in OUTPUTS:
        path = WORK / f"written{suffix}"
        seconds, _ = fastest(lambda path=path, sort=sort: itemsets.save(path, sort), repeats=2)
        row(suffix + (", sorted" if sort else ""), seconds, path.stat().st_size // 10**6)
        path.unlink()
    seconds, arrow_table = fastest(itemsets.to_arrow, repeats=2)
    row("Arrow", seconds, arrow_table.nbytes // 10**6)
