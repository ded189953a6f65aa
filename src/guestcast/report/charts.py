"""The numbers behind the page's charts, packed small. The browser draws only those that are looked at."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from guestcast.contracts import SERIES_KEY
from guestcast.forecasting.history import months_between
from guestcast.notation import MISSING, Unit
from guestcast.report import nights
from guestcast.report.assumptions import scenario_subject
from guestcast.report.contents import KEY, Chapter
from guestcast.report.labels import component_name, component_order, measure_name, measure_with_unit
from guestcast.report.periods import coming_periods, listed_series

MONTHS_OF_HISTORY = 120
EPOCH = pd.Timestamp("1970-01-01")  # months are numbered from here
FAN = ["forecast", "p10", "p90", "lower_95", "upper_95"]
NIGHTLY = ["on_the_books", "same_time_last_year", "available_rooms", "forecast", "p10", "p90"]
NIGHTLY_MARKS = ["sells_out", "is_behind"]


def chart_data(chapter: Chapter) -> dict[str, Any]:
    """Return all that the page's scripts need of one source, as JSON values."""
    series = charted(chapter)
    series["unit"] = [
        chapter.units[key] for key in zip(*(series[name].tolist() for name in KEY), strict=True)
    ]
    units = list(dict.fromkeys(zip(series["measure"], series["unit"], strict=True)))
    components = sorted(chapter.components["component"].unique(), key=component_order)
    return {
        "measures": [_measure(chapter, measure, unit) for measure, unit in units],
        "components": [
            [name, component_name(name), component_name(name, capital=False)] for name in components
        ],
        "series": _series(chapter, series, units, components),
        "scenarios": _scenarios(chapter, series),
        "hotels": _hotels(chapter),
    }


def charted(chapter: Chapter) -> pd.DataFrame:
    """The shown series in the order of their charts: the headline, the lead markets, then the largest."""
    ranked = chapter.ranked[chapter.ranked["is_shown"]]
    # Level by level, small regions and remainders would come before the largest markets.
    listed = listed_series(chapter).sort_values("size", ascending=False, kind="stable")
    leads = ranked.dropna(subset="lead_rank").sort_values("lead_rank")
    first = [chapter.headline.series, *leads["series"], *([] if chapter.is_hotel else listed["series"])]
    turns = {name: turn for turn, name in enumerate(dict.fromkeys(first))}
    ranked = ranked.assign(turn=ranked["series"].map(turns).astype(float))
    return ranked.sort_values(["place", "turn"], kind="stable", ignore_index=True)


def _measure(chapter: Chapter, measure: str, unit: Unit) -> dict[str, Any]:
    """A measure in one unit. A chain's revenue may be in several."""
    before, after = chapter.notation.currency_affixes(unit)
    return {
        "key": measure,
        "name": measure_name(measure, capital=False),
        "label": measure_name(measure),
        "title": measure_with_unit(measure, unit),
        "words": measure_with_unit(measure, unit, capital=False),
        "before": before,
        "after": after,
        "multiplier": unit.percent_factor / 100 if unit.percent_factor else unit.multiplier,
        "isPercent": bool(unit.percent_factor),
        "isRatio": unit.is_ratio,
    }


def _series(
    chapter: Chapter, series: pd.DataFrame, units: list[tuple[str, Unit]], components: list[str]
) -> list[dict[str, Any]]:
    positions = series[SERIES_KEY].reset_index(names="position")
    actuals, forecasts, periods, effects, shocks = (
        rows.merge(positions)
        for rows in (chapter.actuals, chapter.forecasts, chapter.periods, chapter.components, chapter.shocks)
    )
    adjusted = forecasts[
        forecasts["position"].isin(forecasts.query("forecast != model_forecast")["position"])
    ]
    months = months_between(EPOCH, actuals["month"])
    recent = actuals[months.groupby(actuals["position"]).transform("max") - months < MONTHS_OF_HISTORY]
    details: dict[str, dict[int, Any]] = {
        "actual": _curves(recent, ["value"]),
        "model": _curves(adjusted.dropna(subset="model_forecast"), ["model_forecast"]),
        "fan": _curves(forecasts, FAN),
        "why": _explanations(effects, components),
        "shock": _ongoing_shocks(chapter, shocks),
    }
    captions = _captions(chapter, periods)
    return [
        {
            "name": row.series,
            "measure": units.index((row.measure, row.unit)),
            "isFlow": row.kind not in ("stock", "ratio") and not row.unit.is_ratio,
            "caption": f"Ended in {chapter.notation.month(row.last_month)}"
            if row.ended
            else captions.get(row.Index, ""),
            **{name: each[row.Index] for name, each in details.items() if row.Index in each},
        }
        for row in series[[*SERIES_KEY, "unit", "kind", "last_month", "ended"]].itertuples()
    ]


