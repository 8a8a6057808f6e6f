"""Output files that appear under their name only when they are complete."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from parallel_mining.errors import OutputError, PmineError

_unfinished: set[Path] = set()


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A seekable file that replaces `path` when the block ends without an error.

    Where the file system allows, it has no name until then, so that even a killed process leaves nothing.
    """
    target = Path(path).resolve()
    unfinished = target.with_name(f".pmine-{os.urandom(6).hex()}.unfinished")
    _unfinished.add(unfinished)
    try:
        if target.exists() and not target.is_file():
            raise OutputError(f"cannot write {path}: it is not a regular file")
        nameless = _open_nameless(target.parent)
        with os.fdopen(nameless, "w+b") if nameless is not None else unfinished.open("x+b") as file:
            if target.exists():
                os.fchmod(file.fileno(), target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file)
            if nameless is not None:
                # Naming any source folder makes Python call linkat, which can follow this link.
                os.link(f"/proc/self/fd/{nameless}", unfinished, src_dir_fd=nameless)
        unfinished.replace(target)
    except PmineError:
        raise
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            unfinished.unlink()
        _unfinished.remove(unfinished)


def discard_unfinished() -> None:
    """Remove what is being written, for a process that is about to end without unwinding."""
    for path in list(_unfinished):
        path.unlink(missing_ok=True)


def _open_nameless(folder: Path) -> int | None:
    """Linux offers files without a name on local file systems, but not on NFS or Lustre."""
    try:
        return os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o666)
    except (AttributeError, OSError):
        return None
