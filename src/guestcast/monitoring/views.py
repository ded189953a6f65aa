"""What the alert rules see of each kind of source."""

from collections.abc import Sequence
from typing import Any, Protocol

import pandas as pd

from guestcast.arrivals.kind import Arrivals
from guestcast.hotels.kind import Hotels
from guestcast.monitoring.bookings import booking_changes
from guestcast.monitoring.drift import HOTEL_MEASURES, tracks_of
from guestcast.monitoring.findings import Finding
from guestcast.monitoring.track import Track
from guestcast.source_kind import SourceKind


class View(Protocol):
    """The series of a source that are monitored, and the rules that only its kind has."""

    actuals: pd.DataFrame
    reported: pd.DataFrame  # the source's own figures, without the totals and remainders computed from them

    def tracks(self, record: pd.DataFrame) -> list[Track]:
        """Return each measure's actuals beside the earlier forecasts in `record`."""

    def reported_apart(self, tracks: list[Track]) -> list[Track]:
        """Return the tracks that can be revised, or go silent, without the others."""

    def own_findings(self, tracks: list[Track], standing: Sequence[Finding]) -> list[Finding]:
        """Return what this kind's own rules find. `standing` are the alerts that are already open."""


class ArrivalsView:
    """Every series, with the totals that it is a part of."""

    def __init__(self, arrivals: Arrivals) -> None:
        self._arrivals = arrivals
        self.actuals, self.reported = arrivals.actuals, arrivals.data.observations

    def tracks(self, record: pd.DataFrame) -> list[Track]:
        hierarchy = self._arrivals.prepared.hierarchy
        totals = set(hierarchy.series.series[~hierarchy.series.is_leaf])
        source = self._arrivals.source
        measures = source.with_stated(self._arrivals.data.measures)
        return tracks_of(
            self.actuals, record, source, totals=totals, parts=hierarchy.parts, measures=measures
        )

    def reported_apart(self, tracks: list[Track]) -> list[Track]:
        return tracks

    def own_findings(self, tracks: list[Track], standing: Sequence[Finding]) -> list[Finding]:
        return []


class HotelsView:
    """Each property as a whole, and its bookings."""

    def __init__(self, hotels: Hotels) -> None:
        self._hotels, rows = hotels, hotels.actuals
        monitored = rows.series.isin(hotels.data.windows.property) & rows.measure.isin(HOTEL_MEASURES)
        self.actuals = self.reported = rows[monitored]

    def tracks(self, record: pd.DataFrame) -> list[Track]:
        currencies = {hotel.name: hotel.currency for hotel in self._hotels.prepared if hotel.currency}
        return tracks_of(self.actuals, record, self._hotels.source, is_hotel=True, currencies=currencies)

    def reported_apart(self, tracks: list[Track]) -> list[Track]:
        return tracks[:1]  # every measure comes from the same bookings

    def own_findings(self, tracks: list[Track], standing: Sequence[Finding]) -> list[Finding]:
        conditions, findings = {finding.condition for finding in standing}, []
        for hotel in self._hotels.prepared:
            in_money = [
                track for track in tracks if track.measure == "revenue" and hotel.name in track.leaves
            ]
            findings += booking_changes(hotel, (in_money or tracks)[0], conditions)
        return findings


VIEWS: dict[type, Any] = {Arrivals: ArrivalsView, Hotels: HotelsView}


def view_of(data: SourceKind[Any, Any]) -> View:
    """Return the view for this kind of source."""
    return VIEWS[type(data)](data)
