"""Three months in the life of a workspace: what arrives in it before each run."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path

import pandas as pd

from guestcast.demo.destination import CONGRESS_DELEGATES, CONGRESS_MONTHS_AGO, simulate_destination
from guestcast.demo.hotel import simulate_hotel
from guestcast.workspace import CONFIGURATION_FILE

CONFIGURATION = Path(__file__).with_name(CONFIGURATION_FILE)
EDITIONS = 3
HOTEL_SEED = 3
LATE_RETURNS = 2_400

# The settings that name dates, which follow the day on which the demo is made.
PLANS = """
[[sources.destination.targets]]
series = "Total"
period = "{year}"
value = {target:_}

[[sources.destination.scenarios."Fewer long-haul flights".shocks]]
series = "Europe"
start = "{start:%Y-%m}"
depth_percent = 45
hold_months = 4
recovery_months = 9

[[sources.destination.scenarios."Fewer long-haul flights".shocks]]
series = "Americas"
start = "{start:%Y-%m}"
depth_percent = 30
hold_months = 4
recovery_months = 9
"""


def deliveries(folder: Path, today: date) -> Iterator[date]:
    """Put each month's files in place, and yield the day on which to run."""
    days = pd.date_range(end=today, periods=EDITIONS, freq="MS")
    truth = simulate_destination(_later(days[-1], -1).date())
    for inbox in ("destination", "hotel"):
        (folder / "inbox" / inbox).mkdir(parents=True, exist_ok=True)
    (folder / CONFIGURATION_FILE).write_bytes(CONFIGURATION.read_bytes() + _plans(days[-1], truth).encode())
    for day in days:
        release = truth[truth.month < f"{day:%Y-%m}"].copy()
        # The newest month for Japan is provisional, and the next release revises it.
        provisional = release.index[release.market == "Japan"][-1]
        release.loc[provisional, "value"] -= LATE_RETURNS
        release.to_csv(folder / f"inbox/destination/arrivals_{day:%Y-%m-%d}.csv", index=False)
        opened = date(days[0].year - 2, 1, 1)
        export = simulate_hotel(HOTEL_SEED, day.date(), first_arrival=opened)
        export.to_csv(folder / f"inbox/hotel/reservations_{day:%Y-%m-%d}.csv", index=False)
        _overrides(days[-1]).head(2 if day == days[-1] else 1).to_csv(folder / "overrides.csv", index=False)
        yield day.date()


def _plans(last_day: pd.Timestamp, truth: pd.DataFrame) -> str:
    """The target is last year's result again, which Korea's slump puts in doubt."""
    last_year = truth.groupby("month")["value"].sum().tail(12).sum()
    year = _later(last_day, 6).year
    return PLANS.format(year=year, target=int(round(last_year, -5)), start=_later(last_day, 4))


def _overrides(last_day: pd.Timestamp) -> pd.DataFrame:
    """The first is known from the start, so the last edition can say whether it helped."""
    congress = f"{_later(last_day, -1 - CONGRESS_MONTHS_AGO):%Y-%m}"
    route = [f"{_later(last_day, ahead):%Y-%m}" for ahead in (3, 23)]
    rows = [
        ("Germany", congress, congress, "add", CONGRESS_DELEGATES, "Events team", "A medical congress"),
        ("India", *route, "percent", 25, "Research unit", "A direct route opens"),
    ]
    return pd.DataFrame(rows, columns=["series", "from", "to", "kind", "value", "author", "reason"])


def _later(month: pd.Timestamp, months: int) -> pd.Timestamp:
    return month + pd.DateOffset(months=months)
