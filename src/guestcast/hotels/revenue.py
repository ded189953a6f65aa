"""One property's revenue made fit to add up: in one currency, and with a price on each stay to come."""

import numpy as np
import pandas as pd

from guestcast.hotels.stays import CHECKED_IN, rooms_in


def in_one_currency(
    name: str, rows: pd.DataFrame, rates: dict[str, float]
) -> tuple[pd.DataFrame, str | None, tuple[str, ...]]:
    """Return a property's rows, their currency and any note.

    Revenue is converted where `rates` are given, and left out where it would be added across currencies.
    """
    if "currency" not in rows or "revenue" not in rows:
        return rows, None, ()
    used = sorted(rows["currency"][rows["revenue"].fillna(0) != 0].dropna().unique())
    if used and set(used) <= set(rates):
        rate = rows["currency"].map(rates).astype(float).fillna(rates[used[0]] if len(used) == 1 else 1)
        reporting = next((code for code, worth in rates.items() if worth == 1), None)
        return rows.assign(revenue=rows["revenue"] * rate), reporting, ()
    if len(used) <= 1:
        return rows, next(iter(used), None), ()
    example = ", ".join(
        f"{code} = {rates.get(code, '...' if place else 1)}" for place, code in enumerate(used)
    )
    note = (
        f"{name} has revenue in {' and '.join(used)}, which cannot be added up, so it is left out. "
        f"Set `exchange_rates = {{ {example} }}`."
    )
    return rows.drop(columns="revenue"), None, (note,)


def with_expected_prices(
    name: str, rows: pd.DataFrame, today: pd.Timestamp
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """Return the rows with last year's rate of their month on unpriced stays to come and cancellations.

    Some systems price a stay only when it is over, and some wipe the price of a cancelled one.
    """
    if "revenue" not in rows:
        return rows, ()
    revenue = rows["revenue"].to_numpy(float, na_value=np.nan)
    paid = np.nan_to_num(revenue) != 0
    if paid.all():
        return rows, ()
    coming = ((rows["status"] == "confirmed") & (rows["arrival"] >= today)).to_numpy()
    # Treat zero prices as complimentary, or as missing where most are zero.
    to_come, wiped = (
        among & (np.isnan(revenue) if 2 * paid[among].sum() >= among.sum() else ~paid)
        for among in (coming, (rows["status"] == "cancelled").to_numpy())
    )
    unpriced = to_come | wiped
    recent = paid & rows["status"].isin(CHECKED_IN) & (rows["arrival"] >= today - pd.DateOffset(years=1))
    if not unpriced.any() or not recent.any():
        return rows, ()
    nights = (rooms_in(rows) * (rows["departure"] - rows["arrival"]).dt.days).clip(lower=1)
    month, earned = rows["arrival"].dt.month, rows["revenue"][recent]
    rates = earned.groupby(month).sum() / nights[recent].groupby(month).sum()
    expected = nights * month.map(rates).fillna(earned.sum() / nights[recent].sum())
    note = f"{name}: {to_come.sum():,} of the stays to come have no price, and count at last year's rates."
    return rows.assign(revenue=rows["revenue"].mask(unpriced, expected)), (note,) if to_come.any() else ()
