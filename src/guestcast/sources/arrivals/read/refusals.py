"""What is laid out as monthly figures and is something else: quarters, running totals, a list of guests."""

import numpy as np
import pandas as pd

from guestcast.contracts import MONTH_KEY
from guestcast.errors import RefusedFileError
from guestcast.sources.draft import FEW_ROWS
from guestcast.vocabulary import Words

FREQUENCIES = {3: "quarterly", 6: "half-yearly", 12: "annual"}
# Running totals hardly ever fall within a year, and at most new years they fall by the factor RESET.
RESET, RESETTING_SHARE, FALLING_SHARE = 4, 0.7, 0.02
FEWEST_RISES, FEWEST_RISES_IN_ONE_YEAR = 8, 10
GROWTH_TOLERANCE, FITTING_SHARE = 2.5, 0.8  # a factor on a running total's expected growth
# A last figure looks cut off if it is CUT_FACTOR times below nearby months that have three digits or more.
CUT_FACTOR, SMALLEST_UNCUT = 5, 100
NEARBY, ADJACENT = pd.Timedelta(days=100), pd.Timedelta(days=40)
FEWEST_STEPS = {"quarterly": 5, "cumulative": 20}  # from month to month, to judge a single series by
WHOLE_SHARE = 0.05  # of figures with three decimals, one in a thousand is whole
FIGURES_SAMPLED, SERIES_SAMPLED = 200_000, 100
MISTYPED_SHARE = 0.2  # with more of its months out of order, a table is in some other order
LONGEST_BREAK = 36  # months in which nothing is counted, as while a border is shut
PERSON = Words(whole="guest|customer|client|passenger|visitor|travell?er|name|gast|cliente|huesped|nom")
FEWEST_NAMES, MANY_NAMES = 5, 20
ONE_OFF_SHARE, FULL_NAME_SHARE = 0.7, 0.9
# A statistic's newest figures may be a month or two apart, but no more.
SCATTERED_MONTHS = 4
LONGEST_USUAL_STAY, USUAL_QUANTILE = 31, 0.9


def by_series_and_month(series: np.ndarray, months: np.ndarray) -> np.ndarray:
    """Return the positions that sort by series and month. Unlike `lexsort`, it is quick on sorted rows."""
    return np.argsort(series.astype(np.int64) * 1_000_000 + months, kind="stable")


def refuse_unless_monthly(months: np.ndarray) -> None:
    """Refuse `months`, counted from year 0, that are all a quarter, half a year or a year apart."""
    gaps = set(np.diff(distinct := np.setdiff1d(pd.unique(months), -1)))
    gap = gaps.pop() if len(gaps) == 1 else 0
    if (kind := FREQUENCIES.get(gap)) and len(distinct) > (2 if gap == 3 else 3):
        raise RefusedFileError(
            f"its dates are {gap} months apart, so its figures are {kind}. Give monthly ones."
        )


def refuse_mistyped_year(rows: pd.DataFrame, positions: np.ndarray) -> None:
    """Refuse a month that stands in its series' run of months under another year.

    `rows` are sorted by place and month, and `positions` are those that they had in the file.
    """
    place, months = rows.place.to_numpy(), rows.month_number.to_numpy()
    within = np.diff(place) == 0
    directions = np.sign(np.diff(positions)) * (within & (months[:-1] >= 0))
    step = 1 if directions.sum() >= 0 else -1
    if not (against := directions == -step).any() or against.sum() > MISTYPED_SHARE * within.sum():
        return
    for odd in np.unique(place[1:][against])[:SERIES_SAMPLED]:
        own = slice(*np.searchsorted(place, [odd, odd + 1]))
        series = rows.iloc[own].take(np.argsort(positions[own])[::step])
        if slip := _mistyped(series.month_number.to_numpy()):
            raise _wrong_year(series.iloc[slip[0]], slip[1], "put the months in order")


def refuse_stray_last_month(rows: pd.DataFrame) -> None:
    """Refuse a last month, years after all others, that is its series' next month under another year.

    It could be the first after a break, unless other series go on without it or the break is too long.
    `rows` are sorted by place and month.
    """
    months = rows.month_number.to_numpy()
    is_last = months == months.max()
    others_end = months.max(where=~is_last, initial=-1)
    if others_end < 0 or months.max() - others_end < 12:
        return
    stray = np.flatnonzero(is_last)
    due, place = months[stray - 1] + 1, rows.place.to_numpy()
    is_next = (place[stray - 1] == place[stray]) & (due > 0) & ((months[stray] - due) % 12 == 0)
    is_no_break = (due <= others_end) | (months[stray] - due > LONGEST_BREAK)
    if (is_next & is_no_break).all() and len(np.unique(months)) > FEWEST_RISES:
        raise _wrong_year(rows.iloc[stray[0]], due[0], "give that month in a file of its own")


