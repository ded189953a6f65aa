"""Each open booking's chance of arriving, cancelling or not showing, given that it has survived so far."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from guestcast.forecasting.keras_runtime import keras, keras_scope, set_weights, tf, weights_of
from guestcast.forecasting.trainer import Trainer
from guestcast.forecasting.weights import Weights
from guestcast.hotels.block import OUTCOMES, Block, blocks_of
from guestcast.hotels.properties import Property
from guestcast.hotels.risk_features import NUMBERS, TOKENS, RiskExamples, RiskReader
from guestcast.hotels.stays import Figures
from guestcast.settings.hotel import Hotel

PREFIX = "risk/"
HIDDEN, LABEL_L2 = 24, 1e-4
USUAL_CHANCES = np.array([0.79, 0.2, 0.01], dtype=np.float32)  # of OUTCOMES, for a hotel with no past

SAMPLES, FEWEST_SAMPLES, BATCH, HALF_LIFE_DAYS = 200_000, 500, 512, 240
FIRST_STEPS, FIRST_RATE, UPDATE_STEPS, UPDATE_RATE = 400, 0.02, 150, 0.01
WARM_UP = 0.05  # of the steps
# A few hundred bookings would be learnt by heart in the steps that a large hotel needs.
FEWEST_STEPS, BOOKINGS_PER_STEP = 30, 50

# The chances are corrected by each property's recent outcomes, which count against so many prior parties.
RECENT_SAMPLES, RECENT_HALF_LIFE_DAYS, PRIOR_COUNT, SMALLEST_PRIOR = 4000, 90, 3, 0.001
# Without dates: the days to arrival that divide the books, and the least share yet to cancel in a band.
LEAD_BANDS, LEAST_TO_CANCEL = (7, 21, 45, 90, 180), 0.1


class RiskNetwork(keras.Model):
    """Takes a booking's numbers and tokens, and gives the logarithms of its chances."""

    def __init__(self) -> None:
        super().__init__()
        self.labels = keras.layers.Embedding(TOKENS, HIDDEN, embeddings_initializer="zeros")
        self.numbers = keras.layers.Dense(HIDDEN, kernel_initializer="lecun_normal")
        self.hidden = keras.layers.Dense(HIDDEN, "relu", use_bias=False, kernel_initializer="lecun_normal")
        self.out = keras.layers.Dense(len(OUTCOMES), use_bias=False, kernel_initializer="zeros")
        self.labels.build()
        for layer, width in ((self.numbers, NUMBERS), (self.hidden, HIDDEN), (self.out, 2 * HIDDEN)):
            layer.build((None, width))
        self.built = True

    def call(self, numbers: Any, tokens: Any) -> Any:
        first = tf.tanh(self.numbers(numbers) + tf.reduce_sum(self.labels(tokens), axis=1))
        scores = self.out(tf.concat([first, self.hidden(first)], 1))
        return tf.nn.log_softmax(scores + np.log(USUAL_CHANCES))


def untrained(seed: int) -> Weights:
    """Return initial weights, which give every booking the USUAL_CHANCES."""
    with keras_scope(seed):
        return weights_of(RiskNetwork(), PREFIX)


