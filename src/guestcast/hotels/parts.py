"""A property's totals divided among its segments, or its channels, so that they add up in every draw."""

import numpy as np

from guestcast.contracts import DRAWS
from guestcast.hotels.mix import Mix
from guestcast.hotels.nightly import Books
from guestcast.hotels.properties import Grouping
from guestcast.hotels.totals import Paths, monthly_sums

LOSSES = ("cancellations", "no_shows")
OUTCOMES = ("arrivals", *LOSSES)
# How far a part's share strays, as the spread of its logarithm: in the books, and at the least in what is
# still to come.
HELD_DOUBT, SHARE_DOUBT = 0.07, 0.2


def divide(books: Books, totals: Paths, mix: Mix, grouping: Grouping, random: np.random.Generator) -> Paths:
    """Each measure as (parts, months, 1 + DRAWS). A part has its own books, and a share of the rest."""
    happened, held = (monthly_sums(books, daily(grouping)) for daily in (books.happened, books.expected))
    shares, scatter = mix.shares(grouping), mix.scatter(grouping)
    to_come = {
        name: shares[name] * ((paths[:, 0] - held[name].sum(axis=0)).clip(min=0) + 1e-6)
        for name, paths in totals.items()
    }
    parties = to_come["arrivals"] / _party_sizes(books, grouping)[:, None]
    share_doubt = np.sqrt(np.maximum(SHARE_DOUBT, scatter["room_nights"][:, None]) ** 2 + 1 / (parties + 1))
    held_luck, share_luck = (
        _luck(doubt, random) for doubt in (np.full(parties.shape, HELD_DOUBT), share_doubt)
    )

    parts = {}
    for name, paths in totals.items():
        undecided = (held[name] - happened[name]).clip(min=0)
        claim = undecided[..., None] * held_luck + to_come[name][..., None] * share_luck
        if name != "room_nights":
            # The prices and lengths of the bookings held are known, but not which of them will be lost.
            unknown = np.ones_like(undecided) if name in LOSSES else to_come[name] / claim[..., 0]
            claim *= _luck(scatter[name][:, None] * np.sqrt(unknown), random)
        if name in LOSSES:  # a small part often has none at all
            claim[..., 1:] = random.poisson(claim[..., 1:]) + 1e-6 * claim[..., 1:]
        rest = paths - happened[name].sum(axis=0)[:, None]
        parts[name] = happened[name][..., None] + rest * claim / claim.sum(axis=0)
    if np.allclose(totals["bookings"], sum(totals[name] for name in OUTCOMES)):
        parts["bookings"] = np.sum([parts[name] for name in OUTCOMES], axis=0)
    return parts


def _luck(doubt: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Factors for each part, month and draw, which in part last from month to month. The forecast's is 1."""
    lasting, passing = (random.standard_normal((len(doubt), months, DRAWS)) for months in (1, doubt.shape[1]))
    return np.exp(doubt[..., None] * np.pad(0.6 * lasting + 0.8 * passing, ((0, 0), (0, 0), (1, 0))))


def _party_sizes(books: Books, grouping: Grouping) -> np.ndarray:
    """The size of the party in which each part's average booking comes."""
    size = np.bincount(books.hotel.parties)[books.hotel.parties]
    return np.bincount(grouping.codes, size) / np.bincount(grouping.codes)
