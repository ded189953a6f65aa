"""Which attributes of a booking go with its not arriving."""

import numpy as np
import pandas as pd

from guestcast.contracts import BOOKING_COLUMNS, KNOWN_AFTERWARDS, Book
from guestcast.hotels.booking_rows import booking_rows
from guestcast.hotels.coverage import export_dates
from guestcast.hotels.stays import dates_in

# Many systems wipe the rooms and the price of a cancelled booking, so those would only echo the outcome.
WIPED = ("rooms", "revenue", "currency")
NOT_ATTRIBUTES = (*WIPED, "property", "booking_id", "status", "available_rooms", "part")
COLUMNS = ["property", "attribute", "correlation", "rank", "known_afterwards"]


def rank_attributes(book: Book) -> pd.DataFrame:
    """Return each property's attributes ranked by their correlation with not arriving, in the past."""
    today, ranked = export_dates(book), list[tuple[str, str, float, int, bool]]()
    for name, rows in () if book.by_night else booking_rows(book):
        past = (rows["arrival"] < today.get(name, pd.Timestamp.min)).to_numpy()
        lost = rows["status"].isin(["cancelled", "no_show"]).to_numpy(float)
        found = {key: _correlation(values, lost, past) for key, values in _attributes(rows).items()}
        order = sorted((key for key in found if not np.isnan(found[key])), key=lambda key: -found[key])
        for rank, key in enumerate(order, 1):
            ranked.append((name, key, found[key], rank, key in KNOWN_AFTERWARDS))
    return pd.DataFrame(ranked, columns=COLUMNS)


def _attributes(rows: pd.DataFrame) -> dict[str, pd.Series]:
    given = [name for name in rows if BOOKING_COLUMNS.get(name, "date") != "date"]
    return {
        "lead_time": (rows["arrival"] - dates_in(rows, "booked_on")).dt.days,
        "nights": (rows["departure"] - rows["arrival"]).dt.days,
        **{name: rows[name] for name in given if name not in NOT_ATTRIBUTES},
    }


def _correlation(values: pd.Series, lost: np.ndarray, past: np.ndarray) -> float:
    """Pearson's, unsigned. For a label it is that of each value's indicator, averaged by frequency."""
    numeric = pd.api.types.is_numeric_dtype(values)
    numbers = values.to_numpy(float, na_value=np.nan) if numeric else pd.factorize(values)[0]
    present = past & (~np.isnan(numbers) if numeric else numbers >= 0)
    numbers, lost = numbers[present], lost[present]
    if not len(numbers) or np.ptp(numbers) == 0 or np.ptp(lost) == 0:
        return np.nan
    if numeric:
        return abs(np.corrcoef(numbers, lost)[0, 1])
    share = np.bincount(numbers) / len(numbers)
    covariance = np.bincount(numbers, lost - lost.mean()) / len(numbers)
    return float(np.abs(covariance) @ np.sqrt(share / (1 - share)) / lost.std())
