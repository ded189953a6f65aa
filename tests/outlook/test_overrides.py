"""People's adjustments."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from support.outlooks import (
    assert_adds_up,
    by_month,
    markets,
    overrides_of,
    panel_of,
    predicted,
    steady_outlook,
)

from guestcast.errors import RefusedFileError
from guestcast.outlook.publishing import finish
from guestcast.settings.outlook import Publishing

MAY = ("2026-05", "2026-05")


def adjusted(*lines, outlook=None):
    result = finish(outlook or steady_outlook(), Publishing(), overrides_of(*lines), None, date(2025, 10, 20))
    assert_adds_up(result)
    return result


def in_may(outlook, column="forecast"):
    return by_month(outlook.forecast.rows, column).loc["2026-05-01"].round(6).tolist()


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([("A", *MAY, "set", 50)], [50, 330, 380]),
        ([("A", *MAY, "add", 40)], [150, 330, 480]),
        ([("A", *MAY, "add", -500)], [0, 330, 330]),
        ([("Total", *MAY, "percent", -10)], [99, 297, 396]),
        ([("Total", *MAY, "set", 800)], [200, 600, 800]),
        ([("Total", *MAY, "set", 800), ("A", *MAY, "set", 50)], [50, 750, 800]),
        ([("A", *MAY, "set", 200), ("A", *MAY, "percent", 10)], [220, 330, 550]),
    ],
)
def test_totals_still_add_up_and_the_models_figure_is_kept(lines, expected):
    outlook = adjusted(*lines)
    assert in_may(outlook) == expected
    assert in_may(outlook, "model_forecast") == [110, 330, 440]
    others = outlook.forecast.rows.month != "2026-05-01"
    pd.testing.assert_frame_equal(
        outlook.forecast.rows[others].drop(columns="model_forecast"), steady_outlook().forecast.rows[others]
    )


def test_intervals_and_years_move_with_the_figure():
    assert in_may(adjusted(("A", *MAY, "add", 1000)), "p90") == pytest.approx([1154, 330, 1484])
    halved = adjusted(("A", "2026-01", "2026-12", "percent", -50))
    assert in_may(halved, "p90") == pytest.approx([77, 330, 407])
    year = halved.tables["periods"].set_index(["series", "period"]).loc[("Total", "2026")]
    assert [year.forecast, year.p90] == pytest.approx([4620, 12 * 407])


def test_a_closed_total_is_shared_out_as_in_its_history():
    assert in_may(adjusted(("Total", *MAY, "set", 1000), outlook=steady_outlook(ahead={"A": 0, "B": 0}))) == [
        250,
        750,
        1000,
    ]


def test_each_month_of_each_line_is_accounted_for():
    outlook = adjusted(
        ("A", "2025-09", "2025-10", "add", 5),
        ("B", "2026-12", "2027-01", "percent", 10, {"expires_on": pd.Timestamp("2025-10-20")}),
        ("B", *MAY, "set", 1, {"expires_on": pd.Timestamp("2025-10-19")}),
    )
    table = outlook.tables["overrides"]
    assert table.status.tolist() == ["past", "applied", "applied", "waiting", "expired"]
    assert table[["forecast_before", "forecast_after"]].dropna().round(6).to_numpy().tolist() == [
        [110, 115],
        [330, 363],
    ]
    assert in_may(outlook) == [110, 330, 440]


def test_a_late_markets_gain_comes_from_the_others_where_the_total_is_published():
    wide = markets({"A": 900, "B": 500, "C": 300})
    shown = wide.assign(Total=wide.sum(axis=1))
    shown.loc["2025-12":, ["B", "C"]] = np.nan
    outlook = adjusted(("B", "2025-12", "2025-12", "set", 100), outlook=predicted(panel_of(shown)))
    december = by_month(outlook.forecast.rows, "forecast").loc["2025-12-01"]
    assert pytest.approx([100, (wide.B + wide.C).iloc[-1] - 100]) == [december.B, december.C]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (
            [("Totl", *MAY, "add", 1)],
            'Line 2 of the overrides file names the series "Totl".*Did you mean "Total"',
        ),
        ([("A", *MAY, "add", 1, {"measure": "nights"})], 'measure "nights", but A has only arrivals'),
        ([("A", *MAY, "set", 1), ("A", *MAY, "set", 2)], "Line 3 .* sets 2026-05, as line 2 does"),
        ([("Total", *MAY, "set", 100), ("A", *MAY, "set", 150)], "Line 2 .* leave it at 150"),
    ],
)
def test_a_line_that_cannot_be_honoured_is_an_error(lines, message):
    with pytest.raises(RefusedFileError, match=message):
        adjusted(*lines)
