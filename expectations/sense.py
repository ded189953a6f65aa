"""Whether a file makes sense beside what is stored.

A real collapse must load, so a new month is never refused for being low. What gives a wrong file away is that
it disagrees about months that are already known, or stands far above anything ever seen.
"""

import great_expectations.expectations as gx
import numpy as np
import pandas as pd

from guestcast.contracts import MONTH_KEY, SERIES_KEY
from guestcast.expectations.suites import Case
from guestcast.settings.layout import Layout
from guestcast.wording import listing

# Below this, a ratio says nothing: a market of 2 visitors may well be revised to 300.
NOTICEABLE = 20
PARTIAL = "If each file holds only a part, add partial_files = true."
OTHER_UNIT = "If its unit differs, add a line such as scale = 1000; if it is right, raise max_scale_change."


def compare(
    new: pd.DataFrame, stored: pd.DataFrame, layout: Layout, kind: str, other_file: str | None
) -> tuple[pd.DataFrame, list[Case]]:
    """One row of figures that compare the two, and what is expected of each.

    `other_file` is where the same series came from before, if its name is nothing like this file's.
    """
    new, stored = (rows.loc[rows.value.notna(), [*MONTH_KEY, "value"]] for rows in (new, stored))
    both = new.merge(stored, on=MONTH_KEY, how="left", suffixes=("", "_stored"))
    shared, fresh = both[both.value_stored.notna()], both[both.value_stored.isna()]
    most = layout.max_scale_change
    findings = {
        "restated_by_factor": (*_restated(shared), most),
        "above_record_by_factor": (*_above_record(fresh, stored), most),
    }
    if kind == "arrivals":
        findings["shrunk_to_fractions_by_factor"] = (*_in_larger_units(fresh, stored), most)
    if other_file:
        findings["share_of_figures_unlike"] = (*_of_another_market(shared, other_file), 0.5)
    if not layout.partial_files and kind == "arrivals":
        findings["share_of_series_gone"] = (*_series_gone(new, stored, fills_gaps=shared.empty), 0.499)
    if not layout.partial_files and kind == "bookings":
        findings["share_of_stays_gone"] = (*_stays_gone(shared), 0.499)
    figures = pd.DataFrame({name: [float(figure)] for name, (figure, _, _) in findings.items()})
    cases = [
        Case(
            gx.ExpectColumnValuesToBeBetween(column=name, max_value=limit),
            meaning,
            f"{figure:.3g}, against a limit of {limit:.3g}.",
        )
        for name, (figure, meaning, limit) in findings.items()
    ]
    return figures, cases


def _restated(shared: pd.DataFrame) -> tuple[float, str]:
    """The largest factor by which a whole series, or a whole month, differs from what is stored."""
    larger = np.maximum(shared.value, shared.value_stored)
    rows = shared[(larger >= NOTICEABLE) & (shared.value > 0) & (shared.value_stored > 0)]
    rows = rows.assign(change=np.log(rows.value / rows.value_stored))
    worst, where = 0.0, ""
    for key in (SERIES_KEY, ["month", "measure"]):
        changes = rows.groupby(key).change.agg(["median", "size"])
        changes = changes["median"][changes["size"] >= min(3, len(rows))]
        if len(changes) and changes.abs().max() > abs(worst):
            worst, (first, measure) = changes[changes.abs().idxmax()], changes.abs().idxmax()
            where = f"{measure} in {first:%Y-%m}" if key[0] == "month" else f"{measure} of {first}"
    factor = np.exp(abs(worst))
    size = "larger" if worst > 0 else "smaller"
    return (
        factor,
        f"its values are {factor:,.0f} times {size} than those stored for the same months ({where}). "
        f"{OTHER_UNIT}",
    )


def _above_record(fresh: pd.DataFrame, stored: pd.DataFrame) -> tuple[float, str]:
    records = stored.groupby(SERIES_KEY).value.max().rename("record")
    rows = fresh.join(records[records >= NOTICEABLE], on=SERIES_KEY, how="inner")
    factors = (rows.value / rows.record).groupby([rows.month, rows.measure]).median()
    if factors.empty:
        return 0, ""
    (month, measure), factor = factors.idxmax(), factors.max()
    return (
        factor,
        f"its values ({measure} in {month:%Y-%m}) are {factor:,.0f} times larger than any stored. "
        f"{OTHER_UNIT}",
    )


def _in_larger_units(fresh: pd.DataFrame, stored: pd.DataFrame) -> tuple[float, str]:
    """A collapse leaves whole numbers of people, while a change to thousands leaves fractions."""
    if fresh.empty or (stored.value % 1 != 0).any() or (fresh.value % 1 != 0).mean() < 0.5:
        return 0, ""
    rows = fresh[fresh.value > 0].join(
        stored.groupby(SERIES_KEY).value.median().rename("usual"), on=SERIES_KEY, how="inner"
    )
    factor = (rows.usual / rows.value).median() if len(rows) else 0
    return (
        factor,
        f"its values are fractions {factor:,.0f} times smaller than the whole numbers stored. {OTHER_UNIT}",
    )


def _of_another_market(shared: pd.DataFrame, other_file: str) -> tuple[float, str]:
    """A revision moves a few months, or all by a little, or all by one factor."""
    rows = shared[(shared.value > 0) & (shared.value_stored >= NOTICEABLE)]
    change = np.log(rows.value / rows.value_stored)
    is_uneven = (
        rows.month.nunique() >= 6 and change.groupby([rows.series, rows.measure]).std().median() > 0.03
    )
    unlike = (change.abs() > 0.15).mean() if is_uneven else 0
    return unlike, (
        f"{unlike:.0%} of its figures are far from those stored, so it seems to be of another market than "
        f'{other_file}. To name series by their files, add series_columns = ["file"], with any columns that '
        "name them too. If it does revise that file, give it the same name or that name with a date."
    )


def _series_gone(new: pd.DataFrame, stored: pd.DataFrame, fills_gaps: bool) -> tuple[float, str]:
    """Of the series that were on time at the file's end, the share that it leaves out."""
    names, end = new.series.unique(), new.month.max()
    earlier = stored.month[stored.month <= end]
    # Late markets may come in a file of their own, and an older file predates some of today's markets.
    known = pd.Index(names).isin(stored.series.unique()).mean() > 0.5
    if known and (earlier.empty or (fills_gaps and end <= stored.month.max())):
        return 0, ""
    due = pd.Index(
        stored.series[stored.month == (earlier.max() if len(earlier) else stored.month.min())].unique()
    )
    gone = due.difference(names, sort=False)
    return len(gone) / len(due), (
        f"{len(gone):,} of the {len(due):,} stored series are gone from it ({listing(gone)}), so it may be "
        "cut off or the wrong file. Another publisher's files need a source of their own. "
        f'If series were renamed, add lines such as aliases."Old" = "New". {PARTIAL}'
    )


def _stays_gone(shared: pd.DataFrame) -> tuple[float, str]:
    stays = shared[shared.measure == "arrivals"].groupby("series")[["value", "value_stored"]].sum()
    stays = stays[stays.value_stored >= NOTICEABLE]
    if stays.empty:
        return 0, ""
    gone = 1 - stays.value / stays.value_stored
    return gone.max(), (
        f"{gone.max():.0%} of the stays stored for {gone.idxmax()} in the months that it covers are gone "
        f"from it, so it may be cut off or filtered. Export every status and channel. {PARTIAL}"
    )
