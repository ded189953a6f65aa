"""How a source is forecast."""

from guestcast.settings.base import Settings


class Modelling(Settings):
    """The monthly model."""

    model: str = "ensemble"
    drivers: str | None = None
