"""Signs that text is not what it would be read as: a basket on every line.

Any text can be split into baskets, so a header, a title or order lines would be mined without a murmur.
Each sign rests on the first rows, and leads only to a question that an option answers.
"""

import re
from collections import Counter
from itertools import chain, groupby, pairwise

from parallel_mining.data.readers.headers import (
    BLANKS,
    FEW_ROWS,
    MANY_ROWS,
    MOST_TITLE_ROWS,
    SOME_ROWS,
    Record,
    is_numeric,
    key_of,
    records_of,
)
from parallel_mining.data.readers.lines import Text
from parallel_mining.data.readers.options import name_of
from parallel_mining.data.readers.reading import FORM_CHOICES, Reading, listed, shown
from parallel_mining.data.readers.separators import SPACE
from parallel_mining.errors import InputError

MOST, NEARLY_ALL = 0.8, 0.9
MOST_NARROW = LONGEST_CODE = 3
FILLERS, FLAGS = {"nan", "na", "null", "none"}, {"0", "1", "true", "false"}
COMMENT = re.compile(r"[#%]+( |$)|// |@CONVERTED|```")
# Brackets that enclose it all, unlike those of "[new] tea, jam [2]".
BRACKETED = (
    r"""(?s)^((frozenset\()?[\[{]([^\]}]*|\s*['"].*)[\]}]\)?"""
    r"""|(c\(|\(\s*['"]).*\)|\([\d ]*,[\d, ]*\)|(frozen)?set\(\)|character\(0\))$"""
)
ID_AND_ITEM = re.compile(r"(\D{0,12}\d+)(\s*:|[.)]?\s)\s*\S.*")
USUAL_ID = re.compile(r"(t|tid|tx|id|order|basket)?[-_#]?\d+[:.)]?", re.IGNORECASE)
COLUMN_NAME = re.compile(
    r"(t|(order|invoice|transaction|trans|basket|receipt|customer|user|session|item|product|article|stock|column)s?)?"
    r"(id|no|nr|number|code|name)|(order|invoice|transaction|basket|customer|item|product)s?|date|quantity|sku"
)
NUMBERED_COLUMN = re.compile(r"(item|product|column|col|v|unnamed:)?\d+")
TITLE = re.compile(
    r"\b(export(ed)?|report|generated|baskets|transactions|source|totals?)\b|: |:$|\d{4}-\d\d-\d\d", re.I
)


def require_baskets(text: Text, separator: str, reading: Reading) -> None:
    records = records_of(text, separator)
    if not records:
        return
    first, rows = records[0], [record.cells for record in records]
    place = f"{text.name}, line {text.first_line + first.start}"
    lines = [separator.join(filter(None, row)) for row in rows]
    are_single = all(record.n_filled == 1 for record in records)
    are_quoted = are_single and len(rows) >= FEW_ROWS and 2 * sum("," in line for line in lines) > len(rows)
    if are_quoted or all(re.match(BRACKETED, line) for line in lines):
        raise InputError(
            f"{place}: each line is one list, such as {shown(lines[0])}; give --item 1 --split comma "
            f"--no-header{'' if are_quoted else ' --sep tab'}, or --format basket to take the labels as they are"
        )
    if reading.options.header is None and _is_header(rows, separator):
        raise InputError(
            f"{place}: {listed(filter(None, first.cells))} looks like the header of a table or of order lines; give "
            f"{FORM_CHOICES}; or --header if baskets follow it; or --format basket if it is a basket itself"
        )
    if joined := _joined_id(rows):
        remedy = (
            f"give --sep : --id 1 --item 2 --split {name_of(separator)} --no-header"
            if ":" in joined[2]
            else f"put a {name_of(separator)} after each id and give --format basket --id 1"
        )
        raise InputError(
            f"{place}: the lines seem to start with ids, such as {shown(joined[1])}; {remedy}, or give "
            "--format basket alone if those are part of the items"
        )
    if reading.options.header is not False and (n_lines := _title_lines(records)):
        title = text.start.split("\n")[first.start].strip(separator + SPACE)
        raise InputError(
            f"{place}: this looks like a {'comment' if COMMENT.match(title) else 'title'}, {shown(title)}; give "
            f"--skip {text.first_line + n_lines - 1} to leave it out, or --format basket if it is a basket"
        )
    if rule := next((record for record in records if record.is_rule), None):
        raise InputError(
            f"{text.name}, line {text.first_line + rule.start}: a line of dashes rules a table; give {FORM_CHOICES}; "
            "or remove it; or give --format basket if it is a basket"
        )
    is_even = len(set(map(len, rows))) == 1 < len(rows)
    if padded := next((record for record in records if _is_padded(record.cells, is_even)), None):
        filler = padded.cells[-1]
        raise InputError(
            f"{text.name}, line {text.first_line + padded.start}: the basket seems to be padded with {shown(filler)}; "
            f"empty those cells, or give --format basket and mine with --exclude {filler}"
        )
    is_full = first.n_filled > 1 and sum(
        record.n_filled == first.n_filled for record in records
    ) >= NEARLY_ALL * len(rows)
    sign = (
        "it has a header and rows of equal length"
        if reading.options.header and is_full
        else table_signs(rows, separator)
    )
    if sign:
        raise InputError(
            f"{place}: this looks like a table or order lines, as {sign}; give {FORM_CHOICES} (without a header, "
            "columns are named 1, 2, ...); or --format basket if each line is a basket, with --id 1 if it "
            "starts with its id"
        )


