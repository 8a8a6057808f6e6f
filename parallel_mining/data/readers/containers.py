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
    from parallel_mining.data.readers.sheets import Sheet

PARQUET_SIGNATURE = b"PAR1"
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
    is_series = len(getattr(source, "shape", ())) == 1 or hasattr(source, "chunks")
    return not is_series and any(
        hasattr(source, mark) for mark in ("iloc", "__arrow_c_stream__", "collect_schema")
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


def open_source(source: Any, reading: Reading) -> "Text | Sheet":
    if not is_path(source):
        if not is_frame(source):
            raise InputError(f"a {type(source).__name__} has no columns; give a path or a frame")
        from parallel_mining.data.readers.frames import frame_sheet

        return frame_sheet(source, reading)
    path = os.fspath(source)
    if signature_of(path).startswith(PARQUET_SIGNATURE):
        from parallel_mining.data.readers.frames import parquet_sheet

        return parquet_sheet(path, reading)
    text = Text(path, read_lines(path, reading.options.encoding, reading.job.journal), reading)
    if is_arff(text, reading):
        from parallel_mining.data.readers.arff import arff_sheet

        return arff_sheet(text, reading)
    return text


def is_arff(text: Text, reading: Reading) -> bool:
    form = reading.options.format
    return form == "arff" or (form != "basket" and bool(text.suffix == "arff" or ARFF.search(text.start)))


def as_sheet(opened: "Text | Sheet", reading: Reading) -> "Sheet":
    from parallel_mining.data.readers.delimited import delimited_sheet

    return delimited_sheet(opened, reading) if isinstance(opened, Text) else opened
