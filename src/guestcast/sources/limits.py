"""How large a file may be. Each limit is checked before the memory is spent."""

from dataclasses import dataclass

from guestcast.errors import RefusedFileError


@dataclass(frozen=True)
class SizeLimit:
    """The most that a file may have of something. `enforce` refuses a file with more."""

    most: int
    unit: str

    def enforce(self, found: int) -> None:
        if found > self.most:
            raise RefusedFileError(
                f"it is over the limit of {self.most:,} {self.unit}. Export less of it, or split it into "
                "files that each hold whole series or properties."
            )


BYTES = SizeLimit(2_000_000_000, "bytes")
UNPACKED_BYTES = SizeLimit(2_000_000_000, "unpacked bytes")
JSON_BYTES = SizeLimit(250_000_000, "bytes of JSON")
LINE_BYTES = SizeLimit(16_000_000, "bytes in one line")
ARCHIVE_FILES = SizeLimit(1_000, "files in an archive")
ROWS = SizeLimit(20_000_000, "rows")
COLUMNS = SizeLimit(100_000, "columns")
CELLS = SizeLimit(400_000_000, "cells")
SHEET_CELLS = SizeLimit(50_000_000, "cells in a workbook, counting the empty ones between them")
SERIES = SizeLimit(100_000, "series")
