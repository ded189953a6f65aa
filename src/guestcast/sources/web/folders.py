"""New files from a folder on an SFTP server or in an S3 bucket."""

import hashlib
import logging
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from fsspec import AbstractFileSystem
from fsspec.utils import glob_translate

from guestcast.errors import SourceError
from guestcast.sources import inbox
from guestcast.sources.web.transfer import BLOCK_BYTES, Received, Transfer, enforce_size

DEEPEST_FOLDER = 20  # for `**`, which a link to a parent folder would lead on for ever

Listing = dict[str, dict[str, Any]]  # fsspec's details of each file, by its path

log = logging.getLogger(__name__)


def collect_files(transfer: Transfer, validators: dict[str, str]) -> Received:
    """The finished files that match the source's `path`, apart from those stamped in `validators`."""
    scheme = urlsplit(transfer.address.url).scheme
    try:
        route = import_module(f"guestcast.sources.web.{scheme}")
    except ImportError:
        raise SourceError(f'{scheme}:// needs the optional extra: pip install ".[{scheme}]"') from None
    saved: dict[str, Path] = {}  # by stamp, so that a retry goes on where the last try broke off

    def attempt() -> Received:
        with route.connected(transfer) as (files, pattern):
            return _new_files(transfer, files, pattern, validators, saved)

    return transfer.retrying(attempt)


def path_of(url: str) -> str:
    """All that follows an address's host, decoded: in a pattern, `?` and `#` start no query or fragment."""
    return unquote(re.sub(r"^[^/]*//[^/]*", "", url))


def _new_files(
    transfer: Transfer, files: AbstractFileSystem, pattern: str, seen: dict[str, str], saved: dict[str, Path]
) -> Received:
    stamps = {path: _stamp(path, details) for path, details in _matching(files, pattern).items()}
    new = {path: stamp for path, stamp in stamps.items() if stamp not in seen}
    listed_at = time.monotonic()
    for path, stamp in new.items():
        saved[stamp] = saved.get(stamp) or transfer.save(_blocks(files, path), path)
    if new:  # a server's clock may be anywhere, so only a second look shows a file that is growing
        time.sleep(max(listed_at + inbox.WATCH_SECONDS - time.monotonic(), 0))
        files.invalidate_cache()
        later = {_stamp(path, details) for path, details in _matching(files, pattern).items()}
        for path in [path for path, stamp in new.items() if stamp not in later]:
            log.warning(inbox.STILL_GROWING, saved[new.pop(path)].name)
            del stamps[path]
    folder, shown_folder = _folder_of(pattern), _folder_of(transfer.address.shown)
    names = {path: path.removeprefix(folder).lstrip("/") or path.rpartition("/")[2] for path in new}
    return Received(
        {f"{shown_folder.removesuffix('/' + names[path])}/{names[path]}": saved[new[path]] for path in new},
        dict.fromkeys(stamps.values(), ""),
    )


def _folder_of(pattern: str) -> str:
    """The part of a pattern before its first wildcard; with none, the folder or file itself."""
    return re.sub(r"/?[^/]*[*?[].*", "", pattern).rstrip("/")


def _matching(files: AbstractFileSystem, pattern: str) -> Listing:
    """Not fsspec's own `glob`, which takes a refusal or a lost connection for an empty folder."""
    folder = _folder_of(pattern)
    rest = pattern.removeprefix(folder).strip("/") or "*"
    details = files.info(folder or "/")
    if details["type"] != "directory":
        return {folder: details}
    wanted = re.compile(glob_translate(inbox.with_any_case_suffix(rest)))
    depth = DEEPEST_FOLDER if "**" in rest else rest.count("/")
    found = {
        f"{folder}/{name}": details
        for name, details in _walk(files, folder, depth)
        if wanted.match(name) and inbox.is_finished_name(name.rpartition("/")[2])
    }
    for path, details in found.items():
        enforce_size(details["size"], path.rpartition("/")[2])
    return dict(sorted(found.items()))


def _walk(files: AbstractFileSystem, folder: str, depth: int) -> Iterator[tuple[str, dict[str, Any]]]:
    for details in files.ls(folder or "/", detail=True):
        name = details["name"].rpartition("/")[2]
        if not name or name.startswith("."):  # S3's marker for the folder itself has no name
            continue
        if details["type"] == "link":
            with suppress(FileNotFoundError):  # a link to nothing is no file
                details = files.info(f"{folder}/{name}")
        if details["type"] == "file":
            yield name, details
        elif details["type"] == "directory" and depth:
            for inner, inner_details in _walk(files, f"{folder}/{name}", depth - 1):
                yield f"{name}/{inner}", inner_details


def _stamp(path: str, details: dict[str, Any]) -> str:
    """It changes with the file. It is a checksum because it is stored, and the path may be private."""
    version = details.get("ETag") or details.get("mtime") or details.get("LastModified")
    return hashlib.sha256(f"{path}|{details['size']}|{version}".encode(errors="replace")).hexdigest()[:24]


def _blocks(files: AbstractFileSystem, path: str) -> Iterator[bytes]:
    with files.open(path, "rb") as file:
        yield from iter(partial(file.read, BLOCK_BYTES), b"")
