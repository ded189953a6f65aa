"""Errors that users can act on. Each names the cause and the fix, and is shown without a traceback."""

import errno

SYSTEM_FIXES: dict[int | None, str] = {
    errno.ENOSPC: "Free some disk space and run again.",
    errno.EACCES: "Give this user access to it and run again.",
    errno.EROFS: "Make the folder writable and run again.",
}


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


def explain(error: BaseException) -> str:
    """Return a sentence for users on any exception, with the fix where one is known."""
    if isinstance(error, GuestcastError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        fix = SYSTEM_FIXES.get(error.errno, "")
        return f"{error.strerror}{f': {error.filename}' if error.filename else ''}. {fix}".strip()
    return f"Unexpected {type(error).__name__}: {error}"
