"""Copying a DuckDB file by writing only the blocks that an earlier copy of it lacks."""

import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from guestcast.warehouse.database import Database, log_of, records

# DuckDB's file format: three headers, and then blocks that each begin with a checksum of their 64-bit words.
# Under any other format no block would pass for sound, and callers would copy by rows.
PAGE_BYTES, HEADER_BYTES, BLOCK_BYTES = 2**12, 3 * 2**12, 2**18
CHECKSUM_SEED, CHECKSUM_FACTOR = 5381, 0xBF58476D1CE4E5B9
# The tables that grow with the years. DuckDB never changes a block while it is in use, so theirs are compared
# by the first page alone, which has the checksum. Reading them whole would take as long as half a run.
HISTORY = ("bookings", "edition_actuals", "forecast_history", "period_history", "periods")
# So many of those blocks, drawn afresh each time, are still compared in full, to find damage in either file.
SPOT_CHECKS = 1024


def mirror(db: Database, name: str, source: Path, target: Path) -> bool:
    """Make `target` equal to the file `source`, which `db` has attached as `name`.

    Returns False, and leaves `target` unusable, if a block to be written is damaged or a log is pending.
    """
    if log_of(source).exists() and log_of(source).stat().st_size:
        return False
    history, size = _history_blocks(db, name), source.stat().st_size
    spans = [
        (start, PAGE_BYTES if number in history else BLOCK_BYTES)
        for number, start in enumerate(range(HEADER_BYTES, size, BLOCK_BYTES))
    ]
    target.touch()
    with source.open("rb", buffering=0) as original, target.open("rb+") as copy:
        for file in (original, copy):
            _prefetch(file, spans)
        copy.write(original.read(HEADER_BYTES))
        for start, compared in spans:
            if _read(original, start, compared) != _read(copy, start, compared):
                block = _read(original, start, BLOCK_BYTES)
                if not _is_sound(block):
                    return False
                copy.seek(start)
                copy.write(block)
        copy.truncate(size)
    return True


def reclaim(spare: Path, target: Path) -> None:
    """Move an earlier copy to `target`, to be written over, unless anyone could still see it change.

    A reader may have it open, or a second link may belong to a snapshot of the folder. Only Linux can tell
    the first: it grants a lease on a file that nobody else has open.
    """
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError), spare.open("rb") as file:
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # the usual notice of a rival would end the run
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
            if spare.stat().st_nlink == 1:
                spare.chmod(0o600 | spare.stat().st_mode)
                spare.replace(target)


def flush(path: Path) -> None:
    """Wait until a file is on the disk, or a power cut could leave its next name on an empty one."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def _history_blocks(db: Database, name: str) -> set[int]:
    """The blocks of HISTORY, less those drawn for a spot check."""
    query = "SELECT table_name FROM duckdb_tables() WHERE database_name = ? AND table_name IN ?"
    segments = " UNION ".join(
        f"SELECT block_id FROM pragma_storage_info('{name}.{row['table_name']}')"
        for row in records(db, query, [name, list(HISTORY)])
    )
    unchecked = db.execute(f"FROM ({segments}) ORDER BY random() OFFSET {SPOT_CHECKS}").fetchall()
    return {number for (number,) in unchecked}


def _prefetch(file: BinaryIO, spans: Sequence[tuple[int, int]]) -> None:
    """Ask the disk for all these starts and sizes at once. One by one, they take ten times as long."""
    if sys.platform == "linux":
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_RANDOM)
        for start, size in spans:
            os.posix_fadvise(file.fileno(), start, size, os.POSIX_FADV_WILLNEED)


def _read(file: BinaryIO, start: int, size: int) -> bytes:
    file.seek(start)
    return file.read(size)


def _is_sound(block: bytes) -> bool:
    import numpy as np  # which `status` has no time for

    if len(block) < BLOCK_BYTES:
        return False
    words = np.frombuffer(block, "<u8")
    return bool(words[0] == CHECKSUM_SEED ^ np.bitwise_xor.reduce(words[1:] * np.uint64(CHECKSUM_FACTOR)))
