"""`guestcast.Workspace`: running a workspace, and reading what it has published."""

from __future__ import annotations

import logging
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any

from guestcast import workspace
from guestcast.api.arguments import Day, checked_day
from guestcast.errors import GuestcastError, UsageError
from guestcast.warehouse import published

if TYPE_CHECKING:
    import pandas as pd

    from guestcast.pipeline.run import Run

log = logging.getLogger(__name__)


class Workspace:
    """A folder with a guestcast.toml, as `guestcast init` makes it. Each call reads the settings afresh.

    Args:
        folder: The workspace's folder.

    Raises:
        UsageError: The folder has no guestcast.toml.

    Example:
        >>> workspace = guestcast.Workspace("~/outlook")
        >>> workspace.run()
        >>> workspace.table("forecasts")
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = workspace.Workspace.at(Path(folder)).folder

    def __repr__(self) -> str:
        return f"Workspace({str(self.folder)!r})"

    def run(self, as_of: Day | None = None, retrain: bool = False) -> str:
        """Fetch, validate, store, train, forecast, monitor and publish.

        The run has a process of its own, because Prefect takes over the logging and environment of its host.

        Args:
            as_of: Use only what was known on this day. By default, today.
            retrain: Train every model in full, even with nothing new.

        Returns:
            The run's summary: what became of each source, and the open alerts.

        Raises:
            UsageError: A setting is wrong, or `as_of` is in the future.
            GuestcastError: A file was refused or held, or a source failed. The others are published.
        """
        words = ["run", f"--workspace={self.folder}", *["--retrain"] * retrain]
        return _command([*words, *([f"--as-of={checked_day(as_of)}"] if as_of else [])])

    def table(self, name: str) -> pd.DataFrame:
        """Return a published table, such as "forecasts" or "alerts". An unknown name is a UsageError."""
        with published.published_copy(self._opened()) as db:
            return published.read_table(db, name)

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> pd.DataFrame:
        """Return the result of a DuckDB query on the published tables, with `parameters` for each `?` in it.

        Example:
            >>> workspace.query("SELECT month, forecast FROM forecasts WHERE series = ?", ["Japan"])
        """
        with published.published_copy(self._opened()) as db:
            return published.answer(db, sql, parameters)

    def accept(self, *loads: int | str) -> str:
        """Take held loads after all, by `load_id` or file name, and forecast again. Returns a summary."""
        from guestcast.pipeline.amendments import accept

        return self._change("accept", lambda run: accept(run, [str(load) for load in loads]))

    def withdraw(self, *loads: int | str, undo: bool = False) -> str:
        """Take back wrong loads, by `load_id` or file name, and forecast again. Returns a summary."""
        from guestcast.pipeline.amendments import withdraw

        return self._change("withdraw", lambda run: withdraw(run, [str(load) for load in loads], undo))

    def release(self, *sources: str, edition: str | None = None) -> str:
        """Mark the sources' latest editions, or the run `edition`'s, as official. Returns a summary."""
        from guestcast.pipeline.amendments import release

        return self._change("release", lambda run: release(run, sources, edition))

    def report(self) -> tuple[Path, Path]:
        """Write the HTML report and the workbook of the latest edition again. Returns their paths."""
        from guestcast.pipeline.report import write_report

        return write_report(self._opened())

    def _opened(self) -> workspace.Workspace:
        return workspace.Workspace.at(self.folder)

    def _change(self, command: str, change: Callable[[Run], None]) -> str:
        from guestcast.pipeline.run import writing

        with writing(self._opened(), command) as run:
            change(run)
        return run.journal.summary()


def _command(words: list[str]) -> str:
    """Run `guestcast` with these words, and pass its progress to the log. Returns what it printed."""
    command, messages = [sys.executable, "-P", "-X", "utf8", "-m", "guestcast", *words], []
    with (
        TemporaryFile("w+", encoding="utf-8") as printed,
        subprocess.Popen(command, stdout=printed, stderr=subprocess.PIPE, encoding="utf-8") as process,
    ):
        for line in process.stderr or ():
            log.info("%s", line.rstrip())
            messages.append(line)
        status = process.wait()
        printed.seek(0)
        summary = printed.read().strip()
    if status == 0:
        return summary
    cause = summary or "".join(messages).rpartition("guestcast: ")[2].strip()
    raise UsageError(cause) if status == UsageError.exit_status else GuestcastError(cause)
