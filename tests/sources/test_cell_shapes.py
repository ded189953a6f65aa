"""The patterns that tell an export's dates and currencies take letters of any language, and no symbols."""

import pandas as pd

from guestcast.sources.bookings.fields import CURRENCY_NAME
from guestcast.sources.bookings.unknown_lists import DATE_SHAPE


def test_a_symbol_between_numbers_is_no_month():
    cells = pd.Series(["3 août 2024", "3 мая 2024", "12 \N{EN DASH} 14", "10 € 50"], dtype="str")
    assert cells.str.contains(DATE_SHAPE).tolist() == [True, True, False, False]


def test_a_currencys_name_may_have_accents():
    cells = pd.Series(["US dollar", "Kanadský dollar", "Anna Smith"], dtype="str")
    assert cells.str.fullmatch(CURRENCY_NAME).tolist() == [True, True, False]
