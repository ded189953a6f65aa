"""Adding rows to a Parquet file without decoding and encoding those that it has."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

MAGIC = b"PAR1"
CHUNK_BYTES = 2**24


def write_parquet(rows: pa.RecordBatchReader, target: Path, after: Path | None = None) -> None:
    """Write `rows` to the new file `target`, behind those of `after`, a file that this function wrote.

    A Parquet file is its row groups and then a footer that says where each starts. So the earlier groups
    are copied as bytes to the same positions, and the footer lists both them and the new ones.
    """
    footers: list[pq.FileMetaData] = []
    with pa.OSFile(str(target), "wb") as file:
        with pq.ParquetWriter(file, rows.schema, metadata_collector=footers) as writer:
            if after:
                _copy_row_groups(after, file)
            for batch in rows:
                writer.write_batch(batch)
        if after:
            footer = pq.read_metadata(after)
            footer.append_row_groups(footers[0])
            footer.write_metadata_file(file)  # readers take the last footer in a file


def _copy_row_groups(source: Path, file: pa.NativeFile) -> None:
    with source.open("rb") as earlier:
        # The file ends with the footer, the footer's length in four bytes, and the magic word.
        tail = earlier.seek(-4 - len(MAGIC), 2)
        end = tail - int.from_bytes(earlier.read(4), "little")
        earlier.seek(len(MAGIC))
        while chunk := earlier.read(min(CHUNK_BYTES, end - earlier.tell())):
            file.write(chunk)
