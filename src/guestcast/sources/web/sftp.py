"""A connection to an SFTP server whose host key is known."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import asyncssh
from sshfs import SSHFileSystem

from guestcast.errors import SourceError
from guestcast.sources.web.address import filled
from guestcast.sources.web.folders import path_of
from guestcast.sources.web.transfer import NO_CONNECTION, Transfer, TransientError


@contextmanager
def connected(transfer: Transfer) -> Iterator[tuple[SSHFileSystem, str]]:
    """The server's files and the source's pattern among them. Failures within become SourceErrors."""
    url, options = urlsplit(transfer.address.url), _options(transfer)
    pattern = path_of(transfer.address.url)
    with _plain_causes(transfer):
        files = SSHFileSystem(url.hostname, skip_instance_cache=True, **options)
        try:
            yield files, "." + pattern[2:] if pattern.startswith("/~") else pattern
        finally:
            files.loop.call_soon_threadsafe(files.client.abort)


def _options(transfer: Transfer) -> dict[str, Any]:
    source, url = transfer.source, urlsplit(transfer.address.url)
    options: dict[str, Any] = {
        "known_hosts": (),  # which means ~/.ssh/known_hosts; left out, sshfs would trust any server
        "connect_timeout": source.timeout_seconds,
        "keepalive_interval": source.timeout_seconds / 2,
        "keepalive_count_max": 1,
        "agent_forwarding": False,
    }
    login = {
        "port": url.port,
        "username": unquote(url.username or ""),
        "password": unquote(url.password or ""),
    }
    options |= {name: value for name, value in login.items() if value}
    if source.host_key:
        try:
            # `ssh-keyscan` prints the host's name before the key.
            words = filled(source.host_key).split()
            key = next(f"{kind} {data}" for kind, data in pairwise(words) if data.startswith("AAAA"))
            options["known_hosts"] = ([asyncssh.import_public_key(key)], [], [])
        except (StopIteration, asyncssh.KeyImportError):
            raise SourceError('`host_key` is not a public key such as "ssh-ed25519 AAAA...".') from None
    if source.key_file:
        try:
            key_file = transfer.workspace_folder / Path(filled(source.key_file)).expanduser()
            options["client_keys"] = [asyncssh.read_private_key(key_file)]
        except (OSError, asyncssh.KeyImportError):
            raise SourceError("`key_file` is not a readable private key without a passphrase.") from None
    return options


@contextmanager
def _plain_causes(transfer: Transfer) -> Iterator[None]:
    try:
        yield
    except asyncssh.HostKeyNotVerifiable:
        raise SourceError(
            "the server's host key is unknown or has changed, so nothing was sent to it. Ask its owner for "
            'the key, and give it as host_key = "ssh-ed25519 AAAA..." or in ~/.ssh/known_hosts.'
        ) from None
    except asyncssh.KeyExchangeFailed:
        raise SourceError(
            "the server has no host key of the known type, or no cipher in common. Check `host_key`."
        ) from None
    except PermissionError as error:
        if error.errno:
            raise SourceError("this user may not read the folder or a file in it. Check `path`.") from None
        raise SourceError("the server refused the login. Check the user, password or `key_file`.") from None
    except (FileNotFoundError, NotADirectoryError):
        raise SourceError(
            "the server has no such folder or file. Correct `path`; /~/ starts from the user's home."
        ) from None
    except TimeoutError:
        raise TransientError(f"the server was silent for {transfer.source.timeout_seconds:g} s") from None
    except (asyncssh.Error, OSError):
        raise TransientError(NO_CONNECTION) from None