def fit_risk(hotels: list[Property], start: Weights | None, seed: int) -> tuple[Weights, float | None]:
    """Train one network for all properties, from `start` if it is given. Returns its weights and its loss."""
    random, count = np.random.default_rng(seed), max(SAMPLES // len(hotels), FEWEST_SAMPLES)
    drawn, decided, weights = [], 0, start or untrained(seed)
    for block in blocks_of(hotels, Hotel()):
        reader, decided = RiskReader(block), decided + int((~block.open).sum())
        draws = [reader.past_mornings(place, count, HALF_LIFE_DAYS, random) for place in range(len(block))]
        bookings, mornings, _ = zip(*draws, strict=True)
        drawn.append(reader.on(np.concatenate(bookings), np.concatenate(mornings)))
    numbers, tokens, outcome = map(np.concatenate, zip(*drawn, strict=True))
    if not len(outcome):
        return weights, None

    def batches() -> Iterator[tuple[np.ndarray, ...]]:
        while True:
            rows = random.integers(len(outcome), size=BATCH)
            yield numbers[rows], tokens[rows], outcome[rows]

    most_steps, rate = (UPDATE_STEPS, UPDATE_RATE) if start else (FIRST_STEPS, FIRST_RATE)
    steps = min(most_steps, FEWEST_STEPS + decided // BOOKINGS_PER_STEP)
    with keras_scope(seed):
        set_weights(_network(), weights, PREFIX)
        losses = _trainer().train(batches(), learning_rates(rate, steps))
        return weights_of(_network(), PREFIX), float(np.mean(losses[-steps // 5 :]))


def learning_rates(peak: float, steps: int) -> np.ndarray:
    """Return a rate for each step: rising to `peak` over the warm-up, then falling to nothing."""
    progress = (np.arange(steps) + 0.5) / steps
    return peak * np.minimum(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))


def chances_of(weights: Weights, block: Block) -> Figures:
    """Return `block.outcomes`, with probabilities for the bookings that are still open."""
    reader = RiskReader(block)
    ahead, hotel = reader.ahead, block.hotel[reader.ahead]
    odds = _odds(weights, reader.on(ahead, block.now)) * _recent_corrections(weights, reader)[hotel]
    ever_cancels = odds[:, 1] / odds.sum(axis=1)
    odds[:, 1] *= np.where(reader.timed[hotel], 1, _still_to_cancel(block, ahead, ever_cancels))
    chances = np.array(list(block.outcomes.values()), float)
    chances[:, block.open] = (odds / odds.sum(axis=1, keepdims=True))[block.open[ahead]].T
    return dict(zip(OUTCOMES, chances, strict=True))


@cache
def _network() -> RiskNetwork:
    return RiskNetwork()


@cache
def _trainer() -> Trainer:
    return Trainer(_network(), _loss, keras.optimizers.Adam(beta_2=0.99, global_clipnorm=1))


def _loss(network: RiskNetwork, numbers: Any, tokens: Any, outcome: Any) -> Any:
    cross_entropy = -tf.reduce_mean(tf.reduce_sum(network(numbers, tokens) * outcome, axis=1))
    return cross_entropy + LABEL_L2 * tf.reduce_sum(network.labels.embeddings**2)


def _odds(weights: Weights, examples: RiskExamples) -> np.ndarray:
    with keras_scope():
        set_weights(_network(), weights, PREFIX)
        return np.exp(_network()(examples.numbers, examples.tokens).numpy().astype(float))


def _recent_corrections(weights: Weights, reader: RiskReader) -> np.ndarray:
    """(properties, OUTCOMES): each one's recent outcomes, over those that the network expects of them."""
    draws = [
        reader.past_mornings(place, RECENT_SAMPLES, RECENT_HALF_LIFE_DAYS, np.random.default_rng(0))
        for place in range(len(reader.block))
    ]
    bookings, mornings, parties = zip(*draws, strict=True)
    recent, has_past = reader.on(np.concatenate(bookings), np.concatenate(mornings)), np.array(parties) > 0
    came, expected = (
        each.reshape(-1, RECENT_SAMPLES, len(OUTCOMES)).mean(axis=1)
        for each in (recent.outcome, _odds(weights, recent))
    )
    prior = PRIOR_COUNT / np.array(parties)[has_past, None] + SMALLEST_PRIOR
    factors = np.ones((len(draws), len(OUTCOMES)))
    factors[has_past] = (came + prior) / (expected + prior)
    return factors


def _still_to_cancel(block: Block, ahead: np.ndarray, ever_cancels: np.ndarray) -> np.ndarray:
    """With no dates, the network knows only who cancels at all. Take off those that already have."""
    band = np.searchsorted(LEAD_BANDS, block.arrival[ahead] - block.now)
    band += block.hotel[ahead] * (len(LEAD_BANDS) + 1)
    done = np.bincount(band, block.outcomes["cancellations"][ahead])
    return (1 - (done + 1) / (np.bincount(band, ever_cancels) + 2)).clip(min=LEAST_TO_CANCEL)[band]
