"""A table as typed columns, before anything is made of them."""

import logging
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from parallel_mining.cluster.job import Job
from parallel_mining.cluster.spool import Spool
from parallel_mining.data.labels import Labels
from parallel_mining.data.numbering import Glossary
from parallel_mining.data.readers import cells
from parallel_mining.data.readers.containers import open_source, several
from parallel_mining.data.readers.numerals import Numerals
from parallel_mining.data.readers.options import ReaderOptions
from parallel_mining.data.readers.reading import Reading, counted, shown
from parallel_mining.data.readers.sheet import Sheet
from parallel_mining.data.readers.sheets import Sheets
from parallel_mining.errors import InputError
from parallel_mining.kernels.arrays import Array
from parallel_mining.kernels.vocabulary import NO_ITEM

TABLE_SHARE = 1 / 8
NOMINAL = pa.dictionary(pa.int32(), cells.TEXT)
# 007 is a code, whatever else is in its column.
CODE = r"^0\d"
FEWEST_AMOUNTS = 5

log = logging.getLogger("parallel_mining")


def read_table(source: Any, options: ReaderOptions, job: Job) -> Table:
    """Read delimited text, ARFF, Parquet or a frame. Not collective: this rank reads it all."""
    reading = Reading(options, job)
    table = Table(Sheets((open_source(part, reading) for part in several(source)), reading), reading)
    log.info(
        "Read %s of %s from %s%s",
        counted(table.n_rows, "row"),
        counted(len(table.schema), "column"),
        table.name,
        reading.omissions,
    )
    return table


class Table:
    """Arrow record batches, to be gone through any number of times. What does not fit waits in scratch space.

    A numeric column is float64. A nominal one is a dictionary, the same in every batch: the declared values
    in their order, used or not, or else the values as they first appear. A missing value is null.
    """

    def __init__(self, sheets: Sheets, reading: Reading) -> None:
        self.name, self.n_rows = sheets.first.name, 0
        names = sheets.value_columns()
        nominal = set(sheets.first.named(reading.options.nominal))
        self._columns = [_Column(name, sheets.first, name in nominal, reading) for name in names]
        self._batches: Spool[tuple[Any, ...]] = Spool(int(reading.job.memory * TABLE_SHARE))
        for batch in sheets.batches([*names, *sheets.ids]):
            batch[: len(names)] = map(_Column.examined, self._columns, batch, strict=False)
            # A slice would hold on to all that it is cut from.
            batch[len(names) :] = (pa.concat_arrays([ids]) for ids in batch[len(names) :])
            self._batches.append(tuple(batch))
            self.n_rows += len(batch[0])
        for column in self._columns:
            column.refuse_doubt()
        for held in self._batches:
            for column, array in zip(self._columns, held, strict=False):
                column.learn_values(array)
        self.schema = pa.schema(
            [(column.name, pa.float64() if column.is_numeric else NOMINAL) for column in self._columns]
        )

    def __iter__(self) -> Iterator[Any]:
        return (batch for batch, _ in self.with_ids())

    def with_ids(self) -> Iterator[tuple[Any, list[Any]]]:
        """Each batch, and its `--id` columns as they were read."""
        for batch in self._batches:
            arrays = [column.typed(array) for column, array in zip(self._columns, batch, strict=False)]
            yield pa.RecordBatch.from_arrays(arrays, schema=self.schema), list(batch[len(arrays) :])

    def labels(self) -> dict[str, Labels | None]:
        """Each column's values as `column=value`, or None if it is numeric."""
        return {column.name: None if column.is_numeric else column.labels() for column in self._columns}

    def to_arrow(self) -> Any:
        return pa.Table.from_batches(self, self.schema)


class _Column:
    """Sees all its values twice: to tell whether they are numbers, and if not, to number them."""

    def __init__(self, name: str, sheet: Sheet, is_nominal: bool, reading: Reading) -> None:
        self.name, self._sheet, self._is_nominal = name, sheet, is_nominal
        self._numerals = Numerals(reading.options.decimal)
        self._is_typed = sheet.is_typed or is_nominal
        self._n_numbers = self._n_others = self._most_numbers = 0
        self._first_other: str | None = None
        self._glossary = Glossary(f"the column {shown(name)} of {sheet.name}", reading.job)

    @property
    def is_numeric(self) -> bool:
        return self._n_numbers > 0 and not self._n_others and not self._is_nominal

    def examined(self, array: Any) -> Any:
        """As a dictionary of text, or as numbers if it came so."""
        if cells.is_list(array.type):
            raise InputError(
                f"the column {shown(self.name)} of {self._sheet.name} holds lists; name it with --item or --ignore"
            )
        if cells.is_numeric(array.type):
            self._n_numbers += len(array)
            return array
        codes, values = cells.encoded(array)
        is_filled = cells.is_filled(values)
        if self._is_typed:
            self._n_others += int(is_filled.sum())
        else:
            numbers, others = self._numerals.read(values)
            n_codes = int(cells.matches(values, CODE).sum())
            n_numbers = int(np.count_nonzero(~np.isnan(numbers))) - n_codes
            self._n_numbers, self._most_numbers = (
                self._n_numbers + n_numbers,
                max(self._most_numbers, n_numbers),
            )
            self._n_others += len(others) + n_codes
            self._first_other = self._first_other or (others[0].as_py() if len(others) else None)
        return pa.DictionaryArray.from_arrays(pa.array(codes, mask=~is_filled[codes]), values)

    def labels(self) -> Labels:
        values = self._glossary.labels.to_arrow()
        return Labels(cells.texts_of(pc.utf8_replace_slice(values, 0, 0, f"{self.name}=")))

    def learn_values(self, array: Any) -> None:
        if not self.is_numeric:
            self._codes(array)

    def refuse_doubt(self) -> None:
        """Many different numbers with a few words among them may be amounts with slips, or codes."""
        if self.is_numeric:
            self._numerals.refuse_doubt(self._sheet.place_of(self.name), self._sheet.has_semicolons)
        if (
            self._first_other
            and self._most_numbers >= FEWEST_AMOUNTS
            and self._n_numbers >= 2 * self._n_others
        ):
            raise InputError(
                f"{self._sheet.place_of(self.name)} holds mostly numbers, but also "
                f"{shown(self._first_other)}; mend such cells, or name the column with --nominal or --ignore"
            )

    def typed(self, array: Any) -> Any:
        if not self.is_numeric:
            codes = self._codes(array)
            return pa.DictionaryArray.from_arrays(
                pa.array(codes, mask=codes == NO_ITEM), self._glossary.labels.to_arrow()
            )
        if cells.is_numeric(array.type):
            numbers = cells.floats_of(array)
        else:
            codes, values = cells.encoded(array)
            numbers = self._numerals.read(values)[0][codes]
        return pa.array(numbers, from_pandas=True)

    def _codes(self, array: Any) -> Array:
        codes, values = cells.encoded(array)
        is_known = ~cells.among(values, ["?"])
        ids = np.full(len(values), NO_ITEM, np.int32)
        ids[is_known] = self._glossary.ids_of(cells.texts_of(values.filter(is_known)))
        return ids[codes]
