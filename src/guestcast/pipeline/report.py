"""The report and the workbook of the latest edition, from the published copy."""

import os
import shutil
import time
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple

from guestcast.errors import GuestcastError
from guestcast.warehouse.database import Database
from guestcast.warehouse.published import published_copy
from guestcast.warehouse.publishing import publish
from guestcast.warehouse.reporting import (
    QUERIES,
    is_of_this_release,
    latest_edition,
    read_frames,
    read_series,
)
from guestcast.warehouse.schema import opened
from guestcast.workspace import Workspace

if TYPE_CHECKING:
    from guestcast.report.contents import Contents

# Of each source, so many series are charted, and listed month by month in the workbook. That keeps both files
# quick to write and small enough to send by e-mail.
SERIES_SHOWN = 2_500
STAGING = ".writing-"
RUN_STAGING = f"{STAGING}run-"
ABANDONED_AFTER_SECONDS = 24 * 3600


class ReportFiles(NamedTuple):
    page: Path
    workbook: Path


def write_due_report(workspace: Workspace) -> Path | None:
    """Under the lock: write the latest edition's files, unless they are there and as new as it is."""
    _remove_abandoned(workspace.reports)
    with published_copy(workspace) as db:
        edition = latest_edition(db)
        if edition is None or not _is_due(files := _files(workspace, edition), edition):
            return None
        _write(db, workspace, files, RUN_STAGING)
    return files.page


def write_report(workspace: Workspace) -> ReportFiles:
    """Write the latest edition's files afresh, and return them. This works during a run."""
    with published_copy(workspace) as db:
        is_current = is_of_this_release(db)
    if not is_current:
        with opened(workspace) as warehouse:
            publish(warehouse, workspace.published_database)
    with published_copy(workspace) as db:
        edition = latest_edition(db)
        if edition is None:
            raise GuestcastError("No source has a forecast yet. `guestcast status` says why.")
        files = _files(workspace, edition)
        _write(db, workspace, files, STAGING)
    return files


def read_contents(
    db: Database, workspace: Workspace, series_shown: int, frames: Collection[str] = QUERIES
) -> "Contents":
    """Read what a report needs from the published copy, with the months of so many series of each source.

    Those of its frames that are not among `frames` are left empty.
    """
    from guestcast.report.contents import Contents
    from guestcast.report.ranking import ranked_series

    settings = workspace.configuration.report
    series = ranked_series(read_series(db), settings.lead_markets, series_shown)
    logo = workspace.folder / settings.logo if settings.logo else None
    return Contents(settings, logo, series, **read_frames(db, series[series["is_shown"]], frames))


def _files(workspace: Workspace, edition: dict[str, Any]) -> ReportFiles:
    stem = f"outlook-{edition['as_of']}-{edition['run_id']}"
    return ReportFiles(workspace.reports / f"{stem}.html", workspace.reports / f"{stem}.xlsx")


def _is_due(files: ReportFiles, edition: dict[str, Any]) -> bool:
    """Whether a file is missing or older than the edition, which a release or a restored backup changes."""
    changed_at = edition["changed_at"].replace(tzinfo=UTC).timestamp()
    return not all(file.exists() and file.stat().st_mtime >= changed_at for file in files)


def _write(db: Database, workspace: Workspace, files: ReportFiles, staging_prefix: str) -> None:
    # Slow to import, and most runs have no report to write.
    from guestcast.report.page import write_page
    from guestcast.report.workbook import write_workbook

    contents, folder = read_contents(db, workspace, SERIES_SHOWN), files.page.parent
    folder.mkdir(exist_ok=True)
    with TemporaryDirectory(prefix=staging_prefix, dir=folder) as staging:
        for write, target in ((write_page, files.page), (write_workbook, files.workbook)):
            staged = Path(staging, target.name)
            write(contents, staged)
            with staged.open("rb+") as file:
                os.fsync(file.fileno())
            staged.replace(target)


def _remove_abandoned(folder: Path) -> None:
    """Remove what killed commands left. `guestcast report` holds no lock, so its folder gets a day."""
    for staging in folder.glob(f"{STAGING}*"):
        with suppress(FileNotFoundError):
            age = time.time() - staging.stat().st_mtime
            if staging.name.startswith(RUN_STAGING) or age > ABANDONED_AFTER_SECONDS:
                shutil.rmtree(staging, ignore_errors=True)
