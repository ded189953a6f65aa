"""A source's stored files, and its data as it was known on a day. Each kind of source has its own class."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import reduce
from typing import Any, ClassVar, Generic, TypeVar

import pandas as pd

from guestcast.contracts import Book, Panel
from guestcast.expectations.booking_differences import export_differences, renamed_properties
from guestcast.expectations.differences import panel_differences
from guestcast.hotels.exports import as_it_stood, merge_export
from guestcast.pipeline.digests import digest
from guestcast.pipeline.merging import merge_loads
from guestcast.settings.source import Source
from guestcast.sources.aliases import aliased, join_aliases
from guestcast.sources.cells.spellings import preferred_spellings
from guestcast.sources.renames import rename_notes
from guestcast.warehouse import bookings, observations
from guestcast.warehouse.database import Database
from guestcast.warehouse.loads import Load, ids_of, loads_as_of, merged_load_ids, read_layouts

Data = TypeVar("Data", Panel, Book)


@dataclass(frozen=True)
class Vintages(ABC, Generic[Data]):
    """How one kind of source is stored, compared and read back. `known` loads run from oldest to newest."""

    db: Database
    keeps_originals: ClassVar[bool]
    # The settings that apply after the files are merged, so that changing them needs no new reading.
    settings_applied_later: ClassVar[frozenset[str]]

    @abstractmethod
    def describe(self, load: Load, data: Data) -> Load:
        """Return the load with its window, and with what else a file of this kind says of itself."""

    @abstractmethod
    def names(self, loads: Sequence[Load]) -> set[str]:
        """Return the series or the properties that the loads list."""

    @abstractmethod
    def renamed(self, data: Data, names: dict[str, str]) -> Data:
        """Return the data with some of its series or properties under other names."""

    @abstractmethod
    def save(self, load_id: int, data: Data) -> None:
        """Store one file's rows."""

    @abstractmethod
    def rows(self, load: Load) -> pd.DataFrame:
        """Return one load's own rows."""

    @abstractmethod
    def merge(self, load: Load, source: Source) -> pd.DataFrame:
        """Merge a load that has just been marked as accepted, and return the differences that it makes."""

    @abstractmethod
    def compare(self, earlier: Load, later: Load, source: Source) -> pd.DataFrame:
        """Return the differences between two readings of one file."""

    @abstractmethod
    def read(self, known: Sequence[Load], as_of: date) -> Data:
        """Return the merged data as it stood on a day."""

    @abstractmethod
    def digest(self, known: Sequence[Load], as_of: date) -> str | None:
        """Return a fingerprint of what `read` would give, or None where that holds no figure."""

    def remembered(self, known: Sequence[Load]) -> dict[str, Any]:
        """Return the layout to read the next file with."""
        return next(iter(read_layouts(self.db, known[-1:])), {})

    def respelt(self, data: Data, known: Sequence[Load]) -> Data:
        """Return the data under the stored spellings: a publisher who writes JAPAN has added no market."""
        stored, own = self.names(known), set(data.rows.filter(["series", "property"]).iloc[:, 0].unique())
        spellings = preferred_spellings(own - stored, sorted(stored))
        changes = {name: spelling for name, spelling in spellings.items() if spelling not in own}
        return self.renamed(data, changes) if changes else data


class ArrivalsVintages(Vintages[Panel]):
    """Monthly statistics. Their files are kept, since publishers serve only the current one."""

    keeps_originals = True
    settings_applied_later = frozenset({"aliases", "measures"})

    def describe(self, load: Load, data: Panel) -> Load:
        rows = data.observations
        return replace(
            load,
            window_start=rows.month.min().date(),
            window_end=rows.month[rows.value.notna()].max().date(),
            description_digest=digest(data.dimensions, dict(data.measures)),
            message=" ".join(filter(None, [load.message, *rename_notes(rows)])) or None,
        )

    def names(self, loads: Sequence[Load]) -> set[str]:
        return set[str]().union(*observations.series_by_file(self.db, loads))

    def renamed(self, data: Panel, names: dict[str, str]) -> Panel:
        return join_aliases(data, names)

    def save(self, load_id: int, data: Panel) -> None:
        observations.save_panel(self.db, load_id, data)

    def rows(self, load: Load) -> pd.DataFrame:
        return observations.read_load(self.db, load)

    def merge(self, load: Load, source: Source) -> pd.DataFrame:
        others = [each for each in loads_as_of(self.db, load.source) if each.load_id != load.load_id]
        differences = pd.DataFrame()
        if others or source.expectations:
            # A schedule's months are open to any change until a file has shown them over.
            day = others[-1].known_at if others and source.known_in_advance else None
            stored = observations.read_stored(self.db, others, day or date.max)
            new = self.rows(load)
            new = new[new.month < pd.Timestamp(day.replace(day=1))] if day else new
            differences = self._differences(stored, new, others, source)
        merge_loads(self.db, load.source)
        return differences

    def compare(self, earlier: Load, later: Load, source: Source) -> pd.DataFrame:
        stored = Panel(self.rows(earlier), measures=observations.read_measures(self.db, [earlier]))
        return self._differences(stored, self.rows(later), [earlier], source)

    def _differences(
        self, stored: Panel, new: pd.DataFrame, known: Sequence[Load], source: Source
    ) -> pd.DataFrame:
        stored, new = join_aliases(stored, source.aliases), join_aliases(Panel(new), source.aliases).rows
        files = observations.series_by_file(self.db, known)
        if source.aliases:
            files = [frozenset(aliased(name, source.aliases) for name in names) for names in files]
        stored = replace(stored, measures=source.with_stated(stored.measures))
        return panel_differences(stored, new, source, files) if len(new) else pd.DataFrame()

    def read(self, known: Sequence[Load], as_of: date) -> Panel:
        return observations.read_panel(self.db, known, as_of)

    def digest(self, known: Sequence[Load], as_of: date) -> str | None:
        figures = observations.panel_digest(self.db, known, as_of)
        described = observations.read_dimensions(self.db, known), observations.read_measures(self.db, known)
        return figures and digest(figures, *described)

    def remembered(self, known: Sequence[Load]) -> dict[str, Any]:
        if layout := super().remembered(known):
            return layout
        # Earlier formats stored no layout, and a source's one measure must keep its name.
        names = observations.measure_names(self.db, known)
        return {"settings": {"measure": names[0]}} if len(names) == 1 else {}


