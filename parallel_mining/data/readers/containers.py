"""Opening whatever holds the data: as text, or as a sheet where it has columns of its own.

Arrow is imported only on the way to a sheet, so that a job on basket text does not wait for it.
"""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from parallel_mining.data.readers.lines import Text, read_lines
from parallel_mining.data.readers.reading import Reading
from parallel_mining.errors import InputError

if TYPE_CHECKING:
    from parallel_mining.data.readers.sheet import Sheet

# PAR1 could be an item; the byte that opens Parquet's first structure could not.
PARQUET_SIGNATURE = b"PAR1\x15"
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
FOREIGN_SIGNATURES = {
    rb"BZh\d1AY&": "a bzip2 file; unpack it",
    rb"\xfd7zXZ": "an xz file; unpack it",
    rb"\x28\xb5\x2f\xfd": "a Zstandard file; unpack it",
    rb"ARROW1\0": "a Feather file; save it as Parquet",
}
JSON_SUFFIXES = ("jsonl", "ndjson", "json")
JSON = re.compile(r'\s*(\{\s*"[^"\n]*"\s*:|\[\s*(["\[\]{]|\d+\s*(,\s*\d+\s*)*\]))')
MARKUP = ("<?xml", "<html", "<!DOCTYPE", "<table")
ARFF = re.compile(r"^[ \t]*@relation\b", re.IGNORECASE | re.MULTILINE)


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def several(source: Any) -> list[Any]:
    """A list of paths stands for those files, one after another."""
    is_several = isinstance(source, list | tuple) and source and all(map(is_path, source))
    return list(source) if is_several else [source]


def is_frame(source: Any) -> bool:
    if isinstance(source, np.ndarray):
        return source.ndim == 2
    if hasattr(source, "iloc"):
        return source.ndim == 2
    return any(
        hasattr(source, mark) for mark in ("__arrow_c_stream__", "__arrow_c_array__", "collect_schema")
    )


def signature_of(path: Any) -> bytes:
    """A file's first bytes; none of a pipe, since looking would use them up."""
    try:
        if not Path(path).is_file():
            return b""
        with Path(path).open("rb") as file:
            return file.read(8)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def open_source(source: Any, reading: Reading) -> Text | Sheet:
    if not is_path(source):
        if not is_frame(source):
            raise InputError(f"a {type(source).__name__} has no columns; give a path or a frame")
        from parallel_mining.data.readers.frames import frame_sheet

        return frame_sheet(source, reading)
    path = os.fspath(source)
    signature = signature_of(path)
    if signature.startswith(PARQUET_SIGNATURE):
        from parallel_mining.data.readers.frames import parquet_sheet

        return parquet_sheet(path, reading)
    if signature.startswith(WORKBOOK_SIGNATURES):
        from parallel_mining.data.readers.workbooks import workbook_text

        return workbook_text(path, reading)
    for pattern, advice in FOREIGN_SIGNATURES.items():
        if re.match(pattern, signature):
            raise InputError(f"{path} is {advice}")
    text = Text(path, read_lines(path, reading.options.encoding, reading.job.journal), reading)
    form = reading.options.format
    if form == "arff" or (form != "basket" and (text.suffix == "arff" or ARFF.search(text.start))):
        from parallel_mining.data.readers.arff import arff_sheet

        return arff_sheet(text, reading)
    if text.suffix in JSON_SUFFIXES or (JSON.match(text.start) and not text.separator):
        from parallel_mining.data.readers.json_lines import json_sheet

        return json_sheet(text, reading)
    if text.start.startswith(MARKUP) and form != "basket":
        raise InputError(f"{path} is a web page or XML, which pmine does not read; save it as CSV or .xlsx")
    return text
