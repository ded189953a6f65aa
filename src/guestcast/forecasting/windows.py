"""What the networks see of a series at one origin, and the way back from their output to demand.

Everything is measured from the series' current level in units of its own noise, so one network serves
series of any size and steadiness.
"""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from guestcast.forecasting.decomposition import (
    Decomposition,
    Smoother,
    by_year,
    decompose,
    fading,
    season_strength,
)
from guestcast.forecasting.history import weighted_mean
from guestcast.forecasting.shocks import Shocks

WINDOW_MONTHS = 120
YEARS_READ = 6
# The longest horizon, for a series that is eleven months late.
LONGEST_STEP = 48
USUAL_GROWTH = 0.03


@dataclass(frozen=True)
class Windows:
    """One row per series and origin. An axis of twelve is the calendar months that follow the origin."""

    years: np.ndarray  # (rows, YEARS_READ, features): the sequence that the recurrent layer reads
    summary: np.ndarray  # (rows, features)
    levels: np.ndarray  # (rows, terms): other readings of the level
    slopes: np.ndarray  # (rows, terms): readings of yearly growth
    seasons: np.ndarray  # (rows, 12, terms): other readings of the season
    months: np.ndarray  # (rows, 12, features)
    shortfall: np.ndarray  # (rows, 12): the way back to normal, in a shock
    baseline: np.ndarray  # (rows, 12): level and season, which the networks correct
    unit: np.ndarray
    scale: np.ndarray
    offset: np.ndarray

    @property
    def season(self) -> np.ndarray:
        return self.months[..., 0]

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def standardised(self, future: np.ndarray) -> np.ndarray:
        """The months after the origin, (rows, steps), as the networks should give them."""
        logs = np.log(future / self.scale[:, None] + self.offset[:, None])
        baseline = self.baseline[:, np.arange(future.shape[1]) % 12]
        return ((logs - baseline) / self.unit[:, None]).astype(np.float32)

    def demand(self, outputs: np.ndarray) -> np.ndarray:
        """The inverse of `standardised`, for (rows, steps, levels)."""
        baseline = self.baseline[:, np.arange(outputs.shape[1]) % 12, None]
        logs = baseline + outputs.astype(float) * self.unit[:, None, None]
        return (np.exp(logs) - self.offset[:, None, None]).clip(min=0) * self.scale[:, None, None]


@dataclass(frozen=True)
class Examples:
    """Windows to learn from, with their standardised futures: (rows, LONGEST_STEP), NaN where unknown."""

    windows: Windows
    targets: np.ndarray

    @classmethod
    def of(cls, windows: Windows, values: np.ndarray) -> Self:
        """`values` start at the origin. Series that are silent then, or always zero, teach nothing."""
        known = np.isfinite(values)
        usable = known[:, 0] & known[:, 1:].any(axis=1) & (windows.scale > 1e-6)
        windows = windows[usable]
        return cls(windows, windows.standardised(values[usable, 1:]))


