"""A file that could be read in two ways."""

from guestcast.errors import RefusedFileError


class AmbiguityError(RefusedFileError):
    """A source's file is settled by a setting.

    Overrides and drivers have none, and are settled by retyping.
    """

    def __init__(self, cause: str, setting: str, retyping: str) -> None:
        super().__init__(f"{cause} {setting}")
        self.without_settings = f"{cause} {retyping}"
