"""A book taken one property at a time, with what the settings add to it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from guestcast.contracts import KNOWN_AFTERWARDS, Book
from guestcast.errors import UsageError
from guestcast.hotels.booking_rows import booking_rows
from guestcast.hotels.coverage import settled_days, spans_of
from guestcast.hotels.reach import through_closed_season
from guestcast.hotels.revenue import in_one_currency, with_expected_prices
from guestcast.hotels.stays import amounts, dates_in, day_numbers, outcomes
from guestcast.settings.hotel import Hotel

DATES = ("arrival", "departure", "booked_on", "cancelled_on")
NO_DATE = -(10**9)
LABELS = ("property", "segment", "channel", "deposit", "customer_type", "room_type", "meal")
HASH_FACTOR = 1_000_003  # folds several columns into one key; overflow does no harm
LEVELS = ("property", "segment", "channel")
# Each part is a series with sample paths of its own, and some systems have a code for every travel agent.
MOST_PARTS = 12


@dataclass(frozen=True)
class Grouping:
    """A property's bookings divided into named parts."""

    level: str  # property, segment or channel
    names: list[str]
    codes: np.ndarray  # for each booking, its place in `names`


@dataclass(frozen=True)
class Property:
    """One hotel's bookings, as of its own latest export."""

    name: str
    bookings: pd.DataFrame
    spans: pd.DataFrame
    currency: str | None
    notes: tuple[str, ...]
    by_night: bool = False  # as in `Book`

    @cached_property
    def today(self) -> pd.Timestamp:
        """The date of its latest export."""
        return self.spans["exported_on"].max()

    @cached_property
    def settled(self) -> pd.DatetimeIndex:
        """The arrival dates that an export has shown after the event."""
        return settled_days(self.spans)

    @cached_property
    def outcomes(self) -> pd.DataFrame:
        """For each booking, whether it is among the `arrivals`, `cancellations` or `no_shows`."""
        return outcomes(self.bookings, self.today)

    @cached_property
    def open(self) -> np.ndarray:
        """Which bookings may yet arrive, cancel or fail to show."""
        return ~self.outcomes.to_numpy().any(axis=1)

    @cached_property
    def amounts(self) -> dict[str, np.ndarray]:
        """What each booking adds to each measure that the export has, if it stays."""
        return amounts(self.bookings)

    @cached_property
    def parties(self) -> np.ndarray:
        """A number shared by bookings made together for the same stay, which tend to cancel together."""
        if self.by_night or (self.dates["booked_on"] == NO_DATE).all():
            return np.arange(len(self.bookings))
        key = np.zeros(len(self.bookings), dtype=np.int64)
        dates = [self.dates[name] for name in ("booked_on", "arrival", "departure")]
        for column in (*dates, *(self.labels[name][0] for name in ("segment", "channel", "customer_type"))):
            key = key * HASH_FACTOR + column
        return pd.factorize(key)[0]

    @cached_property
    def dates(self) -> dict[str, np.ndarray]:
        """Each of DATES as day numbers, with NO_DATE where a booking lacks it."""
        columns = {name: dates_in(self.bookings, name) for name in DATES}
        return {name: np.where(dates.isna(), NO_DATE, day_numbers(dates)) for name, dates in columns.items()}

    @cached_property
    def labels(self) -> dict[str, tuple[np.ndarray, list[str]]]:
        """For each of LABELS, the bookings' codes and the values that they stand for. -1 is no value."""
        result = dict.fromkeys(LABELS, (np.full(len(self.bookings), -1, np.int32), list[str]()))
        for name in set(LABELS).intersection(self.bookings):
            codes, values = pd.factorize(self.bookings[name])
            result[name] = codes.astype(np.int32), [str(value) for value in values]
        return result

    @cached_property
    def groupings(self) -> list[Grouping]:
        """The property as a whole, then its segments and its channels where the export has them."""
        whole = Grouping("property", [self.name], np.zeros(len(self.bookings), dtype=int))
        levels = [level for level in LEVELS[1:] if self.labels[level][1]]
        return [whole, *(self._grouping(level) for level in levels)]

    def _grouping(self, level: str) -> Grouping:
        codes, values = self.labels[level]
        labels = np.array([*values, "Unknown"], dtype=object)  # the last is that of code -1
        names, places = np.unique(labels, return_inverse=True)
        sizes = np.bincount(places[codes], minlength=len(names))
        if np.count_nonzero(sizes) > MOST_PARTS:
            largest = np.argsort(-sizes, kind="stable")[: MOST_PARTS - 1]
            labels[~np.isin(places, largest)] = "All others"
        names = np.unique(labels[sizes[places] > 0])
        series = [f"{self.name} / {level}: {name}" for name in names]
        return Grouping(level, series, np.searchsorted(names, labels)[codes])


def properties_of(book: Book, settings: Hotel) -> Iterator[Property]:
    """Yield each property in order of name, without the fields that are known only after booking."""
    spans = spans_of(book)
    _check_names(settings, set(spans["property"]))
    spans_by_name = dict(list(spans.groupby("property")))
    for name, rows in booking_rows(book):
        if (own_spans := spans_by_name.get(name)) is not None:
            rows = rows.drop(columns=list(KNOWN_AFTERWARDS), errors="ignore")
            rows, currency, notes = in_one_currency(name, rows, settings.exchange_rates)
            rows, on_prices = with_expected_prices(name, rows, own_spans["exported_on"].max())
            own_spans = through_closed_season(own_spans, rows)
            yield Property(name, rows, own_spans, currency, notes + on_prices, book.by_night)


def _check_names(settings: Hotel, known: set[str]) -> None:
    named = {
        "capacity": set(settings.capacity) if isinstance(settings.capacity, dict) else set(),
        "closures": {closure.property for closure in settings.closures if closure.property},
        "budgets": {budget.property for budget in settings.budgets if budget.property},
    }
    for setting, names in named.items():
        if unknown := sorted(names - known):
            raise UsageError(
                f"The setting `{setting}` names the property {unknown[0]!r}, which is in no export. "
                f"Use one of: {', '.join(sorted(known)[:20])}."
            )
    if len(known) > 1 and any(budget.property is None for budget in settings.budgets):
        raise UsageError("The source has several properties, so each of its `budgets` needs a `property`.")
