"""Running pmine and its launcher as a user would."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent


def launcher(ranks):
    return [str(BIN / "mpirun"), "-n", str(ranks)] if ranks > 1 else []


def command(*words, ranks=1):
    return [*launcher(ranks), str(BIN / "pmine"), *map(str, words)]


def pmine(*words, ranks=1, status=0, **options):
    """Run the command, require this exit status and no traceback, and return the finished process."""
    options = {"stdin": subprocess.DEVNULL, **options} if "input" not in options else options
    done = subprocess.run(
        command(*words, ranks=ranks), capture_output=True, encoding="utf-8", timeout=300, **options
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def error_of(*words, ranks=1, **options):
    """The one line with which the command refuses."""
    done = pmine(*words, "--quiet", ranks=ranks, status=2, **options)
    assert done.stdout == ""
    (line,) = done.stderr.splitlines()
    assert line.startswith("pmine: error: ")
    return line
