"""When to alert and when to retrain."""

from typing import Literal

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from guestcast.settings.base import Settings


class Monitoring(Settings):
    """Drift and the retraining policy."""

    retrain_after_months: PositiveInt = 12
    stale_after_days: PositiveInt | None = None
    alert_sensitivity: PositiveFloat = 1.0
    smallest_warning: NonNegativeFloat = 100
    max_warnings: PositiveInt = 20


class Notifications(Settings):
    """Which alerts are sent. The addresses hold secrets, so they come from the environment."""

    notify_from: Literal["info", "warning", "critical"] = "warning"
