"""The long form: each line names a basket and one of its items, or a list of them, in any order."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow.compute as pc

from parallel_mining.data.labels import Labels
from parallel_mining.data.numbering import Glossary, LabelledRows
from parallel_mining.data.readers import cells
from parallel_mining.data.readers.grouping import ITEM_BITS, grouped, merged_lines
from parallel_mining.data.readers.item_cells import ItemCells, item_cells
from parallel_mining.data.readers.reading import Reading, shown
from parallel_mining.data.readers.sheets import Sheets
from parallel_mining.errors import InputError
from parallel_mining.kernels.arrays import Array, Rows
from parallel_mining.kernels.vocabulary import NO_ITEM

# How a spreadsheet saves a long number, having dropped its last digits.
ROUNDED = r"^\d(?:[.,]\d+)?E\+\d\d$"


def read_order_lines(sheets: Sheets, reading: Reading) -> Iterator[LabelledRows]:
    options, sheet = reading.options, sheets.first
    item, *label = (sheet.column(name) for name in (options.item, options.label) if name)
    if item in sheets.ids:
        raise InputError(f"--id and --item both name the column {shown(item)}")
    codes, names = Glossary(sheet.name, reading.job), _Names(sheet.name, reading)

    def tidy(batch: list[Any]) -> tuple[Any, ItemCells, list[Any]]:
        ids, items = cells.joined(batch[1 + len(label) :]), item_cells(batch[0], reading)
        return ids, items, [cells.encoded_briefly(column) for column in batch[1 : 1 + len(label)]]

    def numbered() -> Iterator[tuple[Any, int, Rows]]:
        n_lines = 0
        for ids, items, given_names in reading.job.map(tidy, sheets.batches([item, *label, *sheets.ids])):
            if not n_lines:
                _refuse_misfits(ids, items, sheets, reading)
            labels = Labels(cells.texts_of(items.labels))
            # Without --label, what is shown is folded later, as for any other form.
            labels = labels.folded() if options.fold_case and label else labels
            rows = Rows(items.rows.offsets, codes.ids_of(labels.texts)[items.rows.items])
            for column in given_names:
                names.count(rows, column)
            has_id = cells.is_filled(ids)
            reading.skip(np.count_nonzero(~has_id & items.is_given), "without an id")
            reading.skip(np.count_nonzero(has_id & ~items.is_given), "without an item")
            is_kept = has_id & items.is_given
            yield ids.filter(is_kept), n_lines, rows.where(is_kept, rows.items != NO_ITEM)
            n_lines += len(ids)

    baskets = grouped(reading.job.map(lambda lines: merged_lines(*lines), numbered()), reading.job)
    labels = names.of(codes.labels) if label else codes.labels
    if label:
        reading.codes = codes.labels
    for ids, rows in baskets:
        yield LabelledRows.among(labels, rows)._replace(ids=cells.basket_ids(ids))


def _refuse_misfits(ids: Any, items: ItemCells, sheets: Sheets, reading: Reading) -> None:
    """What the first lines show to be something other than ids and single items."""
    name = sheets.first.name
    for text in (ids, items.labels):
        if len(rounded := text.filter(cells.matches(text, ROUNDED))):
            raise InputError(
                f"{name} has the code {shown(rounded[0].as_py())}, which a spreadsheet has rounded, so different "
                "codes may read alike; export the column again as text"
            )
    given = ids.filter(has_id := cells.is_filled(ids))
    n_blank = np.count_nonzero(~has_id & items.is_given)
    if (
        not reading.options.format
        and 2 * n_blank >= len(given) == len(pc.unique(given)) > 1
        and has_id[0]
        and n_blank > 1
    ):
        raise InputError(
            f"{name} seems to give each id on its first line only, as merged cells do; fill the ids in or, "
            "to skip the lines without one, give --format long"
        )
    if reading.options.format or reading.options.split or len(items.rows.items) != len(ids):
        return
    is_list = cells.matches(items.labels, "[,;|]")[items.rows.items]
    if 3 * np.count_nonzero(is_list) > len(ids) > 2 and len(pc.unique(ids)) == len(ids):
        raise InputError(
            f"{name} has one line for each id, and cells such as "
            f"{shown(items.labels[items.rows.items[is_list][0]].as_py())}; if those list several items, name "
            "their separator with --split, and if not, give --format long"
        )


class _Names:
    """What `--label` calls each code. Real exports spell a name in several ways, or have a remark in its place."""

    def __init__(self, source: str, reading: Reading) -> None:
        self._names = Glossary(source, reading.job)
        self._tallies: list[tuple[Array, Array]] = [(np.empty(0, np.int64), np.empty(0))]

    def count(self, rows: Rows, column: cells.Encoded) -> None:
        names = np.repeat(self._names.ids_of(cells.texts_of(column.values))[column.codes], rows.lengths)
        pairs = (rows.items.astype(np.int64) << ITEM_BITS | names)[
            (rows.items != NO_ITEM) & (names != NO_ITEM)
        ]
        self._tallies.append(np.unique(pairs, return_counts=True))
        # Adding up only when the new ones outweigh the old keeps the work linear.
        if sum(len(pairs) for pairs, _ in self._tallies) > 2 * len(self._tallies[0][0]):
            self._tallies = [self._total()]

    def _total(self) -> tuple[Array, Array]:
        """The distinct pairs of a code and a name, and how many lines have each."""
        pairs, counts = map(np.concatenate, zip(*self._tallies, strict=True))
        pairs, places = np.unique(pairs, return_inverse=True)
        return pairs, np.bincount(places, counts)

    def of(self, codes: Labels) -> Labels:
        """Each code's commonest name, or the code. Where names are alike, the code follows in brackets."""
        known, (pairs, counts) = self._names.labels, self._total()
        order = np.lexsort((known.hashes[pairs.astype(np.int32)], counts))
        commonest = dict(divmod(pair, 1 << ITEM_BITS) for pair in pairs[order].tolist())
        names = [known[commonest[item]] if item in commonest else code for item, code in enumerate(codes)]
        while len(uses := Counter(names)) < len(names):
            names = [f"{name} ({codes[item]})" if uses[name] > 1 else name for item, name in enumerate(names)]
        return Labels.of(names)
