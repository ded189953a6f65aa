"""How a source's forecast becomes a publishable outlook."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from guestcast.settings.base import Month, Settings

Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Year = Annotated[int, Field(ge=1900, le=2200)]


class Totals(Settings):
    """Which series add up to which, beyond what the file shows."""

    totals: dict[str, list[str]] = {}
    find_totals: bool = True
    never_sum: list[str] = []


class Target(Settings):
    """A figure for one period, whose chance of being reached is published."""

    series: str
    measure: str | None = None
    period: Annotated[str, BeforeValidator(str), Field(pattern=r"^\d{4}(/\d\d)?(-Q[1-4])?$")]
    value: Amount


class Shock(Settings):
    """A market falls by `depth_percent`, stays there, and climbs back to the baseline in equal steps."""

    series: str
    measure: str | None = None
    start: Month
    depth_percent: float = Field(gt=0, le=100)
    hold_months: int = Field(1, ge=1, le=120)
    recovery_months: int = Field(12, ge=0, le=120)


class Reopening(Settings):
    """A closed market stays as it is until `start`, then climbs to a share of an earlier year."""

    series: str
    measure: str | None = None
    start: Month
    recovery_months: int = Field(12, ge=1, le=120)
    level_percent: Amount = 100
    like_year: int | None = None


class DriverPath(Settings):
    """Another future for a driver."""

    driver: str
    series: str | None = None
    start: Month
    end: Month | None = None
    percent: float | None = Field(None, ge=-100, allow_inf_nan=False)
    value: float | None = Field(None, allow_inf_nan=False)

    @model_validator(mode="after")
    def _one_change_over_some_months(self) -> Self:
        if (self.percent is None) == (self.value is None):
            raise ValueError("give either percent or value")
        if self.end and self.end < self.start:
            raise ValueError("end is before start")
        return self


class Scenario(Settings):
    """Changes that together make another future."""

    shocks: list[Shock] = []
    reopenings: list[Reopening] = []
    drivers: list[DriverPath] = []

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not (self.shocks or self.reopenings or self.drivers):
            raise ValueError("a scenario needs shocks, reopenings or drivers")
        return self


class Assumption(Settings):
    """Of the baseline: a series grows at a steady rate, or has regained an earlier year's level by a year."""

    series: str | None = None
    measure: str | None = None
    growth_percent: float | None = Field(None, gt=-100, le=100)
    start: Month | None = None
    recovered_by: Year | None = None
    like_year: Year | None = None
    level_percent: Amount = 100
    reason: str | None = None

    @model_validator(mode="after")
    def _is_growth_or_recovery(self) -> Self:
        if (self.growth_percent is None) == (self.recovered_by is None):
            raise ValueError("give either growth_percent or recovered_by")
        if self.start if self.recovered_by else self.like_year or self.level_percent != 100:
            raise ValueError(
                "start goes with growth_percent, and like_year and level_percent with recovered_by"
            )
        return self


class Publishing(Totals):
    """Totals, linked measures, years, assumptions, overrides and scenarios."""

    fiscal_year_start: int = Field(1, ge=1, le=12)
    base_year: Year | None = None
    targets: list[Target] = []
    overrides: str | None = None
    scenarios: dict[str, Scenario] = {}
    assumptions: list[Assumption] = []
    link_measures: bool = True
    price_index: str | None = None

    @model_validator(mode="after")
    def _recoveries_have_a_base(self) -> Self:
        if not self.base_year and any(each.recovered_by and not each.like_year for each in self.assumptions):
            raise ValueError("an assumption with recovered_by needs like_year, or the source needs base_year")
        return self
