"""Failures that a user can act on. The command line shows the message alone and exits with status 2."""


class PmineError(Exception):
    """The base of every error that pmine raises on purpose."""


class InputError(PmineError, ValueError):
    """A file, some data or an option cannot be used."""


class LimitError(PmineError):
    """The job would pass a limit: the memory budget, or the cap on results."""


class SuspendedError(PmineError):
    """The run was warned of its end, and has saved its progress. The same command resumes."""

    status = 75


class OutputError(PmineError, OSError):
    """A result or a scratch file cannot be written."""
