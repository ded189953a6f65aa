"""Hotel forecasts beside the spreadsheet rules, on real and on simulated reservations.

python benchmarks/hotels.py nights | months | parts | simulated | risk | speed [--data ../shared]

The real hotels are replayed by the scoreboard's own scorers, from each export as it stood that morning.
"""

import argparse
import importlib
import resource
import subprocess
import sys
import tempfile
import time
from datetime import date
from pathlib import Path
from types import ModuleType
from unittest.mock import patch

import numpy as np
import pandas as pd

import guestcast
from guestcast.contracts import MONTH_KEY, Book, Outlook
from guestcast.demo.hotel import simulate_hotel
from guestcast.hotels import risk
from guestcast.hotels.block import Block
from guestcast.hotels.capacity import FULL
from guestcast.hotels.exports import as_it_stood
from guestcast.hotels.kind import Hotels
from guestcast.settings.source import Source
from guestcast.source_kind import Context
from guestcast.sources.reading import read_file

# The network is pretrained on curves from another simulator, and has seen none of these.
HOTELS = {
    "city": {
        "rooms": 200,
        "peak_month": 5,
        "seasonality": 0.15,
        "weekend": -0.3,
        "lead_days": 20,
        "growth": 0.08,
    },
    "beach": {"peak_month": 1.5, "seasonality": 0.55, "lead_days": 80, "stay_nights": 5, "lead_growth": 0.2},
    "inn": {"rooms": 25, "demand": 0.6, "seasonality": 0.4, "lead_days": 30, "group_share": 0.0},
    "congress": {"rooms": 400, "demand": 0.6, "peak_month": 10, "group_share": 0.35, "volatility": 0.1},
    "sold out": {
        "rooms": 90,
        "demand": 1.05,
        "lead_days": 60,
        "lead_growth": -0.2,
        "cancellation_rate": 0.42,
    },
    "ski": {"rooms": 80, "peak_month": 2, "closed_months": (10, 11), "stay_nights": 4, "growth": -0.08},
}
BARE = ["property", "arrival", "departure", "status", "rooms"]
COLUMNS = {
    "dates only": [*BARE, "booked_on", "cancelled_on"],
    "no cancellation dates": [*BARE, "booked_on"],
    "no booking dates either": BARE,
}
TODAY = date(2025, 3, 1)
CHANCE_BANDS = [0, 0.05, 0.2, 0.4, 0.6, 0.8, 1]


def scorer(data: Path, name: str) -> ModuleType:
    sys.path.insert(0, str(data / "scoreboard"))
    return importlib.import_module(name)


def real_hotels(data: Path, country: str) -> Book:
    book = read_file(data / f"scoreboard/hotels/{country}.csv.gz", Source()).data
    assert isinstance(book, Book)
    return book


def outlook_of(book: Book, horizon: int) -> Outlook:
    hotels = Hotels(book, Source())
    return hotels.predict(hotels.fit(), horizon, Context())


def calibration(said: pd.Series, happened: pd.Series) -> str:
    bands = pd.DataFrame({"said": said, "happened": happened}).groupby(
        pd.cut(said, CHANCE_BANDS, include_lowest=True)
    )
    brier = f"Brier score {((said - happened) ** 2).mean():.3f}, of one rate {happened.var():.3f}"
    return f"{bands.mean().assign(cases=bands.size()).round(2)}\n{brier}"


def nights(data: Path) -> None:
    """Errors over the best rule's by band, and how well the chance of selling out held within 90 nights."""
    score = scorer(data, "score_nights")
    for country, span in score.SPANS.items():
        made: list[pd.DataFrame] = []

        def forecaster(export: pd.DataFrame, day: pd.Timestamp, made: list[pd.DataFrame] = made) -> tuple:
            outlook = guestcast.forecast(export, horizon=12, as_of=day.date())
            made.append(outlook.nights.assign(origin=day, ahead=(outlook.nights["night"] - day).dt.days))
            return outlook.forecasts, outlook.nights

        rows = score.replay(data / f"scoreboard/hotels/{country}.csv.gz", forecaster, span)
        for name, own in [(country, rows), *rows.groupby("series")]:
            print(name, score.summary(own).groupby("band")[["ratio", "cover80"]].mean().round(3), sep="\n")
        listed = pd.concat(made).rename(columns={"property": "series"}).dropna(subset="chance_of_selling_out")
        both = rows[rows["band"].str.startswith("nights")].merge(listed, on=["series", "origin", "ahead"])
        print(calibration(both["chance_of_selling_out"], both["actual"] >= FULL * both["available_rooms"]))


def scores(rows: pd.DataFrame) -> pd.DataFrame:
    """By model: MAPE by measure, then how often the 80% interval held and its width over the actual."""
    rows = rows.assign(
        error=100 * (rows["p50"] / rows["actual"] - 1).abs(),
        coverage=rows["actual"].between(rows["p10"], rows["p90"]),
        width=(rows["p90"] - rows["p10"]) / rows["actual"],
    )
    errors = rows.pivot_table("error", "model", "measure", sort=False)
    return errors.join(rows.groupby("model")[["coverage", "width"]].mean()).round(2)


