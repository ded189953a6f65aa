"""Random draws for a block. Each property has its own generator, so the others do not affect it."""

import zlib

import numpy as np

from guestcast.contracts import DRAWS
from guestcast.hotels.block import Block, Parts

# Errors as multiples of their mean absolute size: the forecast's own 0, then rising logistic quantiles.
_LEVELS = (np.arange(DRAWS) + 0.5) / DRAWS
SCORES = np.r_[0, np.log(_LEVELS / (1 - _LEVELS)) / np.log(4)]
MONTH_TO_MONTH = 0.6  # the correlation of neighbouring months' errors
# The share of each measure's variance that it has in common with the others.
COMMON_SHARES = {"room_nights": 0.8, "arrivals": 0.8, "revenue": 0.8, "cancellations": 0.05, "no_shows": 0.05}


class PartSampler:
    """Draws arrays whose first axis runs over the parts of one level."""

    def __init__(self, block: Block, parts: Parts, seed: int) -> None:
        names = [f"{hotel.name} {parts.level}".encode() for hotel in block.hotels]
        self._generators = [np.random.default_rng([seed, zlib.crc32(name)]) for name in names]
        self._counts = np.bincount(parts.hotel)

    def normal(self, *shape: int) -> np.ndarray:
        """Return standard normal draws as (parts, *shape)."""
        pairs = zip(self._generators, self._counts, strict=True)
        return np.concatenate(
            [random.standard_normal((count, *shape), np.float32) for random, count in pairs]
        )

    def poisson(self, means: np.ndarray) -> np.ndarray:
        """Return a Poisson draw for each of `means`."""
        pairs = zip(self._generators, np.split(means, self._counts.cumsum()[:-1]), strict=True)
        return np.concatenate([random.poisson(own) for random, own in pairs])


def draw_ranks(block: Block, months: int, seed: int) -> dict[str, np.ndarray]:
    """Return, for each measure, (properties, months, 1 + DRAWS) places in SCORES.

    Measures move together, as do neighbouring months.
    """
    shocks = PartSampler(block, block.levels[0], seed).normal(months, 1 + len(COMMON_SHARES), DRAWS)
    for month in range(1, months):
        shocks[:, month] *= (1 - MONTH_TO_MONTH**2) ** 0.5
        shocks[:, month] += MONTH_TO_MONTH * shocks[:, month - 1]
    ranks = {}
    for place, (name, common) in enumerate(COMMON_SHARES.items(), 1):
        errors = common**0.5 * shocks[:, :, 0] + (1 - common) ** 0.5 * shocks[:, :, place]
        ranks[name] = np.pad(errors.argsort().argsort() + 1, ((0, 0), (0, 0), (1, 0)))
    return ranks | {"bookings": ranks["arrivals"], "guests": ranks["arrivals"]}


def reordered(paths: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Return the same draws, in the order of `ranks`."""
    rising = np.concatenate([paths[..., :1], np.sort(paths[..., 1:])], axis=-1)
    return np.take_along_axis(rising, ranks, axis=-1)
