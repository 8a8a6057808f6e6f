"""python -m benchmarks [SECTION...]: each section is a module here with a `main` that prints its tables."""

import importlib
import sys

from benchmarks.measure import WORK

DEFAULT_SECTIONS = [
    "classic",
    "large",
    "processes",
    "reading",
    "order_lines",
    "scaling",
    "projection",
    "links",
    "checkpoints",
]

WORK.mkdir(parents=True, exist_ok=True)
for name in sys.argv[1:] or DEFAULT_SECTIONS:
    print(f"\n## {name}")
    try:
        importlib.import_module(f"benchmarks.{name}").main()
    except FileNotFoundError as missing:
        print(f"Skipped: {missing}")
