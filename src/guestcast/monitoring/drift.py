"""Every rule on actuals against their published forecasts, in the order that keeps one event one alert."""

from collections.abc import Collection, Sequence

import pandas as pd

from guestcast.contracts import RATIOS
from guestcast.monitoring import skill, whole_source
from guestcast.monitoring.findings import Finding
from guestcast.monitoring.shifts import shifted_series
from guestcast.monitoring.track import Track
from guestcast.monitoring.triage import demoted, without_echoes
from guestcast.settings.monitoring import Monitoring

# A hotel's other measures and its segments move with these, and would repeat their alerts.
HOTEL_MEASURES = ("room_nights", "revenue", "arrivals")
NO_PARTS = pd.DataFrame(columns=["total", "measure", "leaf"])


def tracks_of(
    actuals: pd.DataFrame,
    record: pd.DataFrame,
    settings: Monitoring,
    *,
    totals: Collection[str] = (),
    parts: pd.DataFrame = NO_PARTS,
    is_hotel: bool = False,
) -> list[Track]:
    """A track for each measure that is watched, the main one first. `totals` names what is not a leaf."""
    known = actuals.dropna(subset="value")
    present = sorted(set(known.measure.unique()) - set(RATIOS), key=lambda name: (name != "arrivals", name))
    measures = [name for name in HOTEL_MEASURES if name in present] if is_hotel else present
    tracks = []
    for measure in measures:
        history = known[known.measure == measure].pivot(index="month", columns="series", values="value")
        scored = record[(record.measure == measure) & record.series.isin(history.columns)]
        leaves = history.columns.difference(list(totals), sort=False)
        links = parts[parts.measure == measure]
        tracks.append(Track(measure, history.asfreq("MS"), scored, leaves, links, is_hotel, settings))
    return tracks


def drift(tracks: Sequence[Track], standing: Sequence[Finding]) -> list[Finding]:
    """`standing` holds the findings behind the source's unresolved alerts."""
    scored = [track for track in tracks if len(track.record)]
    if upheaval := _upheaval(scored, standing):
        # Markets that fall are part of it. One that comes back first is news, but no cause for alarm.
        shifts = [shift for track in scored for shift in _shifts(track, standing) if shift.series]
        rising = [f for f in shifts if (f.observed or 0) > (f.expected or 0) and f.rule != "unit_change"]
        return [upheaval, *demoted(rising if upheaval.rule == "collapse" else [])]
    return [finding for track in scored for finding in demoted(_in_calm(track, standing), track.smallest)]


def _upheaval(tracks: Sequence[Track], standing: Sequence[Finding]) -> Finding | None:
    under_way = {finding.measure: finding for finding in standing if finding.topic == "upheaval"}
    for track in tracks:
        if under_way and track.measure not in under_way:
            continue
        if finding := whole_source.upheaval(track, under_way.get(track.measure)):
            return finding
    return None


def _shifts(track: Track, standing: Sequence[Finding]) -> list[Finding]:
    conditions = {finding.condition for finding in standing}
    shifts = without_echoes(shifted_series(track, conditions), track.parts)
    directions = {topic for topic, series, measure in conditions if not series and measure == track.measure}
    broad = whole_source.broad_shift(track, directions)
    return [broad, *shifts] if broad else shifts


def _in_calm(track: Track, standing: Sequence[Finding]) -> list[Finding]:
    seasons = without_echoes(skill.changed_seasons(track), track.parts)
    return [*_shifts(track, standing), *seasons, *skill.poor_coverage(track), *skill.behind_naive(track)]
