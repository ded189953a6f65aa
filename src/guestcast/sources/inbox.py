"""The files that match an inbox pattern and are not still being written."""

import glob
import logging
import os
import re
import time
from itertools import takewhile
from pathlib import Path

from guestcast.errors import SourceError

LOCKS_AND_CLUTTER = re.compile(r"^[~.]|~$|^(?:thumbs\.db|desktop\.ini)$", re.IGNORECASE)
UNFINISHED = (".crdownload", ".part", ".partial", ".download", ".filepart", ".opdownload", ".tmp")
TABLE_FILE = re.compile(r"\.(?:csv|tsv|txt|xls[xmb]?|ods|zip|gz|json|parquet)$", re.IGNORECASE)
STILL_GROWING = "%s is still being written, and is left for the next run."
RECENT_SECONDS = 3
WATCH_SECONDS = 0.5

log = logging.getLogger(__name__)


def finished_files(folder: Path, pattern: str) -> dict[str, os.stat_result]:
    """The status of each finished file that matches, by its path from `folder`, in order of name."""
    pattern = _of_files(folder, pattern)
    inbox = folder.joinpath(
        *takewhile(lambda part: not re.search(r"[*?[]", part), Path(pattern).parent.parts)
    )
    if not inbox.is_dir() or not os.access(inbox, os.R_OK | os.X_OK):
        raise SourceError(
            f"The inbox folder {inbox} does not exist or cannot be read. Create it, or correct `path`."
        )
    files = _matching(folder, pattern)
    if not files and (others := [path.name for path in sorted(inbox.iterdir()) if _is_finished(path)]):
        log.warning("Nothing matches %s, though the folder holds %s.", pattern, others[0])
    return _not_growing(folder, files)


def changed_since(folder: Path, pattern: str, moment: float) -> bool:
    """Return whether anything that matches `pattern` was changed after the timestamp `moment`."""
    return any(status.st_ctime > moment for status in _matching(folder, _of_files(folder, pattern)).values())


def _of_files(folder: Path, pattern: str) -> str:
    """A folder's name stands for all the files in it."""
    return f"{pattern.rstrip('/')}/*" if (folder / pattern).is_dir() else pattern


def _matching(folder: Path, pattern: str) -> dict[str, os.stat_result]:
    names = glob.glob(with_any_case_suffix(pattern), root_dir=folder, recursive=True)  # noqa: PTH207
    return _statuses(folder, [Path(name).as_posix() for name in sorted(names) if _is_finished(folder / name)])


def _not_growing(folder: Path, files: dict[str, os.stat_result]) -> dict[str, os.stat_result]:
    """Wait only if a file changed a moment ago. A file server's clock may be a little ahead."""
    now = time.time()
    if all(abs(now - status.st_mtime) > RECENT_SECONDS for status in files.values()):
        return files
    time.sleep(WATCH_SECONDS)
    later = _statuses(folder, list(files))
    growing = [name for name in files if name not in later or _differs(files[name], later[name])]
    for name in growing:
        log.warning(STILL_GROWING, name)
    return {name: status for name, status in files.items() if name not in growing}


def with_any_case_suffix(pattern: str) -> str:
    """`*.[cC][sS][vV]` for `*.csv`."""
    return re.sub(r"\.[A-Za-z]+$", lambda suffix: "." + "".join(map(_either_case, suffix[0][1:])), pattern)


def _either_case(letter: str) -> str:
    return f"[{letter.lower()}{letter.upper()}]"


def is_finished_name(name: str) -> bool:
    """False for the names of lock files, hidden files and unfinished downloads or uploads."""
    return not LOCKS_AND_CLUTTER.search(name) and not name.lower().endswith(UNFINISHED)


def _is_finished(path: Path) -> bool:
    if not is_finished_name(path.name) or not path.is_file():
        return False
    # Firefox holds the final name with an empty file while it fills the one beside it.
    return path.stat().st_size > 0 or not any(path.parent.glob(f"{glob.escape(path.stem)}*.part"))


def _statuses(folder: Path, names: list[str]) -> dict[str, os.stat_result]:
    return {name: (folder / name).stat() for name in names if (folder / name).exists()}


def _differs(before: os.stat_result, after: os.stat_result) -> bool:
    return (before.st_size, before.st_mtime_ns) != (after.st_size, after.st_mtime_ns)
