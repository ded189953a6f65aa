"""A hotel's coming nights: the full and the weak ones, and the bookings at risk that arrive soon."""

import pandas as pd

from guestcast.report.contents import Chapter, Contents

LIKELY = 0.5  # the chance of selling out from which a night is listed
# A night is far behind while it is this near, with under this share of last year's rooms at the same time,
# and short by at least this share of the hotel.
BEHIND_WITHIN_DAYS, BEHIND_RATIO, BEHIND_SHARE_OF_ROOMS = 90, 0.7, 0.15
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
    days = (nights["night"] - nights.groupby(["source", "property"])["night"].transform("min")).dt.days
    gap = nights["same_time_last_year"] - nights["on_the_books"]
    sells_out = nights["chance_of_selling_out"] >= LIKELY
    is_behind = (
        (days < BEHIND_WITHIN_DAYS)
        & (nights["available_rooms"] > 0)
        & (nights["on_the_books"] < BEHIND_RATIO * nights["same_time_last_year"])
        & (gap >= BEHIND_SHARE_OF_ROOMS * nights["available_rooms"])
    )
    return nights.assign(series=nights["property"], sells_out=sells_out, is_behind=is_behind & ~sells_out)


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
    weekday = nights["night"].dt.weekday
    weeks = nights.assign(week_of=nights["night"] - pd.to_timedelta(weekday, unit="D"), weekday=weekday)
    table = weeks.pivot(index=["source", "property", "week_of"], columns="weekday", values="occupancy")
    return (
        table.reindex(columns=range(7)).set_axis(contents.notation.weekdays(), axis="columns").reset_index()
    )
