"""The names of items, kept as bytes so that millions of them cost no Python objects."""

import unicodedata
from array import array
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from parallel_mining.errors import InputError
from parallel_mining.kernels.arrays import Array, Texts
from parallel_mining.kernels.texts import hash_texts, take_texts

# Suggestions come from the last labels, which in a catalogue are the commonest.
MOST_LABELS_COMPARED = 50_000
ABSENT = -1

NO_COLUMN = -1


class Labels:
    """Item `i` is named `labels[i]`. No two are alike."""

    def __init__(self, texts: Texts) -> None:
        self.texts = texts

    @classmethod
    def of(cls, names: Iterable[str]) -> Labels:
        utf8, offsets = bytearray(), array("q", [0])
        for name in names:
            utf8 += name.encode()
            offsets.append(len(utf8))
        return cls(Texts(np.array(offsets, np.int64), np.frombuffer(utf8, np.uint8)))

    @classmethod
    def joined(cls, parts: Iterable[Labels]) -> Labels:
        texts = [part.texts for part in (cls.of([]), *parts)]
        offsets = np.concatenate([[0], *(np.diff(part.offsets) for part in texts)]).cumsum()
        return cls(Texts(offsets, np.concatenate([part.utf8[: part.offsets[-1]] for part in texts])))

    def __len__(self) -> int:
        return len(self.texts.offsets) - 1

    def __getitem__(self, item: int) -> str:
        offsets, utf8 = self.texts
        return utf8[offsets[item] : offsets[item + 1]].tobytes().decode()

    def __iter__(self) -> Iterator[str]:
        utf8 = self.texts.utf8.data
        return (str(utf8[start:stop], "utf-8") for start, stop in pairwise(self.texts.offsets.data))

    def take(self, items: Array) -> Labels:
        """The labels of these items, which are then numbered from 0."""
        offsets = np.concatenate(([0], np.diff(self.texts.offsets)[items].cumsum()))
        taken = Texts(offsets, np.empty(offsets[-1], np.uint8))
        take_texts(self.texts, items.astype(np.int64), taken)
        return Labels(taken)

    def folded(self) -> Labels:
        """Some may now be alike."""
        return Labels.of(map(folded, self))

    def columns_among(self, columns: Sequence[str]) -> Array:
        """Each `column=value` item's column. Either part may hold an equals sign: the longest name wins."""
        positions = np.full(len(self), NO_COLUMN, np.int32)
        if columns:
            import pyarrow.compute as pc

            labels = self.to_arrow()
            for position, name in sorted(enumerate(columns), key=lambda column: len(column[1])):
                positions[np.asarray(pc.starts_with(labels, f"{name}="))] = position
        return positions

    def to_arrow(self) -> Any:
        import pyarrow as pa

        return pa.LargeStringArray.from_buffers(len(self), *map(pa.py_buffer, self.texts))

    def ids_among(self, known: Labels) -> Array:
        """Each label's id there, or `ABSENT`. Hashes narrow millions of labels down to those worth comparing."""
        own, alike = (np.flatnonzero(np.isin(a.hashes, b.hashes)) for a, b in ((self, known), (known, self)))
        ids, found = (
            dict(zip(known.take(alike), alike.tolist(), strict=True)),
            np.full(len(self), ABSENT, np.int32),
        )
        found[own] = [ids.get(label, ABSENT) for label in self.take(own)]
        return found

    def marks(self, labels: Iterable[str]) -> Array:
        """For each item, whether it is one of these."""
        return np.isin(np.arange(len(self)), [self.ids.get(label, ABSENT) for label in labels])

    def ids_of(self, labels: Sequence[str], option: str) -> list[int]:
        """The items that an option names. An unknown one is an error that offers the nearest labels."""
        items = Labels.of(labels).ids_among(self).tolist() if labels else []
        if ABSENT in items:
            raise self._unknown(labels[items.index(ABSENT)], option)
        return items

    def _unknown(self, label: str, option: str) -> InputError:
        from difflib import get_close_matches

        known = {self[item].casefold(): self[item] for item in range(len(self))[-MOST_LABELS_COMPARED:]}
        holding = [folded for folded in reversed(known) if label.casefold() in folded]
        nearest = list(dict.fromkeys(get_close_matches(label.casefold(), known) + holding[:3]))
        advice = (
            f"; did you mean {' or '.join(repr(known[folded]) for folded in nearest)}?" if nearest else ""
        )
        return InputError(f"{option}: there is no item {label!r}{advice}")

    @cached_property
    def ids(self) -> dict[str, int]:
        return {label: item for item, label in enumerate(self)}

    @cached_property
    def widest(self) -> int:
        """The most bytes in a label."""
        return int(np.diff(self.texts.offsets).max(initial=0))

    @cached_property
    def hashes(self) -> Array:
        hashes = np.empty(len(self), np.int64)
        hash_texts(self.texts, hashes)
        return hashes


def folded(label: str) -> str:
    """In lower case, with plain letters and single spaces for their full-width and no-break kin."""
    return " ".join(unicodedata.normalize("NFKC", label).lower().split())
