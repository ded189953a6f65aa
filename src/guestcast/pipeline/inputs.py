"""What a source's settings add to its data: aliases, regressors and overrides."""

from dataclasses import replace
from datetime import date
from pathlib import Path

import pandas as pd

from guestcast.contracts import Book, Panel
from guestcast.errors import UsageError
from guestcast.settings.source import Source
from guestcast.sources.aliases import join_aliases
from guestcast.sources.arrivals.unfinished import without_unfinished_months
from guestcast.sources.drivers import read_drivers
from guestcast.sources.overrides import read_overrides


def prepared(data: Panel | Book, source: Source, folder: Path) -> Panel | Book:
    if isinstance(data, Book):
        return data
    return replace(join_aliases(data, source.aliases), drivers=drivers_of(source, folder))


def finished(data: Panel | Book, today: date) -> tuple[Panel | Book, list[str]]:
    """Without the months that are not over, and with a note of them."""
    return (data, []) if isinstance(data, Book) else without_unfinished_months(data, today)


def drivers_of(source: Source, folder: Path) -> pd.DataFrame | None:
    return read_drivers(_named_file(folder, source.drivers, "drivers")) if source.drivers else None


def overrides_of(source: Source, folder: Path) -> pd.DataFrame | None:
    return read_overrides(_named_file(folder, source.overrides, "overrides")) if source.overrides else None


def _named_file(folder: Path, name: str, setting: str) -> Path:
    if not (folder / name).is_file():
        raise UsageError(f"The {setting} file {folder / name} does not exist. Correct or remove the setting.")
    return folder / name
