"""JSON as a long table: JSON-stat 1 and 2, or a list of records."""

import json
import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from guestcast.errors import RefusedFileError
from guestcast.sources import limits
from guestcast.sources.cells.grid import Grid
from guestcast.sources.cells.workbooks import frame_table, table_grid

# Services wrap their records in an object or two: {"result": {"records": [...]}}.
WRAPPINGS = 3


def read_json(blocks: Iterable[bytes]) -> list[Grid]:
    """Return a grid for each JSON-stat dataset in a text, or else one for its longest list of records."""
    text = bytearray()
    for block in blocks:
        text += block
        limits.JSON_BYTES.enforce(len(text))
    try:
        document = json.loads(text)
    except (json.JSONDecodeError, RecursionError):
        raise RefusedFileError("the JSON is cut off or damaged. Download it again.") from None
    try:
        if datasets := _datasets(document):
            return [
                replace(table_grid(_long_table(dataset)), sheet=name, title=str(dataset.get("label", "")))
                for name, dataset in datasets.items()
            ]
        records = max(_lists_of_records(document, WRAPPINGS), key=len)
        limits.ROWS.enforce(len(records))
        return [table_grid(frame_table(_flat(records)))]
    except (KeyError, TypeError, ValueError, IndexError, AttributeError, OverflowError, pa.ArrowException):
        raise RefusedFileError(
            "it is JSON, but no list of records, and not a whole JSON-stat dataset whose `id`, `size`, "
            "`dimension` and `value` agree. Ask the service for JSON-stat or CSV."
        ) from None


def _datasets(document: Any) -> dict[str, dict[str, Any]]:
    """Version 1 bundles its datasets by name, and keeps `id`, `size` and `role` inside `dimension`."""
    if not isinstance(document, dict):
        return {}
    bundle = {"": document} if "dimension" in document else document
    found = {name: one for name, one in bundle.items() if isinstance(one, dict) and "dimension" in one}
    return {name if len(found) > 1 else "": one["dimension"] | one for name, one in found.items()}


def _lists_of_records(node: Any, depth: int) -> list[list[dict[str, Any]]]:
    if isinstance(node, list) and node and all(isinstance(record, dict) for record in node):
        return [node]
    children = node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
    return [found for child in children for found in _lists_of_records(child, depth - 1)] if depth else []


def _flat(records: list[dict[str, Any]]) -> pd.DataFrame:
    """Without the fields that services add for themselves, such as `_id`, `:created_at` and `@odata.id`."""
    frame = pd.json_normalize(records, max_level=WRAPPINGS)
    return frame.loc[:, ~frame.columns.str.match("[_:@]")]


def category_codes(dimension: dict[str, Any]) -> list[str]:
    """Return a dimension's codes in order. Its `index` is a list or a map, or absent for one category."""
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
    roles = dataset.get("role", {})
    time, metrics = roles.get("time", []), roles.get("metric", ["ContentsCode"])[:1]
    for name, count, chosen in zip(dataset["id"], size, np.unravel_index(positions, size), strict=True):
        dimension = dataset["dimension"][name]
        names = _category_names(dimension, is_time=name in time, is_metric=name in metrics)
        if len(names) != count:
            raise ValueError
        title = "time" if time == [name] else "metric" if name in metrics and count > 1 else name
        columns[title] = pa.array(names, pa.string()).take(chosen)
        if name in metrics and (units := dimension["category"].get("unit")):
            about = [units.get(code, {}) for code in category_codes(dimension)]
            stated = [one.get("base") or one.get("label") or "" for one in about]
            columns[f"unit of {title}"] = pa.array(stated, pa.string()).take(chosen)
    figures = [values.get(position) for position in positions]
    if any(isinstance(figure, str) for figure in figures):  # the format allows text, such as ".."
        figures = [None if figure is None else str(figure) for figure in figures]
    marks = pa.array([flags.get(position) for position in positions], pa.string())
    return pa.table(columns | {"value": pa.array(figures), "flag": marks})


def _by_position(cells: list[Any] | dict[Any, Any]) -> dict[int, Any]:
    pairs = enumerate(cells) if isinstance(cells, list) else cells.items()
    return {int(position): cell for position, cell in pairs if cell not in (None, "")}


def _category_names(dimension: dict[str, Any], is_time: bool, is_metric: bool) -> list[str]:
    """Codes outlast labels, so they name the series, unless they are bare numbers. Labels name measures."""
    codes = category_codes(dimension)
    labels = [dimension["category"].get("label", {}).get(code, code) for code in codes]
    numbered = any(code.isdigit() and not (is_time and len(code) == 6) for code in codes)
    return labels if (numbered or is_metric) and len(set(labels)) == len(labels) else codes
