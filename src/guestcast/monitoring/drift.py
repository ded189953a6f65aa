"""Runs the drift rules on actuals and their published forecasts, so that one event is one alert."""

from collections.abc import Collection, Mapping, Sequence

import pandas as pd

from guestcast.hierarchy.matrix import keys_of, matrix_of, rows_in
from guestcast.measures import Measure, measure_named
from guestcast.monitoring import skill, whole_source
from guestcast.monitoring.findings import Finding
from guestcast.monitoring.shifts import shifted_series
from guestcast.monitoring.track import Track, main_currency
from guestcast.monitoring.triage import at_their_own_level, demoted, once_per_series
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
    measures: Mapping[str, Measure] | None = None,
    currencies: Mapping[str, str] | None = None,
) -> list[Track]:
    """Return a track for each measure that is watched, the main one first.

    `record` holds earlier forecasts beside their actuals, and `totals` names the series that are not leaves.
    `measures` is what the source states of its measures, and `currencies` has each hotel's.
    A ratio that comes from its parts is not watched, since its parts are.
    """
    histories = _histories(actuals)
    meanings = {name: measure_named(name, measures or {}) for name in histories}
    order = HOTEL_MEASURES if is_hotel else sorted(meanings, key=lambda name: (name != "arrivals", name))
    tracks, currencies = [], currencies or {}
    for measure in (name for name in order if name in meanings and not meanings[name].parts):
        history, meaning, scored = histories[measure], meanings[measure], record[record.measure == measure]
        codes = rows_in(pd.DataFrame({"series": history.columns, "measure": measure}), scored)
        scored = scored.assign(series=pd.Categorical.from_codes(codes, history.columns))[codes >= 0]
        leaves = history.columns.difference(list(totals), sort=False)
        if meaning.kind == "ratio":
            leaves = leaves[:0]
        elif measure == "revenue" and currencies:  # money adds up within one currency only
            leaves = leaves[leaves.map(currencies).fillna("") == main_currency(currencies)]
        links = parts[parts.measure == measure]
        tracks.append(Track(measure, history, scored, leaves, links, is_hotel, settings, meaning, currencies))
    return tracks


def _histories(actuals: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """By measure: a column for each series that has a value, and a row for every month that they span."""
    histories = {}
    for measure in actuals.measure.unique():
        if len(rows := actuals[(actuals.measure == measure) & actuals.value.notna()]):
            keys = keys_of(rows).sort_values("series")
            months = pd.date_range(rows.month.min(), rows.month.max(), freq="MS", name="month")
            histories[measure] = pd.DataFrame(
                matrix_of(rows, keys, months).T, months, keys.series, copy=False
            )
    return histories


def drift(tracks: Sequence[Track], standing: Sequence[Finding]) -> list[Finding]:
    """Return what the rules find. `standing` holds the findings behind the source's unresolved alerts."""
    scored = [track for track in tracks if len(track.record)]
    if upheaval := _upheaval(scored, standing):
        # A market that falls belongs to the collapse's alert. One that recovers early gets a notice.
        shifts = [shift for track in scored for shift in _shifts(track, standing) if shift.series]
        rising = [f for f in shifts if (f.observed or 0) > (f.expected or 0) and f.rule != "unit_change"]
        return [upheaval, *demoted(rising if upheaval.rule == "collapse" else [])]
    findings = [
        found for track in scored for found in demoted(_without_upheaval(track, standing), track.smallest)
    ]
    # A hotel's revenue is news beside its rooms, but a market's nights and spending follow its arrivals.
    return findings if any(track.is_hotel for track in scored) else once_per_series(findings)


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
    shifts = at_their_own_level(shifted_series(track, conditions), track)
    directions = {topic for topic, series, measure in conditions if not series and measure == track.measure}
    broad = whole_source.broad_shift(track, directions)
    return [broad, *shifts] if broad else shifts


def _without_upheaval(track: Track, standing: Sequence[Finding]) -> list[Finding]:
    seasons = at_their_own_level(skill.changed_seasons(track), track)
    return [*_shifts(track, standing), *seasons, *skill.poor_coverage(track), *skill.behind_naive(track)]
