"""The audit's suite: how large each column of differences may be, and what is said when it is larger.

Each sentence is made from the rows that broke the limit, and names the remedies other than `accept`.
"""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from guestcast.expectations.comparison import MOST_REVISED_FACTOR
from guestcast.settings.source import Source
from guestcast.wording import counted, figure, listing, plain

MOST_MONTHS_RESTATED = 6  # of one series
MOST_SERIES_MISSING_PERCENT = 49.9
MOST_DOUBLED_PERCENT = 50
MOST_REINSTATED_PERCENT = 50
MOST_VANISHED_PERCENT = 5
MOST_MONTH_VANISHED_PERCENT = 20
MOST_BEYOND_WINDOW_PERCENT = 33
MOST_PRICE_FACTOR = 5
MOST_RENAMES_SHOWN = 10

PARTS_OF_BOOKS = (
    "If each file is one channel or page, add partial_files = true. If it lists only new and changed "
    "bookings, add changes_only = true. Otherwise export again, with every status and channel."
)
# For a file that means something else, by the words that begin the sentence on what has changed.
REMEDIES_BY_SUBJECT = {
    "The unit of": (
        "Accepting it leaves the months that it lacks in the old unit. `scale` converts "
        "thousands or millions, and another currency needs a source of its own."
    ),
    "The only label": "To load both, add that column to series_columns, with partial_files = true.",
    "In the files named": "Export it with that column, or name its new heading under `columns`.",
    "The number of labels": "To go on with the stored series, choose their rows with `keep`.",
}


@dataclass(frozen=True)
class Limit:
    """A bound on one column of the differences, either way from zero. With no bound, it must be empty."""

    column: str
    most: float | None
    explain: Callable[[pd.DataFrame, Source], str]
    # Whether it is about other figures for the same series and months, which a corrected reading can give.
    is_restatement: bool = True


def limits_of(source: Source) -> list[Limit]:
    """Return the limits under a source's settings. Those that name a likely cause come first."""
    routine = source.max_revision_percent
    return [
        Limit("months_summed", None, _summed, is_restatement=False),
        Limit("powers_of_ten", 0, _other_unit),
        Limit("price_factor", MOST_PRICE_FACTOR, _other_prices),
        Limit("months_shifted", 0, _shifted_months),
        Limit("days_shifted", 0, _shifted_days),
        Limit("rename", None, _renamed, is_restatement=False),
        Limit("series_missing_percent", MOST_SERIES_MISSING_PERCENT, _missing, is_restatement=False),
        Limit("volume_missing_percent", routine, _missing, is_restatement=False),
        Limit("doubled_percent", MOST_DOUBLED_PERCENT, _doubled, is_restatement=False),
        Limit("vanished_percent", MOST_VANISHED_PERCENT, _vanished, is_restatement=False),
        Limit("month_vanished_percent", MOST_MONTH_VANISHED_PERCENT, _vanished, is_restatement=False),
        Limit("beyond_window_percent", MOST_BEYOND_WINDOW_PERCENT, _stops_short, is_restatement=False),
        Limit("month_restated_percent", routine, _restated),
        Limit("provisional_month_restated_percent", 2 * routine, _restated),
        Limit("months_restated_in_series", MOST_MONTHS_RESTATED, _restated),
        Limit("restated_by_factor", max(MOST_REVISED_FACTOR, 1 + routine / 50), _restated),
        Limit("amended_percent", routine, _amended),
        Limit("reinstated_percent", MOST_REINSTATED_PERCENT, _reinstated),
        Limit("days_without_bookings", None, _no_bookings, is_restatement=False),
        Limit("lists_only", None, _not_whole, is_restatement=False),
        Limit("surprise_under_new_caption_percent", routine, _other_caption, is_restatement=False),
        Limit("copied_measure", None, _copied, is_restatement=False),
        Limit("exchanged_series", None, _exchanged, is_restatement=False),
        Limit("figure_powers_of_ten", 0, _slipped, is_restatement=False),
        Limit("beyond_history_by_factor", 1, _above_record, is_restatement=False),
        Limit("unexplained_percent", routine, _contradicted, is_restatement=False),
    ]


