"""A source's request with its variables filled in, and the form of its address that may be shown."""

import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, quote, urlencode, urlsplit
from xml.sax.saxutils import escape

from guestcast.errors import SourceError
from guestcast.settings.fetching import MAILBOX
from guestcast.settings.source import Source
from guestcast.sources.preset_files import preset_named
from guestcast.sources.web import pxweb
from guestcast.sources.web.credentials import KEY_IN_PATH, SECRET_NAME, Secrets, find_secrets

VARIABLE = re.compile(r"\$\{(\w+)\}")
WEB = ("http", "https")
REMOTE_PATHS = ("sftp", "s3", *MAILBOX)
S3_VARIABLES = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
# By a body's first character: its media type, and how a variable's value is written within it.
BODY_FORMATS: dict[str, tuple[str, Callable[[str], str]]] = {
    "{": ("application/json", lambda value: json.dumps(value)[1:-1]),
    "[": ("application/json", lambda value: json.dumps(value)[1:-1]),
    "<": ("application/xml", escape),
}
FORM = ("application/x-www-form-urlencoded", lambda value: quote(value, safe=""))


@dataclass(frozen=True)
class Address:
    """What to send, and what may be said of it. Only `shown` is free of credentials."""

    shown: str
    url: str = field(repr=False)
    headers: dict[str, str] = field(repr=False)
    body: str | None = field(repr=False)
    secrets: Secrets = field(repr=False)

    @property
    def is_hidden(self) -> bool:
        """Whether the address itself is kept in a variable."""
        return bool(VARIABLE.match(self.shown))


def address_of(source: Source) -> Address:
    """The request that a source's `url`, or its remote `path`, stands for in this environment."""
    template, body = _with_preset(source) if source.url else (source.path or "", None)
    # A variable at the start is the whole address, or its host; any other is one value within it.
    url = VARIABLE.sub(
        lambda name: quote(_variable(name[1]), safe="" if name.start() else "%/:?&=@+,;[]"), template
    )
    _check(url, source)
    headers = {name: filled(text) for name, text in source.headers.items()}
    names = VARIABLE.findall(" ".join([template, body or "", *source.headers.values()]))
    if body is not None:
        media_type, escaped = BODY_FORMATS.get(body.lstrip()[:1], FORM)
        body = filled(body.strip(), escaped)
        if "content-type" not in map(str.lower, headers):
            headers["Content-Type"] = media_type
    if urlsplit(url).scheme == "s3":
        names += filter(os.environ.get, S3_VARIABLES)
    variables = {name: _variable(name) for name in names}
    secrets = find_secrets(urlsplit(url), headers, body or "", variables, bool(VARIABLE.match(template)))
    shown = _without_credentials(template) if source.url else _without_login(template)
    return Address(shown, url, headers, body, secrets)


def filled(text: str, escaped: Callable[[str], str] = str) -> str:
    """The text with each `${NAME}` replaced by that environment variable."""
    return VARIABLE.sub(lambda name: escaped(_variable(name[1])), text)


def _check(url: str, source: Source) -> None:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in (WEB if source.url else REMOTE_PATHS) and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise SourceError(
            "`url` is not an address such as https://example.org/arrivals.csv. Correct it; sftp://, s3:// "
            "and imaps:// go in `path`."
            if source.url
            else "`path` is not an address such as sftp://user@host/exports/*, s3://bucket/exports/* or "
            "imaps://user:${PASSWORD}@host/INBOX. Correct it; a web address goes in `url`."
        )


def _with_preset(source: Source) -> tuple[str, str | None]:
    """The address and the body. With a feed's preset, `url` need only name the dataset and its filters."""
    if source.preset == pxweb.PRESET:
        return pxweb.request(source.url or "", source.body)
    url, feed = source.url or "", preset_named(source.preset).address if source.preset else None
    if not feed:
        return url, source.body
    service, _, defaults = feed.partition("?")
    if "://" not in url and not VARIABLE.match(url):
        url = service + url.lstrip("/")
    stated = {name.lower() for name, _ in parse_qsl(url.partition("?")[2])}
    missing = urlencode([(name, value) for name, value in parse_qsl(defaults) if name.lower() not in stated])
    return url + ("&" if "?" in url else "?") + missing if missing else url, source.body


def _variable(name: str) -> str:
    if not os.environ.get(name, "").strip():
        raise SourceError(f"The environment variable {name} is not set. Set it where guestcast runs.")
    return os.environ[name].strip()


def _without_credentials(template: str) -> str:
    base, _, query = template.partition("#")[0].partition("?")
    kept = [pair for pair in query.split("&") if pair and not SECRET_NAME.search(pair.partition("=")[0])]
    return KEY_IN_PATH.sub("***", _without_login(base)) + ("?" + "&".join(kept) if kept else "")


def _without_login(template: str) -> str:
    return re.sub(r"://[^/]*@", "://", template)
