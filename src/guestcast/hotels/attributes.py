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
    """Return each property's attributes by their correlation with cancelling or not showing, over past arrivals."""
    today = export_dates(book)
    frames = [pd.DataFrame(columns=COLUMNS)]
    for name, rows in () if book.by_night else booking_rows(book).groupby("property", observed=True):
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
    present = values.notna().to_numpy()
    values, lost = values[present], lost[present]
    if values.nunique() < 2 or lost.std() == 0:
        return np.nan
    if pd.api.types.is_numeric_dtype(values):
        return abs(np.corrcoef(values.to_numpy(float), lost)[0, 1])
    codes, _ = pd.factorize(values)
    share = np.bincount(codes) / len(codes)
    covariance = np.bincount(codes, lost - lost.mean()) / len(codes)
    return float(share @ np.abs(covariance / np.sqrt(share * (1 - share)) / lost.std()))
