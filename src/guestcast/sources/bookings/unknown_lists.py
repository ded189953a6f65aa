"""Lists of reservations or of people with unknown headings, told by their cells and refused."""

import json
from itertools import permutations

import numpy as np
import pandas as pd

from guestcast.errors import RefusedFileError
from guestcast.sources.bookings.columns import MOST_COLUMNS_SEARCHED, Columns
from guestcast.sources.bookings.privacy import CONTACT, PERSON, TRADE
from guestcast.sources.bookings.samples import MOST, Sample, growth_with, sample_of
from guestcast.sources.bookings.words import usual_headings
from guestcast.sources.cells.grid import Grid
from guestcast.sources.cells.headers import HEADER_SEARCH_ROWS, Records, name_key
from guestcast.sources.draft import FEW_ROWS
from guestcast.wording import listing

DATE_SHAPE = r"\d[-/. ]+[\pL\d]+[-/., ]+\d|\pL+\.? \d\d?, \d{4}|^20\d{6}$"
MOSTLY_DATES = 0.6  # of a column's cells, which include its heading and any title
LONGEST_USUAL_STAY = 21
MOST_STATUSES = 8
FIGURES_OF_A_WIDE_TABLE = 12
IN_THE_WRONG_SOURCE = (
    'it holds reservations, but its source has kind = "arrivals". Move it to a source of bookings.'
)


def refuse_list_of_people(grid: Grid, kind: str | None) -> None:
    """Raise RefusedFileError if the cells of `grid` are reservations, or name people."""
    if len(grid.places) > MOST_COLUMNS_SEARCHED or not _could_list_people(grid):
        return
    samples = _samples(grid)
    if found := _stay_columns(samples):
        top = grid.take_rows(slice(HEADER_SEARCH_ROWS))
        dated = np.flatnonzero(sample_of(top, found["arrival"]).days.notna())
        if kind != "arrivals" and not (len(dated) and dated[0] and grid.row(dated[0] - 1)[found["arrival"]]):
            raise RefusedFileError("it seems to list reservations, but has no header. Export one.")
        row = int(dated[0]) if len(dated) else 0
        body = grid.take_rows(slice(row, None))
        raise unmapped(Records(body, grid.row(row - 1), int(grid.lines[row - 1])), {}, kind)
    if kind != "bookings" and _names_people(grid, samples):
        raise RefusedFileError(
            "it seems to list people, whose names must not be published as series. Give counts by month; or, "
            'if these are reservations, put them in a source with kind = "bookings".'
        )


def unmapped(records: Records | None, columns: Columns, kind: str | None) -> RefusedFileError:
    """Return the refusal of a list whose `columns` are too few, with a draft of the settings it needs."""
    if kind == "arrivals":
        return RefusedFileError(IN_THE_WRONG_SOURCE)
    guessed = {} if records is None else _guessed_headings(records, columns)
    known = columns.keys() | guessed.keys()
    needed = {"arrival": "arrival_day", "departure": "nights", "status": "cancelled_on"}
    lacking = [field for field, other in needed.items() if known.isdisjoint([field, other])]
    lines = [f"columns.{field} = {json.dumps(title, ensure_ascii=False)}" for field, title in guessed.items()]
    draft = "\n".join(["Its cells suggest these lines for its source:", *lines, "Check them before use."])
    advice = [draft] if lines else []
    if lacking:
        advice.append(
            f"No column was found for each booking's {listing(lacking)}. Name each with a line such as "
            f'columns.{lacking[0]} = "its heading in the file".'
        )
    if "arrival" in lacking:
        advice.append("For a date in parts, name columns.arrival_year, arrival_month and arrival_day.")
    if "status" in lacking:
        advice.append('If it lists no cancelled booking, add columns.status = "" instead.')
    if "departure" in lacking:
        advice.append(
            "For the length of stay, name columns.nights. For a row by night, name columns.night in place of "
            "the arrival, and any count of rooms as columns.rooms."
        )
    return RefusedFileError(" ".join(["not all of its headings are known.", *advice]))


def _could_list_people(grid: Grid) -> bool:
    """A quick test that most statistics fail: is there a date, an address, or a heading for names?"""
    texts, _ = grid.distinct(grid.codes[:HEADER_SEARCH_ROWS])
    if texts.str.contains(f"@|{DATE_SHAPE}").any():
        return True
    words = texts[~texts.str.contains(r"\d")]
    return not set(map(name_key, words)).isdisjoint(usual_headings("guest_name"))


def _samples(grid: Grid) -> dict[int, Sample]:
    return {place: sample_of(grid, place) for place in range(min(len(grid.places), MOST_COLUMNS_SEARCHED))}


def _date_columns(samples: dict[int, Sample]) -> dict[int, pd.Series]:
    """The columns of dates that fall on many days of the month, as the periods of statistics do not."""
    shaped = {place: one for place, one in samples.items() if one.cells.str.contains(DATE_SHAPE).any()}
    return {
        place: one.days
        for place, one in shaped.items()
        if one.share(one.days.notna()) >= MOSTLY_DATES and not _are_periods(one.days.dropna())
    }


def _are_periods(days: pd.Series) -> bool:
    one_a_month = days.nunique() == days.dt.to_period("M").nunique() > FEW_ROWS
    return bool(one_a_month or days.dt.day.nunique() == 1 or days.dt.is_month_end.all())


