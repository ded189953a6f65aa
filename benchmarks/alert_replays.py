"""Month-by-month forecasts of a real panel, as it was and with shifts injected, for benchmarks/alerts.py."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from guestcast import models
from guestcast.contracts import Model, Panel
from guestcast.settings.modelling import Modelling

ORIGINS = pd.date_range("2014-12", "2020-05", freq="MS")
CALM = pd.date_range("2016-01", "2019-12", freq="MS")
HORIZON = 12
# Shifting one series in eight at a time keeps each a change in a single market, and saves forecasts.
ONE_IN = 8
SHIFTS = (0.8, 1.25)


@dataclass(frozen=True)
class Replay:
    observations: pd.DataFrame
    forecasts: pd.DataFrame  # with origin and months_ahead
    # The two editions after each injection's `start`, which have seen the shift and begun to follow it.
    injected: pd.DataFrame

    def shifts(self, start: pd.Timestamp) -> pd.Series:
        return shifts_at(self.observations, start)

    def with_shifts(self, start: pd.Timestamp) -> "Replay":
        after = self.injected[self.injected.start == start].drop(columns="start")
        forecasts = pd.concat([self.forecasts[self.forecasts.origin < start], after])
        return Replay(shifted(self.observations, start), forecasts, self.injected[:0])

    def known_at(self, month: pd.Timestamp) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The actuals and the track record."""
        actuals = self.observations[self.observations.month <= month]
        return actuals, scored(self.forecasts, actuals)


def read_panel(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path, keep_default_na=False, parse_dates=["month"], dtype={"value": float})
    if path.stem == "competition":
        # Its months are placeholders, so its last years can stand for the calm ones. A quarter will do.
        rows = rows[rows.series.isin(rows.series.unique()[::4])]
        rows = rows.assign(month=rows.month + pd.DateOffset(years=CALM[-1].year - rows.month.max().year))
    return rows.assign(measure="arrivals", flag=None)


def shifts_at(observations: pd.DataFrame, start: pd.Timestamp) -> pd.Series:
    """The factor for each series that is shifted from this month on. Every series has its turns."""
    names, turn = observations.series.unique(), CALM.get_loc(start)
    chosen = names[(3 * turn + turn // ONE_IN) % ONE_IN :: ONE_IN]
    return pd.Series(np.resize(np.roll(SHIFTS, turn // ONE_IN), len(chosen)), chosen)


def shifted(observations: pd.DataFrame, start: pd.Timestamp) -> pd.DataFrame:
    factors = observations.series.map(shifts_at(observations, start)).where(observations.month >= start)
    return observations.assign(value=(observations.value * factors.fillna(1)).round())


def scored(forecasts: pd.DataFrame, actuals: pd.DataFrame) -> pd.DataFrame:
    return forecasts.merge(actuals[["series", "month", "value"]].rename(columns={"value": "actual"}))


def replay(observations: pd.DataFrame) -> Replay:
    """The model is trained each December and forecasts every month, calibrated by its track record."""
    trained: dict[pd.Timestamp, Model] = {}
    editions: list[pd.DataFrame] = []
    for origin in ORIGINS[observations.month.max() > ORIGINS]:
        if origin.month == 12:
            model = models.fit(Panel(observations[observations.month <= origin]), Modelling())
        trained[origin] = model
        editions.append(_edition(model, observations, origin, editions))
    injected = []
    for start in CALM[:-2]:
        # A model trained after the start has seen the months that the injection replaces.
        model, changed = trained[start - pd.DateOffset(months=1)], shifted(observations, start)
        for origin in pd.date_range(start, periods=2, freq="MS"):
            earlier = editions[: ORIGINS.get_loc(start)]
            injected.append(_edition(model, changed, origin, earlier).assign(start=start))
    return Replay(observations, pd.concat(editions), pd.concat(injected))


def _edition(
    model: Model, observations: pd.DataFrame, origin: pd.Timestamp, earlier: list[pd.DataFrame]
) -> pd.DataFrame:
    known = observations[observations.month <= origin]
    record = scored(pd.concat(earlier), known) if earlier else None
    rows = models.predict(model, Panel(known), HORIZON, Modelling(), record).rows
    return rows.assign(origin=origin, months_ahead=rows.groupby("series").cumcount() + 1)


def cached_replay(path: Path, cache: Path | None) -> Replay:
    observations = read_panel(path)
    if cache is None:
        return replay(observations)
    files = [cache / f"{path.stem}_{name}.parquet" for name in ("forecasts", "injected")]
    if not all(file.exists() for file in files):
        made = replay(observations)
        cache.mkdir(parents=True, exist_ok=True)
        made.forecasts.to_parquet(files[0])
        made.injected.to_parquet(files[1])
    return Replay(observations, *map(pd.read_parquet, files))
