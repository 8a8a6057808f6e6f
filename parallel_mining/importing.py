"""Importing quickly, since imports are most of a small job."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace


@contextmanager
def importing() -> Iterator[None]:
    """Imports make many objects and free few, so the garbage collector waits until they are done."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        # Freezing and thawing makes them old without a look at them. It would also thaw what a caller froze.
        if not gc.get_freeze_count():
            gc.freeze()
            gc.unfreeze()
        if was_collecting:
            gc.enable()


def hide(package: str) -> None:
    """From now on, this process behaves as if the package were not installed."""

    def find_spec(name: str, *_: object) -> None:
        if name == package:
            raise ModuleNotFoundError(f"{name} is hidden from this process", name=name)

    sys.meta_path.insert(0, SimpleNamespace(find_spec=find_spec))
