"""A source's files, from its inbox or from another machine.

A run with nothing new ends here, so pandas is not imported.
"""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from guestcast.errors import SourceError
from guestcast.settings.source import Source
from guestcast.sources import limits
from guestcast.sources.inbox import finished_files


@dataclass(frozen=True)
class Fetched:
    """A file to load. A remote one is a temporary copy under its own name, with credentials masked."""

    name: str  # the path from the workspace, or the address without credentials
    path: Path
    sha256: str
    validators: dict[str, str]  # to give back next time, so that an unchanged source costs almost nothing


def fetch(
    source: Source, workspace_folder: Path, downloads: Path, validators: dict[str, str]
) -> list[Fetched]:
    """Every finished file in a local inbox; or the remote files that are new since `validators`.

    Remote files are put under `downloads`. Raises SourceError.
    """
    if not source.is_remote:
        return _from_inbox(workspace_folder, source.path or "", validators)
    from guestcast.sources.web.transfer import Transfer

    if source.url:
        from guestcast.sources.web.download import download as route
    elif source.senders:
        from guestcast.sources.web.mailbox import collect_attachments as route
    else:
        from guestcast.sources.web.folders import collect_files as route

    transfer = Transfer(source, workspace_folder, downloads)
    received = transfer.run(lambda: route(transfer, validators))
    return [Fetched(name, path, _sha256(path), received.validators) for name, path in received.files.items()]


def _from_inbox(folder: Path, pattern: str, known_hashes: dict[str, str]) -> list[Fetched]:
    hashes: dict[str, str] = {}
    files = []
    for name, status in finished_files(folder, pattern).items():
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
