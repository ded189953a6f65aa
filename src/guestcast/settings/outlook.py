"""How a source's forecast becomes a publishable outlook."""

from guestcast.settings.base import Settings


class Publishing(Settings):
    """Totals, years, overrides and scenarios."""

    overrides: str | None = None
