"""Rows that a line break in an unquoted cell has split, as in Opera's exports."""

from dataclasses import replace

import numpy as np

from guestcast.sources.bookings.samples import Sample
from guestcast.sources.cells.headers import Records


def rejoined(records: Records, dated: str) -> Records:
    """Return the records with the pieces of each split row joined. `dated` is a column of dates.

    Pieces are short lines in a row whose cells add up to the header's, and of which at most one has a date.
    """
    body = records.body
    if not body.cell_counts:
        return records
    width = body.cell_counts.get(records.header_line, body.usual_count)
    counts = np.array([body.cell_counts.get(line, body.usual_count) for line in body.lines.tolist()])
    short = np.flatnonzero(counts < width)
    if len(short) < 2:
        return records
    has_date = np.zeros(len(counts), bool)
    cells = Sample(body.texts.take(body.codes[short, records.header.index(dated)]).reset_index(drop=True))
    has_date[short] = cells.days.notna() | cells.serial_days
    codes, kept = body.codes.copy(), np.ones(len(counts), bool)
    for first in short:
        last, cell_count = first, counts[first]
        while cell_count < width and last + 1 < len(counts) and counts[last + 1] < width:
            last, cell_count = last + 1, cell_count + counts[last + 1] - 1
        if kept[first] and cell_count == width and has_date[first : last + 1].sum() <= 1:
            pieces = np.zeros((last + 1 - first, max(width, body.places[-1] + 1)), codes.dtype)
            pieces[:, body.places] = codes[first : last + 1]
            # The broken cell keeps its first line.
            rest = [piece[1:count] for piece, count in zip(pieces[1:], counts[first + 1 :], strict=False)]
            row = np.concatenate([pieces[0, : counts[first]], *rest, pieces[0, width:]])
            codes[first], kept[first + 1 : last + 1] = row[body.places], False
    return replace(records, body=replace(body, codes=codes)).where(kept)
