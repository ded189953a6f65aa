"""The network's input: estimates of each week's pickup, and features by which to choose among them.

Arrays run over (hotels, MEASURES, weeks ahead). Each measure is divided by its usual week, so that hotels of
any size look alike and a usual price, or a usual number of arrivals per room night, is 1. NaN stands for what
no export shows.
"""

from typing import NamedTuple

import numpy as np

from guestcast.hotels.curve_reader import CurveReader, usual_week
from guestcast.hotels.curves import (
    AHEAD,
    BEHIND,
    PAST_YEARS,
    RECENT,
    STEP,
    WEEKS_PER_YEAR,
    Curves,
)

# Added before taking a logarithm, as shares of a usual week and of one booking, to keep small ratios near 1.
OFFSET_PER_WEEK, OFFSET_PER_BOOKING = 0.02, 0.3
YEAR_WEIGHTS = np.array([0.45, 0.27, 0.17, 0.11], np.float32)  # from last year back
LEVEL_CHANGE_RANGE = (0.4, 2.5)  # between an earlier year and the last
LOG_GROWTH_RANGE = (-2, 1)
LATE_SHARE = 0.2  # of the books: the estimate of pickup for a hotel with no past at all
FEATURE_LIMIT = 4
# Simple forecasts of pickup.
RULES = (
    "last year",
    "past years",  # "typical": that of past years, each brought to the last one's level
    "on the quarter's level",  # typical, with half of the last quarter's lead over its typical figures
    "on recent bookings",  # typical, grown as the bookings made in the RECENT weeks have
    "recent flow",  # if bookings keep coming at each lead as in the RECENT weeks
    "mean of estimates",  # of all that the network weighs
)
USUAL_GROWTH = 1.05  # a year: the network learnt to expect some growth, and the rules are given it
# The places, among the estimates of a rate, of those that come from bookings made as late as the pickup.
LATE_RATES = [0, 1, 2, 3, 4, 5, 6, 10, 11, 12]
MONTH = 4  # weeks
_NEARBY, _SEASON = ((reach - np.abs(STEP[:, None] - STEP)).clip(min=0).astype(np.float32) for reach in (3, 6))
_NAN = np.float32("nan")

Named = dict[str, np.ndarray]


class CurveFeatures(NamedTuple):
    """What the network reads, in units of the usual week."""

    features: np.ndarray  # (hotels, AHEAD, features)
    held: np.ndarray  # (hotels, AHEAD, MEASURES)
    nights: np.ndarray  # (hotels, AHEAD, estimates) of the room nights still to come; NaN where there is none
    rates: np.ndarray  # (hotels, AHEAD, 2, estimates) of log arrivals and log revenue per night to come
    booking: np.ndarray  # (hotels, 1, 1): the size of one booking


def inputs_of(curves: Curves) -> tuple[CurveFeatures, np.ndarray]:
    """Read curves that have BEHIND weeks before their origin. Nothing booked from the origin on is used.

    Returns the network's inputs, and the pickup by each of RULES as (hotels, RULES, AHEAD, MEASURES).
    """
    usual = usual_week(curves)
    present = np.stack([curves.known, curves.known, curves.priced], axis=1)
    undated = np.where(curves.dated, np.float32(0), _NAN)[:, None]
    read = CurveReader(
        curves.booked, np.where(present, 1 / usual, _NAN), undated, curves.known[:, None, BEHIND:]
    )
    booking = 1 / usual[:, 1:2].clip(min=0.5)
    offset = OFFSET_PER_WEEK + OFFSET_PER_BOOKING * booking
    levels, growth = _levels_and_growth(read, offset)
    held = levels["held"]
    finals = np.sort(np.nan_to_num(read.final(np.arange(-2 * WEEKS_PER_YEAR, 0))[:, 0]), axis=-1)
    ceiling = np.maximum(finals[:, -1], held[:, 0].max(axis=-1))[:, None]
    nights = _nights_to_come(levels, growth, ceiling, read.shown[:, 0])
    context = [
        STEP / AHEAD,
        1 / (1 + STEP),
        read.shown[:, 0],
        curves.known[:, :BEHIND].mean(axis=1, keepdims=True),
        np.log(usual[:, 1]) / 3 - 1,
        np.sqrt(booking[:, 0]),
        np.log(usual[:, 0] / usual[:, 1]) - 1,
        np.log(ceiling + OFFSET_PER_WEEK),
        *(4 * (1 - finals[:, [-rank]] / ceiling.clip(min=OFFSET_PER_WEEK)) for rank in (4, 12)),
        *(_log(ceiling - levels[name][:, 0], offset[:, 0]) / 2 for name in ("held", "final before")),
    ]
    features = _features(levels, growth, nights, context, offset)
    inputs = CurveFeatures(
        features, held.transpose(0, 2, 1), nights, _rates_to_come(levels, growth, offset), booking
    )
    return inputs, _rule_pickups(levels, growth, inputs, read.shown)


