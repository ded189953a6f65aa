"""Each row's revenue. A price that cannot be right is left out, and its stay is kept."""

import pandas as pd

from guestcast.errors import RefusedFileError
from guestcast.sources.bookings.formats import Format
from guestcast.sources.bookings.recognition import Export
from guestcast.sources.bookings.samples import MOST, growth_with
from guestcast.sources.bookings.words import usual_headings
from guestcast.sources.cells.headers import name_key
from guestcast.sources.draft import FEW_ROWS
from guestcast.wording import listing

# A room night at this many times its property's median is a card or telephone number, or a slip.
ABSURD_MULTIPLE = 100
ABSURD_AMOUNT = 1e12  # in any currency, however few the rows
STAYS_TO_JUDGE_BY = 15
EXTRAS_SHARE = 0.02


def settle_prices(rows: pd.DataFrame, export: Export, notes: list[str]) -> None:
    """Set `revenue` in `rows` from whichever amounts they have, and add to `notes` what was left out."""
    for amount in rows.filter(["revenue", "nightly_rate"]):
        rows[amount] = _with_sign_of_income(rows[amount], export, amount)
    if "revenue" in rows and "nightly_rate" in rows:
        rows["revenue"] = _room_revenue(rows, export, notes)
    elif "revenue" in rows:
        _refuse_price_by_night(rows, export)
    elif "nightly_rate" in rows:
        rows["revenue"] = rows.nightly_rate * rows.nights * rows.rooms
    else:
        return
    lost = rows.status.isin(["cancelled", "no_show"])
    if "original_revenue" in rows:
        rows["revenue"] = rows.revenue.mask(lost & (rows.revenue.fillna(0) == 0), rows.original_revenue)
    rows["revenue"] = rows.revenue.mask(_absurd(rows, export.format))
    unpriced = rows.line[rows.revenue.isna() & ~lost & rows.unreadable.isna()]
    if len(unpriced) and len(unpriced) < len(rows):
        notes.append(
            f"These lines have no price that can be right, and count without one: {listing(unpriced)}."
        )


def _with_sign_of_income(amounts: pd.Series, export: Export, field: str) -> pd.Series:
    """A ledger writes income as a credit, with a minus. A few such amounts are refunds."""
    negative, priced = (amounts < 0).sum(), (amounts.abs() > 0).sum()
    is_sure = priced >= STAYS_TO_JUDGE_BY
    are_credits = is_sure and negative >= MOST * priced
    return (
        -amounts
        if export.format.settled(f"{export.title(field)} is a credit", are_credits, is_sure)
        else amounts
    )


def _absurd(rows: pd.DataFrame, known: Format) -> pd.Series:
    """A property with too few rows to have a usual rate, as in a day's changes, goes by earlier files."""
    rates = rows.revenue.abs() / (rows.nights.clip(lower=1) * rows.rooms.clip(lower=1))
    keys = [rows[name] for name in ("property", "currency") if name in rows]
    groups = rates.where(rates > 0).groupby(keys, dropna=False)
    usual, is_sure = groups.quantile(0.5, interpolation="lower"), groups.count() > FEW_ROWS
    earlier = known.highest_rate
    if is_sure.any():
        known.highest_rate = max(float(f"{usual[is_sure].max():.1g}"), earlier or 0)
    usual = usual.where(is_sure, usual.clip(upper=earlier))
    return (rates > ABSURD_MULTIPLE * usual.to_numpy()[groups.ngroup()]) | (rates >= ABSURD_AMOUNT)


def _refuse_price_by_night(rows: pd.DataFrame, export: Export) -> None:
    """A column called `Price` may be that of the stay or of a night."""
    title, answers = export.title("revenue"), export.format.answers
    question = f"{title} is the price of a stay"
    if "revenue" in export.stated or name_key(title) not in usual_headings("price", vague=True):
        return
    if question in answers or (rows.revenue > 0).sum() < STAYS_TO_JUDGE_BY:
        return
    if growth_with(rows.revenue, rows.nights) < 0.3:
        raise RefusedFileError(
            f'its column "{title}" does not grow with the length of a stay. Add columns.nightly_rate = '
            f'"{title}" if it is the price of one night, or columns.revenue = "{title}" if of the whole stay.'
        )
    answers[question] = True


def _room_revenue(rows: pd.DataFrame, export: Export, notes: list[str]) -> pd.Series:
    """A total beside a nightly rate is more exact if they agree. Otherwise it holds more than the rooms."""
    by_rate = rows.nightly_rate * rows.nights * rows.rooms
    excesses = rows.revenue / by_rate.where(by_rate > 0) - 1
    excess, total, rate = excesses.median(), export.title("revenue"), export.title("nightly_rate")
    is_sure = excesses.count() >= STAYS_TO_JUDGE_BY
    if not export.format.settled(f"{total} differs from {rate}", abs(excess) > EXTRAS_SHARE, is_sure):
        return rows.revenue
    if "revenue" not in export.stated and name_key(total) in usual_headings("revenue", vague=True):
        notes.append(f'Revenue is the nights at "{rate}". For "{total}", add columns.revenue = "{total}".')
        return by_rate
    if excess > EXTRAS_SHARE:
        notes.append(
            f'Revenue is "{total}", which is {excess:.0%} above the nights at "{rate}", as with meals or '
            'tax. For the rooms alone, add columns.revenue = "".'
        )
    return rows.revenue
