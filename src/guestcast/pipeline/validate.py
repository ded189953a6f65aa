"""Reading a file under its Great Expectations suite, and weighing it against what is stored."""

from dataclasses import replace
from datetime import date
from pathlib import Path

import pandas as pd

from guestcast.contracts import MONTH_KEY, Book, Check, Panel, Reading
from guestcast.errors import RefusedFileError
from guestcast.expectations.runner import run_rules, run_suite
from guestcast.expectations.sense import compare
from guestcast.hotels.actuals import monthly_totals
from guestcast.settings.source import Source
from guestcast.sources.aliases import join_aliases
from guestcast.sources.arrivals.unfinished import keeping, without_unfinished_months
from guestcast.sources.cells.files import naming_file
from guestcast.sources.cells.spellings import preferred_spellings
from guestcast.sources.draft import Draft
from guestcast.sources.reading import RejectedRowsError, draft_file, screen
from guestcast.sources.rules import REJECTED_FLAG, applicable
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
    rules = applicable(draft.rules, draft.rows)
    checks, failing = zip(*run_rules(draft.kind, rules, draft.rows), strict=True)
    try:
        reading = screen(draft, dict(zip(rules, failing[-len(rules) :], strict=True)), source)
    except RejectedRowsError as error:
        raise FailedValidationError(str(error), checks, error.rejected) from None
    return _unless_failed(replace(reading, checks=checks), checks[: -len(rules)])


def _weighed(reading: Reading, source: Source, stored: pd.DataFrame | None) -> Reading:
    stored = stored if stored is not None and stored.value.notna().any() else None
    if stored is not None:
        reading = replace(
            reading, data=_sparing_stored_figures(_spelt_as_stored(reading.data, stored), stored)
        )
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


def _spelt_as_stored(data: Panel | Book, stored: pd.DataFrame) -> Panel | Book:
    """A publisher who starts to write JAPAN has not added a market."""
    known = stored.series.unique()
    names = set((data.observations.series if isinstance(data, Panel) else data.windows.property).unique())
    spellings = preferred_spellings(names.difference(known), known)
    changes = {name: spelling for name, spelling in spellings.items() if spelling not in names}
    if isinstance(data, Panel):
        return join_aliases(data, changes)
    if not changes:
        return data
    renaming = {"property": changes}
    return replace(data, bookings=data.bookings.replace(renaming), windows=data.windows.replace(renaming))


def _sparing_stored_figures(data: Panel | Book, stored: pd.DataFrame) -> Panel | Book:
    """A rejected figure never replaces a good one."""
    if isinstance(data, Book) or not (marked := data.observations.flag == REJECTED_FLAG).any():
        return data
    known = pd.MultiIndex.from_frame(data.observations[MONTH_KEY]).isin(
        pd.MultiIndex.from_frame(stored[MONTH_KEY])
    )
    return keeping(data, ~(marked & known))


def _unless_failed(reading: Reading, decisive: tuple[Check, ...]) -> Reading:
    if failed := [check.detail for check in decisive if not check.passed]:
        advice = [note for note in reading.notes if "aliases." in note]
        raise FailedValidationError(" ".join([failed[0], *advice[:3]]), reading.checks, reading.rejected)
    return reading
