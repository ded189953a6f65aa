"""What a statistics service means by its reply. A notice or an error may come under any HTTP status."""

import csv
import json
import re
from http import HTTPStatus
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from guestcast.errors import SourceError
from guestcast.sources import limits
from guestcast.sources.web.sdmx import dimension_columns

NOTICE_BYTES = 16_384
PASSING_STATUSES = (202, 408, 429, 500, 502, 503, 504)
PREPARING = re.compile(r"ASYNCHRONOUS_RESPONSE|<(?:\w+:)?queued>|response will be written to a file")
NO_RESULTS = re.compile(r"No ?(?:Results|Records) ?Found|NO_RESULTS", re.IGNORECASE)
ERROR = re.compile(
    r'\s*(?:\{\s*"(?:errors?|warning)"\s*:|(?:<\?xml.*?)?<(?:\w+:)?(?:Fault|Error)\b)', re.DOTALL
)
EXPLANATION = re.compile(r'"(?:label|message)"\s*:\s*"([^"]+)|<(?:faultstring|\w+:Text)[^>]*>([^<]+)')
SDMX_QUERY = re.compile(r"/data/[^/]+/([^/]*\.[^/]*)")


class TryLaterError(SourceError):
    """A failure that may pass."""

    def __init__(self, cause: str, retry_after: str | None = None) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


def check_reply(status: int, opening: bytes, retry_after: str | None) -> None:
    text = opening.decode("utf-8-sig", "replace").strip()
    # A table that happens to hold one of these words is no notice.
    notice = text if status != 200 or text.startswith(("{", "<")) or "\n" not in text else ""
    if "EXTRACTION_TOO_BIG" in notice:
        raise SourceError(
            "the service says that the request is too big (EXTRACTION_TOO_BIG). Add filters to `url`."
        )
    if PREPARING.search(notice):
        raise TryLaterError(
            "the service is still preparing the data, and says to ask again later", retry_after
        )
    if NO_RESULTS.search(notice):
        raise SourceError("the service has no data for the request. Check the codes and months in `url`.")
    if status in PASSING_STATUSES or (status == 413 and retry_after):
        raise TryLaterError(f"the server answered {_named(status)}", retry_after)
    if status in (401, 403, 407):
        raise SourceError(
            f"the server answered {_named(status)}. Check the credentials in `url` or `headers`."
        )
    if status not in (200, 203, 204) or ERROR.match(notice):
        said = EXPLANATION.search(notice)
        detail = f": {' '.join((said[1] or said[2]).split()).rstrip('.')}" if said else ""
        raise SourceError(f"the server reported an error under {_named(status)}{detail}. Check `url`.")
    if not text:
        raise SourceError("the reply is empty. Check the codes and months in `url`.")


def _named(status: int) -> str:
    return f"HTTP {status}" + next((f" {known.phrase}" for known in HTTPStatus if known == status), "")


def check_codes(url: str, opening: bytes, reply: Path) -> None:
    """Services drop a code that they do not know without a word, and the total is then short of a market."""
    is_json = opening.lstrip().startswith(b"{")
    missing = _missing_from_jsonstat(url, reply) if is_json else _missing_from_sdmx(url, reply)
    if missing:
        raise SourceError(
            f"the reply has nothing for {', '.join(missing)}. Correct the code in `url`, or take it out."
        )


def _missing_from_jsonstat(url: str, reply: Path) -> list[str]:
    asked = parse_qsl(urlsplit(url).query)
    if not asked or reply.stat().st_size > limits.JSON_BYTES.most:
        return []
    try:
        dimensions = json.loads(reply.read_bytes())["dimension"]
        given = {
            name.lower(): {
                code.lower() for code in about["category"].get("index", about["category"].get("label"))
            }
            for name, about in dimensions.items()
        }
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return []  # the reader says what is wrong with it
    given.pop("time", None)  # a month asked for need not be published yet
    return [
        f"{name}={code}"
        for name, code in asked
        if code.lower() not in given.get(name.lower(), [code.lower()])
    ]


def _missing_from_sdmx(url: str, reply: Path) -> list[str]:
    key = SDMX_QUERY.search(unquote(urlsplit(url).path))
    if not key:
        return []
    with reply.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        try:
            rows = csv.reader(file)
            header = next(rows)
            places = dimension_columns(header)
            # With labels=both a cell reads "PT: Portugal".
            given = {
                (place, row[place].partition(":")[0].lower())
                for row in rows
                for place in places
                if place < len(row)
            }
        except csv.Error:
            return []
    return [
        f"{header[place].partition(':')[0]}={code}"
        for place, codes in zip(places, key[1].split("."), strict=False)
        for code in codes.split("+")
        if code and (place, code.lower()) not in given
    ]