def _months(rows: pd.DataFrame) -> str:
    first, last = rows.month.min(), rows.month.max()
    return f"in {first:%Y-%m}" if first == last else f"from {first:%Y-%m} to {last:%Y-%m}"


def _example(rows: pd.DataFrame) -> str:
    row = rows.loc[(rows.value.fillna(0) - rows.stored.fillna(0)).abs().idxmax()]
    value = "no figure" if pd.isna(row.value) else figure(row.value)
    subject = f"{plain(row.measure)} of {row.series} in {row.month:%Y-%m}"
    if pd.notna(row.stored):
        return f"{subject} would go from {figure(row.stored)} to {value}"
    before = f", after {figure(row.year_before)} a year before" if pd.notna(row.year_before) else ""
    return f"{subject} would be {value}{before}"


def _other_unit(rows: pd.DataFrame, source: Source) -> str:
    power = rows.powers_of_ten.mode()[0]
    size = f"{10 ** abs(power):,.0f} times too {'large' if power > 0 else 'small'}"
    return (
        f"Its figures {_months(rows)} seem {size}: {_example(rows)}. If the whole file is in another unit, "
        f"set scale = {source.scale / 10**power:.12g}, which leaves the earlier files as they are. "
        "Otherwise correct those figures."
    )


def _summed(rows: pd.DataFrame, _: Source) -> str:
    span = counted(int(rows.months_summed.iloc[0]), "month")
    return (
        f"Its figures {_months(rows)} seem to be sums of {span}: {_example(rows)}. "
        "Give each month's own figures."
    )


def _above_record(rows: pd.DataFrame, _: Source) -> str:
    return (
        f"It has a figure {figure((rows.value / rows.record).max())} times its series' record: "
        f"{_example(rows)}. Correct it if it is mistyped."
    )


def _slipped(rows: pd.DataFrame, _: Source) -> str:
    return f"It has a figure in another unit than the rest: {_example(rows)}. Correct it if it is mistyped."


def _other_caption(rows: pd.DataFrame, _: Source) -> str:
    return (
        f'No earlier file was headed "{rows.caption.iloc[0]}", and its figures do not continue the stored '
        f"ones: {_example(rows)}. Other figures need a source of their own."
    )


def _copied(rows: pd.DataFrame, _: Source) -> str:
    return f"It has the same figures for two measures: {_example(rows)}. Correct the column that was copied."


def _exchanged(rows: pd.DataFrame, _: Source) -> str:
    return (
        f"Its new figures for {listing(rows.series)} fit one another's history, and not their own: "
        f"{_example(rows)}. Correct its labels if they are swapped."
    )


def _contradicted(rows: pd.DataFrame, _: Source) -> str:
    row = rows.loc[rows.unexplained_percent.idxmax()]
    return (
        f"Its figures do not agree as the stored ones do: {plain(row.measure)} of {row.series} in "
        f"{row.month:%Y-%m} would be {figure(row.value)}, where {row.implied_by} {figure(row.implied)}. "
        "Correct the figure that is wrong, or download it again without a filter."
    )


def _other_prices(rows: pd.DataFrame, _: Source) -> str:
    row = rows.iloc[0]
    return (
        f"The usual price of a night at {row.series} would go from {figure(row.stored)} to "
        f"{figure(row.value)}. Export it in the same currency and unit as before, or name the right column "
        "with columns.revenue."
    )


def _shifted_months(rows: pd.DataFrame, _: Source) -> str:
    shift = int(rows.months_shifted.mode()[0])
    return (
        f"Its figures {_months(rows)} seem dated {counted(abs(shift), 'month')} too "
        f"{'late' if shift > 0 else 'early'}: {_example(rows)}. Check its dates."
    )


