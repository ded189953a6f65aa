"""Each open booking's chance of arriving, cancelling or not showing, given that it has survived so far."""

import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from guestcast.forecasting.tensorflow import tf
from guestcast.forecasting.weights import Weights
from guestcast.hotels.properties import Property
from guestcast.hotels.stays import dates_in, day_numbers
from guestcast.hotels.training import initial, train

LABELS = ("property", "segment", "channel", "deposit", "customer_type", "room_type", "meal")
TOKENS, HIDDEN, NUMBERS = 4096, 24, 13
# Arrives, cancels, does not show: what is assumed of a hotel with no past.
USUAL_CHANCES = np.array([0.79, 0.2, 0.01], dtype=np.float32)
SAMPLES, BATCH, FIRST_STEPS, UPDATE_STEPS = 200_000, 512, 400, 150
HALF_LIFE_DAYS = 240
LEAD_BANDS = (7, 21, 45, 90, 180)

Examples = tuple[np.ndarray, np.ndarray, np.ndarray]  # numbers, tokens, outcome


def untrained(seed: int) -> Weights:
    shapes: dict[str, tuple[int, ...]] = {
        "labels": (TOKENS, HIDDEN),
        "numbers": (NUMBERS, HIDDEN),
        "bias": (HIDDEN,),
        "hidden": (HIDDEN, HIDDEN),
        "out": (2 * HIDDEN, 3),
    }
    return initial(shapes, ("labels", "out"), seed)


