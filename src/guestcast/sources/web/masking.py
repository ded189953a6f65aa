"""Credentials out of a fetched file, before anything reads or keeps it.

Feeds print their own address, key and all, as a source line or an `href`. Each secret is overwritten with as
many asterisks, so that a binary format's lengths and offsets stay true.
"""

import gzip
import mmap
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from guestcast.errors import SourceError
from guestcast.sources import limits

GZIP_MARK = b"\x1f\x8b"
ZIP_MARK = b"PK\x03\x04"
PARQUET_MARK = b"PAR1"
ENCODINGS = ("utf-8", "utf-16-le")
DEEPEST_ARCHIVE = 3  # a workbook is itself an archive, and may come in a ZIP file
DAMAGE = (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, NotImplementedError, RuntimeError)


def mask_secrets(path: Path, secrets: Sequence[str], depth: int = 0) -> bool:
    """Overwrite the secrets in a file, and in what it holds compressed. Returns whether any was found."""
    if not secrets or not path.stat().st_size:
        return False
    with path.open("rb") as file:
        mark = file.read(4)
    with suppress(*DAMAGE):  # the reader refuses a damaged file, and says why
        if mark.startswith(GZIP_MARK) and depth < DEEPEST_ARCHIVE:
            return _mask_gzip(path, secrets, depth)
        if mark == ZIP_MARK and depth < DEEPEST_ARCHIVE:
            return _mask_zip(path, secrets, depth)
    in_columns = mark == PARQUET_MARK and _mask_parquet(path, secrets)
    return _mask_bytes(path, secrets) or in_columns


def _mask_bytes(path: Path, secrets: Sequence[str]) -> bool:
    found = False
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as data:
        for secret in secrets:
            for encoding in ENCODINGS:
                text, star = secret.encode(encoding), "*".encode(encoding)
                start = 0
                while (start := data.find(text, start)) >= 0:
                    data[start : start + len(text)] = star * (len(text) // len(star))
                    start, found = start + len(text), True
    return found


def _mask_gzip(path: Path, secrets: Sequence[str], depth: int) -> bool:
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        inner = _unpack(gzip.GzipFile(path), Path(folder, "contents"))
        if found := mask_secrets(inner, secrets, depth + 1):
            with inner.open("rb") as plain, gzip.GzipFile(path, "wb", mtime=0) as repacked:
                shutil.copyfileobj(plain, repacked)
    return found


def _mask_zip(path: Path, secrets: Sequence[str], depth: int) -> bool:
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            _enforce_unpacked_size(sum(member.file_size for member in members))
            files = [_unpack(archive.open(each), Path(folder, str(n))) for n, each in enumerate(members)]
        if found := sum(mask_secrets(file, secrets, depth + 1) for file in files) > 0:
            with zipfile.ZipFile(path, "w") as repacked:
                for member, file in zip(members, files, strict=True):
                    entry = zipfile.ZipInfo(member.filename, member.date_time)
                    repacked.writestr(entry, file.read_bytes(), member.compress_type)
    return found


def _mask_parquet(path: Path, secrets: Sequence[str]) -> bool:
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path) as file:
            limits.CELLS.enforce(file.metadata.num_rows * file.metadata.num_columns)
            table = file.read()
    except (pa.ArrowException, OSError):
        return False
    found = False
    for place, column in enumerate(table.columns):
        if "string" in str(column.type) and not pa.types.is_nested(column.type):
            texts = masked = column.cast(pa.large_string())
            for secret in secrets:
                masked = pc.replace_substring(masked, secret, "*" * len(secret))
            if not masked.equals(texts):
                table, found = table.set_column(place, table.column_names[place], masked), True
    if found:
        pq.write_table(table, path)
    return found


def _unpack(packed: IO[bytes] | gzip.GzipFile, target: Path) -> Path:
    with packed, target.open("wb") as plain:
        while block := packed.read(1 << 22):
            plain.write(block)
            _enforce_unpacked_size(plain.tell())
    return target


def _enforce_unpacked_size(size: int) -> None:
    if size > limits.UNPACKED_BYTES.most:
        raise SourceError(f"it unpacks to over the limit of {limits.UNPACKED_BYTES.most:,} bytes.")
