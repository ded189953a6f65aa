"""The tables in a ZIP archive."""

import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from guestcast.errors import RefusedFileError
from guestcast.sources import limits

WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}  # of Excel's files, and of OpenDocument's
TABLE = re.compile(r"(?i)\.(?:csv|tsv|txt|xls[xmb]?|ods|json|parquet)(?:\.gz)?$")
ABOUT_THE_TABLES = re.compile(r"(?i)meta[-_ ]?dat|read[-_ ]?me|licen[cs]e|(?:^|/)(?:\.[^./]|__MACOSX/|~\$)")


def is_archive(path: Path) -> bool:
    """Whether a file is a ZIP archive, and not a workbook, which is one inside."""
    try:
        with zipfile.ZipFile(path) as archive:
            return WORKBOOK_PARTS.isdisjoint(archive.namelist())
    except zipfile.BadZipFile:
        return False


def unpacked_tables(path: Path) -> Iterator[tuple[str, Path]]:
    """Yield each table's name without its suffix, and a copy of it that lasts until the next is yielded."""
    with zipfile.ZipFile(path) as archive, TemporaryDirectory() as folder:
        limits.ARCHIVE_FILES.enforce(len(archive.infolist()))
        members = [
            member
            for member in archive.infolist()
            if TABLE.search(member.filename) and not ABOUT_THE_TABLES.search(member.filename)
        ]
        if not members:
            raise RefusedFileError("the ZIP archive holds no CSV, Excel, JSON or Parquet file.")
        # A member is never read past the size that it states.
        limits.UNPACKED_BYTES.enforce(sum(member.file_size for member in members))
        copy = Path(folder, "table")  # never the member's own name, which may lead out of the folder
        for member in members:
            try:
                with archive.open(member) as packed, copy.open("wb") as file:
                    shutil.copyfileobj(packed, file)
            except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
                raise RefusedFileError(
                    "the ZIP archive is damaged or has a password. Download it again, or unpack it."
                ) from None
            yield TABLE.sub("", PurePosixPath(member.filename).name), copy