def _rule_pickups(levels: Named, growth: Named, inputs: CurveFeatures, shown: np.ndarray) -> np.ndarray:
    def grown(name: str, share: float) -> np.ndarray:
        return levels["typical pickup"] * np.exp(share * np.nan_to_num(growth[name]).clip(*LOG_GROWTH_RANGE))

    nights = _mean(inputs.nights)
    # Late bookers stay for fewer nights, so a rate taken from the books would give them too few arrivals.
    rates = [0 * nights, _mean(inputs.rates[:, :, 0, LATE_RATES]), _mean(inputs.rates[:, :, 1])]
    rules = [
        levels["pickup before, nearby"],
        levels["typical pickup"],
        grown("quarter, on typical", 0.5),
        grown("all lately booked", 1),
        np.where(shown, levels["long flow"], _NAN),
        (nights * np.exp(np.concatenate(rates, axis=-1))).swapaxes(1, 2),
    ]
    return USUAL_GROWTH * np.stack(rules, axis=1).swapaxes(2, 3).clip(min=0)


def _levels_and_growth(read: CurveReader, offset: np.ndarray) -> tuple[Named, Named]:
    """Amounts that bear on each week ahead, and their changes since earlier years as logarithms."""

    def change(now: np.ndarray, before: np.ndarray, weeks: float = 1) -> np.ndarray:
        return _log(now, offset / weeks) - _log(before, offset / weeks)

    def mean_change(now: np.ndarray, before: np.ndarray) -> np.ndarray:
        now, before = _with_same_gaps(now, before)
        return change(_mean(now), _mean(before), weeks=np.sqrt(now.shape[-1]))

    def flow_change(weeks: int) -> np.ndarray:
        now, before = _with_same_gaps(flow[:, :, :weeks], flow_before[:, :, :weeks])
        return change(_pickup_at(now), _pickup_at(before))

    years = range(1, PAST_YEARS + 1)
    finals = np.stack([read.final(STEP - year * WEEKS_PER_YEAR) for year in years])
    books = np.stack([read.held(year) for year in years])
    pickups, held, flow, flow_before = finals - books, read.held(0), read.flow(0), read.flow(1)
    # Each earlier year brought to the level, and the prices, of the last.
    rescale = np.exp(np.nan_to_num([mean_change(finals[0], final) for final in finals])).clip(
        *LEVEL_CHANGE_RANGE
    )
    typical_final, typical_held, typical_pickup = (
        _over_years(rescale * part) for part in (finals, books, pickups)
    )
    just, lately = ([read.booked_in_last(weeks, year) for year in (0, 1)] for weeks in (MONTH, RECENT))
    levels = {
        "held": np.nan_to_num(held),
        "held nearby": _smooth(held),
        "held before": _smooth(books[0]),
        "just booked": _smooth(just[0]),
        "lately booked": _smooth(lately[0]),
        "flow": _pickup_at(flow[:, :, :MONTH]),
        "long flow": _pickup_at(flow),
        "flow before": _pickup_at(flow_before),
        "mean pickup": read.mean_pickup(),
        "last month": _mean(finals[0, ..., -MONTH:]),
        "last quarter": _mean(finals[0, ..., -RECENT:]),
        "quarter before": _mean(finals[1, ..., -RECENT:]),
        "final before": finals[0],
        "final before, nearby": _smooth(finals[0]),
        "pickup before": pickups[0],
        "pickup before, nearby": _smooth(pickups[0]),
        "older final": _smooth(finals[1]),
        "typical final": typical_final,
        "typical final, nearby": _smooth(typical_final),
        "typical pickup": typical_pickup,
        "typical pickup, nearby": _smooth(typical_pickup),
        "typical pickup, season": _smooth(typical_pickup, _SEASON),
        "years' pickup": _smooth(_over_years(pickups)),
    }
    growth = {
        "held": change(held, books[0]),
        "held nearby": change(levels["held nearby"], levels["held before"]),
        "held, on typical": change(_smooth(held, _SEASON), _smooth(typical_held, _SEASON), weeks=2),
        "all held": mean_change(held, books[0]),
        "just booked": change(levels["just booked"], _smooth(just[1])),
        "lately booked": change(levels["lately booked"], _smooth(lately[1])),
        "all lately booked": mean_change(*lately),
        "flow": flow_change(MONTH),
        "long flow": flow_change(RECENT),
        "last month": mean_change(*finals[:2, ..., -MONTH:]),
        "last quarter": mean_change(*finals[:2, ..., -RECENT:]),
        "last year": mean_change(*finals[:2]),
        "the year before": mean_change(*finals[1:3]),
        "quarter, on typical": mean_change(finals[0, ..., -RECENT:], typical_final[..., -RECENT:]),
    }
    return levels, growth


