"""Taking data in: basket text beside Python's split, every other form, and order lines to rules beside mlxtend."""

import gzip
import shutil
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

import parallel_mining as pm
from benchmarks.measure import WORK, fastest, generated, pmine, public_data, require_equal, row, run, table

SPLIT = """
import sys
with open(sys.argv[1]) as lines:
    baskets = [line.split() for line in lines]
print(len(baskets), sum(map(len, baskets)), flush=True)
import os; os._exit(0)
"""
OURS = """
import sys
import parallel_mining as pm
baskets = pm.load(sys.argv[1], id="InvoiceNo", item="StockCode")
itemsets = pm.mine(baskets, min_support=0.01)
print(len(itemsets), len(itemsets.rules(min_confidence=0.51234).to_pandas()))
"""
THEIRS = """
import sys
import pandas as pd
from mlxtend.frequent_patterns import association_rules, fpgrowth
from mlxtend.preprocessing import TransactionEncoder
lines = pd.read_csv(sys.argv[1], usecols=["InvoiceNo", "StockCode"], dtype=str)
{encoding}
itemsets = fpgrowth(one_hot, min_support=0.01, use_colnames=True)
print(len(itemsets), len(association_rules(itemsets, min_threshold=0.51234)))
"""
ENCODINGS = {
    "TransactionEncoder": """
encoder, baskets = TransactionEncoder(), lines.groupby("InvoiceNo")["StockCode"].agg(list)
one_hot = pd.DataFrame(encoder.fit_transform(baskets), columns=encoder.columns_)""",
    "groupby and unstack": 'one_hot = lines.groupby(["InvoiceNo", "StockCode"]).size().unstack().fillna(0) > 0',
}
N_COLUMNS, N_VALUES = 10, 10
SIZES = (1000, 500_000)
MOST_IN_A_WORKBOOK = 20_000
WIDE, MOST_WIDE_ROWS = 4000, 20_000
LONG = {"id": "order", "item": "item"}


def main():
    basket_text()
    forms()
    to_rules()


def basket_text():
    table("Basket text, whole processes", "MB", "pmine convert s", "MB/s", "Python's split s", "Ratio")
    for name in ("T10I4D10M", "T40I8D2M"):
        path, output = generated(name, ".dat"), WORK / "read.h5"
        ours = min(_converting(path, output) for _ in range(5))
        theirs = run([sys.executable, "-c", "import gc; gc.disable()" + SPLIT, path])
        catalogue = pm.load(output).catalogue
        require_equal(f"{catalogue.n_rows} {catalogue.n_entries}", theirs.stdout.strip())
        megabytes = path.stat().st_size / 1e6
        row(name, megabytes, ours, megabytes / ours, theirs.seconds, theirs.seconds / ours)
        output.unlink()


def _converting(path, output):
    """Replacing a large file would add the time that the system takes to delete it."""
    output.unlink(missing_ok=True)
    return pmine("convert", path, "-o", output).seconds


def forms():
    """The same baskets in each form, by `pm.load` in a process that has done its imports."""
    table(f"Form, {N_COLUMNS} items a basket", "Baskets", "s", "Baskets", "s", "Million entries/s")
    for (title, *small), (_, *large) in zip(*map(_sources, SIZES), strict=True):
        cells = []
        for n_rows, source, options in (small, large):
            seconds, baskets = fastest(lambda source=source, options=options: pm.load(source, **options), 2)
            require_equal(baskets.catalogue.item_counts.tolist(), _counts(n_rows))
            cells += [n_rows, seconds]
        row(title, *cells, n_rows * N_COLUMNS / seconds / 1e6)


def _values(n_rows):
    return np.random.default_rng(0).integers(N_VALUES, size=(n_rows, N_COLUMNS))


def _items(n_rows):
    return _values(n_rows) + N_VALUES * np.arange(N_COLUMNS)


def _counts(n_rows):
    return sorted(np.bincount(_items(n_rows).ravel()).tolist())


