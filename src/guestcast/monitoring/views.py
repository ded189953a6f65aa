"""What the alert rules see of each kind of source."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from guestcast.arrivals.kind import Arrivals
from guestcast.hotels.kind import Hotels
from guestcast.monitoring.bookings import booking_changes
from guestcast.monitoring.drift import HOTEL_MEASURES, tracks_of
from guestcast.monitoring.findings import Condition, Finding
from guestcast.monitoring.track import Track
from guestcast.source_kind import SourceKind


@dataclass(frozen=True)
class View:
    """The series of a source that are monitored, and the rules that only its kind has."""

    actuals: pd.DataFrame
    reported: pd.DataFrame  # the source's own figures, without the totals and remainders computed from them
    tracks: Callable[[pd.DataFrame], list[Track]]  # each measure's actuals beside a track record's forecasts
    # What this kind's own rules find, given the conditions of the alerts that are already open.
    own_findings: Callable[[list[Track], set[Condition]], list[Finding]] = lambda tracks, standing: []


def _arrivals_view(arrivals: Arrivals) -> View:
    """Every series, with the totals that it is a part of."""
    hierarchy, source = arrivals.prepared.hierarchy, arrivals.source
    totals, measures = (
        set(hierarchy.series.series[~hierarchy.series.is_leaf]),
        source.with_stated(arrivals.data.measures),
    )
    tracks = partial(
        tracks_of, arrivals.actuals, settings=source, totals=totals, parts=hierarchy.parts, measures=measures
    )
    return View(arrivals.actuals, arrivals.data.observations, tracks)


def _hotels_view(hotels: Hotels) -> View:
    """Each property as a whole, and its bookings."""
    rows = hotels.actuals
    rows = rows[rows.series.isin(hotels.data.windows.property) & rows.measure.isin(HOTEL_MEASURES)]
    currencies = {hotel.name: hotel.currency for hotel in hotels.prepared if hotel.currency}
    tracks = partial(tracks_of, rows, settings=hotels.source, is_hotel=True, currencies=currencies)
    return View(rows, rows, tracks, partial(_booking_findings, hotels))


def _booking_findings(hotels: Hotels, tracks: list[Track], standing: set[Condition]) -> list[Finding]:
    findings = []
    for hotel in hotels.prepared:
        in_money = [track for track in tracks if track.measure == "revenue" and hotel.name in track.leaves]
        findings += booking_changes(hotel, (in_money or tracks)[0], standing)
    return findings


VIEWS: dict[type, Callable[[Any], View]] = {Arrivals: _arrivals_view, Hotels: _hotels_view}


def view_of(data: SourceKind[Any, Any]) -> View:
    """Return the view for this kind of source."""
    return VIEWS[type(data)](data)
