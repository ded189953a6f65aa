"""What a hotel knows that its export does not say."""

from guestcast.settings.base import Settings


class Hotel(Settings):
    """Capacity, closures and budgets."""
