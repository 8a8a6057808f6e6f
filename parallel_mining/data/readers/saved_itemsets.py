"""Itemsets to be counted: in the text formats that results are written in, or in any form of baskets."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.data.labels import Labels
from parallel_mining.data.numbering import Block, LabelledRows
from parallel_mining.data.readers.basket_text import read_basket_text
from parallel_mining.data.readers.containers import is_frame, is_path, open_source
from parallel_mining.data.readers.lines import Text
from parallel_mining.data.readers.lists import read_lists
from parallel_mining.data.readers.options import ReaderOptions
from parallel_mining.data.readers.reading import Reading, shown
from parallel_mining.errors import InputError
from parallel_mining.kernels.arrays import Rows

QUOTED = r'"(?:[^"\\]|\\.)*"'
# A spreadsheet may have dropped quotes, changed the separator, moved columns or added a title.
CSV_HEADER = re.compile(r'(?im)^(?=(?:.*[,;\t])?[ "]*items[ "]*[,;\t\n])(?=.*\bcount\b|.*\n.*\{).*\n')
RULES = re.compile(r'\s*(?:"?antecedent"?[,;\t]|\{.*\} +(?:=>|->|→) +\{)')


class _Spelling(NamedTuple):
    """Patterns for a line, whose group is the itemset, and for one of its labels with what follows that."""

    line: str
    label: str
    example: str


FIMI = _Spelling(r"^\s*(?P<items>\S.*) \(\d+\)\s*$", rf"\s*({QUOTED}|\S+)\s*", "bread milk (42)")
CSV = _Spelling(r"^[^{}]*\{(?P<items>.+)\}[^{}]*$", rf" *({QUOTED}|[^,]+) *,?", '"{bread, milk}",42,0.1')


def read_itemsets(source: Any, known: Labels, job: Job) -> Iterator[Block]:
    """`known` are the labels of the baskets in which they will be counted."""
    if not is_path(source) and not is_frame(source):
        return read_lists(source)
    reading = Reading(ReaderOptions(), job)
    if not isinstance(opened := open_source(source, reading), Text):
        from parallel_mining.data.readers.sheet_forms import read_sheets
        from parallel_mining.data.readers.sheets import Sheets

        item = "items" if "items" in opened.columns else None
        if "antecedent" in opened.columns:
            raise _holds_rules(opened.name)
        reading = Reading(ReaderOptions(format="basket", item=item), job)
        return read_sheets(Sheets(iter([opened]), reading), reading)
    if RULES.match(opened.start):
        raise _holds_rules(opened.name)
    if header := CSV_HEADER.search(opened.start):
        opened.drop(opened.start.count("\n", 0, header.end()))
        return _read_spelled(opened, CSV)
    if re.match(FIMI.line, opened.start, re.MULTILINE):
        return _read_spelled(opened, FIMI)
    if not opened.separator and not set(opened.start) & set(",;|\t"):
        # The baskets' labels tell a list of items with spaces in them from one of itemsets.
        spaced = Labels.of(line for line in map(str.strip, opened.start.split("\n")) if " " in line)
        opened.separator = "," if np.isin(spaced.hashes, known.hashes).any() else " "
    return read_basket_text(opened, Reading(ReaderOptions(format="basket"), job))


def _read_spelled(text: Text, spelling: _Spelling) -> Iterator[LabelledRows]:
    import pyarrow as pa
    import pyarrow.compute as pc

    from parallel_mining.data.readers import cells

    for chunk in text:
        lines = pc.split_pattern(pa.array([chunk.utf8.decode()]), "\n").flatten()
        numbers = np.flatnonzero(~cells.matches(lines, r"^[\s,;]*$"))
        itemsets = pc.struct_field(pc.extract_regex(lines.take(numbers), spelling.line), 0)
        if itemsets.null_count:
            number = numbers[pc.index(itemsets.is_null(), True).as_py()]
            raise InputError(
                f"{text.name}, line {chunk.first_line + number}: {shown(lines[number].as_py())} is not an itemset "
                f"like those before it, such as {spelling.example}"
            )
        if spelling is CSV:
            itemsets = pc.replace_substring(itemsets, '""', '"')
        one_a_line = pc.utf8_rtrim(pc.replace_substring_regex(itemsets, spelling.label, "\\1\n"), "\n")
        words = pc.split_pattern(one_a_line, "\n")
        codes, distinct = cells.encoded(words.flatten())
        rows = Rows.from_lengths(pc.list_value_length(words).to_numpy(), codes.copy())
        labels = []
        for code, word in enumerate(distinct.to_pylist()):
            try:
                labels.append(json.loads(word).encode().decode().strip() if word.startswith('"') else word)
            except ValueError as error:
                number = numbers[np.searchsorted(rows.offsets, np.argmax(codes == code), "right") - 1]
                raise InputError(
                    f"{text.name}, line {chunk.first_line + number}: the label {shown(word)} is badly quoted"
                ) from error
        yield LabelledRows(rows, Labels.of(labels).texts)


def _holds_rules(name: str) -> InputError:
    return InputError(
        f"{name} holds rules, not itemsets; give what `pmine mine` wrote, or one itemset a line"
    )
