"""The check that a reply has every code that was asked for.

Services drop a code that they do not know without a word, and a total is then short of a market.
"""

import csv
import json
import re
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from guestcast.errors import SourceError
from guestcast.sources import limits
from guestcast.sources.inbox import TABLE_FILE
from guestcast.sources.web.sdmx import dimension_columns

# The key follows the dataflow: one part of the path in SDMX 2.1, and four in SDMX 3.0.
SDMX_KEY = re.compile(r"/data/(?:(?:dataflow|datastructure|\*)(?:/[^/]+){3}|[^/]+)/([^/]*\.[^/]*)")
BRACKETED = re.compile(r"(?:c|valuecodes)\[(.+)\]", re.IGNORECASE)  # SDMX 3.0 and PxWeb 2
# Wildcards, ranges and functions, as in `*`, `ge:2020`, `>=2020M01` and `top(3)`, name no single code.
EXPRESSION = re.compile(r"[*?()<>~\[\]]|^(?!eq:)[a-z]{2}:")
TIME_DIMENSIONS = {"time", "time_period", "tid"}

Codes = dict[str, set[str]]  # by dimension, in the order of a data key


def check_codes(url: str, reply: Path) -> None:
    """Raise a SourceError if the JSON-stat or SDMX-CSV file has no data for a code in the address."""
    parts = urlsplit(url)
    key = SDMX_KEY.search(unquote(parts.path))
    if not key and not parts.query:
        return
    with reply.open("rb") as file:
        is_json = b"{" in file.read(8)
    given = _in_jsonstat(reply) if is_json else _in_sdmx(reply)
    asked = [(BRACKETED.sub(r"\1", name), codes) for name, codes in parse_qsl(parts.query)]
    if key and not TABLE_FILE.search(key[1]) and (not is_json or "/sdmx/" in parts.path):
        asked += [pair for one in key[1].split(",") for pair in zip(given, one.split("."), strict=False)]
    present = {name.lower(): codes for name, codes in given.items() if name.lower() not in TIME_DIMENSIONS}
    missing = [
        f"{name}={code}"
        for name, codes in asked
        if name.lower() in present
        for code in _absent(codes, present[name.lower()])
    ]
    if missing:
        raise SourceError(
            f"the reply has nothing for {', '.join(missing)}. Correct the code in `url`, or take it out."
        )


def _absent(asked: str, present: set[str]) -> list[str]:
    if asked.lower() in present or EXPRESSION.search(asked.replace("*,", "").replace(",*", "")):
        return []  # one code may itself hold a comma or a space
    codes = re.split(r"[,+ ]", asked.removeprefix("eq:"))
    return [code for code in codes if code.strip("*") and code.lower() not in present]


def _in_jsonstat(reply: Path) -> Codes:
    if reply.stat().st_size > limits.JSON_BYTES.most:
        return {}
    try:
        whole = json.loads(reply.read_bytes())
        dataset = whole if "dimension" in whole else next(iter(whole.values()))  # version 1 has a bundle
        dimensions = dataset["dimension"]
        layout = dataset if "id" in dataset else dimensions
        # A month that was asked for need not be published yet.
        months = layout.get("role", {}).get("time") or []
        no_data = dataset.get("extension", {}).get("positions-with-no-data", {})
        return {
            name: _with_data(dimensions[name]["category"], no_data.get(name, []))
            for name in layout["id"]
            if name not in months
        }
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, StopIteration):
        return {}  # other JSON; or broken, and the reader says how


def _with_data(category: dict[str, Any], empty_positions: list[int]) -> set[str]:
    index = category.get("index") or list(category["label"])
    positions = index if isinstance(index, dict) else {code: place for place, code in enumerate(index)}
    empty = set(empty_positions)
    return {code.lower() for code, place in positions.items() if place not in empty}


def _in_sdmx(reply: Path) -> Codes:
    with reply.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        try:
            rows = csv.reader(file)
            header = next(rows, [])
            cells: dict[int, set[str]] = {place: set() for place in dimension_columns(header)}
            for row in rows if cells else ():
                for place, seen in cells.items():
                    seen.update(row[place : place + 1])
        except csv.Error:
            return {}
    # With labels=both, a heading reads "geo: Country" and a cell "PT: Portugal".
    return {
        header[place].partition(":")[0]: {cell.partition(":")[0].lower() for cell in seen}
        for place, seen in cells.items()
    }
