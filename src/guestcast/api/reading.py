"""`guestcast.read`: a file or a frame, under a source's settings."""

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

import pandas as pd

from guestcast.contracts import Book, Panel
from guestcast.errors import UsageError
from guestcast.pipeline.inputs import SourceFiles, read_inputs
from guestcast.settings.reading import ReadingSettings
from guestcast.settings.source import FILE_SETTINGS, Source
from guestcast.settings.workspace import validated
from guestcast.sources.arrivals.unfinished import as_of_today
from guestcast.sources.reading import read_file, read_frame
from guestcast.workspace import refuse_future_day

Table: TypeAlias = str | os.PathLike[str] | pd.DataFrame

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """What `read` understood of a file or a frame. Pass it to `forecast` or `backtest`.

    Attributes:
        kind: "arrivals" for monthly statistics, or "bookings" for reservations.
        rejected: The rows that were left out, with their `line`, `reason` and `content`.
        notes: Sentences on how the table was read.
        settings: The settings that it was read with. `forecast` and `backtest` start from them.
    """

    kind: str
    rejected: pd.DataFrame
    notes: tuple[str, ...]
    settings: Mapping[str, Any]
    table: Path | pd.DataFrame = field(kw_only=True)  # what was read
    as_of: date | None = field(kw_only=True)
    data: Panel | Book = field(kw_only=True)

    @property
    def rows(self) -> pd.DataFrame:
        """The accepted rows: `series, measure, month, value, flag`, or one row for each booking."""
        rows = self.data.rows
        return rows.astype(dict.fromkeys(rows.select_dtypes("category"), "str"))

    @property
    def name(self) -> str:
        """The file's name without its suffixes, which stands for the source in the results."""
        return self.table.name.partition(".")[0] if isinstance(self.table, Path) else "frame"

    def __repr__(self) -> str:
        return (
            f"<Dataset {self.name}: {len(self.rows):,} rows of {self.kind}, {len(self.rejected):,} rejected>"
        )


def read(data: Table, **settings: Any) -> Dataset:
    """Read monthly statistics or reservations, and apply the row rules.

    Args:
        data: The path of a file, or a frame. A frame has the columns `series, month, value` and perhaps
            `measure`; or Nixtla's `unique_id, ds, y`; or those of a reservation export.
        **settings: A source's settings, as in guestcast.toml, such as `encoding="cp1252"`.

    Returns:
        The accepted rows, the rejected ones, and notes on the reading.

    Raises:
        RefusedFileError: The table is ambiguous, or so many rows are bad that the rest would mislead.
        UsageError: There is no such file, or a setting is wrong.

    Example:
        >>> data = guestcast.read("arrivals.xlsx")
        >>> data.rows.groupby("series").value.sum()
    """
    return dataset_of(data, settings)


def dataset_of(data: Table | Dataset, settings: Mapping[str, Any], as_of: date | None = None) -> Dataset:
    """Return the data read under `settings`. A dataset is read again only if they or `as_of` bear on that."""
    refuse_future_day(as_of, date.today())
    if not isinstance(data, Dataset):
        return _read(_checked_table(data), settings, as_of)
    merged = {**data.settings, **settings}
    # An export that states no date of its own is taken to be from the morning of `as_of`.
    if settings.keys() & {"kind", *ReadingSettings.model_fields} or (
        as_of != data.as_of and data.kind == "bookings"
    ):
        return _read(data.table, merged, as_of)
    return replace(data, settings=merged)


@contextmanager
def source_of(settings: Mapping[str, Any]) -> Iterator[Source]:
    """Give the validated settings. A frame in place of a file is saved as one while the block lasts."""
    with TemporaryDirectory() as folder:
        values = dict(settings)
        for name, value in settings.items():
            if name in FILE_SETTINGS and isinstance(value, pd.DataFrame):
                values[name] = str(Path(folder, f"{name}.csv"))
                value.to_csv(values[name], index=False)
            elif isinstance(value, os.PathLike):
                values[name] = os.fspath(value)
        yield validated(Source, values, "settings")


def source_files(dataset: Dataset) -> SourceFiles:
    """Return the dataset's settings with the files that they name, by their paths from the current folder."""
    with source_of(dataset.settings) as source:
        if source.driver_sources:
            raise UsageError(
                "`driver_sources` needs a workspace. For one file, name the values in `drivers`."
            )
        return read_inputs(source, Path())


def _checked_table(data: object) -> Path | pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data.copy(deep=False)
    if not isinstance(data, str | os.PathLike):
        raise UsageError(f"The data is a file's path or a pandas frame, not a {type(data).__name__}.")
    if not (path := Path(data).expanduser().absolute()).is_file():
        raise UsageError(f"There is no file {data}.")
    return path


def _read(table: Path | pd.DataFrame, settings: Mapping[str, Any], as_of: date | None) -> Dataset:
    with source_of(settings) as source:
        reading = (
            read_file(table, source, as_of) if isinstance(table, Path) else read_frame(table, source, as_of)
        )
    reading = as_of_today(reading, date.today())
    data, notes, rejected = reading.data, reading.notes, reading.rejected
    if len(rejected):
        first = rejected.iloc[0]
        log.warning(
            "%d rows were left out. The first is line %s: %s", len(rejected), first.line, first.reason
        )
    for note in notes:
        log.info("%s", note)
    kind = reading.description["kind"]
    return Dataset(kind, rejected, notes, dict(settings), table=table, as_of=as_of, data=data)
