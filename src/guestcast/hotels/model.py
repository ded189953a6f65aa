"""What is learnt from a book, and how it is stored."""

import zlib
from dataclasses import dataclass

import numpy as np

from guestcast.contracts import Model, Panel
from guestcast.forecasting import models
from guestcast.forecasting.weights import Weights, pack, unpack
from guestcast.hotels import network, risk
from guestcast.hotels.actuals import totals_of
from guestcast.hotels.curves import BEHIND, YEAR, curves_of, join_curves
from guestcast.hotels.properties import Property
from guestcast.hotels.rules import CURVES, RULES
from guestcast.settings.source import Source

# The networks are shared by all properties, and this many teach them enough.
MOST_HOTELS = 100


@dataclass(frozen=True)
class Learnt:
    """The parts of a stored hotel model."""

    risk: Weights
    demand: Weights
    monthly: Model | None


def learn(hotels: list[Property], source: Source, parent: Model | None) -> Model:
    seed = seed_of(hotels, source)
    before = open_model(parent) if parent and parent.name == source.model else None
    risk_weights, risk_loss = risk.fit_risk(hotels, before.risk if before else None, seed)
    learnt, losses = learn_demand(hotels, source, risk_weights, before.monthly if before else None)
    arrays = _prefixed("risk", learnt.risk) | _prefixed("demand", learnt.demand)
    if learnt.monthly:
        arrays["monthly"] = np.frombuffer(learnt.monthly.weights, np.uint8)
        arrays["monthly_seed"] = np.array(learnt.monthly.seed)
    return Model(source.model, pack(arrays), seed, *(losses or (risk_loss, None)))


def learn_demand(
    hotels: list[Property], source: Source, risk_weights: Weights, parent: Model | None = None
) -> tuple[Learnt, tuple[float | None, float | None] | None]:
    """The part in which models differ; with it, for the default, the training and validation losses."""
    if source.model != CURVES:
        totals = totals_of(hotels)
        monthly = models.fit(Panel(totals), monthly_settings(source), parent) if len(totals) else None
        return Learnt(risk_weights, {}, monthly), None
    seed = seed_of(hotels, source)
    sample = np.random.default_rng(seed).permutation(len(hotels))[:MOST_HOTELS]
    stays = ((hotels[at], risk.chances(risk_weights, hotels[at])["arrivals"].to_numpy()) for at in sample)
    curves = join_curves([curves_of(hotel, chance, BEHIND + 2 * YEAR) for hotel, chance in stays])
    # Always from the pretrained weights: month after month of adapting would learn a few years by heart.
    weights, training_loss, validation_loss = network.adapt(network.pretrained(), curves, seed)
    return Learnt(risk_weights, weights, None), (training_loss, validation_loss)


def open_model(model: Model) -> Learnt:
    """Raises DamagedModelError for weights that are unreadable or of another design."""
    like = _prefixed("risk", risk.untrained(0))
    if model.name == CURVES:
        like |= _prefixed("demand", network.pretrained())
    arrays = unpack(model.weights, like)
    risk_weights, demand = (
        {key.removeprefix(part): arrays[key] for key in like if key.startswith(part)}
        for part in ("risk/", "demand/")
    )
    monthly = None
    if "monthly" in arrays:
        monthly = Model(_monthly_name(model.name), arrays["monthly"].tobytes(), int(arrays["monthly_seed"]))
    return Learnt(risk_weights, demand, monthly)


def monthly_settings(source: Source) -> Source:
    return source.model_copy(update={"model": _monthly_name(source.model)})


def _monthly_name(name: str) -> str:
    return "seasonal_naive" if name in RULES else name


def _prefixed(part: str, weights: Weights) -> Weights:
    return {f"{part}/{name}": array for name, array in weights.items()}


def seed_of(hotels: list[Property], source: Source) -> int:
    facts = "".join(f"{hotel.name} {hotel.today:%F} {len(hotel.bookings)}" for hotel in hotels)
    return ((zlib.crc32(facts.encode()) >> 1) + source.seed) % 2**31
