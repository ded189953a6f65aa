"""Why a year's figure changed."""

from datetime import date

import numpy as np
import pytest
from support.outlooks import markets, overrides_of, panel_of, predicted, steady_outlook

from guestcast.contracts import Edition
from guestcast.outlook.publishing import finish
from guestcast.settings.outlook import Publishing

CAUSES = ["new_actuals", "revisions", "model_change", "overrides"]


def edition(outlook, overrides=None, previous=None, **settings):
    stored = previous and Edition("earlier", previous.origin, previous.forecast.rows, previous.actuals)
    return finish(outlook, Publishing(**settings), overrides, stored, date(2025, 10, 20))


def test_each_cause_gets_its_own_share():
    earlier = edition(steady_outlook(), overrides_of(("A", "2025-10", "2025-12", "add", 7)))
    later = steady_outlook({"A": 101, "B": 300}, {"A": 120, "B": 330}, origin="2025-10")
    bridge = edition(later, overrides_of(("A", "2025-12", "2025-12", "add", 50)), earlier).tables["bridge"]
    years = bridge[bridge.series == "A"].set_index("period")[["previous_forecast", *CAUSES, "forecast"]]
    assert years.loc["2025"].tolist() == [1251, 101 - 117, 9, 20, 50 - 14, 1300]
    assert years.loc["2024"].tolist() == [1200, 0, 12, 0, 0, 1212]
    assert years.index.tolist() == ["2023", "2024", "2025", "2026"]


@pytest.mark.parametrize("months_later", [-2, 0, 1, 7])
def test_the_causes_sum_to_the_change_in_the_published_years(months_later):
    wide = markets({"A": 900, "B": 500, "hidden": 300}, months=70)
    wide = wide.assign(Total=wide.sum(axis=1)).drop(columns="hidden")
    old, new = wide[:56].copy(), (wide[: 56 + months_later] * 1.01).round()
    old.iloc[-3:, 1] = new.iloc[-1:, 1] = np.nan
    earlier = edition(
        predicted(panel_of(old), 24),
        overrides_of(("Total", "2025-01", "2027-01", "percent", 5)),
        fiscal_year_start=7,
    )
    later = edition(predicted(panel_of(new), 24), None, earlier, fiscal_year_start=7)
    bridge = later.tables["bridge"].set_index(["series", "period"])
    np.testing.assert_allclose(bridge[CAUSES].sum(axis=1), bridge.difference, atol=1e-8)
    this_year = bridge.xs("2025/26", level="period")
    for outlook, column in ((earlier, "previous_forecast"), (later, "forecast")):
        published = outlook.tables["periods"].query("period == '2025/26'").set_index("series").forecast
        assert this_year[column].to_dict() == pytest.approx(published.to_dict())
    assert this_year.difference.drop("Total").sum() == pytest.approx(this_year.difference.Total, abs=20)
