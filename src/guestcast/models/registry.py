"""Finds a monthly model by its name: in `builtin/`, or in an installed package."""

from guestcast.errors import UsageError
from guestcast.models.forecaster import Forecaster
from guestcast.settings.modelling import monthly_models


def forecaster_named(name: str) -> Forecaster:
    """Import and return the model. Raises UsageError if there is none, or its package is broken."""
    available = monthly_models()
    if name not in available:
        raise UsageError(
            f"The model {name} needs bookings. For monthly figures choose from {', '.join(available)}."
        )
    where = f"The model {name} ({available[name].value})"
    try:
        forecaster = available[name].load()
    except (ImportError, AttributeError) as error:
        raise UsageError(f"{where} cannot be loaded: {error}.") from error
    if isinstance(forecaster, type) or not isinstance(forecaster, Forecaster):
        raise UsageError(f"{where} is not an instance of guestcast.models.Forecaster.")
    return forecaster
