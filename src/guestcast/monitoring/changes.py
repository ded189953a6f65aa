"""Rules on what a new release did to the data: revised months, and series that went silent."""

from typing import Any

import pandas as pd

from guestcast.contracts import ENDED_AFTER_MONTHS
from guestcast.monitoring.findings import Finding
from guestcast.monitoring.track import Track
from guestcast.wording import capitalised, counted, listing, month_name

LARGE_REVISION = 0.1  # as a share of the old value
# Beyond this many series, one alert lists them all.
NAMED_ONE_BY_ONE = 3


def revised(revisions: pd.DataFrame, tracks: list[Track]) -> list[Finding]:
    """One warning for each measure's large revisions and one notice for all the rest.

    `revisions` has series, measure, month, old_value and new_value.
    """
    changes = revisions.dropna(subset=["old_value", "new_value"])
    changes = changes.assign(size=(changes.new_value - changes.old_value).abs())
    findings, routine = [], []
    for track in tracks if len(changes) else ():
        rows = changes[(changes.measure == track.measure) & changes.series.isin(track.history.columns)]
        large = (rows["size"] >= LARGE_REVISION * rows.old_value.abs()) & (rows["size"] >= track.smallest)
        small = rows[~large & (rows.series.isin(track.leaves) | ~rows.month.isin(rows.month[large]))]
        if large.any():
            findings.append(_large_revision(rows[large], track))
        if len(small):
            routine.append((small, track))
    return findings + ([_routine_revisions(*routine[0])] if routine else [])


def revised_share(revisions: pd.DataFrame, actuals: pd.DataFrame) -> float:
    """How much of the history was rewritten, in the measure where that is most."""
    moved = (revisions.new_value - revisions.old_value).abs().groupby(revisions.measure).sum()
    volume = actuals.value.abs().groupby(actuals.measure).sum()
    return float((moved / volume[volume > 0]).fillna(0).to_numpy().max(initial=0))


def _large_revision(rows: pd.DataFrame, track: Track) -> Finding:
    rows = _without_totals(rows, track)
    names = list(rows.groupby("series")["size"].sum().sort_values(ascending=False).index)
    worst = rows.loc[rows["size"].idxmax()]
    message = (
        f"{track.subject(worst.series)} in {month_name(worst.month)} were revised from "
        f"{track.figure(worst.old_value, worst.series)} to {track.figure(worst.new_value, worst.series)}."
    )
    if len(rows) > 1:
        message += (
            f" In all, {counted(len(rows), 'value')} of {listing(names)} changed by a tenth or more, "
            f"{_extent(rows, track)}."
        )
    series = names[0] if len(names) == 1 else None
    return _revision("large_revision", rows, track, message, series=series)


def _routine_revisions(rows: pd.DataFrame, track: Track) -> Finding:
    rows = _without_totals(rows, track)
    message = capitalised(
        f"routine revisions changed {counted(len(rows), 'value')} in "
        f"{counted(rows.series.nunique(), 'series')}, by {_extent(rows, track, ' in all')}."
    )
    return _revision("revisions", rows, track, message, severity="info")


def _extent(rows: pd.DataFrame, track: Track, after_a_sum: str = "") -> str:
    size = track.about(track.total(rows["size"], rows.month))
    return size + (after_a_sum if track.meaning.kind == "flow" else " on average")


def _without_totals(rows: pd.DataFrame, track: Track) -> pd.DataFrame:
    """The leaves' revisions, which their totals repeat; or all the rows if no leaf was revised."""
    leaves = rows[rows.series.isin(track.leaves)]
    return rows if leaves.empty else leaves


def _revision(rule: str, rows: pd.DataFrame, track: Track, message: str, **fields: Any) -> Finding:
    numbers = track.gap(rows.month, rows.old_value, rows.new_value) | {
        "size": track.total(rows["size"], rows.month)
    }
    return track.finding_over(
        rows.month, rule, message, month=rows.month[rows["size"].idxmax()], **numbers, **fields
    )


def silent(track: Track, starts: pd.DataFrame) -> list[Finding]:
    """Series later than they have ever been, and series that have just ended.

    `starts` has a row per earlier edition and series: the `first_month` forecast, the `lag` in months behind
    its source, and whether that `is_last_edition`.
    """
    reported = track.history[track.leaves].notna()
    late = reported.loc[:, reported.any() & ~reported.iloc[-1]]
    if late.empty:
        return []
    behind = pd.DataFrame({"last_month": late[::-1].idxmax()})
    behind["lag"] = len(track.history) - 1 - track.history.index.get_indexer(behind.last_month)
    behind["level"] = track.history[behind.index].apply(lambda values: values.dropna().tail(12).mean())
    own = starts[(starts.measure == track.measure) & starts.series.isin(behind.index)]
    # A lag is usual once the series has come back from it. One that was behind from the start has none yet.
    usual = own[(own.first_month <= behind.last_month[own.series].to_numpy()) | (own.lag == 0)]
    behind["usual_lag"] = usual.groupby("series").lag.max()
    ended = behind.lag >= ENDED_AFTER_MONTHS
    just_ended = ended & (behind.index.isin(own.series[own.is_last_edition]) | starts.empty)
    overdue = ~ended & (behind.lag > behind.usual_lag)
    return [
        *(_ended(group, track) for group in _groups(behind[just_ended])),
        *(_vanished(group, track) for group in _groups(behind[overdue])),
    ]


def _groups(series: pd.DataFrame) -> list[pd.DataFrame]:
    ranked = series.sort_values("level", ascending=False)
    return [ranked] if len(ranked) > NAMED_ONE_BY_ONE else [ranked.loc[[name]] for name in ranked.index]


def _ended(group: pd.DataFrame, track: Track) -> Finding:
    consequence = f"After {ENDED_AFTER_MONTHS} silent months a series counts as ended and gets no forecast."
    return _silence("ended_series", group, track, consequence, "info")


def _vanished(group: pd.DataFrame, track: Track) -> Finding:
    consequence = "That is later than usual, and the gap is forecast. If a name has changed, add an alias."
    # One missed release is common enough to be a notice.
    severity = "warning" if (group.lag - group.usual_lag).max() > 1 else "info"
    return _silence("vanished_series", group, track, consequence, severity)


def _silence(rule: str, group: pd.DataFrame, track: Track, consequence: str, severity: str) -> Finding:
    names, since = list(group.index), group.last_month.max()
    usual = group.level.sum()
    return track.finding(
        rule=rule,
        severity=severity,
        series=names[0] if len(names) == 1 else None,
        message=f"{track.subject(listing(names))}, {track.about(usual, names[0])} a month, have not been "
        f"reported since {month_name(since)}. {consequence}",
        month=since + pd.DateOffset(months=1),
        last_month=track.last_month,
        expected=usual,
        size=usual,
    )
