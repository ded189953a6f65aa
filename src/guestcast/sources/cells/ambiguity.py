"""A file that could be read in two ways."""

from guestcast.errors import RefusedFileError

# This many different cells against the convention of earlier files are slips. More show that it has changed.
MOST_SLIPS = 5


class AmbiguityError(RefusedFileError):
    """A refusal that a setting would settle. Overrides and drivers have none, and must be retyped."""

    def __init__(self, cause: str, setting: str, retyping: str) -> None:
        super().__init__(f"{cause} {setting}")
        self.without_settings = f"{cause} {retyping}"
