"""A source's address with its credentials filled in, and the form of it that may be shown."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, quote, quote_plus, urlencode, urlsplit

from guestcast.errors import SourceError
from guestcast.settings.source import Source
from guestcast.sources.layouts import preset_named

VARIABLE = re.compile(r"\$\{(\w+)\}")
SECRET_PARAMETER = re.compile(
    r"key|token|secret|pass|pwd|sig|auth|credential|session|appid|^code$", re.IGNORECASE
)


@dataclass(frozen=True)
class Address:
    shown: str
    url: str = field(repr=False)
    headers: dict[str, str] = field(repr=False)
    secrets: tuple[str, ...] = field(repr=False)

    def redact(self, text: str) -> str:
        for secret in self.secrets:
            for form in (secret, quote(secret, safe=""), quote(secret), quote_plus(secret)):
                text = text.replace(form, "***")
        return text


def address_of(source: Source) -> Address:
    template = _with_preset(source)
    secrets = [
        _variable(name) for text in (template, *source.headers.values()) for name in VARIABLE.findall(text)
    ]
    # A variable at the start is the whole address, or its host; any other is one value within it.
    url = VARIABLE.sub(
        lambda name: quote(_variable(name[1]), safe="" if name.start() else "%/:?&=@+,;[]"), template
    )
    headers = {
        name: VARIABLE.sub(lambda name: _variable(name[1]), text) for name, text in source.headers.items()
    }
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise SourceError("`url` is not an address such as https://example.org/arrivals.csv. Correct it.")
    secrets += [value for name, value in parse_qsl(parts.query) if SECRET_PARAMETER.search(name)]
    secrets += [parts.password or "", *([parts.path, parts.query] if VARIABLE.match(template) else [])]
    long_first = sorted({secret for secret in secrets if len(secret) > 1}, key=len, reverse=True)
    return Address(_without_credentials(template), url, headers, tuple(long_first))


def _with_preset(source: Source) -> str:
    """With a feed's preset, `url` need only name the dataset and its filters."""
    url, feed = source.url or "", preset_named(source.preset).address if source.preset else None
    if not feed:
        return url
    service, _, defaults = feed.partition("?")
    if "://" not in url and not VARIABLE.match(url):
        url = service + url.lstrip("/")
    stated = {name.lower() for name, _ in parse_qsl(url.partition("?")[2])}
    missing = urlencode([(name, value) for name, value in parse_qsl(defaults) if name.lower() not in stated])
    return url + ("&" if "?" in url else "?") + missing if missing else url


def _variable(name: str) -> str:
    if not os.environ.get(name, "").strip():
        raise SourceError(f"The environment variable {name} is not set. Set it where guestcast runs.")
    return os.environ[name].strip()


def _without_credentials(template: str) -> str:
    base, _, query = template.partition("#")[0].partition("?")
    kept = [pair for pair in query.split("&") if pair and not SECRET_PARAMETER.search(pair.partition("=")[0])]
    return re.sub(r"://[^/]*@", "://", base) + ("?" + "&".join(kept) if kept else "")
