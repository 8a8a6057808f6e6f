"""A text file, plain or gzip, as chunks of whole lines of UTF-8."""

import codecs
import gzip
import io
import itertools
import os
import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.cluster.journal import Journal
from parallel_mining.cluster.spool import in_groups
from parallel_mining.data.readers.reading import Reading
from parallel_mining.errors import InputError
from parallel_mining.kernels.tokenizing import count_lines

CHUNK_BYTES = 1 << 20
LONGEST_LINE = 8 << 20
# Each column of a batch costs some calls, so a wide piece is larger. Parsed, it takes many times its size.
BYTES_OF_COLUMN, PIECE_SHARE, MOST_PIECE_BYTES = 1 << 14, 1 / 128, 16 << 20
GZIP_SIGNATURE = b"\x1f\x8b"
# Some exports leave one zero byte between lines. Any other is a sign of damage, or of UTF-16.
STRAY_ZERO = re.compile(rb"^\0(?!\0)", re.MULTILINE)
# Excel's way of naming the separator, on a line of its own.
SEPARATOR_LINE = re.compile(rb"sep=([,;|\t])\n")
# UTF-8 has no byte this high before U+0300, where the characters begin that composing may change.
FIRST_ACCENT_BYTE = 0xCC
# The header of a wide matrix may fill the usual sample alone, and would then pass for a basket.
SAMPLE_BYTES, FEWEST_SAMPLED_LINES, MOST_SAMPLED_BYTES = 1 << 17, 10, 4 << 20
STANDARD_INPUT = "-"


class Lines(NamedTuple):
    """Each line ends in a line feed, whatever it ended in before."""

    utf8: bytes
    first_line: int
    n_lines: int

    @classmethod
    def joined(cls, parts: list[Lines]) -> Lines:
        texts, first_lines, counts = zip(*parts, strict=True)
        return cls(b"".join(texts), first_lines[0], sum(counts))

    def line_at(self, position: int) -> int:
        return self.first_line + self.utf8.count(b"\n", 0, position)


class Text:
    """Lines whose start can be looked at before they are read, as a pipe can be read only once."""

    def __init__(
        self,
        name: str,
        chunks: Iterator[Lines],
        reading: Reading,
        separator: str | None = None,
        suffix: str = "",
    ) -> None:
        self.name, self.suffix = name, suffix or _suffix_of(name)
        self.separator = separator or reading.options.separator
        self._chunks: Iterator[Lines] = map(_composed, chunks)
        self.start, self.first_line = "", 1
        self.drop(reading.options.skip)
        reading.skip(reading.options.skip, "by --skip")
        if named := SEPARATOR_LINE.match(self.start[:8].encode()):
            self.separator = self.separator or named[1].decode()
            self.drop(1)

    def __iter__(self) -> Iterator[Lines]:
        return self._chunks

    def drop(self, n_lines: int) -> None:
        """Go on from a later line."""
        self.first_line += n_lines
        ahead: list[Lines] = []
        for utf8, first_line, n_held in self._chunks:
            if (n_dropped := max(self.first_line - first_line, 0)) < n_held:
                ahead.append(
                    Lines(utf8.split(b"\n", n_dropped)[-1], first_line + n_dropped, n_held - n_dropped)
                )
            has_enough_lines = sum(lines.n_lines for lines in ahead) >= FEWEST_SAMPLED_LINES
            if sum(len(lines.utf8) for lines in ahead) > (
                SAMPLE_BYTES if has_enough_lines else MOST_SAMPLED_BYTES
            ):
                break
        self._chunks = itertools.chain(ahead, self._chunks)
        utf8 = b"".join(lines.utf8 for lines in ahead)
        n_later = len(utf8.split(b"\n", FEWEST_SAMPLED_LINES)[-1])
        self.start = utf8[: utf8.find(b"\n", max(SAMPLE_BYTES, len(utf8) - n_later - 1)) + 1 or None].decode()


def pieces_for(n_columns: int, chunks: Iterable[Lines], job: Job) -> Iterator[Lines]:
    """The chunks, joined into pieces that repay the work on so many columns."""
    n_bytes = min(n_columns * BYTES_OF_COLUMN, job.memory * PIECE_SHARE / job.threads, MOST_PIECE_BYTES)
    return map(Lines.joined, in_groups(chunks, n_bytes, lambda lines: len(lines.utf8)))


def _composed(lines: Lines) -> Lines:
    """An accent may be a character of its own, as macOS writes it; the text is the same."""
    if np.frombuffer(lines.utf8, np.uint8).max(initial=0) < FIRST_ACCENT_BYTE:
        return lines
    return lines._replace(utf8=unicodedata.normalize("NFC", lines.utf8.decode()).encode())


def _suffix_of(path: str) -> str:
    return path.lower().removesuffix(".gz").rpartition(".")[2]


def read_lines(path: str, encoding: str, journal: Journal) -> Iterator[Lines]:
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    line, unfinished = 1, b""
    for data in _contents(path, journal):
        try:
            text = decoder.decode(data, final=not data)
            utf8 = (text if line > 1 or unfinished else text.removeprefix("\ufeff")).encode()
        except UnicodeError as error:
            raise _not_text(path, line + _lines_before(error), f"it is not {encoding} text") from error
        if b"\0" in utf8:
            utf8, unfinished = _without_stray_zeros(unfinished + utf8, path, line), b""
        if not data and (utf8 or unfinished):
            utf8 += b"\n"
        end = utf8.rfind(b"\n") + 1
        if len(unfinished) + (utf8.find(b"\n") if end else len(utf8)) > LONGEST_LINE:
            raise InputError(f"{path}, line {line}: it is longer than the limit of {LONGEST_LINE >> 20} MiB")
        if end:
            whole, unfinished = unfinished + memoryview(utf8)[:end], b""
            n_lines = count_lines(np.frombuffer(whole, np.uint8))
            yield Lines(whole, line, n_lines)
            line += n_lines
        unfinished += utf8[end:]


def _without_stray_zeros(utf8: bytes, path: str, line: int) -> bytes:
    utf8 = STRAY_ZERO.sub(b"", utf8)
    if (zero := utf8.find(b"\0")) >= 0:
        raise _not_text(path, line + utf8.count(b"\n", 0, zero), "it has zero bytes, which no text has")
    return utf8


def _contents(path: str, journal: Journal) -> Iterator[bytes]:
    """The unpacked bytes in pieces, of which the last is empty. The file may be a pipe."""
    try:
        with open(0 if path == STANDARD_INPUT else path, "rb", closefd=path != STANDARD_INPUT) as file:
            size = os.fstat(file.fileno()).st_size if file.seekable() else 0
            unpacked = gzip.GzipFile(fileobj=file) if file.peek().startswith(GZIP_SIGNATURE) else file
            while data := unpacked.read(CHUNK_BYTES):
                journal.bytes_read += len(data)
                journal.show(f"reading {path}", file.tell() / size if size else None)
                yield data
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        cause = "is cut short" if isinstance(error, EOFError) else "fails its checks"
        raise InputError(f"{path} is damaged: its gzip data {cause}; copy it or make it again") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    yield b""


def _lines_before(error: UnicodeError) -> int:
    if not isinstance(error, UnicodeDecodeError):
        return 0
    return len(error.object[: error.start + 1].splitlines()) - 1


def _not_text(path: str, line: int, cause: str) -> InputError:
    return InputError(
        f"{path}, line {line}: {cause}; if it is text in another encoding, name that with --encoding, "
        "such as cp1252 or utf-16"
    )
