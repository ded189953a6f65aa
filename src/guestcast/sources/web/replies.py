"""What a statistics service means by its reply. A notice or an error may come under any HTTP status."""

import re
from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from urllib.parse import urljoin, urlsplit

from urllib3.exceptions import InvalidHeader
from urllib3.util.retry import Retry

from guestcast.errors import SourceError
from guestcast.sources.web.client import HttpRequest, Reply, send
from guestcast.sources.web.transfer import NotReadyError, Transfer, TransientError

NOT_READY_STATUSES = (202, 429)
TRANSIENT_STATUSES = (408, 500, 502, 503, 504)
PREPARING = re.compile(r"ASYNCHRONOUS_RESPONSE|<(?:\w+:)?queued>|response will be written to a file")
STILL_PREPARING = "the service is still preparing the data, and says to ask again later"
NO_RESULTS = re.compile(r"No ?(?:Results|Records) ?Found|NO_RESULTS", re.IGNORECASE)
ERROR = re.compile(
    r'\s*(?:\{\s*"(?:errors?|warning)"\s*:(?!\s*(?:null|false|\[\s*\]|""))'
    r"|(?:<\?xml.*?)?<(?:\w+:)?(?:Fault|Error)\b)",
    re.DOTALL,
)
EXPLANATION = re.compile(r'"(?:label|message|error)"\s*:\s*"([^"]+)|<(?:faultstring|\w+:Text)[^>]*>([^<]+)')
# Eurostat's asynchronous API: the key of a queued request, its status, and what follows the API's root.
QUEUE_KEY = re.compile(r"<(?:\w+:)?queued>.*?<(?:\w+:)?id>\s*([\w-]+)\s*<", re.DOTALL)
QUEUE_STATUS = re.compile(r"\b(SUBMITTED|PROCESSING|AVAILABLE|EXPIRED|UNKNOWN_REQUEST|ERROR)\b")
API_PART = re.compile(r"/(?:(?:sdmx|statistics)/\d|data/).*|/$")
PROMISED_FILE = re.compile(r"written to a file.*?(https?://[^\s<]+)", re.DOTALL)


def answer(transfer: Transfer, request: HttpRequest) -> Reply:
    """The reply that holds the data, or HTTP 304, after any retries and waits. Raises SourceError."""
    poll: Callable[[], Reply | None] | None = None

    def attempt() -> Reply:
        nonlocal poll
        if poll and (reply := poll()):
            return _checked(reply)
        reply = send(transfer, request)
        poll = _poll_named_in(reply, transfer)
        return reply if reply.status == 304 and request.conditions else _checked(reply)

    return transfer.retrying(attempt)


def _poll_named_in(reply: Reply, transfer: Transfer) -> Callable[[], Reply | None] | None:
    """How to ask for a queued request, where the notice says. Asking afresh would only queue another."""
    notice, url = _notice(reply), urlsplit(reply.url)
    if key := QUEUE_KEY.search(notice):
        queue = urljoin(reply.url, f"{API_PART.sub('', url.path)}/1.0/async")
        return partial(_from_queue, transfer, queue, key[1])
    promised = PROMISED_FILE.search(notice)
    if promised and urlsplit(promised[1]).hostname == url.hostname:
        return partial(_promised_file, transfer, urljoin(reply.url, urlsplit(promised[1]).path))
    return None


def _from_queue(transfer: Transfer, queue: str, key: str) -> Reply | None:
    """A queued request's data, or None if the service has dropped the key and must be asked afresh."""
    reply = send(transfer, HttpRequest(f"{queue}/status/{key}"))
    _check_status(reply)
    status = (QUEUE_STATUS.findall(reply.opening) or ["UNKNOWN_REQUEST"])[0]
    if status in ("SUBMITTED", "PROCESSING"):
        raise NotReadyError(STILL_PREPARING)
    if status == "ERROR":
        raise SourceError("the service failed to prepare the data. The next run will try again.")
    return send(transfer, HttpRequest(f"{queue}/data/{key}")) if status == "AVAILABLE" else None


def _promised_file(transfer: Transfer, url: str) -> Reply:
    reply = send(transfer, HttpRequest(url))
    if reply.status == 404:
        raise NotReadyError(STILL_PREPARING)
    return reply


def _notice(reply: Reply) -> str:
    """The reply's opening, unless it is a table, which may happen to hold a notice's words."""
    text = reply.opening
    is_page = re.match(r"<(?:!doctype|html)", text, re.IGNORECASE) and reply.status == 200
    return text if not is_page and (reply.status != 200 or text[:1] in "{<" or "\n" not in text) else ""


def _checked(reply: Reply) -> Reply:
    notice, status = _notice(reply), _named(reply.status)
    if "EXTRACTION_TOO_BIG" in notice:
        raise SourceError(
            "the service says that the request is too big (EXTRACTION_TOO_BIG). Add filters to `url`."
        )
    if PREPARING.search(notice):
        raise NotReadyError(STILL_PREPARING, _seconds_asked(reply))
    if NO_RESULTS.search(notice):
        raise SourceError("the service has no data for the request. Check the codes and months in `url`.")
    _check_status(reply)
    said = EXPLANATION.search(notice)
    detail = f": {' '.join((said[1] or said[2]).split()).rstrip('.')}" if said else ""
    if reply.status in (401, 403, 407):
        raise SourceError(
            f"the server answered {status}{detail}. Check the credentials in `url` or `headers`."
            + (" PxWeb answers so to a query for too many cells, too." if "/api/v" in reply.url else "")
        )
    if reply.status not in (200, 203, 204) or ERROR.match(notice):
        raise SourceError(f"the server reported an error under {status}{detail}. Check `url`.")
    return reply


def _check_status(reply: Reply) -> None:
    """Raise if the status asks for another try."""
    cause = f"the server answered {_named(reply.status)}"
    is_busy = reply.status in (413, *TRANSIENT_STATUSES) and "Retry-After" in reply.headers
    if reply.status in NOT_READY_STATUSES or is_busy:
        raise NotReadyError(cause, _seconds_asked(reply))
    if reply.status in TRANSIENT_STATUSES:
        raise TransientError(cause)


def _seconds_asked(reply: Reply) -> float:
    try:
        return Retry().parse_retry_after(reply.headers.get("Retry-After", "0"))
    except (InvalidHeader, ValueError):
        return 0


def _named(status: int) -> str:
    return f"HTTP {status}" + next((f" {known.phrase}" for known in HTTPStatus if known == status), "")
