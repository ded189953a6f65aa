"""Carry overrides from the monthly forecast into the tables of pace and nights, so that all three agree."""

from dataclasses import replace

import pandas as pd

from guestcast.contracts import MONTH_KEY, Outlook

NIGHTLY_COLUMNS = {"room_nights": "forecast", "arrivals": "arrivals", "revenue": "revenue"}


def with_overrides_in_tables(outlook: Outlook) -> Outlook:
    if "overrides" not in outlook.tables:
        return outlook
    rows = outlook.forecast.rows.set_index(MONTH_KEY)
    changes = rows["forecast"] - rows["model_forecast"]
    pace, nights = outlook.tables["pace"], outlook.tables["daily_outlook"]
    tables = {"pace": _moved(pace, _change_for(pace, changes)), "daily_outlook": _nights(nights, changes)}
    return replace(outlook, tables=outlook.tables | tables)


def _nights(nights: pd.DataFrame, changes: pd.Series) -> pd.DataFrame:
    """Added rooms go, with their arrivals and revenue, to nights that have room. All else is pro rata."""
    night = nights["night"]
    keys = pd.DataFrame(
        {"series": nights["property"], "month": night - pd.to_timedelta(night.dt.day - 1, "D")}
    )
    months = [keys["series"], keys["month"]]
    # The table may end within a month, whose later nights take their share of the change.
    listed = night.groupby(months).transform("size")
    share = listed / (night.dt.days_in_month - night.dt.day.groupby(months).transform("min") + 1)
    monthly = {name: share * _change_for(keys.assign(measure=name), changes) for name in NIGHTLY_COLUMNS}
    free = (nights["available_rooms"] - nights["forecast"]).clip(lower=0)
    moves = {}
    for measure, column in NIGHTLY_COLUMNS.items():
        weights = nights[column].mask((monthly[measure] > 0) & (monthly["room_nights"] > 0), free) + 1e-9
        move = monthly[measure] * weights / weights.groupby(months).transform("sum")
        moves[column] = move.clip(lower=-nights[column])
    rooms = moves.pop("forecast")
    moved = _moved(nights, rooms)
    # As in the monthly figures, a cut scales the range and an increase shifts it.
    kept = (moved["forecast"] / nights["forecast"]).clip(upper=1).fillna(1)
    low, high = (nights[end] * kept + rooms.clip(lower=0) for end in ("p10", "p90"))
    return moved.assign(
        p10=low,
        p90=high.clip(upper=nights["available_rooms"]).clip(lower=moved["forecast"]),
        occupancy=moved["forecast"] / nights["available_rooms"].where(nights["available_rooms"] > 0),
        **{column: nights[column] + move for column, move in moves.items()},
    )


def _change_for(rows: pd.DataFrame, changes: pd.Series) -> pd.Series:
    return changes.reindex(pd.MultiIndex.from_frame(rows[MONTH_KEY])).fillna(0).set_axis(rows.index)


def _moved(rows: pd.DataFrame, change: pd.Series) -> pd.DataFrame:
    """A change is to the bookings still to come. A cut that goes beyond them is expected to cancel."""
    to_come = change.clip(lower=-rows["still_to_come"].clip(lower=0))
    return rows.assign(
        forecast=(rows["forecast"] + change).clip(lower=0),
        still_to_come=rows["still_to_come"] + to_come,
        expected_cancellations=rows["expected_cancellations"] + to_come - change,
    )
