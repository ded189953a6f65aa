"""Forecasts that add up."""

import numpy as np
import pandas as pd
import pytest
from support.outlooks import assert_adds_up, by_month, markets, panel_of, predicted

from guestcast import models
from guestcast.arrivals.kind import Arrivals
from guestcast.contracts import DRAWS, SERIES_KEY, Forecast
from guestcast.forecasting.quantiles import rows_from_paths
from guestcast.hierarchy.reconciliation import reconcile
from guestcast.hierarchy.structure import find_hierarchy
from guestcast.settings.source import Source
from guestcast.source_kind import Context


def test_a_panel_with_no_total_keeps_the_models_own_figures():
    panel, source = panel_of(markets({"A": 100, "B": 700})), Source(model="seasonal_naive")
    own = models.predict(models.fit(panel, source), panel, 12, source)
    pd.testing.assert_frame_equal(predicted(panel).forecast.rows, own.rows)


def test_a_series_outside_the_hierarchy_keeps_its_median():
    outlook = predicted(panel_of(markets({"A": 100, "B": 700, "C": 50})), totals={"AB": ["A", "B"]})
    outside = outlook.forecast.rows.query("series == 'C'")
    assert outside.forecast.tolist() == outside.p50.tolist()
    assert_adds_up(outlook)


@pytest.mark.parametrize("seed", range(6))
def test_ragged_new_empty_and_holed_series_add_up(seed):
    random = np.random.default_rng(seed)
    names = [
        f"{region} / {region}{n} / {why}" for region in "NS" for n in range(3) for why in ("Fun", "Work")
    ]
    wide = markets(dict(zip(names, random.lognormal(3, 3, len(names)), strict=True)), seed=seed)
    late, later, new, zero, ended, holed = random.permutation(names)[:6]
    wide.loc["2025-11":, late] = wide.loc["2025-06":, later] = wide.loc[:"2025-10", new] = np.nan
    wide.loc["2023-01":, ended] = np.nan
    wide[zero], wide[holed] = 0.0, wide[holed].where(np.arange(len(wide)) % 2 == 1)
    outlook = predicted(panel_of(wide, ["region", "market", "purpose"]))
    rows = outlook.forecast.rows
    assert_adds_up(outlook, rows[rows.month > "2025-11"])
    assert ended not in set(rows.series) and rows.forecast[rows.series == zero].max() < 1e-6
    assert rows.groupby("series").month.max().eq("2026-12-01").all()


def test_late_markets_share_what_the_published_total_leaves_them():
    wide = markets({"A": 900, "B": 500, "C": 300})
    wide.loc["2025-11":, ["B", "C"]] *= 2
    shown = wide.assign(Total=wide.sum(axis=1))
    shown.loc["2025-11":, ["B", "C"]] = np.nan
    outlook = predicted(panel_of(shown))
    gap = by_month(outlook.forecast.rows, "forecast").loc[:"2025-12"]
    np.testing.assert_allclose(gap.B + gap.C, (wide.B + wide.C)["2025-11":], rtol=1e-8)
    assert_adds_up(outlook)


def test_a_totals_interval_allows_for_how_its_parts_move_together():
    def width_over_parts(together):
        noise = np.random.default_rng(0).normal(0, 0.1, (96, 1 if together else 16))
        values = (1000 * np.exp(noise + np.zeros(16))).round()
        wide = pd.DataFrame(values, pd.date_range("2018", periods=96, freq="MS")).add_prefix("M")
        rows = predicted(panel_of(wide), totals={"Total": ["*"]}).forecast.rows
        widths = by_month(rows.assign(width=rows.p90 - rows.p10), "width").mean()
        return widths.Total / widths.drop("Total").sum()

    assert width_over_parts(together=True) > 0.9
    assert 0.18 < width_over_parts(together=False) < 0.35


def test_every_path_adds_up():
    wide = markets({"A": 900, "B": 5, "hidden": 300})
    forecast = predicted(panel_of(wide.assign(Total=wide.sum(axis=1)).drop(columns="hidden"))).forecast
    paths = {name: forecast.paths[rows] for name, rows in forecast.rows.groupby("series").indices.items()}
    np.testing.assert_allclose(paths["A"] + paths["B"] + paths["Rest of Total"], paths["Total"], rtol=1e-6)


def test_the_remote_chance_of_a_reopening_stays_out_of_the_figures():
    wide = markets({"A": 900, "B": 300})
    hierarchy = find_hierarchy(panel_of(wide.assign(Total=wide.sum(axis=1))), Source())
    # Closed in seven futures out of ten, and otherwise a hundred times as busy.
    futures = np.where(np.arange(DRAWS) < 0.7 * DRAWS, 1, 100)
    paths = np.outer([9, 3, 12], futures).astype(np.float32)
    keys = hierarchy.series[SERIES_KEY].assign(month=pd.Timestamp("2026-01-01"), model="")
    rows = reconcile(Forecast(rows_from_paths(keys, paths), paths), hierarchy).rows
    assert rows.forecast.tolist() == pytest.approx([9, 3, 12])
    assert rows.p90.tolist() == pytest.approx([900, 300, 1200])


def test_a_remainder_that_has_gone_is_not_forecast_to_return():
    wide = markets({"A": 9000, "B": 5000, "C": 3000})
    shown = wide.assign(Total=wide.sum(axis=1), C=wide.C["2024-07":])
    outlook = predicted(panel_of(shown))
    assert outlook.forecast.rows.query("series == 'Rest of Total'").upper_95.max() < 1e-6
    assert_adds_up(outlook)


def test_the_published_total_wins_over_parts_that_exceed_it():
    wide = markets({"A": 9000, "B": 5000, "C": 3000})
    wide["Total"] = (wide.sum(axis=1) * 0.96).round()
    alone = predicted(panel_of(wide[["Total"]])).forecast.rows.forecast.sum()
    outlook = predicted(panel_of(wide))
    assert by_month(outlook.forecast.rows, "forecast").Total.sum() == pytest.approx(alone, rel=0.005)
    assert_adds_up(outlook)


@pytest.mark.parametrize(
    ("series", "factor", "summed"),
    [("B", 0, False), ("B", 0, True), ("B", 10, False), ("B", 10, True), ("Total", 10, False)],
)
def test_a_mistake_in_the_last_month_moves_neither_its_total_nor_the_other_markets(series, factor, summed):
    def next_quarter(wide):
        source = Source(totals={"Total": list("ABCD")})
        rows = Arrivals(panel_of(wide), source).predict(models.pretrained(source), 3, Context()).forecast.rows
        return rows.groupby("series").forecast.sum()[[*"ABCD", "Total"]].tolist()

    clean = markets({"A": 30_000, "B": 20_000, "C": 10_000, "D": 5_000})
    clean["Total"] = clean.sum(axis=1)
    mistaken = clean.copy()
    mistaken.loc["2025-12", series] *= factor
    if summed:
        mistaken["Total"] = mistaken[list("ABCD")].sum(axis=1)
    assert next_quarter(mistaken) == pytest.approx(next_quarter(clean), rel=0.03)
