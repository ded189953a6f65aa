"""Which of an export's columns holds which field."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from zlib import crc32

from guestcast.contracts import BOOKING_COLUMNS
from guestcast.settings.reading import listed
from guestcast.sources.bookings.samples import MOST, Sample, sample_of
from guestcast.sources.bookings.words import usual_headings
from guestcast.sources.cells.headers import Records, name_key

Columns = dict[str, list[str]]  # each field's headings, as the file spells them

SET_BY_THE_MERGE = ("part", "listed_on")
# Beside the plain columns, those from which one of them can be worked out.
FIELDS = {name: kind for name, kind in BOOKING_COLUMNS.items() if name not in SET_BY_THE_MERGE} | {
    "arrival_year": "number",
    "arrival_month": "text",
    "arrival_day": "number",
    "nights": "number",
    "lead_time": "number",
    "nightly_rate": "number",
    "original_revenue": "number",  # of a booking whose price was wiped when it was cancelled
    "status_date": "date",
    "is_cancelled": "number",
    "is_no_show": "number",
    "is_deleted": "number",
    "room_numbers": "text",
    "cancellation_reason": "text",
    "room_or_night": "text",  # tells apart the rows of a booking that has one for each
    "night": "date",
    "reported_on": "date",  # where one file holds several reports by night
}
# A field that the export has needs no working out.
WORKED_OUT_FROM = {"departure": "nights", "booked_on": "lead_time", "status": "is_cancelled"}
MARKS = ("is_cancelled", "is_no_show", "is_deleted")  # columns of yes and no
YES_AND_NO = dict.fromkeys(["yes", "y", "true", "si", "sí", "sì", "oui", "ja", "sim", "tak"], "1")
YES_AND_NO |= dict.fromkeys(["no", "n", "false", "non", "nein", "não", "nie"], "0")
# As in `Revenue (EUR)` and `Arrival (dd/mm/yyyy)`.
UNIT = re.compile(r" ?(?:[(\[](?:[A-Z]{3}|[$€£¥]|(?i:[dmy]+[-/.][dmy/.-]+|local time))[)\]]| [$€£¥])$")
ZERO_DATE = r"0+[-/.]0+[-/.]0+"  # which some systems write for none
MOST_COLUMNS_SEARCHED = 150
MOST_DAY_USE = 0.05  # of a hotel's stays
WITHIN_STAYS = 0.95  # the share of a column's dates that must fall in their row's stay to be its nights


@dataclass(frozen=True)
class Headings:
    """A candidate header, with the rows under it."""

    records: Records

    @cached_property
    def titles(self) -> dict[str, str]:
        """Each heading by its key, with and without any unit."""
        header = [title for title in self.records.header if title]
        return {name_key(UNIT.sub("", title)): title for title in header} | {
            name_key(title): title for title in header
        }

    @property
    def checksum(self) -> int:
        """The same for the same headings in any order. A row that is no header may hold a guest's details."""
        return crc32("\n".join(sorted(filter(None, self.records.header))).encode())

    def named(self, names: str | list[str]) -> list[str]:
        """Return those of `names` that the header has, as it spells them."""
        return [self.titles[name_key(name)] for name in listed(names) if name_key(name) in self.titles]

    def sample(self, title: str) -> Sample:
        return sample_of(self.records.body, self.records.header.index(title))

    def usual(self, field: str, *, vague: bool = False, holding: str | None = None) -> list[str]:
        """Return the best of a field's usual headings whose cells suit it, as a list of one or of none."""
        found = (self.titles[key] for key in usual_headings(field, vague=vague) if key in self.titles)
        fitting = (one for one in found if _suits(holding or field, one, self.sample(one)))
        return next(([title] for title in fitting), [])

    def holding_statuses(self) -> list[str]:
        """Return the heading of the first column whose cells are statuses, as a list of one or of none."""
        titles = filter(None, self.records.header[:MOST_COLUMNS_SEARCHED])
        return next(([title] for title in titles if self.sample(title).holds_statuses), [])


def map_columns(
    headings: Headings, stated: Mapping[str, str | list[str]], expected: Mapping[str, str | list[str]]
) -> Columns:
    """Return each field's columns: as `stated` by the user, or else as `expected`, or else as usual.

    `expected` comes from a preset or an earlier file, and counts only where the header has those columns.
    """
    known = {field: names for field, names in expected.items() if names == "" or headings.named(names)}
    known |= stated
    columns = {
        field: headings.named(known[field]) if field in known else headings.usual(field) for field in FIELDS
    }
    open_fields = [field for field in FIELDS if field not in known]
    if "nightly_rate" in stated and "revenue" in open_fields:
        open_fields.remove("revenue")
        columns["revenue"] = []
    for field in open_fields:
        if not columns[field] and _needs_vague_heading(field, columns):
            columns[field] = headings.usual(field, vague=True)
    for field in open_fields:
        columns[field] = _second_choice(field, headings, columns) or columns[field]
    if "departure" not in stated and _is_last_night(headings, columns):
        columns["departure"] = []
    for field, source in WORKED_OUT_FROM.items():
        if columns[field] and not (source == "is_cancelled" and _adds_cancellations(headings, columns)):
            columns[source] = []
    return {field: names for field, names in columns.items() if names}


