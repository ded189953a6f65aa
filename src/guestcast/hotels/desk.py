"""What a revenue manager adds to the model's outlook: overrides and budgets."""

from guestcast.contracts import Book, Outlook
from guestcast.hotels.adjusting import with_overrides
from guestcast.hotels.budgets import with_budgets
from guestcast.settings.source import Source
from guestcast.source_kind import Context


def finish(outlook: Outlook, book: Book, source: Source, context: Context) -> Outlook:
    """Return the outlook that was predicted from `book`, with its overrides, periods, bridge and budgets."""
    as_of = context.as_of or book.exported_on
    overridden = with_overrides(outlook, source, context, as_of, _with_stated_capacity(book, source))
    return with_budgets(overridden, source, context.budgets)


def _with_stated_capacity(book: Book, source: Source) -> set[str]:
    if isinstance(source.capacity, int):
        return set(book.windows["property"])
    rows = book.bookings
    reported = rows["property"][rows["available_rooms"].notna()].unique() if "available_rooms" in rows else ()
    return {*(source.capacity or ()), *reported}
