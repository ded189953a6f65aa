"""Each open booking's chance of arriving, cancelling or not showing, given that it has survived so far."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from guestcast.forecasting.keras_runtime import keras, keras_scope, set_weights, tf, weights_of
from guestcast.forecasting.trainer import Trainer
from guestcast.forecasting.weights import Weights
from guestcast.hotels.block import OUTCOMES, Block
from guestcast.hotels.properties import Property
from guestcast.hotels.risk_features import NUMBERS, TOKENS, RiskExamples, RiskReader, join_examples
from guestcast.hotels.schedule import learning_rates
from guestcast.hotels.stays import Figures

PREFIX = "risk/"
HIDDEN, LABEL_L2 = 24, 1e-4
USUAL_CHANCES = np.array([0.79, 0.2, 0.01], dtype=np.float32)  # of OUTCOMES, for a hotel with no past

SAMPLES, FEWEST_SAMPLES, BATCH, HALF_LIFE_DAYS = 200_000, 500, 512, 240
FIRST_STEPS, FIRST_RATE, UPDATE_STEPS, UPDATE_RATE = 400, 0.02, 150, 0.01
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
    examples = join_examples(
        [RiskReader(hotel).past_mornings(count, HALF_LIFE_DAYS, random)[0] for hotel in hotels]
    )
    weights = start or untrained(seed)
    if not len(examples.outcome):
        return weights, None

    def batches() -> Iterator[tuple[np.ndarray, ...]]:
        while True:
            rows = random.integers(len(examples.outcome), size=BATCH)
            yield tuple(part[rows] for part in examples)

    most_steps, rate = (UPDATE_STEPS, UPDATE_RATE) if start else (FIRST_STEPS, FIRST_RATE)
    decided = sum(int((~hotel.open).sum()) for hotel in hotels)
    steps = min(most_steps, FEWEST_STEPS + decided // BOOKINGS_PER_STEP)
    with keras_scope(seed):
        set_weights(_network(), weights, PREFIX)
        losses = _trainer().train(batches(), learning_rates(rate, steps))
        return weights_of(_network(), PREFIX), float(np.mean(losses[-steps // 5 :]))


def chances_of(weights: Weights, block: Block) -> Figures:
    """Return `block.outcomes`, with probabilities for the bookings that are still open."""
    readers = [RiskReader(hotel) for hotel in block.hotels]
    recent = [
        each.past_mornings(RECENT_SAMPLES, RECENT_HALF_LIFE_DAYS, np.random.default_rng(0))
        for each in readers
    ]
    batches = [
        *(reader.on(reader.ahead, reader.today) for reader in readers),
        *(examples for examples, _ in recent),
    ]
    numbers, tokens, _ = join_examples(batches)
    with keras_scope():
        set_weights(_network(), weights, PREFIX)
        odds = np.exp(_network()(numbers, tokens).numpy().astype(float))
    own = np.split(odds, np.cumsum([len(batch.outcome) for batch in batches])[:-1])
    chances = [
        _corrected(reader, own[place], own[len(block) + place], *recent[place])
        for place, reader in enumerate(readers)
    ]
    return dict(zip(OUTCOMES, np.concatenate(chances).T, strict=True))


@cache
def _network() -> RiskNetwork:
    return RiskNetwork()


@cache
def _trainer() -> Trainer:
    return Trainer(_network(), _loss, keras.optimizers.Adam(beta_2=0.99, global_clipnorm=1))


def _loss(network: RiskNetwork, numbers: Any, tokens: Any, outcome: Any) -> Any:
    cross_entropy = -tf.reduce_mean(tf.reduce_sum(network(numbers, tokens) * outcome, axis=1))
    return cross_entropy + LABEL_L2 * tf.reduce_sum(network.labels.embeddings**2)


def _corrected(
    reader: RiskReader, odds: np.ndarray, expected: np.ndarray, recent: RiskExamples, parties: float
) -> np.ndarray:
    """One property's outcomes, with the `odds` ahead scaled by its `recent` outcomes over the `expected`."""
    hotel, ahead = reader.hotel, reader.ahead
    result = np.array(hotel.outcomes, dtype=float)
    if parties:
        prior = PRIOR_COUNT / parties + SMALLEST_PRIOR
        odds *= (recent.outcome.mean(axis=0) + prior) / (expected.mean(axis=0) + prior)
    if not reader.timed and len(ahead):
        odds[:, 1] *= _still_to_cancel(reader, ahead, odds[:, 1] / odds.sum(axis=1))
    still_open = hotel.open[ahead]
    result[ahead[still_open]] = (odds / odds.sum(axis=1, keepdims=True))[still_open]
    return result


def _still_to_cancel(reader: RiskReader, ahead: np.ndarray, ever_cancels: np.ndarray) -> np.ndarray:
    """With no dates, the network knows only who cancels at all. Take off those that already have."""
    band = np.searchsorted(LEAD_BANDS, reader.arrival[ahead] - reader.today)
    done = np.bincount(band, reader.hotel.outcomes["cancellations"].to_numpy()[ahead])
    return (1 - (done + 1) / (np.bincount(band, ever_cancels) + 2)).clip(min=LEAST_TO_CANCEL)[band]
