"""A workspace: one folder with the configuration, the inboxes and all that is stored and published.

Nothing in it records where it is, so it can be moved or copied.
"""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from pathlib import Path
from typing import Self
from zoneinfo import ZoneInfo

from guestcast.errors import GuestcastError, UsageError
from guestcast.settings.workspace import Configuration, read_toml, validated

CONFIGURATION_FILE = "guestcast.toml"
LOCK_PATIENCE_HOURS = 2

log = logging.getLogger(__name__)


def refuse_future_day(as_of: date | None, today: date) -> None:
    """Raise UsageError for a day that has not come, as of which an unfinished month would pass for whole."""
    if as_of and as_of > today:
        raise UsageError(
            f"{as_of} is in the future, since today is {today}. Give a day up to today, or none."
        )


@dataclass(frozen=True)
class Workspace:
    """The paths, settings and lock of one workspace."""

    VARIABLE = "GUESTCAST_WORKSPACE"

    folder: Path

    @classmethod
    def at(cls, folder: Path | str) -> Self:
        """Return the workspace in `folder`, or raise UsageError if it has no configuration."""
        folder = Path(folder).expanduser().resolve()
        if not (folder / CONFIGURATION_FILE).is_file():
            raise UsageError(
                f"There is no {CONFIGURATION_FILE} in {folder}. "
                "Name the folder with --workspace, or make one with `guestcast init`."
            )
        return cls(folder)

    @cached_property
    def configuration(self) -> Configuration:
        return validated(Configuration, read_toml(self.folder / CONFIGURATION_FILE), CONFIGURATION_FILE)

    @property
    def state(self) -> Path:
        return self.folder / "state"

    @property
    def database(self) -> Path:
        return self.state / "warehouse.duckdb"

    @property
    def scratch(self) -> Path:
        return self.state / "scratch"

    @property
    def prefect_home(self) -> Path:
        return self.state / "prefect"

    @property
    def last_failure(self) -> Path:
        """Why a run last failed as a whole, which the published copy cannot say."""
        return self.state / "last-failure"

    @property
    def published_database(self) -> Path:
        return self.folder / "published" / "guestcast.duckdb"

    @property
    def reports(self) -> Path:
        return self.folder / "reports"

    @property
    def backups(self) -> Path:
        return self.folder / "backups"

    def refuse_if_empty(self) -> None:
        """Raise UsageError if no source is configured, since a run would then pass with nothing done."""
        if not self.configuration.sources:
            raise UsageError(
                f"{CONFIGURATION_FILE} names no source. Add a [sources.NAME] table with a kind and a path."
            )

    def today(self) -> date:
        """Return the date in the schedule's time zone."""
        return datetime.now(ZoneInfo(self.configuration.schedule.timezone)).date()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the only writer for the block, after waiting for any other.

        The system frees the lock of a killed process, and a holder may enter again.
        """
        from filelock import FileLock, Timeout  # brings in asyncio, which `status` has no time for

        lock = FileLock(self.state / "lock", is_singleton=True, thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            log.info("Another guestcast command is writing to this workspace. Waiting for it to finish.")
            try:
                lock.acquire(timeout=LOCK_PATIENCE_HOURS * 3600)
            except Timeout as error:
                raise GuestcastError(
                    f"Another guestcast command has held {self.folder} for {LOCK_PATIENCE_HOURS} hours. "
                    "Stop it, or try again later."
                ) from error
        try:
            self._empty_scratch()
            yield
        finally:
            shutil.rmtree(self.scratch, ignore_errors=True)
            lock.release()

    def _empty_scratch(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir(exist_ok=True)