def _shifted_days(rows: pd.DataFrame, _: Source) -> str:
    row = rows.iloc[0]
    return (
        f"{row.value:,.0f} of {row.stored:,.0f} bookings at {row.series} would arrive "
        f"{counted(abs(int(row.days_shifted)), 'day')} {'later' if row.days_shifted > 0 else 'earlier'} "
        "than stored. Check its dates."
    )


def _renamed(rows: pd.DataFrame, _: Source) -> str:
    advice = rows["rename"].unique()
    shown = " ; ".join(advice[:MOST_RENAMES_SHOWN])
    return f"The same figures would count twice, under two names. {shown} ."


def _missing(rows: pd.DataFrame, _: Source) -> str:
    names = rows.sort_values("stored", ascending=False).series.unique()
    return (
        f"It lacks {rows.series_missing_percent.iloc[0]:.0f}% of the series that came with its own "
        f"({listing(names)}), so it may be cut off, filtered or another publisher's. "
        "If each file holds only some of the series, add partial_files = true."
    )


def _doubled(rows: pd.DataFrame, _: Source) -> str:
    row = rows.iloc[0]
    return (
        f"{row.value:,.0f} of the {row.stored:,.0f} earlier bookings that it adds at {row.series} are stored "
        "already, with the same dates and price, and would count twice. Export it with the same booking ids "
        "as before, or leave out a file that another one includes."
    )


def _amended(rows: pd.DataFrame, _: Source) -> str:
    row = rows.iloc[0]
    return (
        f"The {plain(row.measure)} of bookings that are already stored at {row.series} would go from "
        f"{figure(row.stored)} to {figure(row.value)}. Export its departures, rooms and prices as before, "
        "or name the right ones under `columns`."
    )


def _reinstated(rows: pd.DataFrame, _: Source) -> str:
    row = rows.iloc[0]
    return (
        f"{row.value:,.0f} of {row.stored:,.0f} cancelled bookings at {row.series} would be live again. "
        "Export it with each booking's present status, or name that column with columns.status."
    )


def _no_bookings(rows: pd.DataFrame, source: Source) -> str:
    row = rows.iloc[0]
    remedy = (
        "Add the list of changes for those days."
        if source.changes_only
        else "Export it again, with no filter on the booking date."
    )
    return (
        f"{row.series} would have taken no booking in the {row.days_without_bookings:.0f} days from "
        f"{row.first_day:%Y-%m-%d}, while its guests kept arriving. {remedy}"
    )


def _not_whole(rows: pd.DataFrame, _: Source) -> str:
    row = rows.iloc[0]
    return (
        f"It is the first export of {row.series}, and lists only {row.lists_only}. Put an export of all "
        "bookings in its place, with every status and no filter on the booking date."
    )


def _lost(rows: pd.DataFrame) -> str:
    own = rows[rows.series == rows.series.iloc[0]]
    sums = own.groupby("measure")[["stored", "value"]].sum()
    losses = [f"{stored - value:,.0f} of {stored:,.0f} {name}" for name, stored, value in sums.itertuples()]
    others = rows.series.nunique() - 1
    elsewhere = f" (and some at {others:,} more properties)" if others else ""
    return f"{listing(losses)} at {own.series.iloc[0]} {_months(own)}{elsewhere}"


def _vanished(rows: pd.DataFrame, _: Source) -> str:
    return f"{_lost(rows)} would vanish with no cancellation. {PARTS_OF_BOOKS}"


def _stops_short(rows: pd.DataFrame, _: Source) -> str:
    return f"It stops short of {_lost(rows)}, so it may be cut off. {PARTS_OF_BOOKS}"


def _restated(rows: pd.DataFrame, source: Source) -> str:
    sentence = f"It would restate {counted(len(rows), 'figure')} {_months(rows)}: {_example(rows)}."
    if source.kind == "bookings":
        return f"{sentence} These stays were over at the last export. Check its dates, statuses and columns."
    if rows.series.nunique() == 1 and not source.series_columns:
        return f'{sentence} If only its name says which market it is of, add series_columns = ["file"].'
    return f"{sentence} Check its dates and labels. Another place's figures need a source of their own."
