"""Rules on all of a source's series at once, so that one event is one alert."""

import numpy as np
import pandas as pd

from guestcast.monitoring.findings import Finding
from guestcast.monitoring.shifts import HOLD, unit_factor, unit_hint
from guestcast.monitoring.track import FEWEST_FOR_A_PANEL, Track
from guestcast.wording import about, against, during, listing, month_name

# A collapse takes the total under this share of its forecast, with most markets hit.
COLLAPSED = 0.65
HIT = 0.85
MOST = 0.5
SEVERAL = 4
# A hotel that is nearly shut for the winter has not collapsed when it has no guests at all.
LEAST_SHARE = 0.1
RECOVERED = 0.75
# After this long, a lower level is the new normal.
LONGEST_COLLAPSE_MONTHS = 36
MARKETS_LISTED = 30

# By the months in a stretch: how far the middle series must be from its forecast, as a log ratio.
BROAD = {3: 0.11, 2: 0.14, 1: 0.22}
NEARLY_ALL = 0.75


def upheaval(track: Track, standing: Finding | None) -> Finding | None:
    """A collapse or a change of unit across the source. `standing` is its open collapse, if it has one."""
    if standing and standing.rule == "collapse":
        return _lasting_collapse(track, standing)
    for _, rows in _new_months(track).groupby("month"):
        if finding := _changed_unit(rows, track) or _collapse(rows, track):
            return finding
    return None


def _new_months(track: Track) -> pd.DataFrame:
    """The leaves' months since the last edition that has been scored, if enough of the source is in."""
    rows = track.nearest[track.nearest.series.isin(track.leaves)]
    reported = rows.series.map(track.levels).groupby(rows.month).transform("sum")
    rows = rows[reported >= MOST * track.volume]
    if rows.empty:
        return rows
    arrived_together = rows.months_ahead[rows.month == rows.month.max()].min()
    return rows[rows.month > rows.month.max() - pd.DateOffset(months=int(arrived_together))]


def _shared_factor(rows: pd.DataFrame) -> float | None:
    """The power of ten by which nearly every series is off. Real shocks hit markets unevenly."""
    factor = unit_factor(rows.actual.sum(), rows.forecast.sum())
    live = rows[rows.forecast > 0]
    if factor and (live.actual / live.forecast / factor).between(0.6, 1.6).mean() >= NEARLY_ALL:
        return factor
    return None


def _changed_unit(rows: pd.DataFrame, track: Track) -> Finding | None:
    factor = _shared_factor(rows)
    # Demand has been seen to fall a hundredfold, so that is reported as a collapse, with a hint.
    if not factor or 0.001 < factor < 1:
        return None
    observed, expected = rows.actual.sum(), rows.forecast.sum()
    message = (
        f"{track.subject()} were {against(observed, expected)} in {month_name(rows.month.iloc[0])}, "
        f"across the source. {unit_hint(factor)} `guestcast withdraw` takes a wrong file back."
    )
    return _whole("unit_change", "upheaval", "critical", message, rows, track)


def _collapse(rows: pd.DataFrame, track: Track) -> Finding | None:
    observed, expected = rows.actual.sum(), rows.forecast.sum()
    live = rows[rows.forecast > 0]
    hit = live[live.actual < np.minimum(HIT * live.forecast, live.p10)]
    if observed > COLLAPSED * expected or not _is_widespread(hit, live):
        return None
    if expected - observed < LEAST_SHARE * track.volume or observed >= _a_year_before(rows, track) * HIT:
        return None
    message = (
        f"{track.subject()} collapsed in {month_name(rows.month.iloc[0])}: {against(observed, expected)}, "
        f"{about(expected - observed, track.unit)}. {_markets(hit, len(live), track)}"
    )
    if factor := _shared_factor(rows):
        message = f"{message} {unit_hint(factor)}"
    return _whole("collapse", "upheaval", "critical", message, rows, track)


def _is_widespread(hit: pd.DataFrame, live: pd.DataFrame) -> bool:
    """Most markets are hit; or several, with most of the visitors even when the worst hit is set aside."""
    if len(hit) > MOST * len(live):
        return True
    if len(hit) < SEVERAL:
        return False
    worst = (hit.forecast - hit.actual).idxmax()
    return hit.drop(worst).forecast.sum() > MOST * live.drop(worst).forecast.sum()


def _a_year_before(rows: pd.DataFrame, track: Track) -> float:
    """A month as good as last year's is a forecast that was too high, not a collapse. NaN if unknown."""
    earlier = track.history.reindex([rows.month.iloc[0] - pd.DateOffset(years=1)])[rows.series]
    return float(earlier.iloc[0].sum(min_count=1))