def _sources(n_rows):
    def saved(name, write):
        path = WORK / f"forms-{n_rows}-{name}"
        if not path.exists():
            write(unfinished := path.with_name("unfinished-" + path.name))
            unfinished.rename(path)
        return path

    items = _items(n_rows)
    names = pd.Index([f"product {item}" for item in range(N_COLUMNS * N_VALUES)])
    lines = pd.DataFrame({"order": np.arange(n_rows).repeat(N_COLUMNS), "item": names[items.ravel()]})
    offsets = np.arange(0, items.size + 1, N_COLUMNS, np.int32)
    lists = pa.table({"items": pa.ListArray.from_arrays(offsets, pa.array(lines["item"]))}).to_pandas()
    values = pd.DataFrame({f"c{number}": names[column] for number, column in enumerate(_values(n_rows).T)})
    matrix = sparse.csr_array((np.ones(items.size, bool), items.ravel(), offsets))
    one_hot = pd.DataFrame(matrix.toarray(), columns=names)
    few = min(n_rows, MOST_IN_A_WORKBOOK)

    def csv(frame):
        return lambda path: frame().to_csv(path, index=False)

    def arff(path):
        declared = ",".join(map(repr, names[:N_VALUES]))
        header = "".join(f"@attribute {name} {{{declared}}}\n" for name in values)
        path.write_text(
            f"@relation r\n{header}@data\n"
            + values.to_csv(index=False, header=False, quotechar="'", quoting=1)
        )

    def sparse_arff(path):
        header = "".join(f"@attribute '{name}' {{0,1}}\n" for name in names)
        rows = ("{" + ",".join(f"{item} 1" for item in basket) + "}\n" for basket in items.tolist())
        path.write_text(f"@relation r\n{header}@data\n" + "".join(rows))

    def workbook(path):
        lines[: few * N_COLUMNS].to_excel(path, index=False)

    def wide(path):
        unused = ",0" * (WIDE - len(names))
        header, *rows = one_hot[:MOST_WIDE_ROWS].astype("int8").to_csv(index=False).splitlines()
        header += "".join(f",product {item}" for item in range(len(names), WIDE))
        path.write_text(header + "\n" + "".join(f"{cells}{unused}\n" for cells in rows))

    def json_lines(frame):
        return lambda path: frame.to_json(path, orient="records", lines=True)

    yield "order lines, CSV", n_rows, saved("lines.csv", csv(lambda: lines)), LONG
    yield (
        "order lines, shuffled CSV",
        n_rows,
        saved("mixed.csv", csv(lambda: lines.sample(frac=1, random_state=0))),
        LONG,
    )
    yield (
        "order lines, gzip",
        n_rows,
        saved(
            "lines.csv.gz",
            lambda path: lines.to_csv(path, index=False, compression={"method": "gzip", "compresslevel": 1}),
        ),
        LONG,
    )
    yield "order lines, Parquet", n_rows, saved("lines.parquet", lines.to_parquet), LONG
    yield "order lines, JSON Lines", n_rows, saved("lines.jsonl", json_lines(lines)), LONG
    yield "order lines, xlsx", few, saved("lines.xlsx", workbook), LONG
    yield "order lines, pandas", n_rows, lines, LONG
    yield "lists, Parquet", n_rows, saved("lists.parquet", lists.to_parquet), {}
    yield "lists, JSON Lines", n_rows, saved("lists.jsonl", json_lines(lists)), {}
    yield "lists, Python", n_rows, items.tolist(), {}
    yield "table, CSV", n_rows, saved("table.csv", csv(lambda: values)), {"format": "table"}
    yield "table, ARFF", n_rows, saved("table.arff", arff), {}
    yield (
        "matrix, CSV",
        n_rows,
        saved("matrix.csv", csv(lambda: one_hot.astype("int8"))),
        {"format": "matrix"},
    )
    yield (
        f"matrix, CSV of {WIDE:,} columns",
        min(n_rows, MOST_WIDE_ROWS),
        saved("wide.csv", wide),
        {"format": "matrix"},
    )
    yield "matrix, sparse ARFF", n_rows, saved("matrix.arff", sparse_arff), {"format": "matrix"}
    yield "matrix, pandas", n_rows, one_hot, {}
    yield "matrix, SciPy", n_rows, matrix, {}


def to_rules():
    path = WORK / "online_retail.csv"
    with gzip.open(public_data() / "files/online_retail.csv.gz") as packed, path.open("wb") as file:
        shutil.copyfileobj(packed, file)
    scripts = {"pmine": OURS} | {
        f"pandas, {title}, mlxtend's fpgrowth": THEIRS.format(encoding=encoding)
        for title, encoding in ENCODINGS.items()
    }
    timed = [*scripts.values(), "import pandas"]
    turns = [[run([sys.executable, "-c", script, path]) for script in timed] for _ in range(5)]
    *quickest, floor = map(min, zip(*turns, strict=True))
    table("Online Retail at 1%, CSV to rules in a frame", "Seconds", "Peak MB", "Times pmine's")
    for title, process in zip(scripts, quickest, strict=True):
        require_equal(quickest[0].stdout, process.stdout)
        row(title, process.seconds, process.peak_bytes // 10**6, process.seconds / quickest[0].seconds)
    row(
        "`import pandas` alone", floor.seconds, floor.peak_bytes // 10**6, floor.seconds / quickest[0].seconds
    )
