import math
from datetime import date

import pytest

from guestcast.notation import PLAIN, Notation, Unit

DOLLARS, SHARE, RATE = Unit("USD"), Unit("share", True), Unit("EUR per room night", True)
write = Notation()


@pytest.mark.parametrize(
    ("value", "unit", "full", "rounded", "signed"),
    [
        (2_900_552.4, PLAIN, "2,900,552", "2.9 million", "+2,900,552"),
        (999_700, PLAIN, "999,700", "1 million", "+999,700"),
        (440_123_456, DOLLARS, "$440 million", "$440 million", "+$440 million"),
        (-17_716_050_000, DOLLARS, "−$17.7 billion", "−$17.7 billion", "−$17.7 billion"),
        (12_345_678_901, PLAIN, "12.3 billion", "12.3 billion", "+12.3 billion"),
        (440.1, Unit.of("spending", "million dollars"), "$440 million", "$440 million", "+$440 million"),
        (12.3456, Unit.of("arrivals", "thousand persons"), "12,346", "12,300", "+12,346"),
        (12_312, Unit("CHF"), "CHF\xa012,312", "CHF\xa012,300", "+CHF\xa012,312"),
        (-12_312, PLAIN, "−12,312", "−12,300", "−12,312"),
        (0.25, Unit("all nights"), "0.25", "0.25", "+0.25"),
        (-1e-9, DOLLARS, "$0", "$0", "$0"),
        (0.7346, SHARE, "73.5%", "73.5%", "+73.5 pts"),
        (65.3, Unit("percent", True), "65.3%", "65.3%", "+65.3 pts"),
        (104.349, RATE, "€104.35", "€104.35", "+€104.35"),
        (18_432.4, RATE, "€18,432", "€18,400", "+€18,432"),
        (math.nan, SHARE, "–", "–", "–"),
    ],
)
def test_figures_read_as_people_write_them(value, unit, full, rounded, signed):
    assert [how(value, unit) for how in (write.figure, write.rounded, write.signed)] == [
        full,
        rounded,
        signed,
    ]


@pytest.mark.parametrize(
    ("now", "before", "unit", "growth"),
    [
        (110, 100, PLAIN, "+10.0%"),
        (99.99, 100, PLAIN, "0.0%"),
        (3534, 100, PLAIN, "+3,434%"),
        (3_791_937, 1, PLAIN, "–"),
        (5, 0, PLAIN, "–"),
        (5, math.nan, PLAIN, "–"),
        (0.6, 0.8, SHARE, "−20.0 pts"),
    ],
)
def test_growth(now, before, unit, growth):
    assert write.growth(now, before, unit) == growth


def test_no_chance_is_called_certain():
    assert [write.chance(share) for share in (0, 0.46, 1)] == ["under 1%", "46%", "over 99%"]


def test_an_interval_names_its_scale_once():
    assert write.interval(8.7e6, 8.97e6, DOLLARS) == "$8.7 to $8.97 million"
    assert write.interval(9.5e8, 1.1e9) == "950 million to 1.1 billion"


@pytest.mark.parametrize(
    ("locale", "written"),
    [
        (None, ["1,234,567", "€440 million", "+2.5%", "1 September 2027", "Sep 2027"]),
        ("de", ["1.234.567", "440 Millionen\xa0€", "+2,5\xa0%", "1. September 2027", "Sept. 2027"]),
        ("tr", ["1.234.567", "€440 milyon", "+%2,5", "1 Eylül 2027", "Eyl 2027"]),
        ("ja", ["1,234,567", "€4.4億", "+2.5%", "2027年9月1日", "2027年9月"]),
        ("en_IN", ["12,34,567", "€44\u202fcrore", "+2.5%", "1 September 2027", "Sept 2027"]),
    ],
)
def test_a_locale_sets_numbers_and_dates(locale, written):
    own, day = Notation(locale), date(2027, 9, 1)
    figures = [own.figure(1_234_567), own.figure(4.4e8, Unit("EUR")), own.growth(102.5, 100)]
    assert [*figures, own.day(day), own.month(day)] == written
