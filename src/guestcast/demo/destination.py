"""A simulated destination's arrivals by market, as its statistics office would release them."""

from datetime import date

import numpy as np
import pandas as pd

YEARS = 9
MARKETS = pd.DataFrame(
    [
        ("Asia", "Japan", 52_000, 0.03, 7, 0.18),
        ("Asia", "Korea", 44_000, 0.06, 9, 0.22),
        ("Asia", "Singapore", 17_000, 0.05, 12, 0.30),
        ("Asia", "India", 9_000, 0.11, 5, 0.25),
        ("Europe", "Germany", 21_000, 0.03, 8, 0.38),
        ("Europe", "France", 13_000, 0.02, 8, 0.45),
        ("Europe", "United Kingdom", 26_000, 0.02, 7, 0.28),
        ("Americas", "United States", 44_000, 0.05, 6, 0.20),
        ("Americas", "Canada", 11_000, 0.03, 2, 0.24),
    ],
    columns=["region", "market", "size", "growth", "peak_month", "seasonality"],
)
# Demand as a share of the usual, by months before the last: a closure and a slow recovery.
CLOSURE = {66: 1.0, 64: 0.03, 52: 0.05, 44: 0.5, 34: 1.0}
CONGRESS_MONTHS_AGO, CONGRESS_DELEGATES = 1, 2_000


def simulate_destination(last_month: date, seed: int = 7) -> pd.DataFrame:
    """Rows of region, market, month and value. Korea loses a third of its visitors in the last two months."""
    random = np.random.default_rng(seed)
    months = pd.date_range(end=last_month, periods=12 * YEARS, freq="MS")
    age = np.arange(len(months))[::-1]
    closure = np.interp(-age, [-back for back in CLOSURE], list(CLOSURE.values()))
    shared = random.normal(0, 0.012, len(months))
    markets = []
    for region, market, size, growth, peak_month, seasonality in MARKETS.itertuples(index=False):
        season = seasonality * np.cos(2 * np.pi * (months.month.to_numpy() - peak_month) / 12)
        wander = random.normal(0, 0.006, len(months)).cumsum()
        noise = shared + random.normal(0, 0.025, len(months))
        slump = np.where((market == "Korea") & (age < 2), 0.67, 1)
        value = size * np.exp(season + wander + noise - growth * age / 12) * closure * slump
        value[age == CONGRESS_MONTHS_AGO] += CONGRESS_DELEGATES * (market == "Germany")
        rows = {
            "region": region,
            "market": market,
            "month": months.strftime("%Y-%m"),
            "value": value.astype(int),
        }
        markets.append(pd.DataFrame(rows))
    return pd.concat(markets, ignore_index=True)
