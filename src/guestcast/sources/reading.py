"""One file to a Reading: parse it, apply the row rules, and set aside what breaks them."""

from datetime import date
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from guestcast.contracts import Reading
from guestcast.errors import RefusedFileError
from guestcast.settings.source import Source
from guestcast.sources.arrivals.draft import draft_arrivals, draft_plain
from guestcast.sources.arrivals.plain import VALUE_COLUMNS, plain_settings
from guestcast.sources.bookings.draft import draft_bookings
from guestcast.sources.bookings.recognition import find_exports
from guestcast.sources.bookings.unknown_lists import IN_THE_WRONG_SOURCE
from guestcast.sources.cells.files import naming_file, read_grids, read_simple_csv
from guestcast.sources.cells.grid import Grid
from guestcast.sources.cells.truncation import refuse_if_truncated
from guestcast.sources.cells.workbooks import frame_table, table_grid
from guestcast.sources.draft import FEW_ROWS, Draft
from guestcast.sources.preset_files import preset_named, under
from guestcast.sources.remembered import Remembered
from guestcast.sources.rules import READABLE, Rule, applicable, failing_rows


class RejectedRowsError(RefusedFileError):
    """So many rows are bad that the rest would mislead."""

    def __init__(self, message: str, rejected: pd.DataFrame) -> None:
        super().__init__(message)
        self.rejected = rejected


def read_file(
    path: Path, source: Source, exported_on: date | None = None, remembered: Remembered | None = None
) -> Reading:
    """Read arrivals or bookings, as the file's columns say, and set aside the rows that break a rule.

    `exported_on` dates a reservation export. `remembered` is the layout of the source's last accepted load.
    """
    with naming_file(path):
        return _screened(draft_file(path, source, exported_on, remembered), source)


def read_frame(frame: pd.DataFrame, source: Source, exported_on: date | None = None) -> Reading:
    """Read a frame as `read_file` reads a file. A rejected row's `line` is its position in the frame plus 2.

    It has the plain file's columns, Nixtla's `unique_id, ds, y`, a column per series, or reservations.
    """
    source, table = _with_preset(source), frame_table(frame)
    draft = draft_plain(table, source, "", {}) if source.kind != "bookings" else None
    return _screened(
        draft or _draft([table_grid(table).without_blanks()], source, "", exported_on, {}), source
    )


def draft_file(
    path: Path, source: Source, exported_on: date | None = None, remembered: Remembered | None = None
) -> Draft:
    """Return a file's rows before the rules are applied. The arguments are those of `read_file`."""
    source, remembered = _with_preset(source), remembered or {}
    is_plain = partial(plain_settings, source=source)
    if source.kind != "bookings" and (simple := read_simple_csv(path, is_plain, VALUE_COLUMNS)):
        table, last_line_is_open = simple
        if draft := draft_plain(table, source, path.name, remembered, last_line_is_open):
            return draft
    return _draft(read_grids(path, source), source, path.name, exported_on, remembered)


def _with_preset(source: Source) -> Source:
    return under(source, preset_named(source.preset)) if source.preset else source


def _draft(
    grids: list[Grid], source: Source, name: str, exported_on: date | None, remembered: Remembered
) -> Draft:
    if not source.partial_files:
        refuse_if_truncated(grids)
    exports = find_exports(grids, source, remembered)
    if not exports:
        return draft_arrivals(grids, source, name, remembered)
    if source.kind == "arrivals":
        raise RefusedFileError(IN_THE_WRONG_SOURCE)
    return draft_bookings(exports, name, exported_on, remembered)


def _screened(draft: Draft, source: Source) -> Reading:
    rules = applicable(draft.rules, draft.rows)
    return screen(draft, {rule: failing_rows(rule, draft.rows) for rule in rules}, source)


def screen(draft: Draft, failures: dict[Rule, np.ndarray], source: Source) -> Reading:
    """Return the reading, with each row in `failures` set aside under the first rule that it breaks."""
    first_broken = np.full(len(draft.rows), -1, np.int8)
    for number, positions in reversed(list(enumerate(failures.values()))):
        first_broken[positions] = number
    bad = first_broken >= 0
    bad_rows = draft.rows.take(np.flatnonzero(bad))
    reasons = pd.Series([rule.reason for rule in failures], dtype="str").take(first_broken[bad])
    reasons = bad_rows[READABLE.column].astype("str").fillna(reasons.set_axis(bad_rows.index))
    rejected = pd.DataFrame(
        {"line": bad_rows.line, "reason": reasons, "content": pd.array(draft.show(bad_rows), "str")}
    ).reset_index(drop=True)
    try:
        if bad.all() or bad.sum() > max(FEW_ROWS, len(bad) * source.max_rejected_percent / 100):
            raise RefusedFileError(
                f"{bad.sum():,} of its {len(bad):,} rows are bad, so the rest would mislead."
            )
        data, released_on, notes = draft.assemble(draft.rows[~bad] if bad.any() else draft.rows, bad_rows)
    except RefusedFileError as error:
        if rejected.empty:
            raise
        raise RejectedRowsError(f"{error} {_commonest(rejected, has_good=not bad.all())}", rejected) from None
    kind = {"kind": draft.kind}
    notes = [*draft.notes, *notes]
    return Reading(
        data, rejected, released_on, kind | draft.description, tuple(notes), (), kind | draft.layout
    )


def _commonest(rejected: pd.DataFrame, has_good: bool) -> str:
    example = rejected[rejected.reason == rejected.reason.mode()[0]].iloc[0]
    fix = "Correct the bad rows" + (
        ", or raise max_rejected_percent to go on without them" if has_good else ""
    )
    return f"On line {example.line}, {example.reason} ({example.content}). {fix}."
