"""A book taken one property at a time, with what the settings add to it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from guestcast.contracts import KNOWN_AFTERWARDS, Book
from guestcast.errors import UsageError
from guestcast.hotels.booking_rows import booking_rows
from guestcast.hotels.coverage import spans_of
from guestcast.hotels.reach import through_closed_season
from guestcast.hotels.revenue import in_one_currency, with_expected_prices
from guestcast.settings.hotel import Hotel

LEVELS = ("property", "segment", "channel")
# Each part is a series with sample paths of its own, and some systems have a code for every travel agent.
MOST_PARTS = 12


@dataclass(frozen=True)
class Grouping:
    """A property's bookings divided into named parts."""

    level: str  # property, segment or channel
    labels: list[str]  # of the parts, such as "Groups"
    names: list[str]  # of their series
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
    def groupings(self) -> list[Grouping]:
        """The property as a whole, then its segments and its channels where the export has them."""
        whole = Grouping("property", [self.name], [self.name], np.zeros(len(self.bookings), np.int8))
        levels = [level for level in LEVELS[1:] if level in self.bookings and self.bookings[level].count()]
        return [whole, *map(self._grouping, levels)]

    @property
    def main_level(self) -> str:
        """Segments, or channels where there are no segments, or else the property itself."""
        return self.groupings[:2][-1].level

    def _grouping(self, level: str) -> Grouping:
        codes, values = pd.factorize(self.bookings[level])
        labels = np.array([*map(str, values), "Unknown"], dtype=object)  # the last is that of code -1
        names, places = np.unique(labels, return_inverse=True)
        sizes = np.bincount(places[codes], minlength=len(names))
        if np.count_nonzero(sizes) > MOST_PARTS:
            largest = np.argsort(-sizes, kind="stable")[: MOST_PARTS - 1]
            labels[~np.isin(places, largest)] = "All others"
        names = np.unique(labels[sizes[places] > 0])
        series = [f"{self.name} / {level}: {name}" for name in names]
        return Grouping(level, list(names), series, np.searchsorted(names, labels).astype(np.int8)[codes])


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
