"""Replacing several files in one step, so that even after a kill they are all old or all new.

For a moment each file is a symbolic link through one pointer. That leads to the old files, and one rename
turns it to the new. Then the links give way to the files that they lead to.
"""

import os
import shutil
import time
from collections.abc import Sequence
from pathlib import Path

from guestcast.warehouse.database import StorageError
from guestcast.warehouse.mirroring import flush

# In the published folder, because a rename is atomic only within one file system.
STAGING, PREVIOUS, POINTER = ".staging", ".previous", ".edition"
# Read-only, so that a tool cannot open the file for writing and leave a log that spoils the next copy.
READ_ONLY = 0o444
SWAP_ATTEMPTS = 10


def swap_in(folder: Path, places: Sequence[Path]) -> None:
    """Put the file of each place's name in STAGING there. Those that they replace go to PREVIOUS."""
    for place in places:
        flush(folder / STAGING / place.name)
        (folder / STAGING / place.name).chmod(READ_ONLY)
    if os.name != "nt" and _switched(folder, places):
        _replace_links(folder, places[::-1])
    else:
        for place in places:
            _replace(folder / STAGING / place.name, place)


def clear_staging(folder: Path, places: Sequence[Path]) -> None:
    """Remove what a swap leaves, whether it finished, failed or was killed. Readers see no change."""
    if (folder / POINTER).is_symlink():
        _replace_links(folder, places)
        (folder / POINTER).unlink()
    for file in (folder / STAGING).glob("*") if os.name == "nt" else ():
        file.chmod(0o644)  # Windows does not delete read-only files
    for leftover in (POINTER, STAGING):  # a copy of the workspace may have made the first a folder
        shutil.rmtree(folder / leftover, ignore_errors=True)


def _switched(folder: Path, places: Sequence[Path]) -> bool:
    """Turn every place to its new file at once. False on a file system that has no links."""
    try:
        _link(folder, folder / POINTER, folder / PREVIOUS)
        (folder / PREVIOUS).mkdir(exist_ok=True)
        for place in places:
            (folder / PREVIOUS / place.name).unlink(missing_ok=True)
            if place.exists():
                (folder / PREVIOUS / place.name).hardlink_to(place)
            _link(folder, place, folder / POINTER / place.name)
        _link(folder, folder / POINTER, folder / STAGING)
    except OSError:
        return False
    return True


def _link(folder: Path, place: Path, target: Path) -> None:
    """Relative, since a container mounts the folder elsewhere."""
    link = folder / STAGING / ".link"
    link.symlink_to(os.path.relpath(folder.resolve() / target.relative_to(folder), place.parent.resolve()))
    link.replace(place)


def _replace_links(folder: Path, places: Sequence[Path]) -> None:
    """The file keeps its other name, which a reader may have just looked up."""
    second_name = folder / STAGING / ".link"
    for place in filter(Path.is_symlink, places):
        if place.exists():
            second_name.parent.mkdir(exist_ok=True)
            second_name.unlink(missing_ok=True)
            second_name.hardlink_to(place.resolve())
            second_name.replace(place)
        else:
            place.unlink()


def _replace(staged: Path, place: Path) -> None:
    for _ in range(SWAP_ATTEMPTS):
        try:
            staged.replace(place)
            return
        except PermissionError:
            # Windows replaces neither a read-only file nor one that a reader holds.
            if os.name != "nt":
                raise
            place.chmod(0o644)
            time.sleep(1)
    raise StorageError(f"Another program holds {place}. Close that program; the next run publishes again.")
