"""Which parts of a request are secret, and how they are kept out of messages."""

import html
import json
import re
from base64 import b64encode
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import SplitResult, quote, quote_plus, unquote, unquote_plus

SECRET_NAME = re.compile(r"key|token|secret|pass|pwd|sig|auth|credential|session|appid|^code$", re.IGNORECASE)
# Narrower, for what is masked in data: `passengers=international` must not cost a table its labels.
CREDENTIAL_NAME = re.compile(
    r"(?:key|token|secret|pass(?:word|wd)?|pwd?|sig(?:nature)?|auth(?:orization)?|credentials?|cookie"
    r"|(?:session|app)[-_]?id)$",
    re.IGNORECASE,
)
PUBLIC_HEADER = re.compile(r"accept.*|content-.*|user-agent|cache-control|prefer", re.IGNORECASE)
# A name and its value in JSON, XML, a form or a query.
FIELD = re.compile(r'"([^"]+)"\s*:\s*"([^"]+)"|<([\w:]+)>([^<]+)<|(?<![^?&])([\w.$%-]+)=([^&\s]+)')
TOKEN = re.compile(r"(?=.*\d)(?=(?:.*[A-Za-z]){3})\S{12,}")
# A long, random part of a web address's path. A name with dates turns from letters to digits less often.
KEY_IN_PATH = re.compile(r"(?<!//)(?<=/)(?=(?:[\w-]*?[A-Za-z]\d){3})[\w-]{20,}(?=[/?#]|$)", re.ASCII)
FIGURE_OR_DATE = re.compile(r"[\d\W]{0,11}")
PLAIN_WORD = re.compile(r"[^\W\d_]{0,15}")
SHORTEST_CREDENTIAL = 6


@dataclass(frozen=True, repr=False)
class Secrets:
    """Texts to hide, in every spelling that a server may echo, longest first.

    A message can lose any doubtful word. A file cannot, since a variable may hold a year or a market.
    """

    in_messages: tuple[str, ...]
    in_files: tuple[str, ...]

    def redact(self, message: str) -> str:
        """The message with `***` for each secret. A short one counts only as a whole word."""
        for secret in self.in_messages:
            short = len(secret) < SHORTEST_CREDENTIAL
            pattern = rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])" if short else re.escape(secret)
            message = re.sub(pattern, "***", message)
        return message


def find_secrets(
    url: SplitResult, headers: Mapping[str, str], body: str, variables: Mapping[str, str], is_hidden: bool
) -> Secrets:
    """The secrets of a request, given its parts as they are sent and the variables that went into them.

    `is_hidden` says that the address itself came from a variable.
    """
    named = [*variables.items(), *_login(url), *_header_values(headers)]
    written = [(name, value) for name, _, value in (pair.partition("=") for pair in url.query.split("&"))]
    written += [tuple(filter(None, match)) for match in FIELD.findall(body)]
    fields = [(name, value) for name, value in written if SECRET_NAME.search(name) and value]
    fields += [(name, unquote_plus(value)) for name, value in fields]
    if url.scheme.startswith("http"):
        named += [("path", key) for key in KEY_IN_PATH.findall(url.path)]
    addresses = []
    if is_hidden:
        addresses = [url.netloc.rpartition("@")[2] + url.path, url.query]
        fields += [(name, value) for name, value in written if TOKEN.fullmatch(value)]
        named += [("path", part) for part in url.path.split("/")[:-1] if TOKEN.fullmatch(part)]
    in_files = [value for name, value in named if _is_credential(name, value)]
    # `sortkey=country` names a column, so a parameter that is a plain word is masked only beside its name.
    in_files += [
        value for name, value in fields if _is_credential(name, value) and not PLAIN_WORD.fullmatch(value)
    ]
    in_files += [f"{name}={form}" for name, value in fields for form in _spellings([value])]
    in_files += [text for text in addresses if len(text) >= SHORTEST_CREDENTIAL]
    in_messages = [value for _, value in named + fields] + addresses + ([url.path] if is_hidden else [])
    return Secrets(_spellings(in_messages), _spellings(in_files))


def with_variables(settings: Mapping[str, Any], source: str) -> tuple[dict[str, Any], list[str]]:
    """A source's settings with `${SOURCE_NAME}` for each literal credential, and those variables' names."""
    table, variables = dict(settings), []

    def variable(name: str, value: str) -> str:
        if "${" in value:
            return value
        variables.append(re.sub(r"\W+", "_", f"{source}_{name}", flags=re.ASCII).upper())
        return f"${{{variables[-1]}}}"

    def field(match: re.Match[str]) -> str:
        name, value = filter(None, match.groups())
        if not CREDENTIAL_NAME.search(name):
            return match[0]
        before, _, after = match[0].rpartition(value)
        return before + variable(name, value) + after

    for key in {"url", "path", "body"} & table.keys():
        text = re.sub(r"(://[^/:]*:)([^/]+)@", lambda m: f"{m[1]}{variable('password', m[2])}@", table[key])
        table[key] = FIELD.sub(field, text)
    if "headers" in table:
        table["headers"] = {
            name: variable(name, value) if SECRET_NAME.search(name) or _is_credential(name, value) else value
            for name, value in table["headers"].items()
        }
    return table, sorted(variables)


def _login(url: SplitResult) -> list[tuple[str, str]]:
    user, password = unquote(url.username or ""), unquote(url.password or "")
    if not user and not password:
        return []
    # With no password, the user's name is often the key.
    basic = b64encode(f"{user}:{password}".encode()).decode()
    return [("password", password) if password else ("user", user), ("authorization", basic)]


def _header_values(headers: Mapping[str, str]) -> list[tuple[str, str]]:
    """Each private header's value, and the token within `Bearer TOKEN` or `session=TOKEN; lang=en`."""
    found = []
    for name, value in headers.items():
        if not PUBLIC_HEADER.fullmatch(name):
            parts = [re.split(r"[ =](?=[^=])", part.strip())[-1].strip('"') for part in value.split(";")]
            found += [(name, text) for text in (value, *parts)]
    return found


def _is_credential(name: str, value: str) -> bool:
    if CREDENTIAL_NAME.search(name):
        return len(value) >= SHORTEST_CREDENTIAL and not FIGURE_OR_DATE.fullmatch(value)
    return bool(TOKEN.fullmatch(value))


def _spellings(secrets: Iterable[str]) -> tuple[str, ...]:
    forms = set()
    for secret in secrets:
        in_urls = {quote(secret, safe=""), quote(secret), quote_plus(secret)}
        in_urls |= {re.sub(r"%\w\w", lambda escape: escape[0].lower(), form) for form in in_urls}
        in_json = json.dumps(secret)[1:-1]
        forms |= {secret, *in_urls, in_json, in_json.replace("/", r"\/"), html.escape(secret)}
    return tuple(sorted((form for form in forms if len(form) > 1), key=lambda form: (-len(form), form)))