def windows_at(values: np.ndarray, shocks: Shocks) -> Windows:
    """The windows that end at the last month of (panels, series, WINDOW_MONTHS), panel after panel."""
    parts = decompose(values, shocks)
    age, share = shocks.age[..., -1], shocks.share[..., -1]
    month_noise = _month_noise(parts)
    # A nearly empty month is steady, but says little about the level.
    busy = np.exp(parts.season - parts.season.max(axis=-1, keepdims=True)) ** 0.7
    precision = parts.known * np.tile(busy / (0.5 + 0.5 * month_noise**2), WINDOW_MONTHS // 12)
    level = weighted_mean(parts.adjusted, fading(parts.known, 0.5) * precision)
    normal = weighted_mean(parts.adjusted, fading(parts.calm, 0.85) * precision)
    gap = (age > 0) * (normal - level).clip(min=0)
    unit = parts.noise + 0.08 * gap
    strength = season_strength(share, parts.offset)[..., None]

    def in_units(logs: np.ndarray) -> np.ndarray:
        return np.arcsinh(logs / (2 * unit).reshape(unit.shape + (1,) * (logs.ndim - 2))).astype(np.float32)

    peers, likeness = _peers(parts)
    levels = in_units(_levels(parts, precision, level, normal))
    slopes = in_units(_slopes(parts))
    seasons = in_units(_seasons(parts, peers) * strength[..., None])
    path = in_units(parts.adjusted - level[..., None]) * parts.known
    depth = np.log(shocks.share + 0.002).astype(np.float32) / 3
    months = [parts.season, np.log(month_noise + 0.2), np.log(by_year(parts.calm).sum(axis=-2) + 0.3)]
    months += [by_year(monthly)[..., -1, :] for monthly in (parts.calm, path, depth)]
    their_seasons = np.stack([peers @ seasons[..., term] for term in (0, 1)], axis=-1)
    arrays = {
        "years": _years(parts, path, depth, peers),
        "summary": _summary(parts, shocks, gap, likeness),
        "levels": np.concatenate([levels, peers @ levels[..., :4]], axis=-1),
        "slopes": np.concatenate([slopes, peers @ slopes[..., :-1]], axis=-1),
        "seasons": np.concatenate([seasons, their_seasons], axis=-1),
        "months": np.stack(months, axis=-1),
        "shortfall": (gap[..., None] + (1 - strength) * parts.season) / unit[..., None],
        "baseline": level[..., None] + strength * parts.season,
        "unit": unit,
    }
    rows = {name: array.reshape(-1, *array.shape[2:]).astype(np.float32) for name, array in arrays.items()}
    return Windows(**rows, scale=parts.scale.ravel(), offset=parts.offset.ravel())


def _month_noise(parts: Decomposition) -> np.ndarray:
    """How noisy each calendar month is, relative to the series."""
    weights = fading(by_year(parts.calm), 0.9, axis=-2)
    sizes = np.abs(by_year(parts.remainder)) / parts.noise[..., None, None]
    return ((sizes * weights).sum(axis=-2) + 0.7) / (weights.sum(axis=-2) + 1) / 0.7


def _levels(parts: Decomposition, precision: np.ndarray, level: np.ndarray, normal: np.ndarray) -> np.ndarray:
    means = [
        weighted_mean(parts.adjusted, fading(parts.known, memory) * precision)
        for memory in (0.01, 0.72, 0.86, 0.94, 0.98)
    ]
    # What the latest months did a year ago too is a changing season, and not a new level.
    echoes = (parts.remainder * parts.calm)[..., :-12]
    echoed = [weighted_mean(echoes, fading(parts.known[..., 12:], memory)) for memory in (0.01, 0.6)]
    return np.stack([*(mean - level for mean in (*means, normal)), *echoed], axis=-1)


def _slopes(parts: Decomposition) -> np.ndarray:
    years = np.arange(-WINDOW_MONTHS, 0, dtype=np.float32) / 12
    slopes = []
    for weights, memory in ((parts.known, 0.7), (parts.calm, 0.88), (parts.calm, 0.95), (parts.calm, 0.985)):
        weights = fading(weights, memory)
        time = years - weighted_mean(years, weights)[..., None]
        moments = weights * time
        slopes.append((moments * parts.adjusted).sum(axis=-1) / ((moments * time).sum(axis=-1) + 0.5))
    return np.stack([*slopes, np.full_like(slopes[0], USUAL_GROWTH)], axis=-1)


def _seasons(parts: Decomposition, peers: np.ndarray) -> np.ndarray:
    season, calm, remainder = parts.season, by_year(parts.calm), by_year(parts.remainder)
    lately, always = (weighted_mean(remainder, fading(calm, memory, -2), -2) for memory in (0.5, 1.0))
    last_year = (remainder * calm)[..., -1, :]
    recent, known = parts.adjusted[..., -24:], parts.known[..., -24:]
    bumps = ((recent - Smoother(known, 2.5)(recent)) * known)[..., -12:]
    theirs = peers @ season
    seen = calm.sum(axis=-2).clip(max=1)
    loading = ((season * theirs * seen).sum(-1) + 0.01) / ((theirs**2 * seen).sum(-1) + 0.01)
    terms = [
        last_year,
        lately,
        always,
        (remainder * calm)[..., -2, :],
        (remainder * calm)[..., -3, :],
        bumps,
        _adjacent(last_year),
        _adjacent(lately),
        season,
        _adjacent(season) - season,
        (loading[..., None] * theirs - season) * peers.sum(axis=-1, keepdims=True),
    ]
    return np.stack(terms, axis=-1)


def _adjacent(season: np.ndarray) -> np.ndarray:
    return (np.roll(season, 1, axis=-1) + np.roll(season, -1, axis=-1)) / 2


def _peers(parts: Decomposition) -> tuple[np.ndarray, np.ndarray]:
    """Each series' weights on the others, by how alike they move, and how alike those are on average."""
    noise = parts.noise[..., None]
    alike = 0.65 * _cosines((parts.remainder / noise).clip(-2.5, 2.5) * parts.calm, 3.0)
    alike += 0.35 * _cosines(parts.season, 1e-3)
    present = parts.known[..., None, :, -3:].max(axis=-1)
    weights = np.exp(7 * alike) * present * (1 - np.eye(alike.shape[-1], dtype=np.float32))
    weights /= weights.sum(axis=-1, keepdims=True) + 1e-9
    return weights, np.stack([(weights * alike).sum(-1), np.sqrt((weights**2).sum(-1)), weights.sum(-1)], -1)


def _cosines(rows: np.ndarray, doubt: float) -> np.ndarray:
    directions = rows / np.sqrt((rows**2).sum(axis=-1, keepdims=True) + doubt)
    return directions @ directions.swapaxes(-1, -2)


def _years(parts: Decomposition, path: np.ndarray, depth: np.ndarray, peers: np.ndarray) -> np.ndarray:
    read = slice(-12 * YEARS_READ, None)
    state = (parts.calm + parts.known)[..., read] / 2 - 1
    channels = [path[..., read], depth[..., read], state, peers @ path[..., read], peers @ depth[..., read]]
    return np.concatenate([by_year(channel) for channel in channels], axis=-1)


def _summary(parts: Decomposition, shocks: Shocks, gap: np.ndarray, likeness: np.ndarray) -> np.ndarray:
    age, share = shocks.age[..., -1], shocks.share[..., -3:].mean(axis=-1)
    noise, remainder, calm = parts.noise[..., None], parts.remainder, parts.calm
    yearly = np.abs(parts.adjusted[..., 12:] - parts.adjusted[..., :-12]) / noise
    present = parts.known[..., -1]
    own = [
        np.log(parts.noise) + 2.5,
        np.log(parts.offset) / 2 + 1.5,
        np.log(calm.sum(axis=-1) + 1) - 4,
        parts.season.std(axis=-1),
        np.log(weighted_mean(np.abs(remainder) / noise, fading(calm, 0.9)) + 0.2),
        np.log(weighted_mean(np.abs(remainder) / noise, calm) + 0.2),
        np.log(weighted_mean(yearly, fading(calm[..., 12:] * calm[..., :-12], 0.97)) + 0.2),
        2 * (remainder[..., 1:] * remainder[..., :-1]).sum(-1) / ((remainder**2).sum(-1) + 1e-6),
        age > 0,
        age / 18,
        1 / (age + 1) - 1,
        gap / 2,
        shocks.unrest[..., -1],
    ]
    # The markets that have recovered furthest show the rest the way.
    shocked = weighted_mean(age > 0, present)
    leaders = weighted_mean(share, present * (age > 0) * (share + 0.01) ** 2)
    panel = [
        shocked,
        weighted_mean(share, present) - 1,
        shocked * np.log(leaders + 0.002) / 3,
    ]
    everyone = [np.broadcast_to(figure[..., None], age.shape) for figure in panel]
    return np.concatenate([np.stack(own + everyone, axis=-1), likeness], axis=-1)
