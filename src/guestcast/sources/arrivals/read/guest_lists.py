"""Refusing a list of guests, which has names, dates and figures as a table of statistics does."""

import pandas as pd

from guestcast.errors import RefusedFileError
from guestcast.vocabulary import Words

PERSON = Words(whole="guest|customer|client|passenger|visitor|travell?er|name|gast|cliente|huesped|nom")
FEWEST_NAMES, MANY_NAMES = 5, 20
ONE_OFF_SHARE, FULL_NAME_SHARE = 0.7, 0.9
# A statistic's newest figures may be a month or two apart, but no more.
SCATTERED_MONTHS = 4
LONGEST_USUAL_STAY, USUAL_QUANTILE = 31, 0.9


def refuse_one_off_names(rows: pd.DataFrame, key_titles: list[str]) -> None:
    """Refuse rows whose series each appear once, as guests do and markets do not."""
    if len(rows) > SCATTERED_MONTHS * 12 * (int(rows.place.max()) + 1):
        return
    months = rows.groupby("series").month.nunique()
    if len(months) < FEWEST_NAMES or (months <= 1).mean() < ONE_OFF_SHARE:
        return
    are_people = any(map(PERSON, key_titles)) or (
        len(months) >= MANY_NAMES and months.index.str.contains(r"^\S+ \S+|@").mean() > FULL_NAME_SHARE
    )
    are_stays = rows.groupby("measure").value.quantile(USUAL_QUANTILE).fillna(0).min() <= LONGEST_USUAL_STAY
    if rows.month.nunique() >= SCATTERED_MONTHS or (are_people and are_stays):
        raise RefusedFileError(  # nothing is quoted, since this message is stored, published and sent
            "nearly every name in it has a single month, as in a list of guests. Take it out of the inbox, "
            'and give monthly totals by market. Reservations go to a source with kind = "bookings".'
        )
