"""What a hotel knows that its export does not say."""

from datetime import date
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from guestcast.settings.base import Settings


class Closure(Settings):
    """Nights on which rooms are out of use, both ends included."""

    first_night: date
    last_night: date
    property: str | None = None  # every property, unless one is named
    rooms: NonNegativeInt | None = None  # how many are closed; all of them, unless given

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.last_night < self.first_night:
            raise ValueError(f"last_night {self.last_night} is before first_night {self.first_night}")
        return self


class Budget(Settings):
    """One measure's budget, by month."""

    measure: Literal["arrivals", "room_nights", "revenue"]
    months: dict[Annotated[str, Field(pattern=r"^\d{4}-(0[1-9]|1[0-2])$")], NonNegativeFloat]
    property: str | None = None  # may be left out where the source has one property


class Hotel(Settings):
    """Capacity, closures, budgets and currencies."""

    capacity: PositiveInt | dict[str, PositiveInt] | None = None
    closures: tuple[Closure, ...] = ()
    budgets: tuple[Budget, ...] = ()
    # What one unit of each currency is worth in the reporting currency, whose own rate is 1.
    exchange_rates: dict[str, PositiveFloat] = {}
