"""What a source remembers of each reservation system's files, so that the next one is read alike.

`Reading.layout` has a format for each system under `formats`, by the headings that tell it from the others.
"""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import asdict, dataclass, field
from typing import Any

from guestcast.settings.reading import DateOrder, DecimalMark
from guestcast.sources.bookings.columns import Columns, Headings
from guestcast.sources.remembered import Remembered

# The fields whose headings tell one system's files from another's.
SIGNATURE = ("booking_id", "arrival", "departure", "night", "status")
# Fewer rows than this may mislead, so they do not overturn what an earlier file showed.
ROWS_TO_JUDGE_BY = 30
# A file that loses one of these would still be read, and would give other figures.
GUARDED = {
    "properties": {"property"},
    "rooms": {"rooms", "room_numbers"},
    "prices": {"revenue", "nightly_rate"},
    "statuses": {"status", "is_cancelled"},
}


@dataclass
class Format:
    """How one system's files are read. Reading a file fills in what is not yet known."""

    columns: Columns = field(default_factory=dict)
    stated: dict[str, str | list[str]] = field(default_factory=dict)  # the setting `columns` at the time
    header: int | None = None  # the checksum of the header in which these columns were found, and no others
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    answers: dict[str, bool] = field(default_factory=dict)  # see `settled`
    labels: list[str] | None = None  # those that look like a person's name, and are known to be none
    highest_rate: float | None = None  # roughly, the median of the dearest property
    file: str = ""  # the last one's name, without its date

    def settled(self, question: str, answer: bool, is_sure: bool) -> bool:
        """Return this file's `answer` if it is sure, and otherwise that of an earlier file which was."""
        if is_sure:
            self.answers[question] = bool(answer)
        return self.answers.get(question, answer)


def format_for(headings: Headings, remembered: Remembered) -> Format:
    """Return the remembered format with most of these headings, or a blank one."""
    formats = remembered.get("formats", {})
    fitting = [key for key in formats if all(headings.named(name) for name in key.split(" | "))]
    return Format(**deepcopy(formats[max(fitting, key=len)])) if fitting else Format()


def layout_with(formats: Sequence[Format], remembered: Remembered) -> dict[str, Any]:
    """Return the layout to store: what is `remembered`, with a file's `formats` in place of their last ones.

    Its `meaning` has the file held if it lacks a guarded column that the last file of its name had.
    """
    stored, meaning = dict(remembered.get("formats", {})), {}
    for new in formats:
        key = " | ".join(name for field in SIGNATURE for name in new.columns.get(field, ()))
        had = {name for one in stored.values() if one.get("file") == new.file for name in one["columns"]}
        for what, fields in GUARDED.items():
            subject = f"in the files named like this one ({new.file}), the column of {what}"
            if fields & new.columns.keys():
                meaning[subject] = "there"
            elif fields & (had - new.stated.keys()):
                meaning[subject] = "missing"
        stored[key] = asdict(new)
    return {"formats": stored, "meaning": meaning}
