"""Which attributes of a booking go with its not arriving."""

import numpy as np
import pandas as pd

from guestcast.contracts import BOOKING_COLUMNS, KNOWN_AFTERWARDS, Book
from guestcast.hotels.booking_rows import booking_rows
from guestcast.hotels.coverage import export_dates
from guestcast.hotels.stays import dates_in

# Many systems wipe the rooms and the price of a cancelled booking, so those would only echo the outcome.
NOT_ATTRIBUTES = (
    "property",
    "booking_id",
    "status",
    "rooms",
    "revenue",
    "currency",
    "available_rooms",
    "part",
)
COLUMNS = ["property", "attribute", "correlation", "rank", "known_afterwards"]


def rank_attributes(book: Book) -> pd.DataFrame:
    """Return each property's attributes ranked by their correlation with not arriving, in the past."""
    today = export_dates(book)
    frames = [pd.DataFrame(columns=COLUMNS)]
    for name, rows in () if book.by_night else booking_rows(book):
        rows = rows[rows["arrival"] < today.get(name, pd.Timestamp.min)]
        lost = rows["status"].isin(["cancelled", "no_show"]).to_numpy(float)
        if 0 < lost.sum() < len(lost):
            strength = pd.Series(
                {key: _correlation(values, lost) for key, values in _attributes(rows).items()}
            )
            strength = strength.dropna().sort_values(ascending=False, kind="stable")
            figures = (
                name,
                strength.index,
                strength.to_numpy(),
                np.arange(len(strength)) + 1,
                strength.index.isin(KNOWN_AFTERWARDS),
            )
            frames.append(pd.DataFrame(dict(zip(COLUMNS, figures, strict=True))))
    return pd.concat(frames[1:] or frames, ignore_index=True)


def _attributes(rows: pd.DataFrame) -> dict[str, pd.Series]:
    given = [
        name for name in rows if BOOKING_COLUMNS.get(name, "date") != "date" and name not in NOT_ATTRIBUTES
    ]
    return {
        "lead_time": (rows["arrival"] - dates_in(rows, "booked_on")).dt.days,
        "nights": (rows["departure"] - rows["arrival"]).dt.days,
        **{name: rows[name] for name in given},
    }


def _correlation(values: pd.Series, lost: np.ndarray) -> float:
    """Pearson's, unsigned. For a label it is that of each value's indicator, averaged by frequency."""
    numeric = pd.api.types.is_numeric_dtype(values)
    numbers = values.to_numpy(float, na_value=np.nan) if numeric else pd.factorize(values)[0]
    present = ~np.isnan(numbers) if numeric else numbers >= 0
    numbers, lost = numbers[present], lost[present]
    if not len(numbers) or np.ptp(numbers) == 0 or np.ptp(lost) == 0:
        return np.nan
    if numeric:
        return abs(np.corrcoef(numbers, lost)[0, 1])
    share = np.bincount(numbers) / len(numbers)
    covariance = np.bincount(numbers, lost - lost.mean()) / len(numbers)
    return float(share @ np.abs(covariance / np.sqrt(share * (1 - share)) / lost.std()))
