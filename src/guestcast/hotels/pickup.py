"""What the booking curves say of the demand to come: pickup estimates, and signals to choose among them.

Arrays run over (hotels, MEASURES, weeks ahead). Each measure is divided by its usual week, so that hotels of
any size look alike and a usual price, or a usual number of arrivals per room night, is 1.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from guestcast.hotels.curves import AHEAD, BEHIND, RECENT, STEP, YEAR, Curves

SMALL = 0.02  # of a usual week; keeps ratios of next to nothing near 1
_NEARBY = (3 - np.abs(STEP[:, None] - STEP)).clip(min=0).astype(np.float32)


class Evidence(NamedTuple):
    """The network's input."""

    signals: np.ndarray  # (hotels, AHEAD, signals)
    held: np.ndarray  # (hotels, AHEAD, MEASURES)
    nights: np.ndarray  # (hotels, AHEAD, estimates) of the room nights still to come; NaN where there is none
    rates: np.ndarray  # (hotels, AHEAD, 2, estimates) of log arrivals and log revenue per night to come


@dataclass(frozen=True)
class _Books:
    """The books at one origin. NaN stands for what no export shows."""

    held: np.ndarray
    just_booked: np.ndarray  # for each week ahead, in the last four weeks
    lately_booked: np.ndarray  # and in the last RECENT
    made: np.ndarray  # (hotels, MEASURES, weeks ago, lead): booked in each recent week at each lead
    past: np.ndarray  # (hotels, MEASURES, weeks ago): final figures
    final: np.ndarray  # these two are hindsight, and so are read only for an origin in an earlier year
    pickup: np.ndarray


def usual_week(curves: Curves) -> np.ndarray:
    """(hotels, MEASURES, 1): the last year's mean week, or what is held where there is no past."""
    past, known = (
        curves.booked[:, :, BEHIND - YEAR : BEHIND, 0],
        curves.known[:, None, BEHIND - YEAR : BEHIND],
    )
    held = curves.booked[:, :, BEHIND + STEP[:8], STEP[:8] + 1]
    weeks = np.concatenate([past * known, held * curves.known[:, None, BEHIND : BEHIND + 8]], axis=-1)
    usual = weeks.sum(axis=-1) / (weeks[:, :2].sum(axis=1) > 0).sum(axis=-1).clip(min=1)[:, None]
    # Revenue may be known for only some of those weeks.
    priced = curves.priced[:, BEHIND - YEAR : BEHIND + 8]
    nights, revenue = ((weeks[:, measure] * priced).sum(axis=-1) for measure in (0, 2))
    usual[:, 2] = usual[:, 0] * revenue / nights.clip(min=1e-6)
    return np.where(usual > 0, usual, 1)[..., None].astype(np.float32)


def evidence_of(curves: Curves) -> Evidence:
    """Read curves that have BEHIND weeks before their origin. Nothing booked from the origin on is used."""
    usual = usual_week(curves)
    booked = curves.booked / usual[..., None]
    present = np.stack([curves.known, curves.known, curves.priced], axis=1)
    booked = np.where(present[..., None], booked, np.float32("nan"))
    undated = np.where(curves.dated, np.float32(0), np.float32("nan"))[:, None]
    now, before = (_books_at(booked, undated, BEHIND - years * YEAR) for years in (0, 1))
    held = np.nan_to_num(booked[:, :, BEHIND + STEP, STEP + 1])
    older = booked[:, :, BEHIND - 2 * YEAR + STEP]
    older_final = older[..., 0]
    older_pickup = older_final - older[:, :, STEP, STEP + 1] + undated[..., BEHIND - 2 * YEAR + STEP]
    finals = np.sort(np.nan_to_num(booked[:, 0, :BEHIND, 0]), axis=-1)
    ceiling = np.maximum(finals[:, -1], held[:, 0].max(axis=-1))[:, None]

    levels = {
        "held": held,
        "held nearby": _nearby(now.held),
        "just booked": _nearby(now.just_booked),
        "lately booked": _nearby(now.lately_booked),
        "flow": _flow(now.made[:, :, :4]),
        "long flow": _flow(now.made),
        "last month": _mean(now.past[..., :4]),
        "last quarter": _mean(now.past),
        "final before": before.final,
        "final before, nearby": _nearby(before.final),
        "pickup before": before.pickup,
        "pickup before, nearby": _nearby(before.pickup),
        "flow before": _flow(before.made),
        "quarter before": _mean(before.past),
        "older final": _nearby(older_final),
        "older pickup": _nearby(older_pickup),
    }
    growth = {
        "held": _change(held, before.held),
        "held nearby": _change(levels["held nearby"], _nearby(before.held)),
        "just booked": _change(levels["just booked"], _nearby(before.just_booked)),
        "lately booked": _change(levels["lately booked"], _nearby(before.lately_booked)),
        "flow": _change(*map(_flow, _alike(now.made[:, :, :4], before.made[:, :, :4]))),
        "long flow": _change(*map(_flow, _alike(now.made, before.made))),
        "last month": _change(*map(_mean, _alike(now.past[..., :4], before.past[..., :4]))),
        "last quarter": _change(*map(_mean, _alike(now.past, before.past))),
        "the year before": _change(levels["final before, nearby"], levels["older final"]),
    }
    nights = _nights_to_come(levels, growth, before, ceiling)
    rates = _rates_to_come(levels, growth)
    context = [
        STEP / AHEAD,
        1 / (1 + STEP),
        curves.known[:, BEHIND:],
        curves.known[:, :BEHIND].mean(axis=1, keepdims=True),
        np.log(usual[:, 1]) / 3 - 1.5,
        np.log(usual[:, 0] / usual[:, 1]) - 1,
        ceiling - 1,
        *(4 * (1 - finals[:, [-rank]] / ceiling.clip(min=SMALL)) for rank in (4, 12)),
        _log(ceiling - held[:, 0]) / 2,
        np.nan_to_num(_log(ceiling - before.final[:, 0])) / 2,
    ]
    signals = _signals(levels, growth, nights, context)
    return Evidence(signals, held.transpose(0, 2, 1), nights, rates)


