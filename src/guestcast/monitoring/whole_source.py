"""Rules on all of a source's series at once, so that one event is one alert."""

import numpy as np
import pandas as pd

from guestcast.monitoring.findings import Finding
from guestcast.monitoring.shifts import HYSTERESIS, unit_factor, unit_hint
from guestcast.monitoring.track import MIN_PANEL_SERIES, Track
from guestcast.wording import against, during, listing, month_name

COLLAPSE_RATIO = 0.65  # a collapse takes the total under this share of its forecast
HIT_RATIO = 0.85  # a market is hit once it is under this share of its own
MAJORITY = 0.5
MIN_MARKETS_HIT = 4  # where those hit are a majority by visitors only
# The least loss, as a share of an average month, so that a hotel's empty low season is no collapse.
MIN_LOSS_SHARE = 0.1
RECOVERY_RATIO = 0.75  # of the same month before the collapse
# After this long, a lower level is the new normal.
LONGEST_COLLAPSE_MONTHS = 36
MARKETS_LISTED = 30

# By the months in a window: how far the middle series must be from its forecast, as a log ratio.
BROAD_SHIFT = {3: 0.11, 2: 0.14, 1: 0.22}

# A change of unit has this share of the series off by one power of ten, give or take these factors.
NEARLY_ALL = 0.75
SAME_FACTOR = (0.6, 1.6)


def upheaval(track: Track, standing: Finding | None) -> Finding | None:
    """A collapse or a change of unit across the source. `standing` is its open collapse, if it has one."""
    if standing and standing.rule == "collapse":
        return _lasting_collapse(track, standing)
    new = _new_months(track)
    for month, rows in new.groupby("month"):
        if finding := _changed_unit(rows, track) or _collapse(rows, new[new.month > month], track):
            return finding
    return None


def _new_months(track: Track) -> pd.DataFrame:
    """The leaves' months since the last edition that has been scored, if enough of the source is in."""
    rows = track.latest_errors[track.latest_errors.is_leaf]
    levels = track.levels.reindex(track.history.columns).to_numpy()[rows.series.cat.codes]
    reported = pd.Series(levels, rows.index).groupby(rows.month).transform("sum")
    rows = rows[reported >= MAJORITY * track.monthly_total]
    if rows.empty:
        return rows
    arrived_together = rows.months_ahead[rows.month == rows.month.max()].min()
    return rows[rows.month > rows.month.max() - pd.DateOffset(months=int(arrived_together))]


def _shared_factor(rows: pd.DataFrame) -> float | None:
    """The power of ten by which nearly every series is off. Real shocks hit markets unevenly."""
    factor = unit_factor(rows.actual.sum(), rows.forecast.sum())
    live = rows[rows.forecast > 0]
    if factor and (live.actual / live.forecast / factor).between(*SAME_FACTOR).mean() >= NEARLY_ALL:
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
    return _upheaval("unit_change", message, rows, track)


def _collapse(rows: pd.DataFrame, later: pd.DataFrame, track: Track) -> Finding | None:
    """A collapse that begins in the month of `rows`. The `later` months of the same release are told too."""
    observed, expected = rows.actual.sum(), rows.forecast.sum()
    live = rows[rows.forecast > 0]
    hit = live[live.actual < np.minimum(HIT_RATIO * live.forecast, live.p10)]
    if observed > COLLAPSE_RATIO * expected or not _is_widespread(hit, live):
        return None
    if (
        expected - observed < MIN_LOSS_SHARE * track.monthly_total
        or observed >= _a_year_before(rows, track) * HIT_RATIO
    ):
        return None
    began = month_name(rows.month.iloc[0])
    sentences = [
        f"{track.subject()} collapsed in {began}: {_gap(rows, track)}.",
        *(f"In {month_name(month)} they were {_gap(own, track)}." for month, own in later.groupby("month")),
        _markets(hit, len(live), track, f"In {began} it showed" if len(later) else "It shows"),
    ]
    if factor := _shared_factor(rows):
        sentences.append(unit_hint(factor))
    return _upheaval("collapse", " ".join(sentences), pd.concat([rows, later]), track)


def _gap(rows: pd.DataFrame, track: Track) -> str:
    """One month's gap, as in "72% below forecast, about 210,000 visitors"."""
    observed, expected = rows.actual.sum(), rows.forecast.sum()
    return f"{against(observed, expected)}, {track.about(expected - observed)}"


def _is_widespread(hit: pd.DataFrame, live: pd.DataFrame) -> bool:
    """Most markets are hit; or several, with most of the visitors even when the worst hit is set aside."""
    if len(hit) > MAJORITY * len(live):
        return True
    if len(hit) < MIN_MARKETS_HIT:
        return False
    worst = (hit.forecast - hit.actual).idxmax()
    return hit.drop(worst).forecast.sum() > MAJORITY * live.drop(worst).forecast.sum()