def _wrong_year(row: pd.Series, due: int, remedy: str) -> RefusedFileError:
    found, meant = (f"{month // 12}-{month % 12 + 1:02}" for month in (row.month_number, due))
    return RefusedFileError(
        f"the figure on line {row.line} is dated {found}, but stands where {meant} belongs. Correct its "
        f"year; if it is right, {remedy}."
    )


def _mistyped(months: np.ndarray) -> tuple[int, int] | None:
    """The position of a month whose year breaks a rising run, and the month that is due there."""
    steps = np.diff(months)
    if (steps == 1).sum() < max(FEWEST_RISES, len(steps) / 2):
        return None
    before, after = np.append(months[1] - 2, months[:-1]), np.append(months[1:], months[-2] + 2)
    due = before + 1
    is_slip = (after - before == 2) & (months != due) & ((months - due) % 12 == 0) & (months >= 0)
    # At either end there may be a base year, a late addition, or the first month after a long break.
    for end, breaks_order in ((0, months[0] > due[0]), (-1, months[-1] < due[-1])):
        is_slip[end] &= breaks_order and not (np.abs(months - months[end]) == 1).any()
    return next(
        ((int(place), int(due[place])) for place in np.flatnonzero(is_slip & ~np.isin(due, months))), None
    )


def refuse_odd_series(rows: pd.DataFrame, may_be_cumulative: bool) -> None:
    """Refuse a quarterly or cumulative series among monthly ones. `rows` are sorted by place and month."""
    known = (rows.value >= 0) & (rows.month_number >= 0)
    figures = rows if known.all() else rows.loc[known, ["place", "month_number", "value"]]
    place, months, values = (figures[name].to_numpy() for name in ("place", "month_number", "value"))
    gaps, starts = np.diff(months), np.append(0, np.flatnonzero(np.diff(place)) + 1)
    piling_up = values[1:] > values[:-1]
    january = np.flatnonzero(months[1:] % 12 == 0)
    piling_up[january] = values[january + 1] * RESET < values[january]
    kinds = {"quarterly": gaps == 3, "cumulative": piling_up & (gaps == 1) & may_be_cumulative}
    for kind, fits in kinds.items():
        fits = np.append(True, fits)
        fits[starts] = True  # a series' first figure follows nothing
        is_odd = np.logical_and.reduceat(fits, starts) & (np.diff([*starts, len(place)]) > FEWEST_STEPS[kind])
        for odd in place[starts[is_odd]][:1]:
            column = "measure" if _is_whole_measure(rows, place[starts[is_odd]]) else "series"
            name = rows[column][rows.place == odd].iloc[0]
            raise RefusedFileError(
                f'the figures of {name} are {kind}. Leave it out with drop.{column} = ["{name}"].'
            )


def _is_whole_measure(rows: pd.DataFrame, places: np.ndarray) -> bool:
    """Whether `places` hold most of the first one's measure, in a file that has other measures too."""
    own = rows.measure == rows.measure[rows.place == places[0]].iloc[0]
    return bool(not own.all() and rows.place[own].isin(places).mean() > 0.5)


def refuse_thousands_as_decimals(rows: pd.DataFrame) -> None:
    """Refuse counts of which a spreadsheet has made 62.391 of 62,391, and left those under 1,000 whole."""
    rows = rows[rows.value > 0] if rows.value.max() < 1000 else rows[:0]
    for _, figures in rows.groupby("measure"):
        is_whole, thousandths = figures.value % 1 == 0, (1000 * figures.value).round(6)
        fractions = thousandths[~is_whole]
        could_be_counts = (fractions % 1 == 0).all() and fractions.min() > 1000
        # A publisher may once have rounded to whole thousands, but not within the same years.
        is_mixed = (is_whole.groupby(figures.month.dt.year).nunique() > 1).mean() > 0.5
        has_both = min(is_whole.sum(), (fractions % 10 > 0).sum()) > max(FEW_ROWS, WHOLE_SHARE * len(figures))
        if could_be_counts and is_mixed and has_both:
            example = figures.value[thousandths % 10 > 0].iloc[0]
            raise RefusedFileError(
                f"it has {example:g} among whole counts, so a spreadsheet seems to have taken its thousands "
                'separators for decimal points. Download it again; if they are decimals, add decimal = ".".'
            )


