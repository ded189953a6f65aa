"""Three months in the life of a workspace: what arrives in it before each run."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path

import pandas as pd

from guestcast.demo.destination import (
    CONGRESS_DELEGATES,
    CONGRESS_MONTHS_AGO,
    PRICES,
    SCHEDULE_MONTHS,
    simulate_destination,
)
from guestcast.demo.hotel import simulate_hotel
from guestcast.workspace import CONFIGURATION_FILE

CONFIGURATION = Path(__file__).with_name(CONFIGURATION_FILE)
EDITIONS = 3
HOTEL_SEED = 3
LATE_RETURNS = 2_400
BUDGETED_MONTHS, BUDGETED_GROWTH = 9, 1.05

BASE_YEAR_MONTHS_AGO = 80  # in the last whole year before the closure

# The destination's settings that name dates, which follow the day on which the demo is made.
PLANS = """base_year = {base_year}

[[sources.destination.assumptions]]
series = "Singapore"
growth_percent = 7
reason = "The tourism strategy's campaign"

[[sources.destination.targets]]
series = "Total"
measure = "arrivals"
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
    truth, drivers = simulate_destination(_later(days[-1], -1).date())
    for inbox in ("destination", "hotel"):
        (folder / "inbox" / inbox).mkdir(parents=True, exist_ok=True)
    (folder / CONFIGURATION_FILE).write_bytes(CONFIGURATION.read_bytes() + _plans(days[-1], truth).encode())
    for day in days:
        month = day.to_period("M")
        release = truth[truth.month < month].copy()
        is_known = drivers.month < month + SCHEDULE_MONTHS
        is_known &= (drivers.driver != PRICES) | (drivers.month < month)
        drivers[is_known].to_csv(folder / "drivers.csv", index=False)
        # The newest month for Japan is provisional, and the next release revises it.
        provisional = release.index[release.market == "Japan"][-1]
        release.loc[provisional, "arrivals"] -= LATE_RETURNS
        release.to_csv(folder / f"inbox/destination/arrivals_{day:%Y-%m-%d}.csv", index=False)
        opened = date(days[0].year - 2, 1, 1)
        export = simulate_hotel(HOTEL_SEED, day.date(), first_arrival=opened).assign(currency="USD")
        export.to_csv(folder / f"inbox/hotel/reservations_{day:%Y-%m-%d}.csv", index=False)
        if day == days[0]:
            _budget(export, days[-1]).to_csv(folder / "budget.csv", index=False)
        _overrides(days[-1]).head(2 if day == days[-1] else 1).to_csv(folder / "overrides.csv", index=False)
        yield day.date()


def _plans(last_day: pd.Timestamp, truth: pd.DataFrame) -> str:
    """The target is last year's result again, which Korea's slump makes uncertain."""
    last_year = truth.groupby("month")["arrivals"].sum().tail(12).sum()
    year = _later(last_day, 6).year
    base_year = _later(last_day, -BASE_YEAR_MONTHS_AGO).year
    return PLANS.format(
        base_year=base_year, year=year, target=int(round(last_year, -5)), start=_later(last_day, 4)
    )


def _budget(export: pd.DataFrame, last_day: pd.Timestamp) -> pd.DataFrame:
    """The hotel's revenue for the coming months: that of last year's arrivals, and a little more."""
    stays = export[export.status == "checked_out"]
    revenue = stays.revenue.groupby(pd.to_datetime(stays.arrival).dt.to_period("M") + 12).sum()
    months = pd.period_range(last_day, periods=BUDGETED_MONTHS, freq="M", name="month")
    return (BUDGETED_GROWTH * revenue.reindex(months)).round(-3).reset_index()


def _overrides(last_day: pd.Timestamp) -> pd.DataFrame:
    """The first is known from the start, so the last edition can say whether it helped."""
    congress = f"{_later(last_day, -1 - CONGRESS_MONTHS_AGO):%Y-%m}"
    route = [f"{_later(last_day, ahead):%Y-%m}" for ahead in (3, 59)]
    rows = [
        (
            "Germany",
            "arrivals",
            congress,
            congress,
            "add",
            CONGRESS_DELEGATES,
            "Events team",
            "A medical congress",
        ),
        ("India", "arrivals", *route, "percent", 25, "Research unit", "A direct route opens"),
    ]
    return pd.DataFrame(
        rows, columns=["series", "measure", "from", "to", "kind", "value", "author", "reason"]
    )


def _later(month: pd.Timestamp, months: int) -> pd.Timestamp:
    return month + pd.DateOffset(months=months)
