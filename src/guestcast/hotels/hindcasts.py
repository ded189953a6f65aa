"""The network's and the rules' forecasts of pickup, from today and from a hotel's own past origins."""

import numpy as np

from guestcast.hotels.combination import ORIGINS, Hindcasts
from guestcast.hotels.curve_reader import usual_week
from guestcast.hotels.curves import BEHIND, MEASURES, STEP, WEEKS_PER_YEAR, Curves
from guestcast.hotels.features import inputs_of
from guestcast.hotels.history import PAST_WEEKS
from guestcast.hotels.network import predict_pickup

SMALL_AND_LARGE = (40, 160)  # bookings in a usual week, between which a hotel passes from small to large
USUAL_GROWTH = 1.05  # a year: the network learnt to expect some growth, and the rules are given it


def hindcasts_of(curves: Curves) -> Hindcasts:
    """Return the forecasts from each of ORIGINS that is like today's, with the pickup that followed."""
    # Without booking dates a past week looks full from the start, and without last year it is unlike today.
    usable = curves.dated[:, ORIGINS - 1] & curves.dated[:, ORIGINS]
    usable &= curves.known[:, ORIGINS - WEEKS_PER_YEAR] | curves.known[:, ORIGINS - 2 * WEEKS_PER_YEAR]
    usable[:, 0] = True
    hotel, origin = np.nonzero(usable)
    windows = curves.around(hotel, ORIGINS[origin])
    (inputs, rules), usual = inputs_of(windows), usual_week(windows).swapaxes(1, 2)
    bookings = usual[origin == 0, 0, MEASURES.index("arrivals")]
    largeness = np.interp(np.log(bookings), np.log(SMALL_AND_LARGE), [0, 1])
    network = predict_pickup(inputs, largeness[hotel])
    median = network.median[:, None]
    pickups = np.concatenate([median, np.where(np.isnan(rules), median, USUAL_GROWTH * rules)], axis=1)
    over = (ORIGINS[origin, None] + STEP < PAST_WEEKS) & windows.dated[:, BEHIND:]
    counts = np.stack([over, over, over & windows.priced[:, BEHIND:]], axis=-1)
    actual = np.where(counts, windows.booked[:, :, BEHIND:, 0].swapaxes(1, 2) - inputs.held * usual, np.nan)

    def placed(values: np.ndarray, missing: float = 0) -> np.ndarray:
        result = np.full((*usable.shape, *values.shape[1:]), missing)
        result[hotel, origin] = values
        return result

    return Hindcasts(
        placed(pickups * usual[:, None]),
        placed(network.own_error * usual),
        placed(network.shared_error * usual),
        placed(actual, np.nan),
        largeness,
    )
