"""Replays real panels month by month and real hotels week by week through the audit, and counts the holds.

    python benchmarks/holds.py [--data ../shared] [--only panels|hotels]

All of it is real news, so none is the target. The panels are one vintage, so each file's last three months
are made provisional by 3% of noise. Files take turns: the whole history, two years, and the newest month.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from guestcast.contracts import MONTH_KEY, Book, Panel
from guestcast.expectations.audit import check_differences
from guestcast.expectations.booking_differences import export_differences
from guestcast.expectations.differences import panel_differences
from guestcast.expectations.limits import limits_of
from guestcast.hotels.exports import merge_export
from guestcast.settings.source import Source
from guestcast.sources.reading import read_file, read_frame

FIRST_MONTH = "2008-01"
MONTHS_IN_FILE = (1200, 24, 1)
MONTHS_BETWEEN_FILES = {"monthly": 1, "twice a year": 6}
PANDEMIC = slice("2020-01", "2023-06")
HOTELS = {
    "data/bookings/italy_hotel_4.csv.gz": ("2019-10", "2020-12"),
    "scoreboard/hotels/italy.csv.gz": ("2019-01", "2019-12"),
    "scoreboard/hotels/portugal.csv.gz": ("2016-09", "2017-08"),
}


def reason_for_hold(differences: pd.DataFrame, source: Source) -> str | None:
    """Great Expectations takes longer than the comparison, so it sees only what is near a limit."""
    near = any(
        differences[limit.column].notna().any()
        if limit.most is None
        else differences[limit.column].abs().max() > 0.9 * limit.most
        for limit in limits_of(source)
        if limit.column in differences
    )
    checks = check_differences(differences, source) if near else []
    return next((check.detail for check in checks if not check.passed), None)


def panels(data: Path) -> Iterator[tuple[str, pd.DataFrame, slice]]:
    """Each panel, and its sum as a source of one series, in which a collapse has nothing to differ from."""
    files = [*data.glob("scoreboard/**/panels/*.csv"), data / "data/arrivals/japan_jnto.xlsx"]
    for path in sorted(path for path in files if path.stem != "competition"):
        rows = read_file(path, Source()).data.observations
        yield path.stem, rows, slice(FIRST_MONTH, None)
        total = rows.groupby(["measure", "month"], as_index=False).value.sum()
        yield f"{path.stem}, summed", total.assign(series="Total", flag=None), PANDEMIC


def replay_panel(rows: pd.DataFrame, span: slice, step: int) -> Iterator[tuple[pd.Timestamp, str | None]]:
    random, source = np.random.default_rng(0), Source(kind="arrivals")
    months = pd.DatetimeIndex(np.unique(rows.month[rows.value.notna()]))[12:].to_series()[span]
    stored = rows[rows.month < months.iloc[0]]
    files = {frozenset(stored.series)}
    for turn, month in enumerate(months.iloc[step - 1 :: step]):
        first = month - pd.DateOffset(months=max(MONTHS_IN_FILE[turn % 3], step) - 1)
        new = rows[rows.month.between(first, month)]
        noise = random.lognormal(0, 0.03, len(new)) ** (new.month > month - pd.DateOffset(months=3))
        new = new.assign(value=(new.value * noise).round())
        yield month, reason_for_hold(panel_differences(Panel(stored), new, source, list(files)), source)
        stored = pd.concat([stored, new]).drop_duplicates(MONTH_KEY, keep="last")
        files.add(frozenset(new.series.unique()))


def export_on(final: pd.DataFrame, day: pd.Timestamp, months_back: int) -> Book:
    """The reservations made before `day`, each with the status that it had that morning."""
    rows = final[(final.booked_on < day) & (final.arrival >= day - pd.DateOffset(months=months_back))]
    undecided = (rows.cancelled_on >= day).where(rows.status == "cancelled", rows.arrival >= day)
    status = rows.status.mask((rows.status == "checked_out") & (rows.departure >= day), "in_house")
    rows = rows.assign(
        status=status.mask(undecided, "confirmed"), cancelled_on=rows.cancelled_on.mask(undecided)
    )
    return read_frame(rows, Source(kind="bookings"), day.date()).data


def replay_hotels(path: Path, first: str, last: str) -> Iterator[tuple[pd.Timestamp, str | None]]:
    final = read_file(path, Source()).data.bookings.astype({"status": "str"})
    days = pd.date_range(first, pd.Period(last).end_time, freq="W-MON")
    book = merge_export(None, export_on(final, days[0], 12))
    for day in days[1:]:
        export = export_on(final, day, months_back=6)
        before, book = book, merge_export(book, export)
        yield day, reason_for_hold(export_differences(before, export, book), Source(kind="bookings"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("../shared"))
    parser.add_argument("--only", choices=["panels", "hotels"])
    args = parser.parse_args()
    replays = {}
    if args.only != "hotels":
        replays |= {
            f"{name}, {rhythm}": replay_panel(rows, span, step)
            for name, rows, span in panels(args.data)
            for rhythm, step in MONTHS_BETWEEN_FILES.items()
        }
    if args.only != "panels":
        replays |= {name: replay_hotels(args.data / name, *months) for name, months in HOTELS.items()}
    loads = holds = 0
    for name, replay in replays.items():
        outcomes = list(replay)
        held = [f"\n  {day:%Y-%m-%d}: {reason}" for day, reason in outcomes if reason]
        print(f"{name}: {len(held)} of {len(outcomes)} loads held{''.join(held)}", flush=True)
        loads, holds = loads + len(outcomes), holds + len(held)
    print(f"In all: {holds} of {loads:,} loads held")


if __name__ == "__main__":
    main()