def _captions(chapter: Chapter, periods: pd.DataFrame) -> dict[int, str]:
    """By `position`: the first period that is not over, as in "2027: 2.75 million (+1.2%)"."""
    captions, write = {}, chapter.notation
    coming = periods[periods["period"].isin(coming_periods(chapter)["period"])]
    for row in (
        coming[[*KEY, "position", "period", "forecast", "last_year"]].drop_duplicates("position").itertuples()
    ):
        growth = write.growth(row.forecast, row.last_year, chapter.unit(row))
        caption = f"{row.period}: {write.rounded(row.forecast, chapter.unit(row))}"
        captions[row.position] = caption if growth == MISSING else f"{caption} ({growth})"
    return captions


def _explanations(effects: pd.DataFrame, components: list[str]) -> dict[int, list[tuple[str, str]]]:
    """By `position`, each period's name with its months forecast, its actuals so far and each effect."""
    codes, periods = pd.MultiIndex.from_frame(effects[["position", "period"]]).factorize()
    table = np.zeros((len(periods), 2 + len(components)))
    table[codes, :2] = effects[["months_forecast", "actual_so_far"]].fillna(0).to_numpy(float)
    table[codes, 2 + pd.Index(components).get_indexer(effects["component"])] = effects["effect"]
    explanations: dict[int, list[tuple[str, str]]] = {}
    for (position, period), values in zip(periods, _packed_rows(table), strict=True):
        explanations.setdefault(position, []).append((period, values))
    return explanations


def _ongoing_shocks(chapter: Chapter, shocks: pd.DataFrame) -> dict[int, str]:
    """By `position`: the month in which a shock that is not over began."""
    ongoing = shocks[shocks["ongoing"].astype(bool)]
    return {row.position: chapter.notation.month(row.first_month) for row in ongoing.itertuples()}


def _scenarios(chapter: Chapter, series: pd.DataFrame) -> dict[str, Any] | None:
    subject = scenario_subject(chapter)
    if subject is None:
        return None
    key = pd.DataFrame([(subject.series, subject.measure)], columns=SERIES_KEY)
    baseline = chapter.forecasts.merge(key).set_index("month")["forecast"]
    paths = chapter.scenarios.merge(key).pivot(index="month", columns="scenario", values="forecast")
    paths = paths.reindex(baseline.index).apply(pd.Series.fillna, value=baseline).T
    return {
        "series": int(series.reset_index().merge(key)["index"].iloc[0]),
        "paths": list(zip(paths.index, _packed_rows(paths.to_numpy(float)), strict=True)),
    }


def _hotels(chapter: Chapter) -> list[dict[str, Any]]:
    by_hotel = dict(list(nights.marked(chapter).set_index("night").groupby("property")))
    hotels = []
    for name in filter(by_hotel.__contains__, nights.properties(chapter)):
        rows = by_hotel[name][NIGHTLY + NIGHTLY_MARKS].astype(float).round(1).asfreq("D")
        columns = dict(zip(rows, _packed_rows(rows.to_numpy().T), strict=True))
        hotels.append({"name": name, "first": f"{rows.index[0]:%Y-%m-%d}", **columns})
    return hotels


def _curves(rows: pd.DataFrame, columns: list[str]) -> dict[int, list[int | str]]:
    """By `position`: the number of the first month, then each column's values from that month on."""
    months = months_between(EPOCH, rows["month"])
    by_series = months.groupby(rows["position"])
    first, own = by_series.min(), by_series.ngroup().to_numpy()
    starts = np.append(0, (by_series.max() - first + 1).cumsum())
    values = np.full((len(columns), starts[-1]), np.nan)
    values[:, starts[own] + months - first.to_numpy()[own]] = rows[columns].to_numpy(float).T
    curves = zip(first.tolist(), *(_packed(column, starts) for column in values), strict=True)
    return dict(zip(first.index.tolist(), map(list, curves), strict=True))


def _packed(values: np.ndarray, starts: np.ndarray) -> list[str]:
    """The values from each start to the next, with commas between them and nothing for NaN.

    They keep five significant digits at least. What rounding errors leave of a zero is written as 0.
    """
    scale = 10 ** (4 - np.floor(np.log10(np.abs(values) + 1e-9))).clip(0, 6)
    texts = pa.array((values * scale).round() / scale + 0, from_pandas=True).cast(pa.string()).fill_null("")
    return pc.binary_join(pa.ListArray.from_arrays(starts.astype(np.int32), texts), ",").to_pylist()


def _packed_rows(table: np.ndarray) -> list[str]:
    return _packed(table.ravel(), np.arange(len(table) + 1) * table.shape[1])
