"""The large cells from a text file to a text file, as whole processes on two cores, beside PyFIM and Spark."""

import os
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

from benchmarks.cells import LARGE
from benchmarks.measure import WORK, generated, pmine, require_equal, row, run, run_within, table, warm

PYFIM = """
import gc, math, os, sys
from fractions import Fraction
import fim
gc.disable()
path, percent, output, miner = sys.argv[1:]
with open(path) as lines:
    rows = [line.split() for line in lines]
itemsets = getattr(fim, miner)(rows, supp=-math.ceil(Fraction(percent) * len(rows) / 100))
with open(output, "w") as file:
    file.writelines(f"{' '.join(items)} ({count})\\n" for items, count in itemsets)
os._exit(0)
"""
SPARK = """
import sys
from pyspark.ml.fpm import FPGrowth
from pyspark.sql import SparkSession, functions as f
path, percent, output = sys.argv[1:]
settings = {"spark.driver.memory": "8g", "spark.ui.enabled": "false", "spark.local.dir": output + ".scratch"}
spark = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
baskets = spark.read.text(path).select(f.split(f.trim("value"), " ").alias("items")).cache()
itemsets = FPGrowth(minSupport=float(percent) / 100 - 1e-12).fit(baskets).freqItemsets
itemsets.select(f.format_string("%s (%d)", f.array_join("items", " "), "freq")).write.text(output)
"""
# Spark is stopped once it has run this many times as long as pmine.
PATIENCE = 40


def main():
    table("Data", "Support", "Itemsets", "pmine s", "PyFIM s", "Ratio", "Spark s", "Ratio")
    row("Geometric mean", "", "", "", "", geometric_mean(map(measure, LARGE)), "", "")


def measure(cell):
    path = warm(generated(cell.name, ".dat"))
    question = [path, cell.min_support.removesuffix("%")]
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        output, parts = Path(folder, "itemsets.txt"), Path(folder, "spark")
        ours = pmine(path, "--min-support", cell.min_support, "--threads", 2, "-o", output, repeats=3).seconds
        itemsets, times = itemsets_in([output]), []
        for miner in ("eclat", "fpgrowth"):
            command = [sys.executable, "-c", PYFIM, *question, output, miner]
            if process := run_within(min(times), command) if times else run(command):
                require_equal(itemsets_in([output]) ^ itemsets, set())
                times.append(process.seconds)
        local = os.environ | {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
        if spark := run_within(PATIENCE * ours, [sys.executable, "-c", SPARK, *question, parts], env=local):
            require_equal(itemsets_in(parts.glob("part-*")) ^ itemsets, set())
    stopped = f"over {PATIENCE * ours:.0f}", f"over {PATIENCE}"
    of_spark = (spark.seconds, spark.seconds / ours) if spark else stopped
    row(cell.name, cell.min_support, len(itemsets), ours, min(times), min(times) / ours, *of_spark)
    return min(times) / ours


def itemsets_in(paths):
    """Each line's items, with its count in brackets."""
    return {frozenset(line.split()) for path in paths for line in path.read_text().splitlines()}
