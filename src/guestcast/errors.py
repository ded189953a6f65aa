"""Errors that users can act on. Each message names the cause and the fix, and is shown without a traceback."""


class GuestcastError(Exception):
    """The work could not be done."""

    exit_status = 1


class UsageError(GuestcastError):
    """A wrong command line or setting."""

    exit_status = 2


class RefusedFileError(GuestcastError):
    """A file that cannot be read with certainty, or that would mislead."""


class SourceError(GuestcastError):
    """A source that could not be fetched."""
