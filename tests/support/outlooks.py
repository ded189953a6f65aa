"""Small panels and outlooks for the tests of totals, periods, overrides and scenarios."""

import numpy as np
import pandas as pd

from guestcast.arrivals.kind import Arrivals
from guestcast.contracts import DRAWS, QUANTILES, Forecast, Outlook, Panel
from guestcast.forecasting.quantiles import rows_from_paths
from guestcast.hierarchy.structure import find_hierarchy
from guestcast.settings.source import Source
from guestcast.source_kind import Context


def markets(sizes, months=60, seed=0):
    """Seasonal, noisy whole numbers, one column per market."""
    random = np.random.default_rng(seed)
    index = pd.date_range("2021-01-01", periods=months, freq="MS")
    season = np.sin(np.arange(months)[:, None] * np.pi / 6 + random.uniform(0, 2, len(sizes)))
    values = np.array(list(sizes.values())) * np.exp(0.3 * season + random.normal(0, 0.08, season.shape))
    return pd.DataFrame(values.round(), index, list(sizes))


def panel_of(wide, dimensions=None):
    """From one column per series. With `dimensions`, each name is their values joined by ' / '."""
    rows = wide.rename_axis("month").reset_index().melt("month", var_name="series").dropna()
    rows = rows.assign(measure="arrivals", flag=pd.Series(dtype="str")).reset_index(drop=True)
    table = dimensions and pd.DataFrame(
        [[name, *name.split(" / ")] for name in wide], columns=["series", *dimensions]
    )
    return Panel(rows[["series", "measure", "month", "value", "flag"]], table)


def measured_panel(tables, measures=None):
    """From a table of markets for each measure."""
    rows = [panel_of(wide).observations.assign(measure=measure) for measure, wide in tables.items()]
    return Panel(pd.concat(rows, ignore_index=True), measures=measures or {})


def parents(hierarchy):
    return hierarchy.series.set_index("series").parent.dropna().to_dict()


def leaves(hierarchy):
    return set(hierarchy.series.series[hierarchy.series.is_leaf])


def by_month(rows, column):
    return rows.pivot(index="month", columns="series", values=column)


def predicted(panel, horizon=12, **settings):
    source = Source(model="seasonal_naive", **settings)
    arrivals = Arrivals(panel, source)
    return arrivals.predict(arrivals.fit(), horizon, Context())


def finished(panel, overrides=None, horizon=12, baseline=None, **settings):
    arrivals, context = (
        Arrivals(panel, Source(model="seasonal_naive", **settings)),
        Context(overrides=overrides, baseline=baseline),
    )
    model = arrivals.fit()
    return arrivals.finish(arrivals.predict(model, horizon, context), model, horizon, context)


def figures(outlook, month, column="forecast"):
    """One month's forecasts, by series and measure."""
    rows = outlook.forecast.rows
    return rows[rows.month == pd.Timestamp(month)].pivot(index="series", columns="measure", values=column)


def steady_outlook(actual=None, ahead=None, origin="2025-09", horizon=15):
    """A, B and their Total, steady since 2023. A's draws run from half to 1.5 times its figure."""
    actual, ahead = actual or {"A": 100, "B": 300}, ahead or {"A": 110, "B": 330}
    history = pd.DataFrame(actual, pd.date_range("2023-01", origin, freq="MS"), dtype=float)
    hierarchy = find_hierarchy(panel_of(history), Source(totals={"Total": ["A", "B"]}))
    months = pd.date_range(history.index[-1], periods=horizon + 1, freq="MS")[1:]
    keys = pd.MultiIndex.from_product([["A", "B", "Total"], months], names=["series", "month"]).to_frame(
        index=False
    )
    spread = 0.5 + (np.arange(DRAWS) + 0.5) / DRAWS
    draws = np.array(
        [ahead["A"] * spread, np.full(DRAWS, ahead["B"]), ahead["A"] * spread + ahead["B"]], np.float32
    )
    paths = draws.repeat(horizon, axis=0)
    figures = np.repeat([ahead["A"], ahead["B"], ahead["A"] + ahead["B"]], horizon).astype(float)
    rows = rows_from_paths(keys.assign(measure="arrivals", model="steady", forecast=figures), paths)
    origin = history.index[-1].date()
    return Outlook(origin, Forecast(rows, paths), hierarchy.actuals, hierarchy.series, hierarchy.parts)


def overrides_of(*lines):
    """Each line is series, first month, last month, kind and value, then perhaps a dict of other columns."""
    rows = [
        {"line": number, "measure": None, "author": "Analyst", "reason": "New route", "expires_on": pd.NaT}
        | {"series": series, "first_month": pd.Timestamp(first), "last_month": pd.Timestamp(last)}
        | {"kind": kind, "value": float(value)}
        | (more[0] if more else {})
        for number, (series, first, last, kind, value, *more) in enumerate(lines, 2)
    ]
    return pd.DataFrame(rows)


def assert_adds_up(outlook, rows=None):
    """Every total, over its leaves and over its children, with the actuals of those that have reported."""
    rows = outlook.forecast.rows if rows is None else rows
    forecasts = by_month(rows, "forecast")
    figures = forecasts.combine_first(by_month(outlook.actuals, "value")).loc[forecasts.index].fillna(0)
    for pairs in (outlook.parts[["total", "leaf"]], outlook.series[["parent", "series"]].dropna()):
        for total, parts in pairs.groupby(pairs.columns[0])[pairs.columns[1]]:
            if total in forecasts:
                ahead = forecasts[total].notna()
                np.testing.assert_allclose(
                    figures.loc[ahead, parts].sum(axis=1), forecasts[total][ahead], atol=1e-6
                )
    bounds = rows[[name for name in QUANTILES if name in rows]].to_numpy()
    assert (bounds >= 0).all() and (np.diff(bounds, axis=1) >= 0).all()
    assert rows.forecast.between(rows.p10, rows.p90).all()
