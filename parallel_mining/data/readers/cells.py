"""Arrow columns of any type as labels."""

from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from parallel_mining.data.basket_ids import UNKNOWN
from parallel_mining.errors import InputError
from parallel_mining.kernels.arrays import Array, Texts

TEXT = pa.large_string()
# The byte-order mark, which joined files have in their midst, and all that Python counts as space.
PADDING = "\ufeff" + "".join(filter(str.isspace, map(chr, range(0x3001))))
# No label holds this, so texts that are joined by it cannot run into each other.
JOINT = "\x1f"


class Encoded(NamedTuple):
    """A column as positions among trimmed texts, which may repeat. A missing value is the empty text."""

    codes: Array
    values: Any


def encoded(column: Any) -> Encoded:
    if not pa.types.is_dictionary(column.type):
        column = (
            column if is_text(column) or pa.types.is_integer(column.type) else text_of(column)
        ).dictionary_encode()
    codes, values = column.indices.cast(pa.int32()), text_of(column.dictionary)
    if codes.null_count:
        codes, values = codes.fill_null(len(values)), pa.concat_arrays([values, pa.array([""], TEXT)])
    return Encoded(codes.to_numpy(), values)


def encoded_briefly(column: Any) -> Encoded:
    """Without the rest of a dictionary that is larger than this batch."""
    is_larger = pa.types.is_dictionary(column.type) and len(column.dictionary) > len(column)
    return encoded(column.dictionary_decode() if is_larger else column)


def text_of(column: Any) -> Any:
    """Trimmed, and empty where missing. Whole floats read as integers, which NaN padding turns into floats."""
    if isinstance(column, pa.UuidArray):
        distinct = column.storage.dictionary_encode()
        spelled = (str(UUID(bytes=value)) for value in distinct.dictionary.to_pylist())
        column = pa.array(spelled, TEXT).take(distinct.indices)
    try:
        text = column.cast(TEXT)
    except pa.ArrowException as error:
        raise InputError(f"a column of {column.type} cannot be read as labels ({error})") from error
    if pa.types.is_floating(column.type):
        numbers = floats_of(column)
        is_whole = (numbers == np.floor(numbers)) & (np.abs(numbers) < 2**63)
        wholes = pa.array(np.where(is_whole, numbers, 0).astype(np.int64), mask=np.isnan(numbers)).cast(TEXT)
        text = pc.if_else(is_whole | np.isnan(numbers), wholes, text)
    elif pa.types.is_boolean(column.type):
        text = pc.utf8_capitalize(text)
    elif pa.types.is_timestamp(column.type):
        text = pc.replace_substring_regex(text, r"( 00:00:00)?(\.0+)?$", "", max_replacements=1)
    return pc.utf8_trim(text.fill_null("") if text.null_count else text, PADDING)


def joined(columns: list[Any]) -> Any:
    """One id from several columns; empty where any of them is."""
    parts = list(map(text_of, columns))
    if len(parts) == 1:
        return parts[0]
    ids = pc.binary_join_element_wise(*parts, pa.scalar(JOINT, TEXT))
    return pc.if_else(np.logical_and.reduce(list(map(is_filled, parts))), ids, "")


def basket_ids(ids: Any) -> Texts:
    """Joined ids as they are kept and shown."""
    return texts_of(pc.if_else(is_filled(ids), pc.replace_substring(ids, JOINT, " | "), UNKNOWN))


def row_ids(columns: list[Any], is_kept: Array | None = None) -> Texts | None:
    if not columns:
        return None
    return basket_ids(joined(columns) if is_kept is None else joined(columns).filter(is_kept))


def floats_of(column: Any) -> Array:
    """NaN where a number is missing."""
    return column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def matches(text: Any, pattern: str) -> Array:
    return pc.match_substring_regex(text, pattern).to_numpy(zero_copy_only=False)


def among(text: Any, words: list[str]) -> Array:
    """Whether each text is one of these lower-case words, in any case."""
    return pc.is_in(pc.utf8_lower(text), pa.array(words, TEXT)).to_numpy(zero_copy_only=False)


def is_filled(text: Any) -> Array:
    return np.diff(texts_of(text).offsets) > 0


def is_text(column: Any) -> bool:
    return column.type in (pa.string(), TEXT)


def is_numeric(kind: Any) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def is_list(kind: Any) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def texts_of(text: Any) -> Texts:
    """The buffers of an array of `TEXT`, as kernels take them."""
    _, offsets, utf8 = text.buffers()
    offsets = np.frombuffer(offsets, np.int64, len(text) + 1, 8 * text.offset)
    return Texts(offsets - offsets[0], np.frombuffer(utf8 or b"", np.uint8)[offsets[0] : offsets[-1]])
