"""Each forecast as a sum of components, and the bridge's split by them."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
from support.outlooks import finished, markets, measured_panel, overrides_of, steady_outlook

from guestcast.contracts import MONTH_KEY, Edition
from guestcast.outlook.components import of_product, of_quotient
from guestcast.outlook.publishing import finish
from guestcast.settings.outlook import Publishing


def test_the_effects_add_up_for_totals_late_markets_linked_measures_and_ratios():
    arrivals = markets({"A": 900, "B": 500, "hidden": 300})
    arrivals = arrivals.assign(Total=arrivals.sum(axis=1)).drop(columns="hidden")
    arrivals.iloc[-2:, 1] = np.nan
    outlook = finished(
        measured_panel({"arrivals": arrivals, "spending": (arrivals * 3.3)[:-3]}),
        overrides_of(("A", "2026-03", "2026-05", "percent", 20)),
        horizon=60,
        assumptions=[{"growth_percent": 2}],
    )
    table, rows = outlook.tables["components"], outlook.forecast.rows.set_index(MONTH_KEY)
    np.testing.assert_allclose(table.groupby(MONTH_KEY).effect.sum()[rows.index], rows.forecast, rtol=1e-12)
    assert {"adding up", "assumptions", "overrides"} <= set(table.component)
    july = (
        table.query("measure == 'arrivals' and month.dt.month == 7")
        .groupby(["component", "series"])
        .effect.sum()
    )
    assert july["season", "Total"] == pytest.approx(july["season"].drop("Total").sum())
    overridden = table[table.component == "overrides"]
    assert set(overridden.series) == {"A", "Total"} and overridden.month.nunique() == 3
    assert outlook.tables["periods"].period.max() == "2030-Q4"


def test_a_product_and_a_quotient_credit_each_component_with_its_own_part():
    visitors, rate = np.array([[100.0, 20, 0]]), np.array([[10.0, 0, 2]])
    assert of_product(visitors, rate).tolist() == [[1000, 220, 220]]
    assert of_quotient(np.array([[1000.0, 200, 240]]), visitors).tolist() == [[10, 0, 2]]


def edition(level, seats, previous=None, overrides=None):
    outlook = steady_outlook(ahead={"A": level + seats, "B": 330})
    driven = seats * (outlook.forecast.rows.series != "B")
    split = pd.DataFrame({"level": outlook.forecast.rows.forecast - driven, "driver: seats": driven})
    outlook = replace(outlook, forecast=replace(outlook.forecast, components=split))
    stored = previous and Edition(
        "earlier", previous.origin, previous.forecast.rows, previous.actuals, previous.tables
    )
    return finish(outlook, Publishing(), overrides, stored, date(2025, 10, 20))


def changes(outlook):
    rows = outlook.tables["bridge_components"].query("series == 'Total' and period == '2026'")
    return dict(zip(rows.component, rows.change, strict=True))


def test_the_models_change_is_split_by_component_and_leaves_overrides_out():
    earlier = edition(100, 10, overrides=overrides_of(("A", "2026-02", "2026-02", "add", 7)))
    assert changes(edition(103, -5, earlier)) == pytest.approx({"level": 36, "driver: seats": -180})


def test_it_stays_whole_where_the_earlier_edition_has_no_components():
    assert changes(edition(103, -5, replace(edition(100, 10), tables={}))) == pytest.approx({"model": -144})


def test_an_override_that_has_left_the_file_is_listed_with_what_it_added():
    kept, gone = ("A", "2026-01", "2026-01", "add", 7), ("B", "2026-02", "2026-03", "percent", 10)
    earlier = edition(100, 10, overrides=overrides_of(gone, kept))
    dropped = edition(100, 10, earlier, overrides_of(kept)).tables["dropped_overrides"]
    assert dropped.series.tolist() == ["B", "B"] and dropped.effect.tolist() == pytest.approx([33, 33])
    assert len(edition(100, 10, earlier).tables["dropped_overrides"]) == 3


def test_a_ratios_change_is_split_through_its_parts():
    arrivals = markets({"A": 900})
    panel = measured_panel({"arrivals": arrivals, "nights": 4 * arrivals})
    earlier = finished(panel)
    stored = Edition("earlier", earlier.origin, earlier.forecast.rows, earlier.actuals, earlier.tables)
    longer = {"series": "A", "measure": "length_of_stay", "growth_percent": 10, "start": "2026-01"}
    table = finished(panel, baseline=stored, assumptions=[longer]).tables["bridge_components"]
    stay = table[table.measure == "length_of_stay"]
    assert dict(zip(stay.component, stay.change, strict=True)) == pytest.approx({"assumptions": 0.4})
