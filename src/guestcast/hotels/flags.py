"""The nights that need a revenue manager's attention. The report's lists and the alerts share these rules."""

import pandas as pd

LIKELY = 0.5  # the chance from which a night is likely to sell out
# A night is far behind while it is this near, with under this share of last year's rooms at the same time,
# and short by at least this share of the hotel and this many rooms.
BEHIND_WITHIN_DAYS, BEHIND_RATIO, BEHIND_SHARE_OF_ROOMS, BEHIND_ROOMS = 90, 0.7, 0.15, 3
# A night that has been flagged stays so until its chance is below this, or its rooms are back to this ratio.
UNLIKELY, CAUGHT_UP_RATIO = 0.2, 0.85
KEY = ["property", "night"]


def sells_out(nights: pd.DataFrame) -> pd.Series:
    """Return which rows of `daily_outlook` are likely to sell out."""
    return nights["chance_of_selling_out"] >= LIKELY


def is_far_behind(nights: pd.DataFrame, within_days: float = BEHIND_WITHIN_DAYS) -> pd.Series:
    """Return which rows of `daily_outlook` are open, near, and far behind the same time last year."""
    held, last_year, rooms = nights["on_the_books"], nights["same_time_last_year"], nights["available_rooms"]
    is_near = (nights["night"] - nights["as_of"]).dt.days < within_days
    is_short = last_year - held >= (BEHIND_SHARE_OF_ROOMS * rooms).clip(lower=BEHIND_ROOMS)
    return is_near & (rooms > 0) & (held < BEHIND_RATIO * last_year) & is_short & ~sells_out(nights)


def flagged_nights(nights: pd.DataFrame, before: pd.DataFrame | None) -> pd.DataFrame:
    """Return KEY, `is_full` and `is_weak` of the nights that are so, or were `before` and have not cleared.

    The alerts pass over these, so that a night which hovers at a threshold is named once.
    """
    was_full, was_weak = (was_flagged(nights, before, flag) for flag in ("is_full", "is_weak"))
    caught_up = nights["on_the_books"] >= CAUGHT_UP_RATIO * nights["same_time_last_year"]
    full = sells_out(nights) | (was_full & (nights["chance_of_selling_out"] >= UNLIKELY))
    weak = is_far_behind(nights) | (was_weak & ~caught_up)
    return nights[KEY].assign(is_full=full, is_weak=weak)[full | weak]


def was_flagged(nights: pd.DataFrame, flagged: pd.DataFrame | None, flag: str) -> pd.Series:
    """Return which rows of `daily_outlook` have a flag in an earlier result of `flagged_nights`."""
    keys = [] if flagged is None else pd.MultiIndex.from_frame(flagged[KEY][flagged[flag].astype(bool)])
    return pd.Series(pd.MultiIndex.from_frame(nights[KEY]).isin(keys), nights.index)
