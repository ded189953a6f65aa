"""When to alert and when to retrain."""

from guestcast.settings.base import Settings


class Monitoring(Settings):
    """Drift and the retraining policy."""

    retrain_after_months: int = 12


class Notifications(Settings):
    """Where alerts are sent."""