def _stay_columns(samples: dict[int, Sample]) -> dict[str, int]:
    """The arrival and departure: two dates a few nights apart, or else a date beside statuses."""
    dates = _date_columns(samples)
    whole = {place: days for place, days in dates.items() if days.notna().mean() >= MOSTLY_DATES}
    pairs = []
    for first, last in permutations(whole, 2):
        nights = (whole[last] - whole[first]).dt.days.dropna()
        short = nights.between(1, LONGEST_USUAL_STAY).mean()
        if short >= MOST and nights.nunique() > 1:
            pairs.append((whole[last].mean(), short, first, last))  # a stay ends after all its other dates
    if pairs:
        *_, first, last = max(pairs)
        return {"arrival": first, "departure": last}
    if whole and any(sample.holds_statuses for sample in samples.values()):
        return {"arrival": max(whole, key=lambda place: whole[place].mean())}
    return {}


def _guessed_headings(records: Records, columns: Columns) -> dict[str, str]:
    """A heading for each field that `columns` lacks and that the cells give away."""
    samples = _samples(records.body)
    # A column that is headed as the day of booking or cancelling is not the stay's, whatever its cells say.
    others = {*usual_headings("booked_on"), *usual_headings("cancelled_on")}
    headed = {place for place, title in enumerate(records.header) if name_key(title) in others}
    places = _stay_columns({place: one for place, one in samples.items() if place not in headed})
    places |= {field: records.header.index(names[0]) for field, names in columns.items()}
    if places.get("arrival") in samples:
        arrival = samples[places["arrival"]].days
        nights = (
            (samples[places["departure"]].days - arrival).dt.days
            if places.get("departure") in samples
            else None
        )
        for field in ("status", "booked_on", "cancelled_on", "revenue", "booking_id"):
            free = {place: one for place, one in samples.items() if place not in places.values()}
            scores = {place: _score(field, one, arrival, nights) for place, one in free.items()}
            best = max(scores, key=lambda place: scores[place], default=None)
            if field not in places and best is not None and scores[best] > 0:
                places[field] = best
    titles = {field: records.header[place] for field, place in places.items() if field not in columns}
    # A row that only looks like a header may hold a guest's details.
    if pd.Series(records.header, dtype="str").str.contains(CONTACT).any():
        return {}
    return {field: title for field, title in titles.items() if title}


def _score(field: str, sample: Sample, arrival: pd.Series, nights: pd.Series | None) -> float:
    """How well a column suits a field. Only a score above 0 counts."""
    is_dates = sample.share(sample.days.notna()) >= MOST
    if field in ("booked_on", "cancelled_on"):
        is_whole = sample.days.notna().mean() >= MOST
        ahead = sample.share((arrival - sample.days).dt.days.between(0, 731))
        return ahead - MOST if is_dates and is_whole == (field == "booked_on") else 0
    if is_dates or sample.filled.mean() < MOST:
        return 0
    if field == "booking_id":
        is_code = sample.share(sample.cells.str.fullmatch(r"[A-Z]{0,6}-?\d[A-Z\d/-]{2,14}")) >= MOST
        return sample.variety - MOST if is_code else 0
    if field == "revenue":
        amounts = sample.numbers
        if nights is None or sample.share(amounts.notna()) < MOST or amounts.median() <= LONGEST_USUAL_STAY:
            return 0
        return float(np.nan_to_num(0.5 - abs(growth_with(amounts, nights) - 1)))
    if sample.holds_statuses:
        return 2
    if (
        not 2 <= sample.cells.nunique() <= min(MOST_STATUSES, len(arrival) / 10)
        or sample.numbers.notna().any()
    ):
        return 0
    # Unknown words are statuses if they tell past stays from those to come.
    order = arrival.rank()
    return float(np.nan_to_num(order.groupby(sample.cells).transform("mean").var() / order.var() - 0.1))


def _names_people(grid: Grid, samples: dict[int, Sample]) -> bool:
    top = grid.take_rows(slice(HEADER_SEARCH_ROWS))
    for place, sample in samples.items():
        titles = {name_key(text) for text in top.text(top.codes[:, place])}
        is_headed_so = not titles.isdisjoint(usual_headings("guest_name"))
        if is_headed_so and sample.share(sample.cells.str.fullmatch(PERSON) & ~sample.cells.map(TRADE)) > 0.5:
            return True  # however few they are, or however often each comes back
        if sample.filled.sum() <= FEW_ROWS or sample.variety < 0.5:
            continue
        if sample.share(sample.cells.str.fullmatch(r"\S+@\S+\.\w+")) >= 0.5:
            return True
        if sample.share(sample.cells.str.contains(r"^\D+\d*$")) < MOST:
            continue
        if is_headed_so:
            return True
        if sample.variety >= MOST and sample.share(sample.cells.str.fullmatch(PERSON)) >= MOST:
            # A list of people has a date on each row. A wide table of hotels or countries has none.
            dated = any(
                one.share(one.cells.str.contains(r"\d[-/.]\d+[-/.]\d")) >= MOST for one in samples.values()
            )
            if dated and _date_columns(samples) and len(samples) < FIGURES_OF_A_WIDE_TABLE:
                return True
    return False
