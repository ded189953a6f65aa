"""A source's files, from its inbox or its address.

A run with nothing new ends here, so pandas is not imported.
"""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from guestcast.errors import SourceError
from guestcast.settings.source import Source
from guestcast.sources import limits
from guestcast.sources.inbox import settled_files


@dataclass(frozen=True)
class Fetched:
    name: str  # the path from the workspace, or the address without credentials
    path: Path
    sha256: str
    validators: dict[str, str]  # to give back next time, so that an unchanged source costs almost nothing


def fetch(
    source: Source, workspace_folder: Path, downloads: Path, validators: dict[str, str]
) -> list[Fetched]:
    """Every finished file in the inbox; or the address's reply, unless it is unchanged."""
    if not source.url:
        return _from_inbox(workspace_folder, source.path or "", validators)
    from guestcast.sources.web.address import address_of
    from guestcast.sources.web.download import download

    address, target = address_of(source), downloads / "download"
    fresh = download(address, source, target, validators)
    return [] if fresh is None else [Fetched(address.shown, target, _sha256(target), fresh)]


def _from_inbox(folder: Path, pattern: str, known_hashes: dict[str, str]) -> list[Fetched]:
    hashes: dict[str, str] = {}
    files = []
    for name, status in settled_files(folder, pattern).items():
        # The time of the last change to the inode cannot be set back, as the modification time can.
        stamp = f"{name}|{status.st_size}|{status.st_mtime_ns}|{status.st_ctime_ns}"
        if status.st_size > limits.BYTES.most:  # it will be refused unread
            hashes[stamp] = hashlib.sha256(stamp.encode()).hexdigest()
        else:
            hashes[stamp] = known_hashes.get(stamp) or _sha256(folder / name)
        files.append(Fetched(name, folder / name, hashes[stamp], hashes))
    return files


def _sha256(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise SourceError(f"{path} cannot be read: {error.strerror}. Check its permissions.") from None
