"""Hotel forecasts beside the pickup rules, on real and on simulated reservations.

python benchmarks/hotels.py real | simulated | parts | components | risk | speed [--data ../shared]
"""

import argparse
import resource
import time
from contextlib import AbstractContextManager, nullcontext
from datetime import date
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from guestcast.contracts import MONTH_KEY, Book
from guestcast.demo.hotel import simulate_hotel
from guestcast.forecasting.weights import Weights
from guestcast.hotels import network, risk
from guestcast.hotels.actuals import actuals
from guestcast.hotels.backtest import YARDSTICKS, replay_bookings
from guestcast.hotels.exports import as_it_stood
from guestcast.hotels.outlook import fit, predict
from guestcast.hotels.properties import Property, properties_of
from guestcast.settings.source import Source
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


def fit_risk_once() -> AbstractContextManager[object]:
    """Variants that are replayed on the same export share its risk network, half of their training."""
    fitted, fit_risk = {}, risk.fit_risk

    def remembered(hotels: list[Property], start: Weights | None, seed: int) -> tuple[Weights, float | None]:
        if (key := (hotels[0].name, hotels[0].today, *hotels[0].bookings)) not in fitted:
            fitted[key] = fit_risk(hotels, start, seed)
        return fitted[key]

    return patch.object(risk, "fit_risk", remembered)


def book_of(bookings: pd.DataFrame, day: date) -> Book:
    windows = bookings.groupby("property")["arrival"].agg(first_arrival="min", last_arrival="max")
    return Book(bookings, day, windows.reset_index().assign(first_arrival=bookings["arrival"].min()))


def portugal(data: Path) -> Book:
    book = read_file(data / "scoreboard/hotels/portugal.csv.gz", Source()).data
    assert isinstance(book, Book)
    return book


def simulated(first_seed: int = 100) -> Book:
    hotels = [
        simulate_hotel(first_seed + place, TODAY, name=name, **traits)
        for place, (name, traits) in enumerate(HOTELS.items())
    ]
    return book_of(pd.concat(hotels, ignore_index=True), TODAY)


def replayed(book: Book, beside: tuple[str, ...] = (), horizon: int = 3) -> pd.DataFrame:
    """From each of 14 mornings, the forecasts for the last 12 whole months."""
    rows = replay_bookings(book, horizon, Source(), 14, beside)
    return rows[(rows["month"] > rows["month"].max() - pd.DateOffset(years=1)) & (rows["actual"] > 0)]


def with_only(book: Book, name: str) -> pd.DataFrame:
    """An export is cut from the full record, as the hotel's system would, and only then loses its columns."""

    def export(full: Book, day: date) -> Book:
        past = as_it_stood(full, day)
        return Book(past.bookings[COLUMNS[name]], day, past.windows)

    with patch("guestcast.hotels.backtest.as_it_stood", export):
        return replayed(book).assign(model=name)


def scores(rows: pd.DataFrame, by: str = "model") -> pd.DataFrame:
    """MAPE by measure, then how often the 80% interval held and its width over the actual."""
    rows = rows.assign(
        error=100 * (rows["p50"] / rows["actual"] - 1).abs(),
        coverage=rows["actual"].between(rows["p10"], rows["p90"]),
        width=(rows["p90"] - rows["p10"]) / rows["actual"],
    )
    errors = rows.pivot_table("error", by, "measure", sort=False)
    return errors.join(rows.groupby(by)[["coverage", "width"]].mean()).round(2)


def real(data: Path) -> None:
    book = portugal(data)
    print(scores(pd.concat([replayed(book, YARDSTICKS), with_only(book, "no booking dates either")])))
    far_ahead(book)


def far_ahead(book: Book) -> None:
    rows = replayed(book, ("seasonal_naive",), horizon=12)
    print("8 to 12 months ahead", scores(rows[rows["months_ahead"] >= 8]), sep="\n")


def on_simulated_hotels(_data: Path) -> None:
    book = simulated()
    rows = replayed(book, ("additive_pickup", "seasonal_naive"))
    by_hotel = rows.assign(error=100 * (rows["p50"] / rows["actual"] - 1).abs())
    print(by_hotel.pivot_table("error", "series", "model").round(2))
    print(scores(pd.concat([rows, *(with_only(book, name) for name in COLUMNS)])))
    far_ahead(book)


