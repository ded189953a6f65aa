"""A hotel's forecast as the sum of its books, their expected cancellations, and what is still to come."""

import numpy as np

from guestcast.contracts import RATIOS, SUPPLY
from guestcast.hotels.actuals import SMALLEST_DENOMINATOR, contributions
from guestcast.hotels.block import Parts
from guestcast.hotels.books import Books
from guestcast.hotels.stays import Figures
from guestcast.hotels.totals import Paths, monthly_sums
from guestcast.outlook.components import of_quotient

COMPONENTS = ["on the books", "cancellations", "still to come"]


def components_of(books: Books, parts: Parts, paths: Paths) -> Figures:
    """Return each measure and ratio as (parts, months, COMPONENTS), which add up to the forecast."""
    block = books.block
    if_all_stay = contributions(block, block.outcomes | {"arrivals": block.held_on(block.now) * 1.0})
    booked = monthly_sums(books, block.tally(if_all_stay, books.period, parts))
    expected, effects = monthly_sums(books, books.expected(parts)), {}
    for name, values in paths.items():
        forecast = values[..., 0].clip(min=0)
        steps = [forecast] * 3 if name == SUPPLY else [booked[name], expected[name], forecast]
        effects[name] = np.diff(np.stack(steps, axis=-1), prepend=0)
    for name, (above, below) in RATIOS.items():
        if below in effects:
            defined = paths[below][..., 0] > SMALLEST_DENOMINATOR
            effects[name] = np.zeros_like(effects[above])
            effects[name][defined] = of_quotient(effects[above][defined], effects[below][defined])
    return effects
