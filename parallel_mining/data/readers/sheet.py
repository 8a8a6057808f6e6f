"""Named columns, whatever holds them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from parallel_mining.data.readers.headers import key_of
from parallel_mining.data.readers.reading import listed, shown
from parallel_mining.errors import InputError


@dataclass(frozen=True)
class Sheet:
    """`read` takes the positions of columns, and yields those columns as Arrow arrays, batch by batch."""

    name: str
    # As given: they may be blank, or repeat.
    headings: list[str]
    read: Callable[[list[int]], Iterator[list[Any]]]
    # Text has no types, so its numbers are known by their looks.
    is_typed: bool = True
    has_semicolons: bool = False
    # The form that the container stands for, if any.
    form: str | None = None
    # pandas and R write the rows' names first, under a blank heading. They are no items.
    has_row_names: bool = False
    # The headings of pandas' periods, which Arrow holds as serial numbers.
    periods: frozenset[str] = frozenset()

    @cached_property
    def columns(self) -> list[str]:
        return list(self._positions)

    @cached_property
    def _positions(self) -> dict[str, int]:
        """A column without a name is known by its position, from 1, and one whose name is taken by both."""
        found: dict[str, int] = {}
        for position, heading in enumerate(self.headings, 1):
            name = " ".join(heading.split()) or str(position)
            while name in found:
                name = f"{name}.{position}"
            found[name] = position - 1
        return found

    def column(self, name: str) -> str:
        return self.columns[self.position_of(name)]

    def place_of(self, column: str) -> str:
        return f"{self.name}: the column {shown(column)}"

    def position_of(self, column: str) -> int:
        if column in self._positions:
            return self._positions[column]
        alike = [position for position, name in enumerate(self.columns) if key_of(name) == key_of(column)]
        if len(alike) != 1:
            hint = "; if those are data, give --no-header" if column.isdigit() and not self.is_typed else ""
            problem = "several columns like" if alike else "no column"
            raise InputError(
                f"{self.name} has {problem} {shown(column)}; its columns are {listed(self.columns)}{hint}"
            )
        return alike[0]

    def named(self, given: Iterable[str]) -> list[str]:
        """The columns that a user means. Commas set names apart, unless a column has one in its name."""
        names = (name for text in given for name in ([text] if text in self._positions else text.split(",")))
        return list(dict.fromkeys(map(self.column, names)))