def _nights_to_come(levels: Named, growth: Named, ceiling: np.ndarray, shown: np.ndarray) -> np.ndarray:
    level = {name: value[:, 0] for name, value in levels.items()}
    grown = {name: np.exp(value[:, 0].clip(*LOG_GROWTH_RANGE)) for name, value in growth.items()}
    held, pickup, typical = level["held"], level["pickup before, nearby"], level["typical pickup, nearby"]
    flow, long_flow = (np.where(shown, level[name], _NAN) for name in ("flow", "long flow"))

    def free(taken: np.ndarray) -> np.ndarray:
        return (ceiling - taken).clip(min=0) + OFFSET_PER_WEEK

    estimates = [
        level["pickup before"],
        pickup,
        pickup * grown["long flow"],
        pickup * grown["lately booked"],
        free(held) * pickup / free(level["held before"]),
        level["final before"] - held,
        level["final before"] * grown["last quarter"] - held,
        level["typical pickup"],
        typical,
        typical * grown["all lately booked"],
        level["typical pickup, season"],
        level["years' pickup"],
        level["typical final, nearby"] - held,
        level["mean pickup"],
        flow,
        long_flow,
        free(held) * long_flow / (free(level["last quarter"]) + long_flow),
        level["last month"] - held,
        free(held),
        LATE_SHARE * held,
    ]
    return np.stack(estimates, axis=-1).clip(min=0)


def _rates_to_come(levels: Named, growth: Named, offset: np.ndarray) -> np.ndarray:
    # A smaller offset, since one booking says more about a price than about demand.
    rate = {name: _per_night(_log(value, offset / 4)) for name, value in levels.items()}
    change = {name: _per_night(value) for name, value in growth.items()}
    pickup, typical = rate["pickup before, nearby"], rate["typical final, nearby"]
    recent = ("flow", "long flow", "just booked", "lately booked")
    estimates = [
        rate["pickup before"],
        pickup,
        *(pickup + change[name] for name in (*recent, "held nearby")),
        rate["final before, nearby"] + change["last quarter"],
        typical,
        typical + change["all lately booked"],
        rate["typical pickup, nearby"],
        *(rate[name] for name in (*recent, "held", "last month")),
    ]
    return np.stack(np.broadcast_arrays(*estimates), axis=-1).transpose(0, 2, 1, 3)


def _features(
    levels: Named, growth: Named, nights: np.ndarray, context: list[np.ndarray], offset: np.ndarray
) -> np.ndarray:
    """Everything as (hotels, AHEAD, features), each scaled to a spread of about 1."""
    columns = []
    for value in levels.values():
        logs = _log(value, offset)
        columns += [logs[:, 0] / 2, *(2 * _per_night(logs).swapaxes(0, 1))]
    for value in growth.values():
        columns += [2 * value[:, 0], *(4 * _per_night(value).swapaxes(0, 1))]
    columns += [levels[name][:, 0] - 0.5 for name in ("held", "final before", "pickup before", "long flow")]
    may_be_missing = ("pickup before", "final before", "older final", "typical pickup", "flow before", "flow")
    columns += [np.isnan(levels[name][:, 0]) for name in may_be_missing]
    columns += [np.isnan(levels["last month"][:, 0]), np.isnan(levels["last month"][:, 2])]
    columns += [*(_log(nights, offset) - _log(_mean(nights), offset)).transpose(2, 0, 1), *context]
    features = np.stack(np.broadcast_arrays(*columns), axis=1, dtype=np.float32)
    return np.nan_to_num(features, copy=False).clip(-FEATURE_LIMIT, FEATURE_LIMIT).transpose(0, 2, 1)


def _log(values: np.ndarray, offset: np.ndarray) -> np.ndarray:
    return np.log(values.clip(min=0) + offset, dtype=np.float32)


def _per_night(logs: np.ndarray) -> np.ndarray:
    return logs[:, 1:] - logs[:, :1]


def _with_same_gaps(now: np.ndarray, before: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return now + 0 * before, before + 0 * now


def _ratio(sums: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return sums / np.where(weights > 0, weights, _NAN)


def _mean(values: np.ndarray, axis: int = -1) -> np.ndarray:
    known = ~np.isnan(values)
    sums = np.where(known, values, 0).sum(axis=axis, keepdims=True)
    return _ratio(sums, known.sum(axis=axis, keepdims=True, dtype=np.float32))


def _over_years(values: np.ndarray) -> np.ndarray:
    """The weighted mean over the first axis, of the years that are known."""
    known = ~np.isnan(values)
    return _ratio(*(np.tensordot(YEAR_WEIGHTS, part, 1) for part in (np.where(known, values, 0), known)))


def _pickup_at(flow: np.ndarray) -> np.ndarray:
    """The pickup of each week ahead, if bookings keep coming at each lead as they did in these weeks."""
    return _mean(flow, axis=2)[:, :, 0].cumsum(axis=-1)


def _smooth(values: np.ndarray, kernel: np.ndarray = _NEARBY) -> np.ndarray:
    """Each week averaged with its known neighbours."""
    known = ~np.isnan(values)
    return _ratio(np.where(known, values, 0) @ kernel, known @ kernel)
