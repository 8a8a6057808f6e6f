"""The choice of columns and rows, from one sheet or several."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from parallel_mining.data.readers.cells import is_list
from parallel_mining.data.readers.conditions import Condition
from parallel_mining.data.readers.delimited import delimited_sheet
from parallel_mining.data.readers.lines import Text
from parallel_mining.data.readers.reading import Reading, listed
from parallel_mining.data.readers.sheet import Sheet
from parallel_mining.errors import InputError


class Sheets:
    """Sheets that are read one after another, as one. The first one's spelling of the columns holds."""

    def __init__(self, opened: Iterator[Text | Sheet], reading: Reading) -> None:
        sheets = (delimited_sheet(part, reading) if isinstance(part, Text) else part for part in opened)
        self.first, self._others, self._reading = next(sheets), sheets, reading
        if reading.options.blank and self.first.is_typed and not reading.options.split:
            raise InputError(f"{self.first.name} marks its own missing values, so --blank does not apply")
        self.ids = self.first.named(reading.options.id)

    def value_columns(self) -> list[str]:
        options = self._reading.options
        left_out = {*self.ids, *self.first.named(options.ignore)}
        if self.first.has_row_names and not options.columns:
            left_out.add(self.first.columns[0])
        chosen = [
            name for name in self.first.named(options.columns) or self.first.columns if name not in left_out
        ]
        if not chosen:
            raise InputError(f"{self.first.name} has no columns left to read")
        return chosen

    def peek(self, columns: list[str]) -> list[Any]:
        """The first batch of these columns, if any. Only they and those of `--id` and `--where` stay readable."""
        sheet, tested = self.first, (condition.column for condition in self._conditions(self.first))
        positions = sorted(set(map(sheet.position_of, (*columns, *self.ids, *tested))))
        batches = (dict(zip(positions, batch, strict=True)) for batch in sheet.read(positions))
        start = list(itertools.islice(batches, 1))
        self.first = replace(
            sheet,
            read=lambda chosen: (
                [batch[position] for position in chosen] for batch in itertools.chain(start, batches)
            ),
        )
        return [batch[sheet.position_of(name)] for batch in start for name in columns]

    def batches(self, columns: Sequence[str]) -> Iterator[list[Any]]:
        """These columns of the rows that `--where` keeps. To be called once."""
        for sheet in itertools.chain([self.first], self._others):
            conditions = self._conditions(sheet)
            if set(columns) >= set(self.first.columns) and len(sheet.columns) > len(self.first.columns):
                raise InputError(
                    f"{sheet.name} has more columns than {self.first.name}; choose some with --columns"
                )
            wanted = [*columns, *(condition.column for condition in conditions)]
            positions = list(map(sheet.position_of, wanted))
            distinct = sorted(set(positions))
            for name, position in zip(wanted, positions, strict=True):
                if sheet.headings[position] in sheet.periods and name not in self.ids:
                    raise InputError(
                        f"{sheet.place_of(name)} holds pandas' periods as serial numbers; save it with .astype(str)"
                    )
            for arrays in sheet.read(distinct):
                batch = list(map(dict(zip(distinct, arrays, strict=True)).__getitem__, positions))
                for name, column in zip(wanted, batch, strict=True):
                    _refuse_nesting(column.type, sheet.place_of(name))
                yield self._kept(batch[: len(columns)], zip(conditions, batch[len(columns) :], strict=True))

    def _conditions(self, sheet: Sheet) -> list[Condition]:
        return [Condition(text, sheet, self._reading.options) for text in self._reading.options.where]

    def _kept(self, batch: list[Any], tests: Iterable[tuple[Condition, Any]]) -> list[Any]:
        verdicts = [condition.holds(column) for condition, column in tests]
        if not verdicts:
            return batch
        is_kept = pa.array(np.logical_and.reduce(verdicts))
        self._reading.skip(is_kept.false_count, "by --where")
        return [column.filter(is_kept) for column in batch]


def _refuse_nesting(kind: Any, place: str) -> None:
    if is_list(kind := kind.value_type if is_list(kind) else kind):
        raise InputError(f"{place} holds lists of lists, not of labels; give each basket one flat list")
    if pa.types.is_struct(kind):
        raise InputError(
            f"{place} holds objects with the keys {listed(kind.names)}, not labels; give each key a column of its own"
        )
