"""Properties' totals divided among their segments, or their channels, so that they add up in every draw."""

import numpy as np

from guestcast.contracts import DRAWS
from guestcast.hotels.block import OUTCOMES, Parts
from guestcast.hotels.books import Books
from guestcast.hotels.mix import mix_to_come
from guestcast.hotels.sampling import PartSampler
from guestcast.hotels.stays import DAYS_PER_YEAR, divided
from guestcast.hotels.totals import Paths

LOSSES = ("cancellations", "no_shows")
# How far a part's share strays, as a sigma of logarithms: in the books, and at least in what is to come.
HELD_SIGMA, SHARE_SIGMA = 0.07, 0.2
# Contracts come and go, so a part's share, and its rates per room night, drift this far in a year.
SHARE_DRIFT, RATE_DRIFT = 0.3, 0.15
LASTING = 0.6  # the weight, in a part's error, of what lasts through all months


def divide(books: Books, totals: Paths, parts: Parts, seed: int) -> Paths:
    """Return each measure as (parts, months, 1 + DRAWS). A part has its books, and a share of the rest."""
    mix, draw = mix_to_come(books, parts), PartSampler(books.block, parts, seed)
    _, held, happened = books.monthly[parts.level]
    shares, scatter = mix.shares(), mix.scatter()
    to_come = {
        name: shares[name] * ((paths[parts.hotel, :, 0] - parts.of_hotel(held[name])).clip(min=0) + 1e-6)
        for name, paths in totals.items()
    }
    years = books.by_month(books.ahead.clip(min=0)) / books.months.days_in_month.to_numpy() / DAYS_PER_YEAR
    party_size = divided(np.bincount(parts.codes, books.block.party_size), np.bincount(parts.codes), 1)
    parties = to_come["arrivals"] / party_size[:, None]
    share_variance = np.maximum(SHARE_SIGMA, scatter["room_nights"][:, None]) ** 2 + SHARE_DRIFT**2 * years
    held_factor = _factors(np.full(parties.shape, HELD_SIGMA), draw)
    share_factor = _factors(np.sqrt(share_variance + 1 / (parties + 1)), draw)

    result = {}
    for name, paths in totals.items():
        undecided = (held[name] - happened[name]).clip(min=0)
        claim = undecided[..., None] * held_factor + to_come[name][..., None] * share_factor
        if name != "room_nights":
            # The prices and lengths of the bookings held are known, but not which of them will be lost.
            unknown = 1 if name in LOSSES else to_come[name] / claim[..., 0]
            claim *= _factors(np.sqrt((scatter[name][:, None] ** 2 + RATE_DRIFT**2 * years) * unknown), draw)
        if name in LOSSES:  # a small part often has none at all
            claim[..., 1:] = draw.poisson(claim[..., 1:]) + 1e-6 * claim[..., 1:]
        rest = paths[parts.hotel] - parts.of_hotel(happened[name])[..., None]
        result[name] = happened[name][..., None] + claim * (rest / parts.of_hotel(claim))
    # A monthly model forecasts bookings apart from their outcomes, and then they need not add up.
    adds_up = np.isclose(totals["bookings"], np.sum([totals[name] for name in OUTCOMES], 0)).all(axis=(1, 2))
    outcomes = sum(result[name] for name in OUTCOMES)
    return result | {"bookings": np.where(adds_up[parts.hotel, None, None], outcomes, result["bookings"])}


def _factors(sigma: np.ndarray, draw: PartSampler) -> np.ndarray:
    """Lognormal factors for each part, month and draw. The forecast's is 1."""
    errors = LASTING * draw.normal(1, DRAWS) + (1 - LASTING**2) ** 0.5 * draw.normal(sigma.shape[1], DRAWS)
    return np.exp(sigma[..., None].astype(np.float32) * np.pad(errors, ((0, 0), (0, 0), (1, 0))))