def first_month_if_cumulative(
    series: np.ndarray, months: np.ndarray, values: np.ndarray, titled_so: bool
) -> int | None:
    """Return the calendar month, from 0, in which running totals start again; None for other figures."""
    known = np.flatnonzero((values[:FIGURES_SAMPLED] > 0) & (months[:FIGURES_SAMPLED] >= 0))
    order = known[by_series_and_month(series[known], months[known])]
    series, months, values = series[order], months[order], values[order]
    steps = np.flatnonzero((np.diff(series) == 0) & (np.diff(months) == 1))
    ratios, into = values[steps + 1] / values[steps], months[steps + 1] % 12
    resets = into[ratios < 1 / RESET]
    start = int(np.bincount(resets).argmax()) if len(resets) else 0
    within, at_start = ratios[into != start], ratios[into == start]
    if len(within) < 2 or (within < 1).mean() > FALLING_SHARE:
        return None
    if len(at_start):
        starts_again = (at_start < 1 / RESET).mean() > RESETTING_SHARE
        return start if starts_again and len(within) >= FEWEST_RISES else None
    # With no new year to go by: a running total grows by a half, a third, a quarter... as no trend does.
    expected = 1 / into[into != 0]
    fits = np.abs(np.log((within - 1).clip(1e-9) / expected)) < np.log(GROWTH_TOLERANCE)
    is_regular = within.std() == 0 or np.allclose(within - 1, expected)  # as 100, 200, 300 is
    piles_up = len(within) >= FEWEST_RISES_IN_ONE_YEAR and fits.mean() > FITTING_SHARE and not is_regular
    return 0 if titled_so or piles_up else None


def month_by_month(rows: pd.DataFrame, first_month: int) -> pd.DataFrame:
    """Return running totals as each month's own figure. A month that follows a gap is left out."""
    earlier = rows[[*MONTH_KEY, "value"]].dropna().drop_duplicates(MONTH_KEY)
    earlier["month"] += pd.DateOffset(months=1)
    before = rows[MONTH_KEY].merge(earlier, how="left").value.to_numpy()
    before = np.where(rows.month.dt.month == first_month + 1, 0, before)
    unknown = np.isnan(before) & rows.value.notna()
    return rows.assign(value=(rows.value - before).round(9))[~unknown]


def refuse_if_last_figure_is_cut(rows: pd.DataFrame, line: int) -> None:
    """Refuse a last `line` with no line break whose figure is far too small: 12 may be all of 12,345."""
    last = rows[rows.line == line].tail(1).dropna(subset=["value", "month", "series"])
    for figure in last.itertuples():
        own = rows[(rows.series == figure.series) & (rows.measure == figure.measure) & (rows.line != line)]
        near = own.value[(own.month - figure.month).abs() < NEARBY].dropna()
        peers = rows[(rows.series != figure.series) & ((rows.month - figure.month).abs() < ADJACENT)]
        level = peers.groupby("month").value.mean()
        others_fell = figure.month in level.index and level[figure.month] < level.max() / 2
        is_small = near.min() >= SMALLEST_UNCUT and 0 < figure.value < near.min() / CUT_FACTOR
        if len(near) >= 2 and is_small and not others_fell:
            raise RefusedFileError(
                f"it looks cut off: it ends on line {line} in {figure.value:g}, with no line break, where "
                f"the months nearby have {near.min():,.0f} or more. Download it again; if it is whole, add "
                "a line break at its end."
            )


def refuse_one_off_names(rows: pd.DataFrame, key_titles: list[str]) -> None:
    """Refuse rows whose series each appear once, as guests do and markets do not."""
    if len(rows) > SCATTERED_MONTHS * 12 * (int(rows.place.max()) + 1):
        return
    months = rows.groupby("series").month.nunique()
    if len(months) < FEWEST_NAMES or (months <= 1).mean() < ONE_OFF_SHARE:
        return
    are_people = any(map(PERSON, key_titles)) or (
        len(months) >= MANY_NAMES and months.index.str.contains(r"^\S+ \S+|@").mean() > FULL_NAME_SHARE
    )
    are_stays = rows.groupby("measure").value.quantile(USUAL_QUANTILE).fillna(0).min() <= LONGEST_USUAL_STAY
    if rows.month.nunique() >= SCATTERED_MONTHS or (are_people and are_stays):
        raise RefusedFileError(  # nothing is quoted, since this message is stored, published and sent
            "nearly every name in it has a single month, as in a list of guests. Take it out of the inbox, "
            'and give monthly totals by market. Reservations go to a source with kind = "bookings".'
        )
