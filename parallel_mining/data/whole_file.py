"""Output files that appear under their name only when they are complete."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import BinaryIO

from parallel_mining.errors import OutputError, PmineError

SECONDS_BETWEEN_SYNCS = 0.1

_unfinished: set[Path] = set()


@contextmanager
def whole_file(path: str | os.PathLike[str], is_one_of_many: bool = False) -> Iterator[BinaryIO]:
    """A seekable file that replaces `path` when the block ends without an error.

    Where the file system allows, it has no name until then, so that even a killed process leaves nothing.
    A thread sends it to the disk as it grows, unless it is one of many that are open together.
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
            with nullcontext() if is_one_of_many else _syncing_meanwhile(file):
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


@contextmanager
def _syncing_meanwhile(file: BinaryIO) -> Iterator[None]:
    """So that the last sync has little left to wait for. A failure is reported only once, so it is passed on."""
    is_written, failures = threading.Event(), list[OSError]()

    def keep_syncing() -> None:
        try:
            while not is_written.wait(SECONDS_BETWEEN_SYNCS):
                os.fsync(file)
        except OSError as error:
            failures.append(error)

    syncer = threading.Thread(target=keep_syncing, daemon=True)
    # Python may start no thread once it is exiting, and the last sync is enough.
    with suppress(RuntimeError):
        syncer.start()
    try:
        yield
    finally:
        is_written.set()
        if syncer.is_alive():
            syncer.join()
    if failures:
        raise failures[0]


def discard_unfinished() -> None:
    """Remove what is being written, for a process that is about to end without unwinding."""
    for path in list(_unfinished):
        path.unlink(missing_ok=True)


def _open_nameless(folder: Path) -> int | None:
    """Linux offers files without a name on local file systems, but not on NFS or Lustre."""
    try:
        return os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o666)
    except AttributeError, OSError:
        return None
