"""A book taken one property at a time, with what the settings add to it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from guestcast.contracts import KNOWN_AFTERWARDS, Book
from guestcast.errors import UsageError
from guestcast.hotels.coverage import settled_days, spans_of
from guestcast.hotels.stays import amounts, outcomes
from guestcast.settings.hotel import Hotel

GROUPINGS = ("segment", "channel")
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

    @cached_property
    def today(self) -> pd.Timestamp:
        return self.spans["exported_on"].max()

    @cached_property
    def settled(self) -> pd.DatetimeIndex:
        return settled_days(self.spans)

    @cached_property
    def outcomes(self) -> pd.DataFrame:
        return outcomes(self.bookings, self.today)

    @cached_property
    def open(self) -> np.ndarray:
        """Which bookings may yet arrive, cancel or fail to show."""
        return ~self.outcomes.to_numpy().any(axis=1)

    @cached_property
    def amounts(self) -> dict[str, np.ndarray]:
        return amounts(self.bookings)

    @cached_property
    def parties(self) -> np.ndarray:
        """A number shared by bookings made together for the same stay, which tend to cancel together."""
        together = ["booked_on", "arrival", "departure", "segment", "channel", "customer_type"]
        columns = [name for name in together if name in self.bookings]
        return self.bookings.groupby(columns, dropna=False, observed=True).ngroup().to_numpy()

    @cached_property
    def whole(self) -> Grouping:
        return Grouping("property", [self.name], np.zeros(len(self.bookings), dtype=int))

    @cached_property
    def groupings(self) -> list[Grouping]:
        """The property as a whole, then its segments and its channels where the export has them."""
        levels = [
            level for level in GROUPINGS if level in self.bookings and self.bookings[level].notna().any()
        ]
        return [self.whole, *(self._grouping(level) for level in levels)]

    def _grouping(self, level: str) -> Grouping:
        labels = self.bookings[level].astype("str").fillna("Unknown")
        sizes = labels.value_counts().sort_index().sort_values(ascending=False, kind="stable")
        if len(sizes) > MOST_PARTS:
            labels = labels.where(labels.isin(sizes.index[: MOST_PARTS - 1]), "All others")
        codes, names = pd.factorize(labels, sort=True)
        return Grouping(level, [f"{self.name} / {level}: {name}" for name in names], codes)


def properties_of(book: Book, settings: Hotel) -> Iterator[Property]:
    """Each property in order of name, without the fields that are known only after booking."""
    spans = spans_of(book)
    _check_names(settings, set(spans["property"]))
    bookings = book.bookings.drop(columns=list(KNOWN_AFTERWARDS), errors="ignore")
    rows_of = bookings.groupby("property", observed=True).indices
    for name, own_spans in spans.groupby("property"):
        if name in rows_of:
            rows = bookings.take(rows_of[name]).reset_index(drop=True)
            rows, currency, notes = _in_one_currency(name, rows, settings.exchange_rates)
            yield Property(name, rows, own_spans, currency, notes)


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


def _in_one_currency(
    name: str, rows: pd.DataFrame, rates: dict[str, float]
) -> tuple[pd.DataFrame, str | None, tuple[str, ...]]:
    """Revenue converted where rates are given, and left out where it would be added across currencies."""
    if "currency" not in rows or "revenue" not in rows:
        return rows, None, ()
    used = sorted(rows["currency"][rows["revenue"].fillna(0) != 0].dropna().unique())
    if used and set(used) <= set(rates):
        rate = rows["currency"].map(rates).astype(float).fillna(rates[used[0]] if len(used) == 1 else 1)
        reporting = next((code for code, worth in rates.items() if worth == 1), None)
        return rows.assign(revenue=rows["revenue"] * rate), reporting, ()
    if len(used) <= 1:
        return rows, next(iter(used), None), ()
    example = ", ".join(
        f"{code} = {rates.get(code, '...' if place else 1)}" for place, code in enumerate(used)
    )
    note = (
        f"{name} has revenue in {' and '.join(used)}, which cannot be added up, so it is left out. "
        f"Set `exchange_rates = {{ {example} }}`."
    )
    return rows.drop(columns="revenue"), None, (note,)
