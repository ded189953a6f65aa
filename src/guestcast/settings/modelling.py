"""How a source is forecast."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from guestcast.settings.base import Month, Settings

MEMBERS = ("lstm", "bilstm", "gru")
NETWORKS = ("ensemble", *MEMBERS)
BASELINES = ("naive", "seasonal_naive")
PAPER_MODELS = ("paper_lstm", "paper_bilstm", "paper_gru", "paper_deep_lstm", "paper_ann", "paper_svr")
MONTHLY_MODELS = (*NETWORKS, *BASELINES, *PAPER_MODELS)
PICKUP_MODELS = ("additive_pickup", "ratio_pickup")
ALIASES = {"bi_lstm": "bilstm", "deep_lstm": "paper_deep_lstm", "ann": "paper_ann", "svr": "paper_svr"}


def _known_model(text: str) -> str:
    name = text.lower().replace("-", "_")
    name = ALIASES.get(name, name)
    if name not in (*MONTHLY_MODELS, *PICKUP_MODELS):
        raise ValueError(
            f'"{text}" is not a model. Choose from {", ".join(MONTHLY_MODELS)}; '
            f"for bookings also {', '.join(PICKUP_MODELS)}"
        )
    return name


class DeclaredShock(Settings):
    """Months that must teach nothing about the season, the trend or the usual size of errors."""

    first_month: Month
    last_month: Month | None = None  # left out while it lasts
    series: tuple[str, ...] = ()  # every series, if none is named

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if self.last_month and self.last_month < self.first_month:
            raise ValueError(f"last_month {self.last_month} is before first_month {self.first_month}")
        return self


class Elasticity(Settings):
    """A driver's effect as the user states it, in place of the model's estimate."""

    driver: str
    value: float = Field(ge=-10, le=10)  # percent of demand for each percent of the driver
    lag: int = Field(default=0, ge=0, le=24)  # months by which demand follows the driver
    series: tuple[str, ...] = ()  # every series that has the driver, if none is named


class DriverSource(Settings):
    """A driver whose values are the actuals of another source in the workspace."""

    driver: str
    source: str
    measure: str | None = None  # needed if that source has several
    # One series of that source for all of ours, or one for each of ours by name. By default, equal names.
    series: str | dict[str, str] | None = None


class Modelling(Settings):
    """The monthly model."""

    model: Annotated[str, AfterValidator(_known_model)] = "ensemble"
    drivers: str | None = None
    driver_sources: tuple[DriverSource, ...] = ()
    elasticities: tuple[Elasticity, ...] = ()
    shocks: tuple[DeclaredShock, ...] = ()
    seed: int = Field(default=0, ge=0)
