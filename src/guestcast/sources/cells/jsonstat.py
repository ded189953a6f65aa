"""A JSON-stat 2.0 dataset as a long table: a column for each dimension, then the value and its status."""

import json
import math
from typing import Any

import numpy as np
import pyarrow as pa

from guestcast.errors import RefusedFileError
from guestcast.sources import limits
from guestcast.sources.cells.grid import Grid
from guestcast.sources.cells.workbooks import table_grid


def read_jsonstat(text: str) -> Grid:
    limits.JSON_BYTES.enforce(len(text))
    try:
        dataset = json.loads(text)
    except (json.JSONDecodeError, RecursionError):
        raise RefusedFileError("the JSON is cut off or damaged. Download it again.") from None
    try:
        return table_grid(_long_table(dataset))
    except (KeyError, TypeError, ValueError, IndexError, AttributeError, OverflowError, pa.ArrowException):
        raise RefusedFileError(
            "it is JSON, but not a whole JSON-stat 2.0 dataset whose `id`, `size`, `dimension` and `value` "
            "agree. Ask the service for JSON-stat 2.0 or CSV."
        ) from None


def category_codes(dimension: dict[str, Any]) -> list[str]:
    """`index` is a list or a map to positions, and may be left out where there is one category."""
    category = dimension["category"]
    index = category.get("index", list(category.get("label", ())))
    return index if isinstance(index, list) else sorted(index, key=index.get)


def _long_table(dataset: dict[str, Any]) -> pa.Table:
    size = dataset["size"]
    if isinstance(dataset["value"], list) and len(dataset["value"]) != math.prod(size):
        raise ValueError
    values = _by_position(dataset["value"])
    if not values:
        raise RefusedFileError("the dataset holds no values. Check the codes and months asked for.")
    status = dataset.get("status") or {}
    if isinstance(status, str) or (isinstance(status, list) and len(status) == 1):
        status = dict.fromkeys(values, "".join(status))
    flags = _by_position(status)
    positions = sorted(values.keys() | flags.keys())
    limits.ROWS.enforce(len(positions))

    columns = {}
    time = dataset.get("role", {}).get("time", [])
    for name, count, chosen in zip(dataset["id"], size, np.unravel_index(positions, size), strict=True):
        names = _category_names(dataset["dimension"][name], is_time=name in time)
        if len(names) != count:
            raise ValueError
        columns["time" if time == [name] else name] = pa.array(names, pa.string()).take(chosen)
    figures = [values.get(position) for position in positions]
    if any(isinstance(figure, str) for figure in figures):  # the format allows text, such as ".."
        figures = [None if figure is None else str(figure) for figure in figures]
    marks = pa.array([flags.get(position) for position in positions], pa.string())
    return pa.table(columns | {"value": pa.array(figures), "flag": marks})


def _by_position(cells: list[Any] | dict[Any, Any]) -> dict[int, Any]:
    pairs = enumerate(cells) if isinstance(cells, list) else cells.items()
    return {int(position): cell for position, cell in pairs if cell not in (None, "")}


def _category_names(dimension: dict[str, Any], is_time: bool) -> list[str]:
    """Codes outlast labels, so they name the series, unless they are bare numbers."""
    codes = category_codes(dimension)
    labels = [dimension["category"].get("label", {}).get(code, code) for code in codes]
    numbered = any(code.isdigit() and not (is_time and len(code) == 6) for code in codes)
    return labels if numbered and len(set(labels)) == len(labels) else codes
