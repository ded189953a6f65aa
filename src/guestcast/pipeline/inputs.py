"""The files that a source's settings name beside its data: drivers, overrides and budgets."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd

from guestcast.contracts import Book, Panel
from guestcast.engine import kind_of
from guestcast.errors import UsageError
from guestcast.settings.source import Source
from guestcast.source_kind import Context, SourceKind
from guestcast.sources.budgets import read_budgets
from guestcast.sources.drivers import read_drivers
from guestcast.sources.overrides import read_overrides


@dataclass(frozen=True)
class SourceFiles:
    """A source's settings, with the rows of each file that they name."""

    source: Source
    drivers: pd.DataFrame | None = None
    overrides: pd.DataFrame | None = None
    budgets: pd.DataFrame | None = None

    def joined_to(self, data: Panel | Book) -> SourceKind[Any, Any]:
        """Return the data under these settings, with its aliases joined and its drivers beside it."""
        return kind_of(data, self.source).with_inputs(self.drivers)

    def context(self, as_of: date, **earlier_editions: Any) -> Context:
        """Return the context of an edition that is made on the day `as_of`."""
        return Context(as_of=as_of, overrides=self.overrides, budgets=self.budgets, **earlier_editions)


def read_inputs(source: Source, folder: Path) -> SourceFiles:
    """Read the files that the settings name, by their paths from `folder`."""

    def rows_of(setting: str, reader: Callable[[Path], pd.DataFrame]) -> pd.DataFrame | None:
        if not isinstance(name := getattr(source, setting), str):
            return None
        if not (path := folder / Path(name).expanduser()).is_file():
            raise UsageError(f"The {setting} file {path} does not exist. Correct or remove the setting.")
        return reader(path)

    return SourceFiles(
        source,
        rows_of("drivers", read_drivers),
        rows_of("overrides", read_overrides),
        rows_of("budget_file", read_budgets),
    )