def _lasting_collapse(track: Track, standing: Finding) -> Finding | None:
    """Forecasts soon follow a collapse down, so its end is judged by the year before it began."""
    began = pd.Timestamp(standing.month)
    leaves = track.history[track.leaves]
    since = leaves[began:]
    before = leaves[: began - pd.DateOffset(months=1)].tail(12)
    usual = before.set_axis(before.index.month).reindex(since.index.month).set_axis(since.index)
    rows = pd.DataFrame({"actual": since.stack(), "forecast": usual.fillna(before.mean()).stack()}).dropna()
    rows = rows.rename_axis(["month", "series"]).reset_index()
    totals = rows.groupby("month")[["actual", "forecast"]].sum()
    # Months that only a few early markets have reported say nothing of the whole.
    totals = totals[totals.forecast >= MOST * usual.sum(axis=1).reindex(totals.index)]
    if totals.empty or len(since) > LONGEST_COLLAPSE_MONTHS:
        return None
    latest, month = totals.iloc[-1], totals.index[-1]
    if latest.actual >= RECOVERED * latest.forecast:
        return None
    if month == standing.last_month == began:
        return standing
    markets = rows[rows.month == month]
    hit = markets[markets.actual < HIT * markets.forecast]
    message = (
        f"{track.subject()} collapsed in {month_name(began)}. In {month_name(month)} they were "
        f"{against(latest.actual, latest.forecast, 'the same month before the collapse')}; "
        f"the loss so far is {about(rows.forecast.sum() - rows.actual.sum(), track.unit)}. "
        f"{_markets(hit, len(markets), track)}"
    )
    return _whole("collapse", "upheaval", "critical", message, rows, track)


def broad_shift(track: Track, standing: set[str]) -> Finding | None:
    """Most series off in the same direction. `standing` holds the directions that have an open alert."""
    for months, threshold in BROAD.items():
        rows = track.stretch(months)
        rows = rows[rows.series.isin(track.leaves)]
        rows = rows[rows.groupby("series").month.transform("max") == rows.month.max()]
        if rows.series.nunique() < FEWEST_FOR_A_PANEL:
            continue
        errors = rows.groupby("series").error.mean()
        sign = np.sign(errors.median())
        topic = "above" if sign > 0 else "below"
        needed = threshold * (HOLD if topic in standing else 1) / track.settings.alert_sensitivity
        every_month = (sign * rows.groupby("month").error.median()).min() >= needed / 2
        in_total = sign * (rows.actual.sum() - rows.forecast.sum()) >= needed / 2 * rows.forecast.sum()
        if abs(errors.median()) >= needed and every_month and in_total:
            moved = rows[rows.series.map(sign * errors >= needed / 2)]
            return _broad_shift(topic, rows, moved, track)
    return None


def _broad_shift(topic: str, rows: pd.DataFrame, moved: pd.DataFrame, track: Track) -> Finding:
    observed, expected = rows.actual.sum(), rows.forecast.sum()
    when = during(rows.month.max(), rows.month.nunique())
    message = (
        f"{track.subject()} across the source were {against(observed, expected)} {when}, "
        f"{about(observed - expected, track.unit)}. {_markets(moved, rows.series.nunique(), track)}"
    )
    return _whole("broad_shift", topic, "warning", message, rows, track)


def _markets(hit: pd.DataFrame, of: int, track: Track) -> str:
    sums = hit.groupby("series")[["actual", "forecast"]].sum()
    sums = sums.loc[(sums.actual - sums.forecast).abs().sort_values(ascending=False).index]
    names = [
        f"{name} ({market.actual / market.forecast - 1:+.0%})" if market.forecast else str(name)
        for name, market in sums.iterrows()
    ]
    extent = f" {len(names):,} of {of:,} {track.members}:" if of > 1 else ""
    return f"It shows in{extent} {listing(names, MARKETS_LISTED)}."


def _whole(rule: str, topic: str, severity: str, message: str, rows: pd.DataFrame, track: Track) -> Finding:
    return track.finding(
        rule=rule,
        topic=topic,
        severity=severity,
        message=message,
        month=rows.month.min() if topic == "upheaval" else rows.month.max(),
        first_month=rows.month.min(),
        last_month=rows.month.max(),
        expected=rows.forecast.sum(),
        observed=rows.actual.sum(),
        size=abs(rows.actual.sum() - rows.forecast.sum()),
    )
