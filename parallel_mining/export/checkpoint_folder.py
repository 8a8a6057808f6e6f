"""A checkpoint's files, which only the root touches. docs/checkpoints.md describes them.

Parts are written first, under new names. Replacing the index, which lists them, is what makes a checkpoint.
"""

import fcntl
import json
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from parallel_mining.data.whole_file import whole_file
from parallel_mining.errors import InputError, OutputError

FORMAT = "pmine checkpoint"
VERSION = 5
INDEX = "pmine-checkpoint.json"
PART = re.compile(r"pmine-checkpoint-[0-9a-f]{16}\.h5")
READ_BYTES = 1 << 20


class Folder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self._checksums: dict[str, int] = {}

    @contextmanager
    def held(self) -> Iterator[None]:
        """Make the folder if need be, and keep other runs out of it."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self._descriptor = os.open(self.path, os.O_RDONLY)
        except OSError as error:
            cause = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
            raise OutputError(f"cannot keep a checkpoint in {self.path}: {cause}") from error
        try:
            # Some network file systems have no locks.
            with suppress(OSError):
                try:
                    fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    raise InputError(f"another run is keeping its checkpoint in {self.path}") from None
            yield
        finally:
            os.close(self._descriptor)

    def read(self) -> dict[str, Any] | None:
        """What was last committed, if anything was. All its parts are checked."""
        if not (self.path / INDEX).exists():
            return None
        try:
            index = json.loads((self.path / INDEX).read_bytes())
            if index["version"] > VERSION:
                raise self.refusal(f"has format version {index['version']}, which needs a newer pmine")
            if index.pop("crc32") != _checksum_of_index(index):
                raise self.refusal(f"is damaged: {INDEX} fails its checksum")
            self._checksums = index["parts"]
            for name, checksum in self._checksums.items():
                if not PART.fullmatch(name) or _checksum_of_file(self.path / name) != checksum:
                    raise self.refusal(f"is damaged: {name} fails its checksum")
            return dict(index["content"])
        except InputError:
            raise
        except OSError as error:
            raise self.refusal(f"cannot be read ({error.filename}: {error.strerror})") from error
        except (ValueError, TypeError, KeyError) as error:
            raise self.refusal(f"is damaged: {INDEX} is not whole") from error

    def commit(self, content: dict[str, Any], parts: list[str]) -> None:
        """Make this the checkpoint, and remove the parts that it does not need."""
        known = self._checksums
        self._checksums = {name: known.get(name) or _checksum_of_file(self.path / name) for name in parts}
        index = {"format": FORMAT, "version": VERSION, "parts": self._checksums, "content": content}
        self._sync()
        with whole_file(self.path / INDEX) as file:
            file.write(json.dumps(index | {"crc32": _checksum_of_index(index)}).encode() + b"\n")
        self._sync()
        for path in self.path.iterdir():
            if PART.fullmatch(path.name) and path.name not in self._checksums:
                path.unlink(missing_ok=True)

    def refusal(self, cause: str) -> InputError:
        return InputError(
            f"the checkpoint in {self.path} {cause}; give --checkpoint another folder, "
            f"or delete {self.path / INDEX} to start again"
        )

    def _sync(self) -> None:
        """Names must reach the disk in order, in case the machine fails. Not every file system can be asked."""
        with suppress(OSError):
            os.fsync(self._descriptor)


def new_part() -> str:
    return f"pmine-checkpoint-{os.urandom(8).hex()}.h5"


def _checksum_of_index(index: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(index).encode())


def _checksum_of_file(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(READ_BYTES):
            checksum = zlib.crc32(block, checksum)
    return checksum
