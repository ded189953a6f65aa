"""Requests to PxWeb, which serves the statistics of the Nordic countries, Switzerland and others."""

import json
import re

from guestcast.errors import SourceError

PRESET = "pxweb"
FORMAT = "json-stat2"
VERSION_2 = re.compile(r"/tables/[^/]+/data\b")


def request(url: str, body: str | None) -> tuple[str, str | None]:
    """The address and the body that ask for a table in JSON-stat 2.

    Version 2 takes the format as a parameter. Version 1 takes a posted query, which its web page offers
    with the format `px`, and wrapped in `queryObj` if it is saved as a file.
    """
    if VERSION_2.search(url):
        base, _, query = url.partition("?")
        kept = [pair for pair in query.split("&") if pair and not pair.lower().startswith("outputformat=")]
        return f"{base}?{'&'.join([*kept, f'outputFormat={FORMAT}'])}", body
    try:
        written = json.loads(body or '{"query": []}')
        selections = written.get("queryObj", written)["query"]
    except (ValueError, KeyError, TypeError, AttributeError):
        raise SourceError(
            '`body` is not a PxWeb query. Copy the JSON under "API query for this table" into it.'
        ) from None
    return url, json.dumps({"query": selections, "response": {"format": FORMAT}}, ensure_ascii=False)
