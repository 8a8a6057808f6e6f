"""What results with rows and columns share."""

from abc import ABC, abstractmethod
from collections import namedtuple
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np

from parallel_mining.cluster.team import Team
from parallel_mining.data.labels import Labels
from parallel_mining.kernels.arrays import Rows


class Tabular(ABC):
    """The frames take the arguments of `to_arrow`, and like it are None on ranks other than 0."""

    _team: Team

    @abstractmethod
    def to_arrow(self) -> Any: ...

    def to_pandas(self, *arguments: Any, **keywords: Any) -> Any:
        from parallel_mining.export.arrow import as_pandas

        table = self.to_arrow(*arguments, **keywords)
        with self._team.together():
            return None if table is None else as_pandas(table)

    def to_polars(self, *arguments: Any, **keywords: Any) -> Any:
        import polars

        from parallel_mining.export.arrow import with_strings

        table = self.to_arrow(*arguments, **keywords)
        with self._team.together():
            return None if table is None else polars.from_arrow(with_strings(table), rechunk=False)


@cache
def rule_type(columns: tuple[str, ...]) -> Any:
    """A named tuple of these columns. No module holds the type, so a rule is pickled with its columns."""
    members = {"__slots__": (), "__reduce__": lambda rule: (_rule, (columns, *rule))}
    return type("Rule", (namedtuple("Rule", columns),), members)


def _rule(columns: tuple[str, ...], *values: Any) -> Any:
    return rule_type(columns)(*values)


def label_tuples(rows: Rows, labels: Labels) -> list[tuple[str, ...]]:
    used, places = np.unique(rows.items, return_inverse=True)
    names = np.array(list(labels.take(used)), object)[places].tolist()
    return [tuple(names[start:stop]) for start, stop in pairwise(rows.offsets.tolist())]


def broadcasts[Piece](team: Team, pieces: Iterable[Piece]) -> Iterator[Piece]:
    """The root's pieces, on every rank. The caller's code between them is not part of any collective."""
    remaining = iter(pieces)
    while True:
        with team.together():
            piece = team.broadcast(next(remaining, None))
        if piece is None:
            return
        yield piece
