"""Named columns, whatever holds them, and the choice of columns and rows."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from parallel_mining.data.readers.conditions import Condition
from parallel_mining.data.readers.headers import key_of
from parallel_mining.data.readers.reading import Reading, listed, shown
from parallel_mining.errors import InputError


class Sheet(NamedTuple):
    """`read` takes the positions of columns, and yields those columns as Arrow arrays, batch by batch."""

    name: str
    columns: list[str]
    read: Callable[[list[int]], Iterator[list[Any]]]
    # Text has no types, so its numbers are known by their looks.
    is_typed: bool = True

    def position_of(self, column: str) -> int:
        if column in self.columns:
            return self.columns.index(column)
        alike = [position for position, name in enumerate(self.columns) if key_of(name) == key_of(column)]
        if len(alike) != 1:
            problem = "several columns like" if alike else "no column"
            raise InputError(
                f"{self.name} has {problem} {shown(column)}; its columns are {listed(self.columns)}"
            )
        return alike[0]

    def named(self, given: Iterable[str]) -> list[str]:
        """The columns that a user means. Commas set names apart, unless a column has one in its name."""
        names = (name for text in given for name in ([text] if text in self.columns else text.split(",")))
        return list(dict.fromkeys(self.columns[self.position_of(name)] for name in names))


class Sheets:
    """Sheets that are read one after another, as one. The first one's spelling of the columns holds."""

    def __init__(self, sheets: Iterator[Sheet], reading: Reading) -> None:
        self.first, self._others, self._reading = next(sheets), sheets, reading
        self.ids = self.first.named(reading.options.id)

    def value_columns(self) -> list[str]:
        options = self._reading.options
        left_out = {*self.ids, *self.first.named(options.ignore)}
        chosen = [
            name for name in self.first.named(options.columns) or self.first.columns if name not in left_out
        ]
        if not chosen:
            raise InputError(f"{self.first.name} has no columns left to read")
        return chosen

    def batches(self, columns: Sequence[str]) -> Iterator[list[Any]]:
        """These columns of the rows that `--where` keeps. To be called once."""
        conditions = list(map(Condition.of, self._reading.options.where))
        for sheet in itertools.chain([self.first], self._others):
            if set(columns) >= set(self.first.columns) and len(sheet.columns) > len(self.first.columns):
                raise InputError(
                    f"{sheet.name} has more columns than {self.first.name}; choose some with --columns"
                )
            places = {name: position for position, name in enumerate(sheet.columns)}
            wanted = [*columns, *(condition.column for condition in conditions)]
            positions = [places[name] if name in places else sheet.position_of(name) for name in wanted]
            distinct = sorted(set(positions))
            for arrays in sheet.read(distinct):
                batch = list(map(dict(zip(distinct, arrays, strict=True)).__getitem__, positions))
                yield self._kept(
                    sheet, batch[: len(columns)], zip(conditions, batch[len(columns) :], strict=True)
                )

    def _kept(self, sheet: Sheet, batch: list[Any], tests: Iterable[tuple[Condition, Any]]) -> list[Any]:
        verdicts = [condition.holds(column, sheet.name) for condition, column in tests]
        if not verdicts:
            return batch
        is_kept = pa.array(np.logical_and.reduce(verdicts))
        self._reading.skip(is_kept.false_count, "by --where")
        return [column.filter(is_kept) for column in batch]


def distinct_names(names: Iterable[Any]) -> list[str]:
    """A column without a name is known by its position, from 1, and one whose name is taken by both."""
    found: dict[str, None] = {}
    for position, given in enumerate(names, 1):
        name = " ".join(str(given).split()) or str(position)
        while name in found:
            name = f"{name}.{position}"
        found[name] = None
    return list(found)
