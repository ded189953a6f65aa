"""A reply that comes in pages, as one file. Part of a table would pass every check, and still be wrong."""

import csv
import filecmp
import json
import re
from collections.abc import Iterator
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urljoin, urlsplit

from guestcast.errors import SourceError
from guestcast.sources import limits
from guestcast.sources.web.client import HttpRequest, Reply
from guestcast.sources.web.credentials import SECRET_NAME
from guestcast.sources.web.replies import answer
from guestcast.sources.web.transfer import Transfer, enforce_size

SOCRATA_PATH = re.compile(r"/resource/\w{4}-\w{4}(?:\.(?:csv|json))?$")
SOCRATA_DEFAULT_ROWS = 1_000
SOCRATA_PAGE_ROWS = 50_000  # the most that every version allows
NEXT_FIELD = re.compile(r"(?:@?odata\.)?next(?:_?(?:link|url|page|page_url))?", re.IGNORECASE)
RECORD_FIELDS = ("records", "results", "data", "value", "items")
UNJOINABLE = "it comes in pages that cannot be joined into one table. Ask for CSV or JSON records."


def all_pages(transfer: Transfer, request: HttpRequest, first: Reply) -> Path:
    """The file of the whole table: the first reply's own, if that has no further pages."""
    if _may_be_cut_by_socrata(request, first):
        pages = _socrata_pages(transfer, request)
    else:
        pages = _linked_pages(transfer, request, first)
    paths: list[Path] = []
    size = 0
    for page in pages:
        enforce_size(size := size + page.path.stat().st_size)
        if paths and filecmp.cmp(paths[-1], page.path, shallow=False):
            raise SourceError("the server gives the same page again when asked for the next. Check `url`.")
        paths.append(page.path)
    if len(paths) < 2:
        return paths[0] if paths else first.path
    return transfer.save(_joined_json(paths) if _is_json(first) else _joined_text(paths), first.path.name)


def _linked_pages(transfer: Transfer, request: HttpRequest, page: Reply) -> Iterator[Reply]:
    """By `Link` headers, or by a field such as `next` or `@odata.nextLink` in JSON."""
    visited = {request.url}
    yield page
    while url := page.next_url or _next_in_json(page):
        if url in visited:
            raise SourceError("its pages lead round in a circle. Check `url`.")
        visited.add(url)
        page = answer(transfer, HttpRequest(_with_key(url, request.url), request.body))
        if page.opening:
            yield page


def _with_key(url: str, first_url: str) -> str:
    """A server need not repeat the caller's key in its links."""
    parts, first = urlsplit(url), urlsplit(first_url)
    stated = dict(parse_qsl(parts.query))
    keys = [pair for pair in parse_qsl(first.query) if SECRET_NAME.search(pair[0]) and pair[0] not in stated]
    if not keys or (parts.scheme, parts.hostname, parts.port) != (first.scheme, first.hostname, first.port):
        return url
    return parts._replace(query="&".join(filter(None, [parts.query, urlencode(keys)]))).geturl()


def _next_in_json(page: Reply) -> str | None:
    if not page.opening.startswith("{") or b"next" not in page.path.read_bytes().lower():
        return None
    try:
        document = _load(page.path)
    except SourceError:
        return None  # the reader says what is wrong with it
    # CKAN offers a next page even after its last record.
    if "records" in document.get("result", {}) and not document["result"]["records"]:
        return None
    for keys, value in _fields(document):
        if NEXT_FIELD.fullmatch(keys[-2] if keys[-1] == "href" and keys[1:] else keys[-1]) and (
            isinstance(value, str) and value.startswith(("http", "/", "?"))
        ):
            return urljoin(page.url, value)
    return None


