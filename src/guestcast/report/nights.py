"""A hotel's coming nights: the full and the weak ones, and the bookings at risk that arrive soon."""

import pandas as pd

from guestcast.hotels.flags import is_far_behind, sells_out
from guestcast.report.contents import Chapter, Contents

ARRIVES_WITHIN_DAYS = 14
PROPERTIES_WITH_PACE = 12


def properties(chapter: Chapter) -> list[str]:
    """The source's hotels in reading order."""
    names = chapter.ranked["series"].drop_duplicates()
    return list(
        names[names.isin({*chapter.pace["property"].unique(), *chapter.daily_outlook["property"].unique()})]
    )


def marked(contents: Contents) -> pd.DataFrame:
    """`daily_outlook` with `sells_out`, `is_behind`, and the property as `series`, to find its units."""
    nights = contents.daily_outlook
    return nights.assign(
        series=nights["property"], sells_out=sells_out(nights), is_behind=is_far_behind(nights)
    )


def listed(contents: Contents, mark: str) -> pd.DataFrame:
    """The nights that have this mark of `marked`, the nearest first."""
    nights = marked(contents)
    return nights[nights[mark]].sort_values("night", kind="stable")


def at_risk_soon(contents: Contents) -> pd.DataFrame:
    """The bookings at risk that arrive within two weeks of their export, with the most at stake first."""
    rows = contents.bookings_at_risk
    return rows.assign(series=rows["property"])[rows["days_to_arrival"] < ARRIVES_WITHIN_DAYS]


def calendar(contents: Contents) -> pd.DataFrame:
    """Forecast occupancy with a row for each hotel and week, and a column for each weekday."""
    nights = contents.daily_outlook
    weekday = nights["night"].dt.day_of_week
    weeks = nights.assign(week_of=nights["night"] - pd.to_timedelta(weekday, unit="D"), weekday=weekday)
    table = weeks.pivot(index=["source", "property", "week_of"], columns="weekday", values="occupancy")
    return (
        table.reindex(columns=range(7)).set_axis(contents.notation.weekdays(), axis="columns").reset_index()
    )
