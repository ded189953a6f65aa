"""Where a source's files come from."""

from guestcast.settings.base import Settings


class Fetching(Settings):
    """An inbox glob or a URL."""

    path: str | None = None
    url: str | None = None