def _may_be_cut_by_socrata(request: HttpRequest, reply: Reply) -> bool:
    """Socrata stops at `$limit`, or at 1,000 rows, and gives no sign that there are more."""
    parts = urlsplit(request.url)
    if reply.next_url or not (SOCRATA_PATH.search(parts.path) or "X-SODA2-Fields" in reply.headers):
        return False
    limit = dict(parse_qsl(parts.query)).get("$limit", "")
    return _row_count(reply) >= min(
        int(limit) if limit.isdecimal() else SOCRATA_PAGE_ROWS, SOCRATA_DEFAULT_ROWS
    )


def _socrata_pages(transfer: Transfer, request: HttpRequest) -> Iterator[Reply]:
    """From the first row again, since only an order with no ties keeps pages from overlapping."""
    parts = urlsplit(request.url)
    query = dict(parse_qsl(parts.query))
    if "$query" in query:
        raise SourceError("Socrata cannot page a `$query`. Write it as `$select`, `$where` and `$group`.")
    order = [*query.get("$order", "").split(","), *query.get("$group", ":id").split(",")]
    query |= {"$order": ",".join(dict.fromkeys(filter(None, order))), "$limit": str(SOCRATA_PAGE_ROWS)}
    offset = int(query.get("$offset", 0))
    while True:
        url = parts._replace(query=urlencode(query | {"$offset": offset}, safe="$:,")).geturl()
        page = answer(transfer, HttpRequest(url, request.body))
        if not (rows := _row_count(page)):  # a short page may only be the server's own limit
            return
        offset += rows
        yield page


def _row_count(page: Reply) -> int:
    if _is_json(page):
        document = _load(page.path)
        return len(reduce(getitem, _place_of_records(document), document))
    with page.path.open(encoding="latin-1", newline="") as file:
        return max(sum(map(bool, csv.reader(file))) - 1, 0)


def _is_json(page: Reply) -> bool:
    return page.opening.startswith(("{", "["))


def _joined_text(pages: list[Path]) -> Iterator[bytes]:
    """Later pages without the heading, where they repeat it."""
    heading = None
    for page in pages:
        text = page.read_bytes()
        if b"\0" in text or text.lstrip().startswith((b"<", b"{")):
            raise SourceError(UNJOINABLE)
        first_line, _, rest = text.partition(b"\n")
        if heading is None:
            heading = first_line.strip()
        elif first_line.strip() == heading:
            text = rest
        elif not re.search(rb"\d", first_line):
            raise SourceError("its pages have different columns. The next run will try again.")
        yield text if text.endswith(b"\n") or not text else text + b"\n"


def _joined_json(pages: list[Path]) -> Iterator[bytes]:
    """One list of every page's records."""
    place, size = _place_of_records(_load(pages[0])), 0
    yield b"["
    for page in pages:
        try:
            records = reduce(getitem, place, _load(page))
        except (KeyError, TypeError):
            records = None
        if not isinstance(records, list):
            raise SourceError(UNJOINABLE)
        if records:
            block = (b"," if size else b"") + json.dumps(records)[1:-1].encode()
            size += len(block)
            yield block
    yield b"]"


def _place_of_records(document: Any) -> tuple[str, ...]:
    """The keys that lead to the records: a list of objects under a usual name, or else the longest."""
    if isinstance(document, list):
        return ()
    lists = {
        keys: len(value)
        for keys, value in _fields(document)
        if isinstance(value, list) and value and isinstance(value[0], dict)
    }
    if not lists or "dimension" in document:
        raise SourceError(UNJOINABLE)
    return max(lists, key=lambda keys: (keys[-1] in RECORD_FIELDS, lists[keys]))


def _fields(document: dict[str, Any], above: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    for key, value in document.items():
        if isinstance(value, dict):
            yield from _fields(value, (*above, key))
        else:
            yield (*above, key), value


def _load(page: Path) -> Any:
    if page.stat().st_size > limits.JSON_BYTES.most:
        raise SourceError(f"a page is over the limit of {limits.JSON_BYTES.most:,} bytes of JSON.")
    try:
        return json.loads(page.read_bytes())
    except (ValueError, RecursionError):
        raise SourceError("a page is not whole JSON. The next run will try again.") from None