def _a_year_before(rows: pd.DataFrame, track: Track) -> float:
    """These series' total a year earlier, or NaN. If it is matched, the forecast was merely too high."""
    earlier = track.history.reindex([rows.month.iloc[0] - pd.DateOffset(years=1)])[rows.series.tolist()]
    return float(earlier.iloc[0].sum(min_count=1))


def _lasting_collapse(track: Track, standing: Finding) -> Finding | None:
    """The collapse while it lasts, judged by the year before it, since forecasts soon follow it down."""
    began = pd.Timestamp(standing.month)
    leaves = track.history[track.leaves]
    since = leaves[began:]
    before = leaves[: began - pd.DateOffset(months=1)].tail(12)
    usual = before.set_axis(before.index.month).reindex(since.index.month).set_axis(since.index)
    rows = pd.DataFrame({"actual": since.stack(), "forecast": usual.fillna(before.mean()).stack()}).dropna()
    rows = rows.rename_axis(["month", "series"]).reset_index()
    totals = rows.groupby("month")[["actual", "forecast"]].sum()
    # Months that only a few early markets have reported say nothing of the whole.
    totals = totals[totals.forecast >= MAJORITY * usual.sum(axis=1).reindex(totals.index)]
    if totals.empty or len(since) > LONGEST_COLLAPSE_MONTHS:
        return None
    latest, month = totals.iloc[-1], totals.index[-1]
    if latest.actual >= RECOVERY_RATIO * latest.forecast:
        return None
    if month == standing.last_month == began:
        return standing
    markets = rows[rows.month == month]
    hit = markets[markets.actual < HIT_RATIO * markets.forecast]
    message = (
        f"{track.subject()} collapsed in {month_name(began)}. In {month_name(month)} they were "
        f"{against(latest.actual, latest.forecast, 'the same month before the collapse')}; "
        f"the loss so far is {track.about(track.total(rows.forecast - rows.actual, rows.month))}. "
        f"{_markets(hit, len(markets), track)}"
    )
    return _upheaval("collapse", message, rows, track)


def broad_shift(track: Track, standing: set[str]) -> Finding | None:
    """Most series off in the same direction. `standing` holds the directions that have an open alert."""
    for months, threshold in BROAD_SHIFT.items():
        rows = track.windows[months][track.windows[months].is_leaf]
        rows = rows[rows.groupby("series").month.transform("max") == rows.month.max()]
        if rows.series.nunique() < MIN_PANEL_SERIES:
            continue
        errors = rows.groupby("series").error.mean()
        sign = np.sign(errors.median())
        topic = "above" if sign > 0 else "below"
        needed = threshold * (HYSTERESIS if topic in standing else 1) / track.settings.alert_sensitivity
        every_month = (sign * rows.groupby("month").error.median()).min() >= needed / 2
        in_total = sign * (rows.actual.sum() - rows.forecast.sum()) >= needed / 2 * rows.forecast.sum()
        if abs(errors.median()) >= needed and every_month and in_total:
            moved = rows[(sign * errors >= needed / 2).to_numpy().repeat(months)]
            return _broad_shift(topic, rows, moved, track)
    return None


def _broad_shift(topic: str, rows: pd.DataFrame, moved: pd.DataFrame, track: Track) -> Finding:
    gap, when = (
        track.gap(rows.month, rows.forecast, rows.actual),
        during(rows.month.max(), rows.month.nunique()),
    )
    message = (
        f"{track.subject()} across the source were {against(gap['observed'], gap['expected'])} {when}, "
        f"{track.about(gap['size'])}. {_markets(moved, rows.series.nunique(), track)}"
    )
    return track.finding_over(rows.month, "broad_shift", message, topic=topic, **gap)


def _markets(hit: pd.DataFrame, of: int, track: Track, opening: str = "It shows") -> str:
    sums = hit.groupby("series")[["actual", "forecast"]].sum()
    sums = sums.loc[(sums.actual - sums.forecast).abs().sort_values(ascending=False).index]
    names = [
        f"{name} ({market.actual / market.forecast - 1:+.0%})" if market.forecast else str(name)
        for name, market in sums.iterrows()
    ]
    extent = f" {len(names):,} of {of:,} {track.members}:" if of > 1 else ""
    return f"{opening} in{extent} {listing(names, MARKETS_LISTED)}."


def _upheaval(rule: str, message: str, rows: pd.DataFrame, track: Track) -> Finding:
    fields = {"topic": "upheaval", "severity": "critical", "month": rows.month.min()}
    return track.finding_over(
        rows.month, rule, message, **fields, **track.gap(rows.month, rows.forecast, rows.actual)
    )
