"""Reading a file under its Great Expectations suite."""

from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import pandas as pd

from guestcast.contracts import Check, Panel, Reading
from guestcast.errors import RefusedFileError
from guestcast.expectations.runner import run_rules
from guestcast.settings.source import Source
from guestcast.sources.arrivals.unfinished import as_of_today, first_open_day
from guestcast.sources.cells.files import naming_file
from guestcast.sources.draft import Draft
from guestcast.sources.reading import RejectedRowsError, draft_file, screen
from guestcast.sources.remembered import Remembered
from guestcast.sources.rules import applicable

TIME_ZONES = timedelta(days=1)  # it may be tomorrow where a file was made


class FailedValidationError(RefusedFileError):
    """A refusal, with the checks that were run and the rows that broke them."""

    def __init__(self, message: str, checks: tuple[Check, ...], rejected: pd.DataFrame) -> None:
        super().__init__(message)
        self.checks, self.rejected = checks, rejected


def validate_file(
    path: Path,
    source: Source,
    today: date,
    remembered: Remembered | None = None,
    first_seen: date | None = None,
) -> Reading:
    """Read a file as of `today`, with its suite's results, or raise a RefusedFileError that says why not.

    `remembered` is the layout of the source's last load. A month that was still running when the file was
    `first_seen` stays unfinished, however much later it is read again.
    """
    with naming_file(path):
        reading = _screened(draft_file(path, source, None, remembered), source)
        if first_seen and isinstance(reading.data, Panel) and first_open_day(reading.data.rows, first_seen):
            today = min(today, first_seen)
        reading = as_of_today(reading, today)
        if _is_ahead(reading, today):  # the date in an export's name may be that of the last stay asked for
            source = source.model_copy(update={"exported_on": today})
            note = f"Its date, {reading.released_on}, lies in the future, so it is taken to be of today."
            reading = _screened(draft_file(path, source, None, remembered), source)
            reading = replace(reading, notes=(note, *reading.notes))
        if _is_ahead(reading, today):
            raise RefusedFileError(
                f"its name or its rows date it {reading.released_on}, and today is {today}. "
                "Check its dates, date_order, and this computer's clock."
            )
    return reading


def _is_ahead(reading: Reading, today: date) -> bool:
    return (reading.released_on or today) > today + TIME_ZONES


def _screened(draft: Draft, source: Source) -> Reading:
    rules = applicable(draft.rules, draft.rows)
    checks, failing = zip(*run_rules(draft.kind, rules, draft.rows), strict=True)
    try:
        reading = screen(draft, dict(zip(rules, failing[-len(rules) :], strict=True)), source)
    except RejectedRowsError as error:
        raise FailedValidationError(str(error), checks, error.rejected) from None
    if failed := [check.detail for check in checks[: -len(rules)] if not check.passed]:
        raise FailedValidationError(failed[0], checks, reading.rejected)
    return replace(reading, checks=checks)
