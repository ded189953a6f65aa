"""How a source's files are read."""

from guestcast.settings.base import Settings


class Layout(Settings):
    """A description of a table. What is left out is worked out from the file."""

    preset: str | None = None
    encoding: str = "utf-8-sig"
    aliases: dict[str, str] = {}  # noqa: RUF012