def parts(data: Path) -> None:
    """How often the 80% interval held for the real hotels' segments and channels, 1 to 3 months ahead."""
    book, frames = portugal(data), []
    for morning in pd.date_range("2016-07-01", "2017-08-01", freq="MS"):
        past = as_it_stood(book, morning.date())
        frames.append(predict(fit(past, Source()), past, 3, Source()).forecast.rows)
    rows = pd.concat(frames).merge(actuals(book, Source()), on=MONTH_KEY)
    rows = rows[rows["series"].str.contains(" / ") & ~rows["series"].str.endswith("Undefined")]
    # Rounded, so that an interval from a millionth holds a month with none.
    held = rows["value"].between(rows["p10"].round(2), rows["p90"].round(2))
    print(held.groupby(rows["measure"]).mean().round(2))


def components(data: Path) -> None:
    """The default with each of its parts taken out in turn."""
    plain_mean = {name: 0 * array for name, array in network.pretrained().items()}
    without = {
        "nothing": nullcontext(),
        "pickup rules": patch("guestcast.hotels.totals.RULE_BOUND", 0),
        "adapting": patch.object(network, "adapt", lambda weights, *_: (weights, None, None)),
        "the Bi-LSTM": patch.object(network, "adapt", lambda *_: (plain_mean, None, None)),
        "the risk network": patch.object(risk, "fit_risk", lambda *_: (risk.untrained(0), None)),
    }
    for book in (portugal(data), simulated()):
        frames = []
        for name, removal in without.items():
            with removal:
                frames.append(replayed(book).assign(without=name))
        print(scores(pd.concat(frames), "without"))


def calibration(data: Path) -> None:
    """The chance of not arriving that was given to bookings due within 90 days, against what they did."""
    book, frames = portugal(data), []
    stayed = book.bookings.set_index("booking_id")["status"] == "checked_out"
    for morning in pd.date_range("2016-07-01", "2017-06-01", freq="MS"):
        hotels = list(properties_of(as_it_stood(book, morning.date()), Source()))
        weights, _ = risk.fit_risk(hotels, None, 0)
        for hotel in hotels:
            due = hotel.open & (hotel.bookings["arrival"] < morning + pd.Timedelta(days=90))
            said = 1 - risk.chances(weights, hotel)["arrivals"][due].to_numpy()
            lost = ~stayed[hotel.bookings["booking_id"][due]].to_numpy()
            party = [f"{hotel.name} {morning} {number}" for number in hotel.parties[due]]
            frames.append(pd.DataFrame({"said": said, "lost": lost, "party": party}))
    rows = pd.concat(frames)
    bands = rows.groupby(pd.cut(rows["said"], np.linspace(0, 1, 6)))
    table = bands[["said", "lost"]].mean().assign(bookings=bands.size(), parties=bands["party"].nunique())
    print(table.round(3))
    print(
        f"Brier score {((rows['said'] - rows['lost']) ** 2).mean():.3f}, of one rate {rows['lost'].var():.3f}"
    )


def speed(_data: Path, sizes: tuple[int, ...] = (1, 24, 240)) -> None:
    """A first fit, an update and a 24-month forecast, for chains of hotels with 21,000 bookings each."""
    kinds = [simulate_hotel(seed, TODAY, rooms=60) for seed in range(8)]
    for size in sizes:
        chain = [kinds[place % 8].assign(property=f"Hotel {place}") for place in range(size)]
        book, times = book_of(pd.concat(chain, ignore_index=True), TODAY), [time.process_time()]
        model = fit(book, Source())
        times.append(time.process_time())
        model = fit(book, Source(), model)
        times.append(time.process_time())
        predict(model, book, 24, Source())
        first, update, forecast = np.diff([*times, time.process_time()])
        memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        print(
            f"{len(book.bookings):>9,} bookings: fit {first:.1f}, update {update:.1f}, "
            f"forecast {forecast:.1f} CPU s; peak {memory:.1f} GB"
        )


def main() -> None:
    jobs = {
        "real": real,
        "simulated": on_simulated_hotels,
        "parts": parts,
        "components": components,
        "risk": calibration,
        "speed": speed,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--data", type=Path, default=Path("../shared"))
    args = parser.parse_args()
    with nullcontext() if args.job == "speed" else fit_risk_once():
        jobs[args.job](args.data)


if __name__ == "__main__":
    main()
