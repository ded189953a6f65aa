"""A Parquet file of history, to which editions are added without encoding or writing the earlier ones again.

A Parquet file is its row groups, and then a footer that says where each starts. Here each publication adds a
part: row groups with a footer of their own. A last footer lists those of all parts, and is all that is read.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

import pyarrow as pa
import pyarrow.parquet as pq

MAGIC = b"PAR1"  # at the start, before the last footer, and after every footer
CHUNK_BYTES = 2**24


@dataclass(frozen=True)
class Part:
    """What one publication added to a file."""

    file: Path
    end: int
    footer: bytes
    last_run_id: str


def read_parts(path: Path) -> list[Part]:
    """Return the parts of a file that `write_parquet` wrote, from the first on."""
    parts = []
    with path.open("rb") as file:
        size = path.stat().st_size
        end = size - len(_footer(file, size)) - len(MAGIC)
        while end:
            footer = _footer(file, end)
            notes = _parsed(footer).metadata
            parts.append(Part(path, end, footer, notes[b"last_run_id"].decode()))
            end = int(notes[b"start"])
    return parts[::-1]


def write_parquet(rows: pa.RecordBatchReader, last_run_id: str, target: Path, kept: Sequence[Part]) -> None:
    """Make `target` the `kept` parts and then `rows`. If it has some of those parts already, they stay."""
    footers = [_parsed(part.footer) for part in kept]
    start = kept[-1].end if kept else 0
    _copy_missing(kept, target)
    descriptor = os.open(target, os.O_WRONLY | getattr(os, "O_BINARY", 0))
    with pa.OSFile(descriptor, "wb") as file:
        keys = [field.name for field in rows.schema if not pa.types.is_floating(field.type)]
        # The writer insists on beginning the file, and then takes its offsets from the position in it.
        with pq.ParquetWriter(file, rows.schema, use_dictionary=keys, metadata_collector=footers) as writer:
            os.lseek(descriptor, 0, os.SEEK_END)
            # By its id, a footer stands for its part and for all before it.
            writer.add_key_value_metadata(
                {"start": str(start), "last_run_id": last_run_id, "id": uuid4().hex}
            )
            for batch in rows:
                writer.write_batch(batch)
        for later in footers[1:]:
            footers[0].append_row_groups(later)
        footers[0].write_metadata_file(file)


def _copy_missing(parts: Sequence[Part], target: Path) -> None:
    """Leave `target` holding just these parts."""
    with target.open("ab+") as file:
        present = next((part.end for part in reversed(parts) if _holds(file, part)), 0)
        file.truncate(present)
        if parts:
            with parts[-1].file.open("rb") as earlier:
                earlier.seek(present)
                while chunk := earlier.read(min(CHUNK_BYTES, parts[-1].end - earlier.tell())):
                    file.write(chunk)


def _holds(file: BinaryIO, part: Part) -> bool:
    file.seek(part.end - len(part.footer))
    return file.read(len(part.footer)) == part.footer


def _footer(file: BinaryIO, end: int) -> bytes:
    """The footer that ends there. Its length follows it in four bytes, and then the magic word."""
    tail = file.seek(end - 4 - len(MAGIC))
    start = file.seek(tail - int.from_bytes(file.read(4), "little"))
    return file.read(end - start)


def _parsed(footer: bytes) -> pq.FileMetaData:
    return pq.read_metadata(pa.BufferReader(footer))
