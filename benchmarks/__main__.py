"""python -m benchmarks [SECTION...]: each section is a module here with a `main` that prints its tables."""

import compileall
import importlib
import sys

import parallel_mining
from benchmarks.measure import WORK

DEFAULT_SECTIONS = ["classic", "large", "processes"]

# The peers were compiled to bytecode when they were installed, and a checkout may not have been.
compileall.compile_dir(parallel_mining.__path__[0], quiet=1)
WORK.mkdir(parents=True, exist_ok=True)
for name in sys.argv[1:] or DEFAULT_SECTIONS:
    print(f"\n## {name}")
    try:
        importlib.import_module(f"benchmarks.{name}").main()
    except FileNotFoundError as missing:
        print(f"Skipped: {missing}")
