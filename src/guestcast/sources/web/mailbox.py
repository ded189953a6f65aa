"""New attachments from an IMAP folder, which is opened read-only: no message is marked, moved or deleted."""

import email
import email.policy
import email.utils
import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import unquote, urlsplit

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientAbortError, IMAPClientError, LoginError

from guestcast.errors import SourceError
from guestcast.settings.source import Source
from guestcast.sources.inbox import TABLE_FILE
from guestcast.sources.web.transfer import (
    BLOCK_BYTES,
    NO_CONNECTION,
    Received,
    Transfer,
    TransientError,
    enforce_size,
)

MESSAGES_PER_COMMAND = 200
FROM_HEADER = "BODY.PEEK[HEADER.FIELDS (FROM)]"


def collect_attachments(transfer: Transfer, validators: dict[str, str]) -> Received:
    """The named senders' attachments, from the messages that came after those in `validators`."""
    files: dict[str, Path] = {}
    position = dict(validators)  # both outlast a try, so that the next goes on where it broke off

    def attempt() -> None:
        with _opened(transfer) as (client, generation):
            if position.get("uidvalidity") != generation:  # the server has numbered its messages afresh
                position.update(uidvalidity=generation, uid="0")
            for uid, size, arrival in _new_messages(client, transfer.source, int(position["uid"])):
                enforce_size(size, f"the message of {arrival}")
                message = transfer.save(_blocks(client, uid), "message")
                for number, path in enumerate(_attachments(transfer, message), 1):
                    files[f"{transfer.address.shown.rstrip('/')}/{arrival}-{uid:06}-{number}/{path.name}"] = (
                        path
                    )
                message.unlink()
                position["uid"] = str(uid)

    transfer.retrying(attempt)
    return Received(files, position)


@contextmanager
def _opened(transfer: Transfer) -> Iterator[tuple[IMAPClient, str]]:
    """The client, in the source's folder, and the folder's UIDVALIDITY."""
    url, tls = urlsplit(transfer.address.url), ssl.create_default_context()
    if not url.username or not url.password:
        raise SourceError("`path` needs a login, as in imaps://user:${MAIL_PASSWORD}@host/INBOX.")
    timeout = transfer.source.timeout_seconds
    with _plain_causes(timeout):
        client = IMAPClient(
            url.hostname, url.port, ssl=url.scheme == "imaps", ssl_context=tls, timeout=timeout
        )
        try:
            if url.scheme == "imap":  # a password is never sent in the clear
                client.starttls(tls)
            client.normalise_times = False
            user, password = unquote(url.username), unquote(url.password)
            # IMAP's LOGIN command carries only ASCII.
            (client.login if (user + password).isascii() else client.plain_login)(user, password)
            folder = client.select_folder(unquote(url.path).strip("/") or "INBOX", readonly=True)
            yield client, str(folder[b"UIDVALIDITY"])
            client.logout()
        finally:
            with suppress(OSError):
                client.shutdown()


def _new_messages(client: IMAPClient, source: Source, last_uid: int) -> Iterator[tuple[int, int, str]]:
    """Each later message from a named sender, oldest first: its UID, its size and when it arrived."""
    found = set()
    for sender in source.senders:  # the server finds any text in the header, so each hit is checked below
        found.update(client.search(["UID", f"{last_uid + 1}:*", "FROM", re.split(r"[*?]", sender)[-1]]))
    uids = sorted(uid for uid in found if uid > last_uid)  # `N:*` always takes in the last message
    for start in range(0, len(uids), MESSAGES_PER_COMMAND):
        batch = uids[start : start + MESSAGES_PER_COMMAND]
        for uid, about in sorted(client.fetch(batch, [FROM_HEADER, "RFC822.SIZE", "INTERNALDATE"]).items()):
            header = next((value for name, value in about.items() if name.startswith(b"BODY[")), None)
            if header and _is_from(header, source.senders):
                yield uid, about[b"RFC822.SIZE"], f"{about[b'INTERNALDATE'].astimezone(UTC):%Y-%m-%dT%H%M%SZ}"


def _is_from(header: bytes, senders: list[str]) -> bool:
    """By the address alone, since anyone can give any name beside it."""
    fields = email.message_from_string(header.decode(errors="replace")).get_all("From", [])
    addresses = [address.lower() for _, address in email.utils.getaddresses(fields)]
    return len(addresses) == 1 and any(fnmatchcase(addresses[0], sender.lower()) for sender in senders)


def _blocks(client: IMAPClient, uid: int) -> Iterator[bytes]:
    """In parts, so that the size limit and the deadline hold within a message."""
    start = 0
    while True:
        parts = client.fetch([uid], [f"BODY.PEEK[]<{start}.{BLOCK_BYTES}>"]).get(uid, {})
        block = parts.get(f"BODY[]<{start}>".encode()) or b""
        yield block
        if len(block) < BLOCK_BYTES:
            return
        start += len(block)


def _attachments(transfer: Transfer, message: Path) -> Iterator[Path]:
    pattern = transfer.source.attachments
    for part in email.message_from_bytes(message.read_bytes(), policy=email.policy.default).walk():
        name, contents = part.get_filename() or "", part.get_payload(decode=True)
        is_wanted = fnmatchcase(name.lower(), pattern.lower()) if pattern else TABLE_FILE.search(name)
        if name and is_wanted and isinstance(contents, bytes):
            yield transfer.save([contents], name)


@contextmanager
def _plain_causes(timeout: float) -> Iterator[None]:
    try:
        yield
    except ssl.SSLCertVerificationError:
        raise SourceError(
            "its TLS certificate could not be verified. For a private one, set SSL_CERT_FILE."
        ) from None
    except LoginError:
        raise SourceError(
            "the server refused the login. Check the user and the password; many need an app password."
        ) from None
    except TimeoutError:
        raise TransientError(f"the server was silent for {timeout:g} s") from None
    except (IMAPClientAbortError, OSError):
        raise TransientError(NO_CONNECTION) from None
    except IMAPClientError as error:
        raise SourceError(f'the server answered "{error}". Check `path`.') from None