def replayed(book: Book, horizon: int = 3) -> pd.DataFrame:
    """From each of 14 mornings, the forecasts for the last 12 whole months."""
    rows = Hotels(book, Source()).backtest(["ensemble"], horizon, origins=14, step=1)
    return rows[(rows["month"] > rows["month"].max() - pd.DateOffset(years=1)) & (rows["actual"] > 0)]


def with_only(book: Book, name: str) -> pd.DataFrame:
    """An export is cut from the full record, as the hotel's system would, and only then loses its columns."""

    def export(full: Book, day: date) -> Book:
        past = as_it_stood(full, day)
        return Book(past.bookings[COLUMNS[name]], day, past.windows)

    with patch("guestcast.hotels.kind.as_it_stood", export):
        return replayed(book).query("model == 'ensemble'").assign(model=name)


def months(data: Path) -> None:
    """The Portuguese hotels one to three months ahead."""
    print(scores(replayed(real_hotels(data, "portugal"))))


def book_of(bookings: pd.DataFrame, day: date) -> Book:
    windows = bookings.groupby("property")["arrival"].agg(first_arrival="min", last_arrival="max")
    return Book(bookings, day, windows.reset_index().assign(first_arrival=bookings["arrival"].min()))


def simulated(_data: Path) -> None:
    """Six simulated hotels one to three months ahead, with every column and with fewer."""
    hotels = [simulate_hotel(seed, TODAY, name=name, **HOTELS[name]) for seed, name in enumerate(HOTELS, 100)]
    book = book_of(pd.concat(hotels, ignore_index=True), TODAY)
    print(scores(pd.concat([replayed(book), *(with_only(book, name) for name in COLUMNS)])))


def parts(data: Path) -> None:
    """How often the 80% interval held for the Portuguese hotels' segments and channels."""
    book, frames = real_hotels(data, "portugal"), []
    for morning in pd.date_range("2016-07-01", "2017-08-01", freq="MS"):
        rows = outlook_of(as_it_stood(book, morning.date()), 12).forecast.rows
        frames.append(rows.assign(far=rows["month"] >= morning + pd.DateOffset(months=3)))
    rows = pd.concat(frames).merge(Hotels(book, Source()).actuals, on=MONTH_KEY)
    rows = rows[rows["series"].str.contains(" / ") & ~rows["series"].str.endswith("Undefined")]
    # Rounded, so that an interval from a millionth holds a month with none.
    held = rows["value"].between(rows["p10"].round(2), rows["p90"].round(2))
    print(
        held.groupby([rows["far"].map({False: "1-3", True: "4-12"}), rows["measure"]])
        .mean()
        .unstack()
        .round(2)
        .to_string()
    )


def risks(data: Path) -> None:
    """The chance of not arriving that was given to bookings due within 90 days, against what they did."""
    book, said, lost = real_hotels(data, "portugal"), [], []
    stayed = book.bookings.set_index("booking_id")["status"] == "checked_out"
    for morning in pd.date_range("2016-07-01", "2017-06-01", freq="MS"):
        block = Block(Hotels(as_it_stood(book, morning.date()), Source()).prepared, Source())
        due = block.open & (block.arrival < block.now + 90)
        said.append(1 - risk.chances_of(risk.fit_risk(block.hotels, None, 0)[0], block)["arrivals"][due])
        lost.append(~stayed[block.rows["booking_id"][due]].to_numpy())
    print(calibration(pd.Series(np.concatenate(said)), pd.Series(np.concatenate(lost))))


def speed(_data: Path, size: int = 150) -> None:
    """`guestcast forecast` of a chain with 1.3 million bookings, beside `pandas.read_csv` of its file."""
    kinds = [simulate_hotel(seed, TODAY, rooms=27) for seed in range(10)]
    chain = pd.concat([kinds[place % 10].assign(property=f"Hotel {place}") for place in range(size)])
    with tempfile.TemporaryDirectory() as folder:
        file, out = Path(folder, f"bookings_{TODAY}.csv"), Path(folder, "forecast.csv")
        chain.to_csv(file, index=False)
        start = time.process_time()
        pd.read_csv(file)
        reading = time.process_time() - start
        subprocess.run([sys.executable, "-m", "guestcast", "forecast", file, "--out", out], check=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = used.ru_utime + used.ru_stime
    print(
        f"{len(chain):,} bookings: {seconds:.1f} CPU s, {seconds / reading:.0f} times "
        f"read_csv's {reading:.2f}; peak {used.ru_maxrss / 1e6:.1f} GB"
    )


def main() -> None:
    jobs = {
        "nights": nights,
        "months": months,
        "parts": parts,
        "simulated": simulated,
        "risk": risks,
        "speed": speed,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--data", type=Path, default=Path("../shared"))
    args = parser.parse_args()
    jobs[args.job](args.data)


if __name__ == "__main__":
    main()
