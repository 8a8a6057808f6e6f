"""Baskets from Python: any iterable of iterables of labels."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from types import NoneType
from typing import Any

import numpy as np

from parallel_mining.data.labels import Labels
from parallel_mining.data.numbering import LabelledRows
from parallel_mining.data.transactions import BLOCK_ENTRIES
from parallel_mining.errors import InputError
from parallel_mining.kernels.arrays import Rows

EXAMPLE = "[['milk', 'bread'], ['tea']]"
# Among these, equal values have equal text. True equals 1 too, but is another label.
PLAIN_TYPES = {str, int, float, NoneType}
PLAIN_BASKETS = {list, tuple, set, frozenset}


def read_lists(baskets: Any) -> Iterator[LabelledRows]:
    if len(getattr(baskets, "shape", ())) > 1 or not is_collection(baskets):
        raise InputError(
            f"cannot read baskets from a {type(baskets).__name__}; give a path, or lists such as {EXAMPLE}"
        )
    entries: list[Any] = []
    ends = [0]
    for position, basket in enumerate(baskets):
        if type(basket) not in PLAIN_BASKETS and not is_collection(basket):
            raise InputError(
                f"the basket at index {position} is the {type(basket).__name__} {basket!r:.60}, not a list "
                f"of items; give baskets such as {EXAMPLE}"
            )
        entries.extend(basket)
        ends.append(len(entries))
        if len(entries) + len(ends) > BLOCK_ENTRIES:
            yield _encode(entries, ends)
            entries, ends = [], [0]
    yield _encode(entries, ends)


def is_collection(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | bytearray | Mapping)


def _encode(entries: list[Any], ends: list[int]) -> LabelledRows:
    positions: dict[Any, int] = defaultdict(itertools.count().__next__)
    try:
        types = set(map(type, entries))
        keys = entries if len(types) == 1 or types <= PLAIN_TYPES else map(text_of_label, entries)
        items = np.fromiter(map(positions.__getitem__, keys), np.int32, len(entries))
        labels = Labels.of(map(text_of_label, positions))
    except (TypeError, UnicodeError) as error:
        raise InputError(f"an item cannot be a label ({error}); give baskets such as {EXAMPLE}") from error
    return LabelledRows(Rows(np.array(ends, np.int64), items), labels.texts)


def text_of_label(label: Any) -> str:
    """Empty for a missing value. Whole floats read as integers, which NaN padding turns into floats."""
    hash(label)
    if isinstance(label, bytes):
        label = label.decode()
    if isinstance(label, float | np.floating) and label.is_integer():
        label = int(label)
    # NaN and NaT differ from themselves, and pandas' NA answers with NA.
    is_itself = label == label
    is_missing = label is None or not isinstance(is_itself, bool | np.bool_) or not is_itself
    return "" if is_missing else str(label).strip()