def fit_risk(hotels: list[Property], start: Weights | None, seed: int) -> tuple[Weights, float | None]:
    """One small network for all properties, trained on mornings on which a booking of the past was held."""
    random = np.random.default_rng(seed)
    drawn = [_examples(hotel, max(SAMPLES // len(hotels), 500), random) for hotel in hotels]
    numbers, tokens, outcome = (np.concatenate(part) for part in zip(*drawn, strict=True))
    weights = start or untrained(seed)
    if not len(outcome):
        return weights, None

    def batches() -> Iterator[Examples]:
        while True:
            rows = random.integers(len(outcome), size=BATCH)
            yield numbers[rows], tokens[rows], outcome[rows]

    # A few hundred bookings would be learnt by heart in the steps that a large hotel needs.
    settled = sum(int((~hotel.open).sum()) for hotel in hotels)
    steps = min(UPDATE_STEPS if start else FIRST_STEPS, 30 + settled // 50)
    return train(weights, _loss, batches(), 0.01 if start else 0.02, steps)


def chances(weights: Weights, hotel: Property) -> pd.DataFrame:
    """`hotel.outcomes`, with probabilities for the bookings still open."""
    result = np.array(hotel.outcomes, dtype=float)
    ahead = np.flatnonzero(hotel.open | (hotel.bookings["arrival"] >= hotel.today).to_numpy())
    if len(ahead):
        morning = np.full(len(ahead), day_numbers(pd.DatetimeIndex([hotel.today]))[0])
        timed = _is_timed(hotel)
        odds = np.exp(_log_chances(weights, *_inputs(hotel, ahead, morning, timed)).numpy().astype(float))
        odds *= _recent_correction(weights, hotel, timed)
        if not timed:
            odds[:, 1] *= _still_to_cancel(hotel, ahead, odds[:, 1] / odds.sum(axis=1))
        still_open = hotel.open[ahead]
        result[ahead[still_open]] = (odds / odds.sum(axis=1, keepdims=True))[still_open]
    return pd.DataFrame(result, columns=hotel.outcomes.columns)


def _log_chances(weights: dict[str, Any], numbers: Any, tokens: Any) -> Any:
    labels = tf.reduce_sum(tf.gather(weights["labels"], tokens), axis=1)
    first = tf.tanh(tf.matmul(numbers, weights["numbers"]) + labels + weights["bias"])
    second = tf.nn.relu(tf.matmul(first, weights["hidden"]))
    return tf.nn.log_softmax(tf.matmul(tf.concat([first, second], 1), weights["out"]) + np.log(USUAL_CHANCES))


def _loss(weights: dict[str, Any], numbers: Any, tokens: Any, outcome: Any) -> Any:
    fit = -tf.reduce_mean(tf.reduce_sum(_log_chances(weights, numbers, tokens) * outcome, axis=1))
    return fit + 1e-4 * tf.reduce_sum(weights["labels"] ** 2)


def _undated(hotel: Property) -> pd.Series:
    rows = hotel.bookings
    undated_cancellation = (rows["status"] == "cancelled") & dates_in(rows, "cancelled_on").isna()
    return dates_in(rows, "booked_on").isna() | undated_cancellation


def _is_timed(hotel: Property) -> bool:
    """Whether the last half year's bookings say when they were made and cancelled."""
    recent = hotel.bookings["arrival"] >= hotel.today - pd.Timedelta(days=180)
    return bool(_undated(hotel)[recent].mean() < 0.03)


def _examples(
    hotel: Property, count: int, random: np.random.Generator, half_life: float = HALF_LIFE_DAYS
) -> Examples:
    """Draw evenly from all the mornings on which a booking was held, as the books of any one morning do.

    Only bookings whose arrival date has passed are drawn: among the others, only the cancelled are decided.
    """
    rows, timed = hotel.bookings, _is_timed(hotel)
    arrival = day_numbers(rows["arrival"])
    first = day_numbers(dates_in(rows, "booked_on").fillna(rows["arrival"] - pd.Timedelta(days=1))) + 1
    usable, last = rows["arrival"].isin(hotel.settled).to_numpy(), arrival
    if timed:
        cancelled_on = dates_in(rows, "cancelled_on").where(rows["status"] == "cancelled")
        last = np.minimum(day_numbers(cancelled_on.fillna(rows["arrival"])), arrival)
        usable = usable & (_undated(hotel).groupby(arrival // 28).transform("mean") < 0.05).to_numpy()
    first = np.maximum(first, arrival - 365)
    mornings = (last - first + 1).clip(min=0) * usable
    if not mornings.any():
        return (
            np.zeros((0, NUMBERS), np.float32),
            np.zeros((0, 2 * len(LABELS)), np.int32),
            np.zeros((0, 3), np.float32),
        )
    weight = mornings * 0.5 ** ((arrival[usable].max() - arrival).clip(min=0) / half_life)
    # A party decides once, however many bookings it has. Counted by the booking, it is learnt by heart.
    weight /= np.bincount(hotel.parties)[hotel.parties]
    drawn = random.choice(len(rows), count, p=weight / weight.sum())
    morning = first[drawn] + random.integers(mornings[drawn])
    return *_inputs(hotel, drawn, morning, timed), hotel.outcomes.to_numpy(np.float32)[drawn]


def _inputs(
    hotel: Property, drawn: np.ndarray, morning: np.ndarray, timed: bool
) -> tuple[np.ndarray, np.ndarray]:
    """What was known of each booking that morning. Not its price: many systems wipe that on cancelling."""
    rows = hotel.bookings
    arrival, booked_on = day_numbers(rows["arrival"]), dates_in(rows, "booked_on")
    dated = (booked_on.notna() & (booked_on.notna().mean() > 0.9 or timed)).to_numpy()[drawn]
    lead = (arrival - day_numbers(booked_on.fillna(rows["arrival"]))).clip(min=0)[drawn] * dated
    left = (arrival[drawn] - morning).clip(0, lead) * timed
    nights = (day_numbers(rows["departure"]) - arrival)[drawn]
    guest = rows.reindex(columns=["repeat_guest", "previous_cancellations"]).to_numpy(float, na_value=0)
    party = np.bincount(hotel.parties)[hotel.parties[drawn]] * dated
    numbers = [
        np.log1p(lead) / 1.5 - 2.5,
        lead.clip(max=500) / 150 - 1,
        np.log1p(left) / 1.5 - 2,
        left / 100 - 0.5,
        2 * left / (lead + 1) - 1,
        np.log1p((lead - left) * timed) / 1.5 - 2,
        np.log1p(nights) * 2 - 2.5,
        np.log1p(party) - 1,
        np.log(rows["rooms"].to_numpy(float, na_value=1)[drawn].clip(min=1)) * timed,
        *(guest[drawn] > 0).T,
        dated,
        np.full(len(drawn), timed),
    ]
    return np.stack(numbers, axis=1, dtype=np.float32), _tokens(hotel, drawn)


def _tokens(hotel: Property, drawn: np.ndarray) -> np.ndarray:
    """Each label twice, for every property and for this one. Hashes need no vocabulary for new labels."""
    columns = []
    for name in LABELS:
        labels = hotel.bookings[name] if name in hotel.bookings else pd.Series(np.nan, hotel.bookings.index)
        codes, values = pd.factorize(labels)
        for scope in ("", hotel.name):
            hashes = [zlib.crc32(f"{scope}/{name}/{value}".encode()) % TOKENS for value in [*values, ""]]
            columns.append(np.array(hashes, dtype=np.int32)[codes[drawn]])
    return np.stack(columns, axis=1)


def _recent_correction(weights: Weights, hotel: Property, timed: bool) -> np.ndarray:
    """Odds that bring the chances into line with this property's recent outcomes, if there are enough."""
    numbers, tokens, outcome = _examples(hotel, 4000, np.random.default_rng(0), half_life=90)
    if not len(outcome):
        return np.ones(3)
    expected = np.exp(_log_chances(weights, numbers, tokens).numpy()).mean(axis=0)
    doubt = 3 / (~hotel.open).sum() + 0.002
    return (outcome.mean(axis=0) + doubt) / (expected + doubt)


def _still_to_cancel(hotel: Property, ahead: np.ndarray, ever_cancels: np.ndarray) -> np.ndarray:
    """With no dates, the network knows only who cancels at all. Take off those that already have."""
    left = (hotel.bookings["arrival"].iloc[ahead] - hotel.today).dt.days.to_numpy()
    band = np.searchsorted(LEAD_BANDS, left)
    done = np.bincount(band, hotel.outcomes["cancellations"].to_numpy()[ahead])
    return (1 - (done + 1) / (np.bincount(band, ever_cancels) + 2)).clip(min=0.1)[band]
