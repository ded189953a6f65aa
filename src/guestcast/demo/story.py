"""Three months in the life of a workspace: what arrives in it before each run."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path

import pandas as pd

from guestcast.demo.destination import simulate_destination
from guestcast.demo.hotel import simulate_hotel

CONFIGURATION = Path(__file__).with_name("guestcast.toml")
EDITIONS = 3
HOTEL_SEED = 3


def deliveries(folder: Path, today: date) -> Iterator[date]:
    """Put each month's files in place, and yield the day on which to run."""
    days = pd.date_range(end=today, periods=EDITIONS, freq="MS")
    truth = simulate_destination((days[-1] - pd.DateOffset(months=1)).date())
    for inbox in ("destination", "hotel"):
        (folder / "inbox" / inbox).mkdir(parents=True, exist_ok=True)
    for day in days:
        release = truth[truth.month < f"{day:%Y-%m}"].copy()
        # The newest month for Japan is provisional, and the next release revises it.
        provisional = release.index[release.market == "Japan"][-1]
        release.loc[provisional, "value"] -= 900
        release.to_csv(folder / f"inbox/destination/arrivals_{day:%Y-%m-%d}.csv", index=False)
        opened = date(days[0].year - 2, 1, 1)
        export = simulate_hotel(HOTEL_SEED, day.date(), first_arrival=opened)
        export.to_csv(folder / f"inbox/hotel/reservations_{day:%Y-%m-%d}.csv", index=False)
        _overrides(days[-1], written=day == days[-1]).to_csv(folder / "overrides.csv", index=False)
        yield day.date()


def _overrides(last_day: pd.Timestamp, written: bool) -> pd.DataFrame:
    start, end = (last_day + pd.DateOffset(months=ahead) for ahead in (3, 11))
    route = {
        "series": "Asia / India",
        "from": f"{start:%Y-%m}",
        "to": f"{end:%Y-%m}",
        "kind": "percent",
        "value": 15,
        "author": "Research unit",
        "reason": "A direct route opens",
    }
    return pd.DataFrame([route] if written else [], columns=list(route))
