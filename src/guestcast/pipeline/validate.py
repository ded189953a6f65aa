"""Reading a file under its Great Expectations suite, and weighing it against what is stored."""

from dataclasses import replace
from datetime import date
from pathlib import Path

import pandas as pd

from guestcast.contracts import Book, Check, Panel, Reading
from guestcast.errors import RefusedFileError
from guestcast.expectations.runner import run_suite
from guestcast.expectations.sense import compare
from guestcast.expectations.suites import rule_case, table_cases
from guestcast.hotels.actuals import monthly_totals
from guestcast.settings.source import Source
from guestcast.sources.aliases import join_aliases
from guestcast.sources.arrivals.unfinished import without_unfinished_months
from guestcast.sources.cells.files import naming_file
from guestcast.sources.draft import Draft
from guestcast.sources.reading import RejectedRowsError, draft_file, screen
from guestcast.sources.rules import applicable
from guestcast.sources.successions import succession_notes


class FailedValidationError(RefusedFileError):
    """A refusal, with the checks that were run and the rows that broke them."""

    def __init__(self, message: str, checks: tuple[Check, ...], rejected: pd.DataFrame) -> None:
        super().__init__(message)
        self.checks, self.rejected = checks, rejected


def validate_file(path: Path, source: Source, stored: pd.DataFrame | None, today: date) -> Reading:
    """`stored` is the source's current observations: for bookings, the monthly totals."""
    with naming_file(path):
        reading = _screened(draft_file(path, source), source)
        if isinstance(reading.data, Panel):
            panel, notes = without_unfinished_months(reading.data, today)
            reading = replace(reading, data=panel, notes=(*reading.notes, *notes))
            if reading.released_on and reading.released_on > today and notes:
                reading = replace(reading, released_on=today.replace(day=1))
        return _weighed(reading, source, stored)


def _screened(draft: Draft, source: Source) -> Reading:
    rules, whole = applicable(draft.rules, draft.rows), table_cases(draft.kind)
    outcomes = run_suite(draft.kind, [*whole, *map(rule_case, rules)], draft.rows)
    checks = tuple(check for check, _ in outcomes)
    failures = {rule: rows for rule, (_, rows) in zip(rules, outcomes[len(whole) :], strict=True)}
    try:
        reading = replace(screen(draft, failures, source), checks=checks)
    except RejectedRowsError as error:
        raise FailedValidationError(str(error), checks, error.rejected) from None
    return _unless_failed(reading, checks[: len(whole)])


def _weighed(reading: Reading, source: Source, stored: pd.DataFrame | None) -> Reading:
    stored = stored if stored is not None and stored.value.notna().any() else None
    if isinstance(reading.data, Book):
        new = None if stored is None else monthly_totals(reading.data)
    else:
        new = join_aliases(Panel(reading.data.observations), source.aliases).observations
        stored = None if stored is None else join_aliases(Panel(stored), source.aliases).observations
        if stored is None or not source.partial_files:
            reading = replace(reading, notes=(*reading.notes, *succession_notes(new, stored)))
    if stored is None or new is None or new.value.isna().all():
        return reading
    figures, cases = compare(new, stored, source, reading.description["kind"])
    checks = tuple(check for check, _ in run_suite("sense", cases, figures))
    return _unless_failed(replace(reading, checks=(*reading.checks, *checks)), checks)


def _unless_failed(reading: Reading, decisive: tuple[Check, ...]) -> Reading:
    if failed := [check.detail for check in decisive if not check.passed]:
        advice = [note for note in reading.notes if "aliases." in note]
        raise FailedValidationError(" ".join([failed[0], *advice[:3]]), reading.checks, reading.rejected)
    return reading
