import math

import pytest

from guestcast.report import figures


@pytest.mark.parametrize(
    ("value", "measure", "full", "rounded", "signed"),
    [
        (2_900_552.4, "arrivals", "2,900,552", "2.90 million", "+2,900,552"),
        (999_700, "arrivals", "999,700", "1.00 million", "+999,700"),
        (123_456_789, "revenue", "123,456,789", "123 million", "+123,456,789"),
        (-12_312, "arrivals", "−12,312", "−12,300", "−12,312"),
        (40, "arrivals", "40", "40", "+40"),
        (0.25, "nights", "0.25", "0.25", "+0.25"),
        (-1e-9, "arrivals", "0", "0", "0"),
        (0.7346, "occupancy", "73.5%", "73.5%", "+73.5 pts"),
        (104.349, "adr", "104.35", "104.35", "+104.35"),
        (18_432.5, "adr", "18,432", "18,400", "+18,432"),
        (math.nan, "arrivals", "–", "–", "–"),
    ],
)
def test_figures_read_as_people_write_them(value, measure, full, rounded, signed):
    written = (write(value, measure) for write in (figures.figure, figures.rounded, figures.signed))
    assert tuple(written) == (full, rounded, signed)


@pytest.mark.parametrize(
    ("now", "before", "measure", "growth"),
    [
        (110, 100, "arrivals", "+10.0%"),
        (99.99, 100, "arrivals", "0.0%"),
        (3533.5, 100, "arrivals", "+3,434%"),
        (3_791_937, 1, "arrivals", "–"),
        (5, 0, "arrivals", "–"),
        (5, math.nan, "arrivals", "–"),
        (0.6, 0.8, "occupancy", "−20.0 pts"),
    ],
)
def test_growth(now, before, measure, growth):
    assert figures.growth(now, before, measure) == growth


def test_no_chance_is_called_certain():
    assert [figures.chance(share) for share in (0, 0.46, 1)] == ["under 1%", "46%", "over 99%"]
