"""A table as the rows of a worksheet's XML, made a column at a time.

XlsxWriter takes cells one by one, which is far too slow for the millions in a large workbook.
"""

import re
from collections.abc import Sequence
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from xlsxwriter.utility import xl_col_to_name

DAY_ZERO = pd.Timestamp("1899-12-30")
LONGEST_TEXT = 32_767  # Excel's limit, in UTF-16 units
# Excel writes what XML cannot hold as _x0007_, and so must escape the first sign of any text of that form.
UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)")


def rows_as_xml(rows: pd.DataFrame, first_row: int, styles: Sequence[pa.Array | str]) -> bytes:
    """`styles` has, for each column, the number of its format or of each cell's. Rows count from 1."""
    numbers = pa.array(np.arange(first_row, first_row + len(rows))).cast(pa.string())
    cells = [
        _joined(f'<c r="{xl_col_to_name(place)}', numbers, '" s="', style, '"', *_content(column), "</c>")
        for place, ((_, column), style) in enumerate(zip(rows.items(), styles, strict=True))
    ]
    lines = _joined('<row r="', numbers, '">', *(cell.fill_null("") for cell in cells), "</row>")
    return "".join(lines.to_pylist()).encode()


def _joined(*pieces: pa.Array | str) -> pa.Array:
    """Null wherever a piece is, so that a missing value leaves no cell."""
    return pc.binary_join_element_wise(*pieces, "")


def _content(column: pd.Series) -> tuple[str, pa.Array, str]:
    """Typed by its column and never by its looks, so `=1+1` stays text."""
    if column.dtype.kind == "M":
        column = (column - DAY_ZERO) / pd.Timedelta(days=1)
    if column.dtype.kind in "fi":
        return "><v>", pa.array(column, mask=~np.isfinite(column.to_numpy())).cast(pa.string()), "</v>"
    if pd.api.types.infer_dtype(column) == "boolean":
        return ' t="b"><v>', pa.array(column).cast(pa.int8()).cast(pa.string()), "</v>"
    codes, texts = column.factorize()
    escaped = pa.array(map(_escaped, texts), pa.string()).take(pa.array(codes, mask=codes < 0))
    return ' t="inlineStr"><is><t xml:space="preserve">', escaped, "</t></is>"


def _escaped(text: str) -> str:
    fitting = text.encode("utf-16-le")[: 2 * LONGEST_TEXT].decode("utf-16-le", "ignore")
    return escape(UNWRITABLE.sub(lambda sign: f"_x{ord(sign[0]):04X}_", fitting))
