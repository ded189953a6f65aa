"""How large a file may be. Each limit is checked before the memory is spent."""

from dataclasses import dataclass

from guestcast.errors import RefusedFileError


@dataclass(frozen=True)
class Limit:
    """The most that a file may have of something. `enforce` refuses a file with more."""

    most: int
    unit: str

    def enforce(self, found: int) -> None:
        if found > self.most:
            raise RefusedFileError(
                f"it is over the limit of {self.most:,} {self.unit}. Split it, or export less of it."
            )


BYTES = Limit(2_000_000_000, "bytes")
UNPACKED_BYTES = Limit(2_000_000_000, "unpacked bytes")
JSON_BYTES = Limit(250_000_000, "bytes of JSON")
LINE_BYTES = Limit(16_000_000, "bytes in one line")
ARCHIVE_FILES = Limit(1_000, "files in an archive")
ROWS = Limit(20_000_000, "rows")
COLUMNS = Limit(100_000, "columns")
CELLS = Limit(400_000_000, "cells")
SHEET_CELLS = Limit(50_000_000, "cells in a workbook, counting the empty ones between them")
SERIES = Limit(100_000, "series")
