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
from guestcast.sources.aliases import aliased, join_aliases
from guestcast.sources.arrivals.unfinished import keeping, without_unfinished_months
from guestcast.sources.cells.files import naming_file
from guestcast.sources.cells.spellings import preferred_spellings
from guestcast.sources.companions import unlike_file, with_companions
from guestcast.sources.draft import Draft
from guestcast.sources.reading import RejectedRowsError, draft_file, screen
from guestcast.sources.rules import REJECTED_FLAG, applicable
from guestcast.sources.successions import succession_notes


class FailedValidationError(RefusedFileError):
    """A refusal, with the checks that were run and the rows that broke them."""

    def __init__(self, message: str, checks: tuple[Check, ...], rejected: pd.DataFrame) -> None:
        super().__init__(message)
        self.checks, self.rejected = checks, rejected


def validate_file(
    path: Path, source: Source, stored: pd.DataFrame | None, today: date, files: pd.DataFrame | None = None
) -> Reading:
    """`stored` is the source's current observations: for bookings, the monthly totals.

    `files` says which `series` each earlier `file` held. Without it, they all came in one.
    """
    with naming_file(path):
        reading = _finished(_screened(draft_file(path, source), source), today)
        data = reading.data
        if stored is None or stored.value.isna().all():
            if isinstance(data, Book):
                return reading
            return _with_successions(reading, _joined(data.observations, source), None)
        if isinstance(data, Book):
            return _weighed_export(reading, data, source, stored)
        if files is None:
            files = pd.DataFrame({"file": path.name, "series": stored.series.unique()})
        return _weighed_panel(reading, data, source, stored, files, path.name)


def _finished(reading: Reading, today: date) -> Reading:
    if isinstance(reading.data, Book):
        return reading
    panel, notes = without_unfinished_months(reading.data, today)
    if notes and reading.released_on and reading.released_on > today:  # it was dated by the months left out
        reading = replace(reading, released_on=today.replace(day=1))
    return replace(reading, data=panel, notes=(*reading.notes, *notes))


def _screened(draft: Draft, source: Source) -> Reading:
    rules = applicable(draft.rules, draft.rows)
    checks, failing = zip(*run_rules(draft.kind, rules, draft.rows), strict=True)
    try:
        reading = screen(draft, dict(zip(rules, failing[-len(rules) :], strict=True)), source)
    except RejectedRowsError as error:
        raise FailedValidationError(str(error), checks, error.rejected) from None
    return _unless_failed(replace(reading, checks=checks), checks[: -len(rules)])


def _weighed_export(reading: Reading, export: Book, source: Source, stored: pd.DataFrame) -> Reading:
    if changes := _respelt(export.windows.property, stored):
        bookings, windows = (
            rows.replace({"property": changes}) for rows in (export.bookings, export.windows)
        )
        export = replace(export, bookings=bookings, windows=windows)
    return _compared(replace(reading, data=export), monthly_totals(export), stored, source, None)


def _weighed_panel(
    reading: Reading, panel: Panel, source: Source, stored: pd.DataFrame, files: pd.DataFrame, name: str
) -> Reading:
    panel = _sparing_stored_figures(join_aliases(panel, _respelt(panel.observations.series, stored)), stored)
    reading = replace(reading, data=panel)
    new, stored = _joined(panel.observations, source), _joined(stored, source)
    if source.aliases:
        names = {series: aliased(series, source.aliases) for series in files.series.unique()}
        files = files.assign(series=files.series.map(names))
    stored = with_companions(new, stored, files)
    if not source.partial_files:
        reading = _with_successions(reading, new, stored)
    return _compared(reading, new, stored, source, None if source.url else unlike_file(name, new, files))


def _joined(observations: pd.DataFrame, source: Source) -> pd.DataFrame:
    return join_aliases(Panel(observations), source.aliases).observations


def _with_successions(reading: Reading, new: pd.DataFrame, stored: pd.DataFrame | None) -> Reading:
    return replace(reading, notes=(*reading.notes, *succession_notes(new, stored)))


def _compared(
    reading: Reading, new: pd.DataFrame, stored: pd.DataFrame, source: Source, other_file: str | None
) -> Reading:
    if new.value.isna().all() or stored.value.isna().all():
        return reading
    figures, cases = compare(new, stored, source, reading.description["kind"], other_file)
    checks = tuple(check for check, _ in run_suite("sense", cases, figures))
    return _unless_failed(replace(reading, checks=(*reading.checks, *checks)), checks)


def _respelt(names: pd.Series, stored: pd.DataFrame) -> dict[str, str]:
    """A publisher who starts to write JAPAN has not added a market."""
    known, own = stored.series.unique(), set(names.unique())
    spellings = preferred_spellings(own.difference(known), known)
    return {name: spelling for name, spelling in spellings.items() if spelling not in own}


def _sparing_stored_figures(panel: Panel, stored: pd.DataFrame) -> Panel:
    """A rejected figure never replaces a good one."""
    rows = panel.observations
    if not (marked := rows.flag == REJECTED_FLAG).any():
        return panel
    known = pd.MultiIndex.from_frame(rows[MONTH_KEY]).isin(pd.MultiIndex.from_frame(stored[MONTH_KEY]))
    return keeping(panel, ~(marked & known))


def _unless_failed(reading: Reading, decisive: tuple[Check, ...]) -> Reading:
    if failed := [check.detail for check in decisive if not check.passed]:
        advice = [note for note in reading.notes if "aliases." in note]
        raise FailedValidationError(" ".join([failed[0], *advice[:3]]), reading.checks, reading.rejected)
    return reading
