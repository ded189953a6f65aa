"""Choosing the `SourceKind` for a source's data."""

from typing import Any

from guestcast.arrivals.kind import Arrivals
from guestcast.contracts import Book, Panel
from guestcast.hotels.kind import Hotels
from guestcast.settings.source import Source
from guestcast.source_kind import SourceKind

# By the setting `kind`.
KINDS: dict[str | None, type[SourceKind[Any, Any]]] = {"arrivals": Arrivals, "bookings": Hotels}


def kind_of(data: Panel | Book, source: Source) -> SourceKind[Any, Any]:
    """Return the data, under its source's settings, as an object that can be cut, fitted and forecast."""
    return Hotels(data, source) if isinstance(data, Book) else Arrivals(data, source)
