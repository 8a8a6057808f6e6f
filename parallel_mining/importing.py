"""Importing quickly, since imports are most of a small job."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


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
