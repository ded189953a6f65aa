"""The network's and the rules' forecasts of pickup, from today and from a hotel's own past origins."""

import numpy as np

from guestcast.hotels.combination import ORIGINS, Hindcasts
from guestcast.hotels.curve_reader import usual_week
from guestcast.hotels.curves import BEHIND, IS_ARRIVALS, MEASURES, STEP, WEEKS_PER_YEAR, Curves
from guestcast.hotels.features import inputs_of
from guestcast.hotels.history import PAST_WEEKS
from guestcast.hotels.network import predict_pickup
from guestcast.hotels.stays import divided

SMALL_AND_LARGE = (40, 160)  # bookings in a usual week, between which a hotel passes from small to large


def hindcasts_of(curves: Curves, fills: np.ndarray) -> Hindcasts:
    """Return the forecasts from each of ORIGINS that is like today's, with the pickup that followed.

    In a house that `fills`, pickup depends on the rooms left, which the network reads and the rules do not.
    So the network is trusted for such a hotel as it is for a large one, and the rules are held to the rooms.
    """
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
    rules = np.where(fills[hotel, None, None, None], _within_fullest_week(rules, windows, inputs.held), rules)
    median = network.median[:, None]
    pickups = np.concatenate([median, np.where(np.isnan(rules), median, rules)], axis=1)
    over = (ORIGINS[origin, None] + STEP < PAST_WEEKS) & windows.dated[:, BEHIND:]
    counts = np.stack([over, over, over & windows.priced[:, BEHIND:]], axis=-1)
    actual = np.where(counts, windows.booked[:, :, BEHIND:, 0].swapaxes(1, 2) - inputs.held * usual, np.nan)

    def placed(values: np.ndarray, missing: float = 0) -> np.ndarray:
        result = np.full((*usable.shape, *values.shape[1:]), missing, np.float32)
        result[hotel, origin] = values
        return result

    return Hindcasts(
        placed(pickups * usual[:, None]),
        placed(network.own_error * usual),
        placed(network.shared_error * usual),
        placed(actual, np.nan),
        np.maximum(largeness, fills),
    )


def _within_fullest_week(rules: np.ndarray, windows: Curves, held: np.ndarray) -> np.ndarray:
    """Cut the rules to the fullest week of two years, but not arrivals: last rooms go to short stays."""
    past = windows.booked[:, 0, BEHIND - 2 * WEEKS_PER_YEAR : BEHIND, 0] / usual_week(windows)[:, 0]
    free = np.c_[past, held[..., 0]].max(axis=1)[:, None, None, None] - held[:, None, :, :1]
    return rules * np.where(IS_ARRIVALS, 1, divided(free, rules[..., :1], 1).clip(max=1))
