"""What is learnt from a book, and how it is stored: the risk network, and a monthly model if one is chosen.

The pickup network is not stored, since it is used as it was pretrained.
"""

import zlib
from typing import NamedTuple

import numpy as np

from guestcast import models
from guestcast.contracts import Model
from guestcast.forecasting.weights import Weights, pack, unpack
from guestcast.hotels.methods import method_named
from guestcast.hotels.properties import Property

# Raise this with any change to the risk network's features or layers. A test pins them to it.
VERSION = "hotels-2"


class Learnt(NamedTuple):
    """The parts of a stored hotel model."""

    risk: Weights
    monthly: Model | None


def version_of(name: str) -> str:
    """Return the version that is stored with a hotel model of this name."""
    monthly = method_named(name).monthly_model
    return f"{VERSION}+{models.version(monthly)}" if monthly else VERSION


def stored(name: str, learnt: Learnt, seed: int, loss: float | None) -> Model:
    """Return what was learnt as a `Model`."""
    arrays = dict(learnt.risk)
    if learnt.monthly:
        arrays["monthly"] = np.frombuffer(learnt.monthly.weights, np.uint8)
        arrays["monthly_seed"] = np.array(learnt.monthly.seed)
    return Model(name, pack(arrays), seed, loss, version=version_of(name))


def opened(model: Model) -> Learnt:
    """Return what `stored` was given. Raises DamagedModelError for weights that are unreadable."""
    from guestcast.hotels.risk import untrained

    like, name = untrained(0), method_named(model.name).monthly_model
    arrays, monthly = unpack(model.weights, like), None
    if name and "monthly" in arrays:
        weights, seed = arrays["monthly"].tobytes(), int(arrays["monthly_seed"])
        monthly = Model(name, weights, seed, version=models.version(name))
    return Learnt({key: arrays[key] for key in like}, monthly)


def seed_of(hotels: list[Property], setting: int) -> int:
    """Return a seed that depends on the data and the `seed` setting alone."""
    facts = "".join(f"{hotel.name} {hotel.today:%F} {len(hotel.bookings)}" for hotel in hotels)
    return ((zlib.crc32(facts.encode()) >> 1) + setting) % 2**31
