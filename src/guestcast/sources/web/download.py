"""One address to one file: conditional, retried, and bounded in bytes and in time."""

import logging
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path

import requests
from urllib3 import exceptions as urllib3_errors
from urllib3.util.retry import Retry

from guestcast.errors import SourceError
from guestcast.settings.fetching import Fetching
from guestcast.sources import limits
from guestcast.sources.web.address import Address
from guestcast.sources.web.replies import NOTICE_BYTES, TryLaterError, check_codes, check_reply

CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
BACKOFF_SECONDS = 1.0
LONGEST_BACKOFF = 120

log = logging.getLogger(__name__)


def _with_stated_credentials(request: requests.PreparedRequest) -> requests.PreparedRequest:
    request.prepare_auth(None)  # which takes a user and password from the address, if it has them
    return request


class _Session(requests.Session):
    def __init__(self, private_headers: list[str]) -> None:
        super().__init__()
        self.private_headers = private_headers
        self.headers["User-Agent"] = "guestcast"
        # With no `auth`, a line in ~/.netrc would replace the source's own credentials.
        self.auth = _with_stated_credentials

    def rebuild_auth(self, prepared_request: requests.PreparedRequest, response: requests.Response) -> None:
        """Requests keeps only `Authorization` from another host, and would hand it an `X-Api-Key`.

        Its own method would also consult ~/.netrc again.
        """
        if self.should_strip_auth(response.request.url, prepared_request.url):
            for name in ("Authorization", *self.private_headers):
                prepared_request.headers.pop(name, None)

    def get_redirect_target(self, resp: requests.Response) -> str | None:
        """Requests would read a redirect's whole body into memory, however long."""
        if resp.is_redirect:
            resp.close()
        return super().get_redirect_target(resp)


def download(
    address: Address, settings: Fetching, target: Path, validators: dict[str, str]
) -> dict[str, str] | None:
    """Write the reply to `target` and return its validators, or None if it has not changed.

    A socket's time-out starts again with every byte, so a trickle would never trip it. The transfer runs in a
    thread, which is left to notice the deadline at its next read.
    """
    deadline = time.monotonic() + settings.deadline_seconds
    outcome: Future[dict[str, str] | None] = Future()

    def transfer() -> None:
        try:
            with _redacted_logs(address):
                outcome.set_result(_with_retries(address, settings, target, validators, deadline))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=transfer, name="download", daemon=True).start()
    try:
        return outcome.result(settings.deadline_seconds)
    except TimeoutError:
        cause = (
            f"it did not arrive within {settings.deadline_seconds:g} s. If it is that slow, raise "
            "deadline_seconds."
        )
    except SourceError as error:
        cause = address.redact(str(error))
    except OSError as error:
        # Requests raises a bare OSError, with no number, where REQUESTS_CA_BUNDLE names no file.
        cause = f"it could not be saved: {error.strerror}." if error.errno else f"{error}."
    # Raised out here, so that no exception that quotes the real address hangs on to this one.
    raise SourceError(f"{address.shown} could not be fetched: {cause}")


def _with_retries(
    address: Address, settings: Fetching, target: Path, validators: dict[str, str], deadline: float
) -> dict[str, str] | None:
    """Mounted on the adapter, Retry would miss a body that breaks off and a notice under HTTP 200."""
    tries = 0
    while True:
        try:
            return _attempt(address, settings, target, validators, deadline)
        except TryLaterError as error:
            if tries == settings.retries:
                raise SourceError(f"{error}. The next run will try again.") from None
            wait = max(_seconds_asked(error.retry_after), min(BACKOFF_SECONDS * 2**tries, LONGEST_BACKOFF))
            tries += 1
            if time.monotonic() + wait > deadline:
                raise SourceError(
                    f"{error}, and the wait would pass the deadline. The next run will try again."
                ) from None
            log.info("%s: %s; trying again in %.0f s", address.shown, address.redact(str(error)), wait)
            time.sleep(wait)


def _seconds_asked(retry_after: str | None) -> float:
    try:
        return Retry().parse_retry_after(retry_after) if retry_after else 0
    except (urllib3_errors.InvalidHeader, ValueError):
        return 0


def _attempt(
    address: Address, settings: Fetching, target: Path, validators: dict[str, str], deadline: float
) -> dict[str, str] | None:
    conditions = {CONDITIONS[name]: value for name, value in validators.items() if name in CONDITIONS}
    with (
        _plain_causes(settings),
        _Session(list(address.headers)) as session,
        session.get(
            address.url, headers=address.headers | conditions, timeout=settings.timeout_seconds, stream=True
        ) as response,
    ):
        if response.status_code == 304 and conditions:
            return None
        opening = _save(response, target, deadline)
    check_reply(response.status_code, opening, response.headers.get("Retry-After"))
    check_codes(address.url, opening, target)
    return {name: response.headers[name] for name in CONDITIONS if name in response.headers}


def _save(response: requests.Response, target: Path, deadline: float) -> bytes:
    """Write the body, or enough of an error to explain it, and return its opening."""
    stated = response.headers.get("Content-Length", "")
    size, opening = 0, b""
    if response.ok and stated.isdecimal():
        _enforce_size(int(stated))
    with target.open("wb") as file:
        while block := response.raw.read1(1 << 20, decode_content=True):
            if time.monotonic() > deadline:
                raise TimeoutError
            size += len(block)
            _enforce_size(size)
            file.write(block)
            opening += block[: NOTICE_BYTES - len(opening)]
            if not response.ok and size >= NOTICE_BYTES:
                break
    return opening


def _enforce_size(size: int) -> None:
    if size > limits.BYTES.most:
        raise SourceError(f"it is over the limit of {limits.BYTES.most:,} bytes. Ask for less of it.")


@contextmanager
def _plain_causes(settings: Fetching) -> Iterator[None]:
    """The libraries' own messages quote the address and the headers, so none is passed on."""
    try:
        yield
    except requests.exceptions.SSLError as error:
        if "CERTIFICATE_VERIFY_FAILED" not in str(error):  # a busy server hangs up during the handshake
            raise TryLaterError("no secure connection could be made; check the address") from None
        raise SourceError(
            "its TLS certificate could not be verified. Behind a proxy, set REQUESTS_CA_BUNDLE to its "
            "certificate."
        ) from None
    except (requests.Timeout, urllib3_errors.TimeoutError):
        raise TryLaterError(f"the server was silent for {settings.timeout_seconds:g} s") from None
    except requests.exceptions.ProxyError:
        raise TryLaterError("the proxy let no connection through; check HTTPS_PROXY and HTTP_PROXY") from None
    except requests.ConnectionError:
        raise TryLaterError(
            "no connection could be made or kept; check the address and the network"
        ) from None
    except requests.TooManyRedirects:
        raise SourceError("it redirects in a circle, as sign-in pages do. Check the address.") from None
    except (requests.RequestException, ValueError) as error:
        raise SourceError(
            f"the request is not valid ({type(error).__name__}). Check `url` and `headers`."
        ) from None
    except urllib3_errors.HTTPError:
        raise TryLaterError("the download broke off midway") from None


@contextmanager
def _redacted_logs(address: Address) -> Iterator[None]:
    """urllib3 logs each address that it asks for, query and all."""

    def redact(record: logging.LogRecord) -> bool:
        record.msg, record.args = address.redact(record.getMessage()), None
        return True

    loggers = [logging.getLogger(f"urllib3.{name}") for name in ("connectionpool", "connection")]
    for logger in loggers:
        logger.addFilter(redact)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeFilter(redact)
