"""Files that say of themselves that they are not whole, as a dashboard's export past its limit does."""

import re

import numpy as np

from guestcast.errors import RefusedFileError
from guestcast.sources.cells.grid import Grid

ROWS_SEARCHED = 10  # at each end
COUNT = r"(\d{1,3}(?:[,. ]\d{3})+|\d+)"
THINGS = r"(?:rows|records|results|entries|items|reservations|bookings)"
SOME_OF_ALL = re.compile(
    rf"(?i)(?:showing|displaying|{THINGS}:?) (?:the )?(?:first )?(?:{COUNT} ?(?:-|–|to) ?)?{COUNT}"
    rf"(?: {THINGS})? (?:out )?of {COUNT}"
)
CUT_SHORT = re.compile(
    rf"(?i)exceeded the allowed volume|(?:{THINGS}|export|output) (?:\w+ ){{0,2}}truncated(?! to)"
    rf"|(?:limited to|truncated to|only) (?:the first )?{COUNT} (?:rows|records)"
)


def refuse_if_truncated(grids: list[Grid]) -> None:
    """Refuse a file with a line such as `Showing 100 of 1,845 rows` above or below a sheet's table."""
    held = sum(len(grid.lines) for grid in grids)
    for grid in grids:
        rows = np.arange(len(grid.lines))
        for row in np.union1d(rows[:ROWS_SEARCHED], rows[-ROWS_SEARCHED:]):
            is_note = np.count_nonzero(grid.codes[row]) <= 2  # its thousands may have split it in two
            if is_note and _says_so(",".join(filter(None, grid.row(row))), held):
                raise RefusedFileError(
                    f"line {grid.lines[row]} says that it holds only some of the rows. Export all of them; "
                    "or save a file for each page, and add partial_files = true."
                )


def _says_so(line: str, held: int) -> bool:
    """Whether a line speaks of more rows than the file has `held`. Its pages may all have been joined."""
    if shown := SOME_OF_ALL.search(line):
        return int(re.sub(r"\D", "", shown.groups()[-1])) > held
    return bool(CUT_SHORT.search(line))