def table_signs(rows: list[list[str]], separator: str = ",") -> str | None:
    """What sets these rows apart from baskets, if anything. The first row may be a header or a title."""
    if _are_flags(rows[1:]):
        return "its cells are 0 and 1, or true and false"
    rows = rows[1:] if len(rows) > FEW_ROWS else rows
    if len(rows) < FEW_ROWS:
        return None
    if _start_with_ids(rows, separator):
        return "its rows start with numbers or dates that are nowhere else"
    width, n_alike = Counter(map(len, rows)).most_common(1)[0]
    if n_alike < NEARLY_ALL * len(rows):
        return None
    rows = [row for row in rows if len(row) == width]
    columns = [column for column in map(list, zip(*rows, strict=True)) if any(column)]
    if len(columns) < 2 or n_alike < FEW_ROWS or sum(map(bool, columns[1])) < MOST * n_alike:
        return None
    return _column_signs(rows, columns, separator)


def _joined_id(rows: list[list[str]]) -> re.Match[str] | None:
    """The first of `T1: tea`, `T2: jam`, where no separator follows the ids."""
    starts = [found for row in rows if (found := ID_AND_ITEM.fullmatch(row[0]))]
    ids = [start[1] for start in starts]
    are_ids = _is_serial(ids, FEW_ROWS) and all(map(USUAL_ID.fullmatch, ids))
    if not are_ids and len(set(ids)) == len(ids) >= SOME_ROWS and _are_alike(ids):
        are_ids = sum(bool(ID_AND_ITEM.fullmatch(cell)) for row in rows for cell in row[1:]) < len(rows) / 4
    return starts[0] if are_ids and len(starts) >= len(rows) - 1 and max(map(len, rows)) > 1 else None


def _start_with_ids(rows: list[list[str]], separator: str) -> bool:
    starts, others = [row[0] for row in rows], [cell for row in rows for cell in row[1:] if cell]
    if not others or is_numeric(starts + others) or not set(starts).isdisjoint(others):
        return False
    if not all(map(_has_digits, starts)) or len(set(starts)) < FEW_ROWS:
        return False
    are_names = (
        sum(map(_has_digits, others)) < len(others) / 2 and len(rows) > FEW_ROWS and _are_alike(starts)
    )
    if separator == SPACE and not all(map(USUAL_ID.fullmatch, starts)):
        return are_names
    are_unique = len(set(starts)) == len(rows) >= MANY_ROWS and _share_recurring([others]) > MOST
    return _is_serial(starts) or are_names or are_unique


def _are_alike(ids: list[str]) -> bool:
    """Ids differ in their digits, and perhaps in a mark of cancellation."""
    return len({re.sub(r"\d+", "", text) for text in ids}) <= 2


def _has_digits(cell: str) -> bool:
    return bool(re.search(r"\d", cell))


def _column_signs(rows: list[list[str]], columns: list[list[str]], separator: str) -> str | None:
    filled = [[cell for cell in row if cell not in BLANKS] for row in rows]
    if len(columns) > 2 and sum(len(set(row)) < len(row) for row in filled) > len(rows) / 2 > 2:
        return "most rows repeat a value"
    values = [set(column) - BLANKS for column in columns]
    have_digits = [list(map(_has_digits, column)) for column in values]
    if any(len(column) > 1 and all(column) for column in have_digits) and not all(chain(*have_digits)):
        return "some columns hold numbers and others names"
    if len(rows) < SOME_ROWS or _are_letters(rows):
        return None
    is_narrow, n_runs = len(columns) <= MOST_NARROW, len(list(groupby(columns[0])))
    # Equal baskets in a row, or sorted ones, make runs too.
    n_distinct = len(set(map(tuple, rows)))
    could_be_ids = len(values[1]) > 1 and (all(have_digits[0]) or values[0].isdisjoint(values[1]))
    if is_narrow and could_be_ids and FEW_ROWS <= n_runs == len(values[0]) < MOST * n_distinct:
        return "its first column has runs of equal values"
    # The classic benchmark files are wide tables that were coded as baskets.
    is_coded = not is_narrow and (separator == SPACE or all(map(is_numeric, columns)))
    are_apart = len(set().union(*values)) >= NEARLY_ALL * sum(map(len, values))
    varying = [len(column) for column in values if len(column) > 1]
    vary_freely = len(varying) > 1 and n_distinct > min(varying)
    return "each column has values of its own" if are_apart and vary_freely and not is_coded else None


