"""How a source is forecast."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from guestcast.settings.base import Month, Settings

DEFAULT_MODEL = "ensemble"
PLUGIN_GROUP = "guestcast.models"
PICKUP_MODELS = ("additive_pickup", "ratio_pickup")
ALIASES = {"bi_lstm": "bilstm", "deep_lstm": "paper_deep_lstm", "ann": "paper_ann", "svr": "paper_svr"}


@cache
def builtin_models() -> dict[str, EntryPoint]:
    """Return where to load each model under `models/builtin/` from, by name. None of them is imported."""
    files = sorted((Path(__file__).parents[1] / "models" / "builtin").glob("[!_]*.py"))
    return {
        file.stem: EntryPoint(file.stem, f"guestcast.models.builtin.{file.stem}:FORECASTER", PLUGIN_GROUP)
        for file in files
    }


@cache
def monthly_models() -> dict[str, EntryPoint]:
    """Return `builtin_models`, then those that installed packages add. None can replace one of ours."""
    plugins = {_normalised(plugin.name): plugin for plugin in entry_points(group=PLUGIN_GROUP)}
    taken = {*builtin_models(), *PICKUP_MODELS}
    return builtin_models() | {name: plugins[name] for name in sorted(plugins.keys() - taken)}


def _normalised(text: str) -> str:
    name = text.lower().replace("-", "_")
    return ALIASES.get(name, name)


def _known_model(text: str) -> str:
    name = _normalised(text)
    # Looking through the installed packages takes a moment, which most settings need not pay.
    if name not in (*builtin_models(), *PICKUP_MODELS) and name not in monthly_models():
        raise ValueError(
            f'"{text}" is not a model. Choose from {", ".join(monthly_models())}; '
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

    model: Annotated[str, AfterValidator(_known_model)] = DEFAULT_MODEL
    drivers: str | None = None
    driver_sources: tuple[DriverSource, ...] = ()
    elasticities: tuple[Elasticity, ...] = ()
    shocks: tuple[DeclaredShock, ...] = ()
    seed: int = Field(default=0, ge=0)
