"""Finding the processes that are a job's ranks, while others start and end around them."""

import contextlib

import psutil


def ranks_of(launched):
    return _ranks_among(psutil.Process(launched.pid).children(recursive=True), "pmine")


def ranks_given(word):
    """For ranks that a daemon starts: those with this word in their command line."""
    return _ranks_among(psutil.process_iter(), str(word))


def _ranks_among(processes, word):
    parents = {}
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            if process.name() == "pmine" and any(word in part for part in process.cmdline()):
                parents[process] = process.ppid()
    # A rank's own child bears its name until it has started its program.
    pids = {process.pid for process in parents}
    return [process for process, parent in parents.items() if parent not in pids]