def _books_at(booked: np.ndarray, undated: np.ndarray, origin: int) -> _Books:
    week, ago = origin + STEP, np.arange(1, RECENT + 1)
    final, held = booked[:, :, week, 0], booked[:, :, week, STEP + 1]
    # What is held today is known without booking dates, but how it built up is not.
    missing = undated[..., week] if origin < BEHIND else undated[..., [origin - 1]]
    stay = origin - ago[:, None] + STEP
    made = booked[:, :, stay, STEP] - booked[:, :, stay, STEP + 1]
    return _Books(
        held=held + missing if origin < BEHIND else held,
        just_booked=held - booked[:, :, week, STEP + 5] + missing,
        lately_booked=held - booked[:, :, week, STEP + 1 + RECENT] + missing,
        made=made + undated[..., np.minimum(stay, BEHIND - 1)],
        past=booked[:, :, origin - ago, 0],
        final=final,
        pickup=final - held + missing,
    )


def _nights_to_come(
    levels: dict[str, np.ndarray], growth: dict[str, np.ndarray], before: _Books, ceiling: np.ndarray
) -> np.ndarray:
    level = {name: value[:, 0] for name, value in levels.items()}
    grown = {name: np.exp(value[:, 0].clip(-2, 1)) for name, value in growth.items()}
    held, pickup = level["held"], level["pickup before, nearby"]
    free = (ceiling - held).clip(min=0) + SMALL
    free_before = (ceiling - _nearby(before.held)[:, 0]).clip(min=0) + SMALL
    estimates = [
        level["pickup before"],
        pickup,
        pickup * grown["long flow"],
        pickup * grown["lately booked"],
        free * pickup / free_before,
        level["final before"] - held,
        level["final before"] * grown["last quarter"] - held,
        level["older pickup"],
        level["flow"],
        level["long flow"],
        free
        * level["long flow"]
        / ((ceiling - level["last quarter"]).clip(min=0) + level["long flow"] + SMALL),
        level["last month"] - held,
        free,
        0.2 * held,
    ]
    return np.stack(estimates, axis=-1).clip(min=0)


def _rates_to_come(levels: dict[str, np.ndarray], growth: dict[str, np.ndarray]) -> np.ndarray:
    rate = {name: _per_night(_log(value)) for name, value in levels.items()}
    change = {name: _per_night(value) for name, value in growth.items()}
    pickup = rate["pickup before, nearby"]
    estimates = [
        rate["pickup before"],
        pickup,
        *(
            pickup + change[name]
            for name in ("flow", "long flow", "just booked", "lately booked", "held nearby")
        ),
        rate["final before, nearby"] + change["last quarter"],
        *(
            rate[name]
            for name in ("older pickup", "flow", "long flow", "just booked", "lately booked", "held")
        ),
        rate["last month"],
    ]
    return np.stack(np.broadcast_arrays(*estimates), axis=-1).transpose(0, 2, 1, 3)


def _signals(
    levels: dict[str, np.ndarray],
    growth: dict[str, np.ndarray],
    nights: np.ndarray,
    context: list[np.ndarray],
) -> np.ndarray:
    columns = []
    for value in levels.values():
        logs = _log(value)
        columns += [logs[:, 0] / 2, *(2 * _per_night(logs).swapaxes(0, 1))]
    for value in growth.values():
        columns += [2 * value[:, 0], *(4 * _per_night(value).swapaxes(0, 1))]
    columns += [levels[name][:, 0] - 0.5 for name in ("held", "final before", "pickup before", "long flow")]
    middle = _log(_mean(nights))
    gaps = [
        *np.isnan(nights[..., [0, 2, 5, 6, 7, 8, 11]]).transpose(2, 0, 1),
        np.isnan(levels["last month"][:, 2]),
    ]
    columns += [*(_log(nights) - middle).transpose(2, 0, 1), *gaps, *context]
    signals = np.stack(np.broadcast_arrays(*columns), axis=-1, dtype=np.float32)
    return np.nan_to_num(signals, copy=False).clip(-4, 4)


def _log(values: np.ndarray) -> np.ndarray:
    return np.log(values.clip(min=0) + SMALL)


def _change(now: np.ndarray, before: np.ndarray) -> np.ndarray:
    return _log(now) - _log(before)


def _per_night(logs: np.ndarray) -> np.ndarray:
    return logs[:, 1:] - logs[:, :1]


def _alike(now: np.ndarray, before: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Both years with the gaps of either, so that they can be compared."""
    return now + 0 * before, before + 0 * now


def _mean(values: np.ndarray, axis: int = -1) -> np.ndarray:
    count = (~np.isnan(values)).sum(axis=axis, keepdims=True, dtype=np.float32)
    return np.nansum(values, axis=axis, keepdims=True) / np.where(count > 0, count, np.float32("nan"))


def _flow(made: np.ndarray) -> np.ndarray:
    """The pickup of each week ahead, if bookings keep coming at each lead as they did in these weeks."""
    return _mean(made, axis=2)[:, :, 0].cumsum(axis=-1)


def _nearby(values: np.ndarray) -> np.ndarray:
    """Each week averaged with its neighbours."""
    weight = ~np.isnan(values) @ _NEARBY
    return np.nan_to_num(values) @ _NEARBY / np.where(weight > 0, weight, np.float32("nan"))