def _is_serial(cells: list[str], fewest: int = FEW_ROWS + 1) -> bool:
    """Such as T1, T2, T3."""
    numbers = [int(parts[1]) for cell in cells if (parts := re.fullmatch(r"\D*(\d{1,18})[:.)]?", cell))]
    return len(cells) == len(numbers) >= fewest and numbers == sorted(set(numbers))


def _is_header(rows: list[list[str]], separator: str) -> bool:
    """A header spans the rows below it, and has none of their labels."""
    first, *rest = rows
    names, below = [key_of(cell) for cell in first if cell], set(chain(*rest)) - {""}
    if not rest or len(first) < max(map(len, rest)) - 1 or not below.isdisjoint(first):
        return False
    if any(map(COLUMN_NAME.fullmatch, names)):
        return True
    if len(names) < 2 or (is_numeric(names) and (separator == SPACE or is_numeric(list(below)))):
        return False
    numbered = [name for name in names if NUMBERED_COLUMN.fullmatch(name)]
    if len(numbered) >= len(names) - 1 and _is_serial(numbered, 2) and not is_numeric(list(below)):
        return True
    is_table = _usual_share(rest, len(first)) >= NEARLY_ALL
    over_numbers = list(map(is_numeric, map(list, zip(*rest, strict=False))))
    stands_over_numbers = is_numeric(list(below)) or (is_table and len(rest) > 1 and any(over_numbers))
    if stands_over_numbers and not any(is_numeric([name]) for name in names):
        return True
    if _are_letters(rows) or len(first) > max(map(len, rest)):
        return False
    if is_table and len(rest) >= FEW_ROWS:
        return _share_recurring(rest) > 1 / 3 and len(below) > len(first)
    return len(rest) >= MANY_ROWS and _share_recurring(rest) > MOST


def _is_padded(row: list[str], is_even: bool) -> bool:
    """One filler could be an item, unless it makes this row just as long as all the others."""
    return len(row) > 1 and row[-1].lower() in FILLERS and (is_even or (len(row) > 2 and row[-1] == row[-2]))


def _are_flags(rows: list[list[str]]) -> bool:
    """A basket could hold the items 0 and 1, but would not hold one twice."""
    is_even = len(set(map(len, rows))) == 1
    return (
        is_even
        and set(map(str.lower, chain(*rows))) <= FLAGS
        and any(len(set(row)) < len(row) for row in rows)
    )


def _are_letters(rows: list[list[str]]) -> bool:
    """Baskets made up by hand, of a, b and c, fall into columns by chance."""
    return all(len(cell) <= 1 for cell in chain(*rows))


def _usual_share(rows: list[list[str]], width: int) -> float:
    return sum(len(row) == width for row in rows) / len(rows)


def _share_recurring(rows: list[list[str]]) -> float:
    """Of the filled cells, those whose value is not the only one of its kind."""
    counts = Counter(filter(None, chain(*rows)))
    return sum(count for count in counts.values() if count > 1) / max(counts.total(), 1)


def _title_lines(records: list[Record]) -> int:
    """How many lines at the top seem to be comments or a title: odd rows, whose labels no other row has."""
    counts = Counter(chain(*(set(map(str.lower, record.cells)) for record in records)))
    is_odd = [all(counts[cell.lower()] == 1 for cell in record.cells if cell) for record in records]
    gaps = [position for position, (one, after) in enumerate(pairwise(records)) if after.start > one.stop]
    # A blank line sets a title off, unless blank lines are all over the file.
    n_set_off = gaps[-1] + 1 if gaps and gaps[-1] < FEW_ROWS < len(records) - gaps[-1] else 0
    n_lines = 0
    for position, record in enumerate(records[:MOST_TITLE_ROWS]):
        line, rest = " ".join(record.cells).strip(), records[position + 1 :]
        # The next rows may be more of the title.
        body = [cell for later in rest[FEW_ROWS - 1 :] for cell in later.cells]
        words = " ".join(body)
        has_words = TITLE.search(line) and (record.n_filled <= 2 or len(line.split()) == record.n_filled)
        is_set_off = position < n_set_off and all(is_odd[position:n_set_off])
        has_own_case = line != line.lower() and len(rest) > FEW_ROWS and words.islower()
        is_alone = len(rest) >= MANY_ROWS and sum(is_odd[position + FEW_ROWS :]) <= len(rest) / 100
        # A rare item is written as the others are; a title has a capital, or is the name of a column.
        blends_in = (line.islower() or (line + words).isupper()) and not COLUMN_NAME.fullmatch(key_of(line))
        signs = (
            has_words,
            is_set_off,
            is_numeric(body),
            len(line) > LONGEST_CODE and (has_own_case or (is_alone and not blends_in)),
        )
        could_be_title = is_odd[position] and rest and not is_numeric(line.split())
        if not COMMENT.match(line) and not (could_be_title and any(signs)):
            break
        n_lines = record.stop
    return n_lines
