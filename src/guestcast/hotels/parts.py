"""A property's totals divided among its segments, or its channels, so that they add up in every draw."""

import numpy as np

from guestcast.hotels.mix import Mix
from guestcast.hotels.nightly import Books
from guestcast.hotels.properties import Grouping
from guestcast.hotels.totals import Paths, monthly_sums

OUTCOMES = ("arrivals", "cancellations", "no_shows")
# How far a part's share strays, as the spread of its logarithm: in the books, and in what is still to come.
HELD_DOUBT, SHARE_DOUBT = 0.07, 0.25


def divide(books: Books, totals: Paths, mix: Mix, grouping: Grouping, random: np.random.Generator) -> Paths:
    """Each measure as (parts, months, 1 + DRAWS). A part has its own books, and a share of the rest."""
    happened, held = (monthly_sums(books, daily(grouping)) for daily in (books.happened, books.expected))
    shares = mix.shares(grouping)
    to_come = {name: (paths[:, 0] - held[name].sum(axis=0)).clip(min=0) for name, paths in totals.items()}
    parties = shares["arrivals"] * to_come["arrivals"] / _party_sizes(books, grouping)[:, None]
    lasting = random.standard_normal((2, len(grouping.names), 1, totals["arrivals"].shape[1]))
    luck = 0.6 * lasting + 0.8 * random.standard_normal((2, len(grouping.names), *totals["arrivals"].shape))
    luck[..., 0] = 0
    held_luck = np.exp(HELD_DOUBT * luck[0])
    share_luck = np.exp(np.sqrt(SHARE_DOUBT**2 + 1 / (parties + 1))[..., None] * luck[1])
    parts = {}
    for name, paths in totals.items():
        undecided = (held[name] - happened[name]).clip(min=0)[..., None]
        claim = undecided * held_luck + (shares[name] * (to_come[name] + 1e-6))[..., None] * share_luck
        rest = paths - happened[name].sum(axis=0)[:, None]
        parts[name] = happened[name][..., None] + rest * claim / claim.sum(axis=0)
    if np.allclose(totals["bookings"], sum(totals[name] for name in OUTCOMES)):
        parts["bookings"] = np.sum([parts[name] for name in OUTCOMES], axis=0)
    return parts


def _party_sizes(books: Books, grouping: Grouping) -> np.ndarray:
    """The size of the party in which each part's average booking comes."""
    size = np.bincount(books.hotel.parties)[books.hotel.parties]
    return np.bincount(grouping.codes, size) / np.bincount(grouping.codes)
