"""The classic cells to a table, on one thread: an Arrow table beside PyFIM's list and rusket's frame.

Each call is the first of its size in a process of its own, so it pays for its fresh memory. The time is the
call's, on loaded data, and the peak is the whole process's. A peer's figures are the best of its two miners.
"""

import math
import os
import sys
from pathlib import Path
from statistics import geometric_mean

from benchmarks.cells import CLASSIC
from benchmarks.measure import (
    fastest,
    lists_of,
    omitted_by_pyfim,
    public_data,
    require_equal,
    row,
    run,
    run_within,
    table,
)

MINERS = ("eclat", "fpgrowth")
# rusket's process is stopped this long after PyFIM's quicker one had ended, which is ample for making its input.
GRACE_SECONDS = 3


def main():
    figures = [f"{name} {unit}" for unit in ("s", "MB") for name in ("PyFIM", "rusket", "pmine")]
    table("Data", "Itemsets", *figures[:3], "Ratio", *figures[3:], "Share")
    speed, share = map(geometric_mean, zip(*map(measure, CLASSIC), strict=True))
    row("Geometric mean", "", "", "", "", speed, "", "", "", share)


def measure(cell):
    import parallel_mining as pm

    path = cell.text_in(public_data())
    options = {"cwd": Path(__file__).parents[1], "env": os.environ | {"RAYON_NUM_THREADS": "1"}}
    command = [sys.executable, "-m", __name__, path, cell.min_count]
    pyfim = [run([*command, "pyfim", miner], **options) for miner in MINERS]
    limit = min(pyfim).seconds + GRACE_SECONDS
    rusket = [run_within(limit, [*command, "rusket", miner], **options) for miner in MINERS]
    ours = [run([*command, "pmine"], **options) for _ in MINERS]
    totals = cell.n_itemsets - omitted_by_pyfim(pm.load(path)), cell.n_itemsets, cell.n_itemsets
    seconds, peaks = zip(*map(best_of, (pyfim, rusket, ours), totals, strict=True), strict=True)
    speed, share = min(seconds[:2]) / seconds[2], peaks[2] / min(peaks[:2])
    cells = ("stopped" if figure == math.inf else figure for figure in (*seconds, speed, *peaks, share))
    row(cell.name, cell.n_itemsets, *cells)
    return speed, share


def best_of(processes, n_itemsets):
    """The least seconds and the least megabytes of those that finished."""
    seconds = megabytes = math.inf
    for process in filter(None, processes):
        call_seconds, total = process.stdout.split()
        require_equal(int(total), n_itemsets)
        seconds, megabytes = min(seconds, float(call_seconds)), min(megabytes, process.peak_bytes // 10**6)
    return seconds, megabytes


def pmine_call(path, min_count):
    import parallel_mining as pm

    baskets = pm.load(path)
    pm.mine([["a", "b"]], min_count=1).to_arrow()
    return lambda: pm.mine(baskets, min_count=min_count, threads=1).to_arrow()


def pyfim_call(path, min_count, miner):
    import fim

    rows = lists_of(path)
    return lambda: getattr(fim, miner)(rows, supp=-min_count)


def rusket_call(path, min_count, miner):
    import pandas as pd
    import rusket
    from scipy import sparse

    entries = pd.Series(lists_of(path)).explode()
    items, labels = pd.factorize(entries)
    matrix = sparse.csr_matrix(([True] * len(items), (entries.index, items)))
    one_hot = pd.DataFrame.sparse.from_spmatrix(matrix, columns=list(map(str, labels)))
    return lambda: getattr(rusket, miner)(one_hot, min_support=(min_count - 0.5) / len(one_hot))


if __name__ == "__main__":
    path, min_count, name, *miner = sys.argv[1:]
    calls = {"pmine": pmine_call, "pyfim": pyfim_call, "rusket": rusket_call}
    seconds, itemsets = fastest(calls[name](Path(path), int(min_count), *miner), repeats=1)
    print(seconds, len(itemsets), flush=True)
    # Freeing millions of tuples takes seconds.
    os._exit(0)
