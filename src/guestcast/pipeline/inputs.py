"""What a source's settings add to its data: aliases, regressors and overrides."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from guestcast.contracts import Book, Panel
from guestcast.errors import UsageError
from guestcast.settings.source import Source
from guestcast.sources.aliases import join_aliases
from guestcast.sources.drivers import read_drivers
from guestcast.sources.overrides import read_overrides


def prepared(data: Panel | Book, source: Source, drivers: pd.DataFrame | None) -> Panel | Book:
    return data if isinstance(data, Book) else replace(join_aliases(data, source.aliases), drivers=drivers)


def drivers_of(source: Source, folder: Path) -> pd.DataFrame | None:
    return read_drivers(_named_file(folder, source.drivers, "drivers")) if source.drivers else None


def overrides_of(source: Source, folder: Path) -> pd.DataFrame | None:
    return read_overrides(_named_file(folder, source.overrides, "overrides")) if source.overrides else None


def _named_file(folder: Path, name: str, setting: str) -> Path:
    if not (folder / name).is_file():
        raise UsageError(f"The {setting} file {folder / name} does not exist. Correct or remove the setting.")
    return folder / name
