"""Files that commands write for people."""

from pathlib import Path

import pandas as pd

from guestcast.errors import UsageError

# Text that a spreadsheet would take for a formula.
FORMULA = r"^(?=[=@\t\r]|[+-].)"


def check_destination(out: Path | None, source_file: Path) -> None:
    """Raise UsageError, before any work is done, if `out` cannot be written or is the input."""
    if out is None:
        return
    if not out.parent.is_dir() or out.is_dir():
        raise UsageError(f"--out {out} must name a file in a folder that exists.")
    if out.exists() and out.samefile(source_file):
        raise UsageError(f"--out would overwrite {source_file}. Choose another name.")


def write_csv(rows: pd.DataFrame, out: Path) -> None:
    """Write UTF-8 CSV in which no name can run as a spreadsheet formula."""
    texts = rows.select_dtypes(exclude=["number", "datetime", "bool"]).astype("category")
    inert = {
        name: cells.cat.rename_categories(
            cells.cat.categories.astype(str).str.replace(FORMULA, "'", regex=True)
        )
        for name, cells in texts.items()
    }
    rows.assign(**inert).to_csv(out, index=False, date_format="%Y-%m-%d")
