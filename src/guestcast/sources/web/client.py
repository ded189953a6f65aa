"""One HTTP request to one file, with credentials for the source's own server alone."""

import gzip
import logging
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from email.message import EmailMessage
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

import requests
from urllib3 import exceptions as urllib3_errors

from guestcast.errors import SourceError
from guestcast.sources.web.address import Address
from guestcast.sources.web.credentials import TOKEN, Secrets
from guestcast.sources.web.masking import GZIP_MARK
from guestcast.sources.web.transfer import BLOCK_BYTES, NO_CONNECTION, Transfer, TransientError, enforce_size

NOTICE_BYTES = 16_384


@dataclass(frozen=True)
class HttpRequest:
    """A GET, or a POST if it has a body. `conditions` are headers such as `If-None-Match`."""

    url: str = field(repr=False)
    body: str | None = field(default=None, repr=False)
    conditions: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, repr=False)
class Reply:
    """A reply whose body is in `path`, unpacked. Of an error, only enough to explain it is there."""

    url: str  # after any redirects
    status: int
    headers: Mapping[str, str]
    next_url: str | None  # from a `Link` header
    path: Path
    opening: str


def send(transfer: Transfer, request: HttpRequest) -> Reply:
    """Send the request once. A network failure is a TransientError; an HTTP error is just a Reply."""
    address, timeout = transfer.address, transfer.source.timeout_seconds
    with (
        _redacted_logs(address.secrets),
        _plain_causes(timeout),
        _Session(address) as session,
        session.request(
            "GET" if request.body is None else "POST",
            request.url,
            data=request.body and request.body.encode(),
            headers={**address.headers, **request.conditions},
            timeout=timeout,
            stream=True,
        ) as response,
    ):
        path = transfer.save(_blocks(response), _file_name(response, address))
    path = _unpacked(transfer, path) if response.ok else path
    with path.open("rb") as file:
        opening = file.read(NOTICE_BYTES).decode("utf-8-sig", "replace").strip()
    next_link = response.links.get("next", {}).get("url")
    next_url = next_link and urljoin(response.url, next_link)
    return Reply(response.url, response.status_code, response.headers, next_url, path, opening)


class _Session(requests.Session):
    """Links, pages and redirects may lead to other servers, which get none of the source's credentials."""

    def __init__(self, address: Address) -> None:
        super().__init__()
        self.address = address
        self.headers["User-Agent"] = "guestcast"
        # With no `auth`, a line in ~/.netrc would replace the source's own credentials.
        self.auth = self._authorised

    def _authorised(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if not self.should_strip_auth(self.address.url, request.url):
            login = requests.utils.get_auth_from_url(self.address.url)
            request.prepare_auth(login if any(login) else None)
            return request
        for name in ("Authorization", *self.address.headers):
            if name.lower() != "content-type":
                request.headers.pop(name, None)
        if request.body and self.address.secrets.redact(self.address.body or "") != self.address.body:
            raise SourceError("it would post `body`, with its credentials, to another server. Correct `url`.")
        return request

    def rebuild_auth(self, prepared_request: requests.PreparedRequest, response: requests.Response) -> None:
        """Requests' own would hand another host an `X-Api-Key`, and consult ~/.netrc again."""
        self._authorised(prepared_request)

    def get_redirect_target(self, resp: requests.Response) -> str | None:
        """Requests would read a redirect's whole body into memory, however long."""
        if resp.is_redirect:
            resp.close()
        return super().get_redirect_target(resp)


def _blocks(response: requests.Response) -> Iterator[bytes]:
    stated, size = response.headers.get("Content-Length", ""), 0
    if response.ok and stated.isdecimal():
        enforce_size(int(stated))
    while (response.ok or size < NOTICE_BYTES) and (
        block := response.raw.read1(BLOCK_BYTES, decode_content=True)
    ):
        size += len(block)
        yield block


def _file_name(response: requests.Response, address: Address) -> str:
    """From `Content-Disposition`, or else from the address: as asked for, unless a redirect says more."""
    message = EmailMessage()
    # HTTP headers are read as Latin-1, but servers that send other letters send UTF-8.
    disposition = response.headers.get("Content-Disposition", "").encode("latin-1", "replace")
    parameters = disposition.decode(errors="replace").split(";")
    if any("filename*" in part for part in parameters):  # the plain name beside it is an ASCII stand-in
        parameters = [part for part in parameters if not part.strip().startswith("filename=")]
    message["Content-Disposition"] = " ".join(";".join(parameters).split())
    if name := message.get_filename():
        return unquote(name)
    names = [file_name_in(hop.url) for hop in (*response.history, response)]
    name = next((name for name in reversed(names) if "." in name), names[0])
    if address.is_hidden:  # a private link's last part may be its key
        stem, suffix = Path(name).stem, Path(name).suffix
        return "_".join(part for part in stem.split("_") if not TOKEN.fullmatch(part)) + suffix
    return name


def file_name_in(url: str) -> str:
    """The last part of an address's path, decoded."""
    return unquote(urlsplit(url).path.rstrip("/").rpartition("/")[2])


def _unpacked(transfer: Transfer, path: Path) -> Path:
    """A gzip file's contents, as after Eurostat's `compressed=true`, so that they can be checked."""
    with path.open("rb") as file:
        if file.read(len(GZIP_MARK)) != GZIP_MARK:
            return path
    try:
        with gzip.open(path) as packed:
            return transfer.save(iter(lambda: packed.read(BLOCK_BYTES), b""), path.name.removesuffix(".gz"))
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise TransientError("the gzip file is cut off or damaged") from None
    finally:
        path.unlink()


@contextmanager
def _plain_causes(timeout: float) -> Iterator[None]:
    """The libraries' own messages quote the address and the headers, so none is passed on."""
    try:
        yield
    except requests.exceptions.SSLError as error:
        if "CERTIFICATE_VERIFY_FAILED" not in str(error):  # a busy server hangs up during the handshake
            raise TransientError("no secure connection could be made; check the address") from None
        raise SourceError(
            "its TLS certificate could not be verified. Behind a proxy, set REQUESTS_CA_BUNDLE to its "
            "certificate."
        ) from None
    except (requests.Timeout, urllib3_errors.TimeoutError):
        raise TransientError(f"the server was silent for {timeout:g} s") from None
    except requests.exceptions.ProxyError:
        raise TransientError(
            "the proxy let no connection through; check HTTPS_PROXY and HTTP_PROXY"
        ) from None
    except requests.ConnectionError:
        raise TransientError(NO_CONNECTION) from None
    except requests.TooManyRedirects:
        raise SourceError("it redirects in a circle, as sign-in pages do. Check the address.") from None
    except (requests.RequestException, ValueError) as error:
        raise SourceError(
            f"the request is not valid ({type(error).__name__}). Check `url` and `headers`."
        ) from None
    except urllib3_errors.HTTPError:
        raise TransientError("the download broke off midway") from None


@contextmanager
def _redacted_logs(secrets: Secrets) -> Iterator[None]:
    """urllib3 logs each address that it asks for, query and all."""

    def redact(record: logging.LogRecord) -> bool:
        record.msg, record.args = secrets.redact(record.getMessage()), None
        return True

    loggers = [logging.getLogger(f"urllib3.{name}") for name in ("connectionpool", "connection")]
    for logger in loggers:
        logger.addFilter(redact)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeFilter(redact)