class BookingVintages(Vintages[Book]):
    """Reservation exports. Their files are never kept, since they hold guests' details."""

    keeps_originals = False
    settings_applied_later = frozenset({"measures"})

    def describe(self, load: Load, data: Book) -> Load:
        return replace(
            load,
            window_start=data.windows.first_arrival.min().date(),
            window_end=data.windows.last_arrival.max().date(),
            description_digest=digest(data.by_night),
            scope=data.scope,
            by_night=data.by_night,
        )

    def names(self, loads: Sequence[Load]) -> set[str]:
        return set[str]().union(*bookings.properties_by_load(self.db, ids_of(loads)).values())

    def renamed(self, data: Book, names: dict[str, str]) -> Book:
        rows, windows = (
            frame.astype({"property": "str"}).replace({"property": names})
            for frame in (data.bookings, data.windows)
        )
        return replace(data, bookings=rows, windows=windows)

    def save(self, load_id: int, data: Book) -> None:
        bookings.save_export(self.db, load_id, data)

    def rows(self, load: Load) -> pd.DataFrame:
        return self._export(load).bookings

    def merge(self, load: Load, source: Source) -> pd.DataFrame:
        # An export that arrives late lies under a stored one, whose merge it changes too.
        known = ids_of(loads_as_of(self.db, load.source))
        audited = known[known.index(load.load_id) :][:2]
        found = [renamed_properties(bookings.properties_alike(self.db, load))]

        def observe(merged: Load, before: Book | None, export: Book, after: Book) -> None:
            if merged.load_id in audited:
                found.append(export_differences(before, export, after))

        merge_loads(self.db, load.source, observe)
        return pd.concat(found, ignore_index=True)

    def compare(self, earlier: Load, later: Load, source: Source) -> pd.DataFrame:
        before, after = self._export(earlier), self._export(later)
        return export_differences(before, after, after)

    def read(self, known: Sequence[Load], as_of: date) -> Book:
        if ids_of(known) == merged_load_ids(self.db, known[0].source):
            book = bookings.read_merged(self.db, known[-1], self.names(known))
        else:  # the stored merge holds later exports
            exports = map(self._export, known)
            book = reduce(merge_export, exports, merge_export(None, next(exports)))
        return as_it_stood(book, as_of) if as_of < book.exported_on else book

    def digest(self, known: Sequence[Load], as_of: date) -> str | None:
        exports = [(load.known_at, load.content_digest, load.scope) for load in known]
        return digest(exports, min(as_of, known[-1].known_at or as_of))

    def _export(self, load: Load) -> Book:
        return bookings.read_export(self.db, load, self.names([load]))


KINDS: dict[str | None, type[Vintages[Any]]] = {"arrivals": ArrivalsVintages, "bookings": BookingVintages}


def data_digest(db: Database, name: str, kind: str | None, as_of: date) -> str | None:
    """Return a fingerprint of what `read_data` would give, or None where there is nothing."""
    known = loads_as_of(db, name, as_of)
    return KINDS[kind](db).digest(known, as_of) if known else None


def read_data(db: Database, name: str, kind: str | None, as_of: date) -> Panel | Book:
    """Return a source's data as it was known on a day."""
    data: Panel | Book = KINDS[kind](db).read(loads_as_of(db, name, as_of), as_of)
    return data
