"""Made-up markets with forecasts that are exactly right until a test says otherwise."""

import pandas as pd

from guestcast.monitoring.drift import NO_PARTS, drift, tracks_of
from guestcast.settings.monitoring import Monitoring

MARKETS = {"Korea": 60_000, "Japan": 90_000, "China": 120_000, "France": 9_000, "Peru": 3_000, "Fiji": 2_000}
MONTHS = pd.date_range("2023-01", "2024-12", freq="MS")


def tracks(
    changes=None,
    markets=MARKETS,
    totals=None,
    settings=None,
    width=0.06,
    origins=MONTHS[11:-1],
    measure="arrivals",
    meaning=None,
):
    """`changes` gives, by market, the factors on its last months; None is a month not yet reported."""
    usual = pd.DataFrame(markets, index=MONTHS, dtype=float).rename_axis(index="month", columns="series")
    happened = usual.copy()
    for name, factors in (changes or {}).items():
        happened.loc[MONTHS[-len(factors) :], name] *= pd.Series(factors, dtype=float).to_numpy()
    for total, leaves in (totals or {}).items():
        usual[total], happened[total] = usual[leaves].sum(axis=1), happened[leaves].sum(axis=1)
    columns = {"forecast": usual, "actual": happened}
    rows = pd.DataFrame({name: wide.stack() for name, wide in columns.items()}).dropna().reset_index()
    rows = rows.assign(measure=measure, p10=rows.forecast * (1 - width), p90=rows.forecast * (1 + width))
    editions = [rows[rows.month > origin] for origin in origins]
    record = pd.concat(each.assign(months_ahead=each.groupby("series").cumcount() + 1) for each in editions)
    links = [(total, measure, leaf) for total, leaves in (totals or {}).items() for leaf in leaves]
    return tracks_of(
        rows.rename(columns={"actual": "value"}),
        record,
        settings or Monitoring(),
        totals=totals or (),
        parts=pd.DataFrame(links, columns=NO_PARTS.columns),
        measures={measure: meaning},
    )


def found(changes=None, standing=(), **world):
    return drift(tracks(changes, **world), standing)


def everywhere(*factors):
    return dict.fromkeys(MARKETS, factors)
