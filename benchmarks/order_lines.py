"""Shuffled order lines, far more than the budget holds, converted as a whole process."""

import numpy as np
import pyarrow as pa
from pyarrow import csv

import parallel_mining as pm
from benchmarks.measure import WORK, pmine, require_equal, row, table

N_ITEMS, ITEMS_PER_ORDER = 5000, 10
# Multiplying by a prime, modulo the number of lines, scatters each order's lines over the whole file.
SCATTER = 2_654_435_761
STEP = 1_000_000


def main(n_lines=100_000_000, memory="1G"):
    path, output = WORK / f"order-lines-{n_lines}.csv", WORK / "order-lines.h5"
    if not path.exists():
        write(unfinished := path.with_suffix(".unfinished"), n_lines)
        unfinished.rename(path)
    done = pmine("convert", path, "--id", "order", "--item", "item", "--memory", memory, "-o", output)
    catalogue = pm.load(output).catalogue
    counts = sum(np.bincount(items_of(lines), minlength=N_ITEMS) for lines in steps(n_lines))
    require_equal(catalogue.n_rows, n_lines // ITEMS_PER_ORDER)
    require_equal(catalogue.item_counts.tolist(), counts[list(map(int, catalogue.labels))].tolist())
    require_equal(catalogue.n_entries, n_lines)
    table("Shuffled order lines", "File MB", "--memory", "Seconds", "Million lines/s", "Peak MB")
    megabytes, peak = path.stat().st_size // 10**6, done.peak_bytes // 10**6
    row(n_lines, megabytes, memory, done.seconds, n_lines / done.seconds / 1e6, peak)
    output.unlink()


def steps(n_lines):
    return (np.arange(start, min(start + STEP, n_lines)) for start in range(0, n_lines, STEP))


def items_of(lines):
    """An order's items are all different."""
    orders, places = np.divmod(lines, ITEMS_PER_ORDER)
    return (orders * orders + places * (1 + orders % (N_ITEMS // ITEMS_PER_ORDER))) % N_ITEMS


def write(path, n_lines):
    schema = pa.schema({"order": pa.int64(), "item": pa.int64()})
    with csv.CSVWriter(path, schema) as writer:
        for positions in steps(n_lines):
            lines = positions * SCATTER % n_lines
            writer.write(pa.record_batch([lines // ITEMS_PER_ORDER + 10**8, items_of(lines)], schema=schema))