def _is_last_night(headings: Headings, columns: Columns) -> bool:
    """Whether the count of nights shows the "departure" to be the day before, as some systems list it."""
    if not all(columns[field] for field in ("arrival", "departure", "nights")):
        return False
    arrival, departure, nights = (
        headings.sample(columns[one][0]) for one in ("arrival", "departure", "nights")
    )
    days = (departure.days - arrival.days).dt.days
    # A count that includes the day of departure is one more too, but then few stays end as they begin.
    return nights.share(nights.numbers == days + 1) >= MOST and nights.share(days == 0) > MOST_DAY_USE


def _adds_cancellations(headings: Headings, columns: Columns) -> bool:
    """Whether a column of yes and no marks the cancelled bookings, whose status stays as it was."""
    if not columns["is_cancelled"]:
        return False
    marks, statuses = (headings.sample(columns[field][0]) for field in ("is_cancelled", "status"))
    is_marked = marks.cells.str.lower().replace(YES_AND_NO) == "1"
    return bool((is_marked & statuses.statuses.isin(["confirmed", "by_date"])).any())


def _needs_vague_heading(field: str, columns: Columns) -> bool:
    better = {"night": "arrival", "arrival": "arrival_day"}
    return not (field in better and columns[better[field]])


def _second_choice(field: str, headings: Headings, columns: Columns) -> list[str]:
    """The columns of a field that its own headings do not settle."""
    if field == "guests" and not columns[field]:
        ages = [headings.usual(age, holding="guests") for age in ("adults", "children", "infants")]
        return [title for titles in ages for title in titles] if ages[0] else []
    if field == "revenue" and not (columns[field] or columns["nightly_rate"]):
        return headings.usual("price", vague=True, holding="revenue")
    if field == "rooms" and columns["night"] and not columns["arrival"]:
        choices = product((False, True), ("rooms_sold", "rooms"))
        found = (headings.usual(name, vague=vague, holding="available_rooms") for vague, name in choices)
        return next(filter(None, found), [])
    if field == "night" and not columns[field] and columns["arrival"] and columns["departure"]:
        return _nights_of_stays(headings, columns)
    if field == "status" and columns["arrival"]:  # a bare `Status` may be that of the payment
        understood = columns[field] and headings.sample(columns[field][0]).statuses.notna().any()
        return [] if understood else headings.holding_statuses()
    return []


def _nights_of_stays(headings: Headings, columns: Columns) -> list[str]:
    """A column of dates that run through each stay, under any heading, shows a row for each night."""
    records, taken = headings.records, {title for titles in columns.values() for title in titles}
    first_row = records.body.row(0) if len(records.body.lines) else []
    cells = zip(records.header, first_row, strict=False)
    for title in (title for title, cell in cells if title not in taken and re.search(r"\d\W\w+\W\d", cell)):
        night, arrival, departure = (
            headings.sample(each).days for each in (title, columns["arrival"][0], columns["departure"][0])
        )
        ahead = (night - arrival).dt.days[night.between(arrival, departure)]
        if len(ahead) >= WITHIN_STAYS * len(night) and ahead.nunique() > 2 and ahead.mode()[0] == 0:
            return [title]
    return []


def _suits(field: str, title: str, sample: Sample) -> bool:
    if name_key(title) == name_key(field):
        # The plain name is taken at its word, so that its bad cells are reported. But a count is no date.
        return FIELDS[field] != "date" or sample.share(sample.cells.str.fullmatch(r"\d{1,4}")) < MOST
    if not sample.filled.any():
        return field not in MARKS
    if field in MARKS:
        return sample.share(sample.cells.str.lower().isin([*YES_AND_NO, "0", "1"])) >= MOST
    if field == "rooms" and name_key(title) in usual_headings(
        field, vague=True
    ):  # or the numbers on the doors
        return sample.share(sample.numbers <= 1) >= 0.5
    if FIELDS[field] == "date":
        is_date = sample.days.notna() | sample.cells.str.match(ZERO_DATE)
        return bool(is_date.any()) or sample.share(sample.serial_days) >= MOST
    return FIELDS[field] == "text" or sample.share(sample.numbers.notna()) >= 0.5
