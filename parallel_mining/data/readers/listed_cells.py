"""Cells of text that list several items: bare, or in brackets as Python, JSON, R and SQL write lists."""

import ast
import json
import re
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from parallel_mining.data.readers import cells
from parallel_mining.data.readers.looks import BRACKETED

QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
NUMPY_NUMBERS = r"^\[\s*[\d.]+(\s+[\d.]+)+\s*\]$"
BRACKETS = re.compile(r"^character\(0|^(?:\w*\()?[\[{]?|[\]}]?\)?$")


def split_cells(text: Any, separator: str) -> Any:
    """A column of lists. Arrow splits all but the cells whose quotes or escapes matter."""
    is_list = cells.matches(text, BRACKETED)
    if not is_list.any():
        return pc.split_pattern(text, separator)
    is_plain = cells.matches(text, _plain_list(separator)) & ~cells.matches(text, rf"{NUMPY_NUMBERS}|np\.")
    bare = pc.replace_substring(pc.replace_substring(pc.utf8_slice_codeunits(text, 1, -1), "'", ""), '"', "")
    joined = pc.replace_substring(pc.if_else(is_plain, bare, text), separator, cells.JOINT)
    if (is_intricate := is_list & ~is_plain).any():
        lists = (cells.JOINT.join(_items(cell, separator)) for cell in text.filter(is_intricate).to_pylist())
        utf8 = pa.array((items.encode(errors="replace") for items in lists), cells.TEXT)
        joined = pc.replace_with_mask(joined, is_intricate, utf8)
    return pc.split_pattern(joined, cells.JOINT)


def _plain_list(separator: str) -> str:
    """The pattern of lists that lose nothing if their quotes are dropped."""
    mark = re.escape(separator)
    word = rf"""[^'"\\\[\]{{}}{mark}]*"""
    quoted = rf""" *('{word}'|"{word}") *"""
    return rf"^[\[{{]({quoted}({mark}{quoted})*|{word}({mark}{word})*)[\]}}]$"


def _items(cell: str, separator: str) -> list[str]:
    if re.match(NUMPY_NUMBERS, cell):
        return [number.removesuffix(".") for number in cell[1:-1].split()]
    elements = rf"\s*(?:np\.\w+\()?({QUOTED})\)?|\s*np\.\w+\(([^)]*)\)|([^{re.escape(separator)}]+)"
    found = re.findall(elements, BRACKETS.sub("", cell))
    return [_unquoted(quoted) if quoted else number or bare for quoted, number, bare in found]


def _unquoted(quoted: str) -> str:
    if "\\" not in quoted:
        return quoted[1:-1]
    try:
        return json.loads(quoted) if quoted[0] == '"' else ast.literal_eval(quoted)
    except ValueError, SyntaxError:
        return quoted[1:-1]
