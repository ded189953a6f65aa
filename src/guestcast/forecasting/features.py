"""Computes the networks' inputs from the months before an origin.

The unnamed constants in `_months` and below only bring each feature to about zero mean and unit size.
"""

import numpy as np

from guestcast.forecasting.decomposition import (
    Decomposition,
    Smoother,
    by_year,
    decompose,
    exponential_weights,
    season_strength,
)
from guestcast.forecasting.history import weighted_mean
from guestcast.forecasting.shocks import Shocks
from guestcast.forecasting.windows import WINDOW_MONTHS, Windows

YEARS_READ = 6
# The baseline. A decay is the weight of a month relative to the next.
LEVEL_DECAY, NORMAL_LEVEL_DECAY = 0.5, 0.85
BUSY_MONTH_POWER = 0.7  # a nearly empty month is steady, but says little about the level
UNIT_PER_SHORTFALL = 0.08  # a series in a shock is measured in larger units
MONTH_NOISE_DECAY, USUAL_MONTH_NOISE = 0.9, 0.7

# The estimates that the networks choose among.
LEVEL_DECAYS, ECHO_DECAYS = (0.01, 0.72, 0.86, 0.94, 0.98), (0.01, 0.6)
LATEST_SLOPE_DECAY, CALM_SLOPE_DECAYS, SLOPE_PENALTY = 0.7, (0.88, 0.95, 0.985), 0.5
YEARLY_CHANGE_DECAYS = (0.6, 0.9)
CALM_GROWTH_DECAY, CALM_GROWTH_POWER = 0.97, 4  # the power leaves out a recovery, which is only partly calm
USUAL_GROWTH = 0.03
RECENT_SEASON_DECAY, BUMP_BANDWIDTH, SWING_BANDWIDTH = 0.5, 2.5, 6.0

# Peers are weighted by a softmax of their similarity: of remainders, and for the rest of seasons.
REMAINDER_SHARE, PEER_SHARPNESS = 0.65, 7
LARGEST_REMAINDER_COMPARED, REMAINDER_PRIOR_COUNT = 2.5, 3.0
PEER_SILENT_MONTHS = 3
# In the whole panel's estimates a series counts for 1 / (its unit + this), so noisy ones count for less.
POOLED_UNIT = 0.05
CORRELATION_DECAY = 0.985


def windows_of(values: np.ndarray, shocks: Shocks, series: np.ndarray, origins: np.ndarray) -> Windows:
    """Return the windows of groups of `series`, (groups, members), that see each other at their origin."""
    columns = origins[:, None, None] + np.arange(1 - WINDOW_MONTHS, 1)
    cells = (series[..., None], columns.clip(min=0))
    return windows_at(np.where(columns >= 0, values[cells], np.nan), shocks[cells])


def windows_at(values: np.ndarray, shocks: Shocks) -> Windows:
    """Return the windows that end at the last month of (panels, series, WINDOW_MONTHS), panel after panel."""
    parts = decompose(values, shocks)
    age, share = shocks.age[..., -1], shocks.share[..., -1]
    month_noise = _month_noise(parts)
    busy = np.exp(parts.season - parts.season.max(axis=-1, keepdims=True)) ** BUSY_MONTH_POWER
    precision = parts.known * np.tile(2 * busy / (1 + month_noise**2), WINDOW_MONTHS // 12)
    level = weighted_mean(parts.adjusted, exponential_weights(parts.known, LEVEL_DECAY) * precision)
    normal = weighted_mean(parts.adjusted, exponential_weights(parts.calm, NORMAL_LEVEL_DECAY) * precision)
    gap = (age > 0) * (normal - level).clip(min=0)
    unit = parts.noise + UNIT_PER_SHORTFALL * gap
    strength = season_strength(share, parts.offset)[..., None]

    def in_units(logs: np.ndarray) -> np.ndarray:
        return np.arcsinh(logs / (2 * unit).reshape(unit.shape + (1,) * (logs.ndim - 2))).astype(np.float32)

    def shared(estimates: np.ndarray, of_peers: int, of_panel: int) -> np.ndarray:
        """A series' own estimates, then its peers' and the whole panel's mean of the first few."""
        own = in_units(estimates)
        panel = _pooled(estimates[..., :of_panel].clip(-1, 1), present / (unit + POOLED_UNIT))
        return np.concatenate([own, peers @ own[..., :of_peers], in_units(panel)], axis=-1)

    present = parts.known[..., -PEER_SILENT_MONTHS:].max(axis=-1)
    peers, similarity = _peers(parts, present)
    swings = _swings(parts)
    seasons = in_units(_seasons(parts, peers, swings) * strength[..., None])
    path = in_units(parts.adjusted - level[..., None]) * parts.known
    depth = np.log(shocks.share + 0.002).astype(np.float32) / 3
    peer_seasons = np.stack([peers @ seasons[..., term] for term in (0, 1)], axis=-1)
    arrays = {
        "years": _years(parts, path, depth, peers),
        "summary": np.concatenate([_summary(parts, shocks, gap), _dynamics(parts), similarity], axis=-1),
        "levels": shared(_levels(parts, precision, level, normal, swings), of_peers=4, of_panel=6),
        "slopes": shared(_slopes(parts, precision), of_peers=7, of_panel=7),
        "seasons": np.concatenate([seasons, peer_seasons], axis=-1),
        "months": _months(parts, month_noise, path, depth),
        "shortfall": (gap[..., None] + (1 - strength) * parts.season) / unit[..., None],
        "baseline": level[..., None] + strength * parts.season,
        "unit": unit,
    }
    rows = {name: array.reshape(-1, *array.shape[2:]).astype(np.float32) for name, array in arrays.items()}
    return Windows(**rows, scale=parts.scale.ravel(), offset=parts.offset.ravel())


def _pooled(figures: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The panel's mean of (panels, series, figures), repeated for each series."""
    return np.broadcast_to(weighted_mean(figures, weights[..., None], axis=-2)[:, None], figures.shape)


def _month_noise(parts: Decomposition) -> np.ndarray:
    """How noisy each calendar month is, relative to the series."""
    weights = exponential_weights(by_year(parts.calm), MONTH_NOISE_DECAY, axis=-2)
    sizes = np.abs(by_year(parts.remainder)) / parts.noise[..., None, None] / USUAL_MONTH_NOISE
    return ((sizes * weights).sum(axis=-2) + 1) / (weights.sum(axis=-2) + 1)


def _swings(parts: Decomposition) -> np.ndarray:
    """The last three years around a slow trend, calm or not. After a shock they show a changed season."""
    recent, known = parts.adjusted[..., -36:], parts.known[..., -36:]
    return (recent - Smoother(known, SWING_BANDWIDTH)(recent)) * known


def _levels(
    parts: Decomposition, precision: np.ndarray, level: np.ndarray, normal: np.ndarray, swings: np.ndarray
) -> np.ndarray:
    means = [
        weighted_mean(parts.adjusted, exponential_weights(parts.known, decay) * precision)
        for decay in LEVEL_DECAYS
    ]
    # What the latest months did a year ago too is a changing season, and not a new level.
    year_before = (parts.remainder * parts.calm)[..., :-12]
    echoes = [
        weighted_mean(year_before, exponential_weights(parts.known[..., 12:], decay)) for decay in ECHO_DECAYS
    ]
    latest = exponential_weights(parts.known[..., -24:], LEVEL_DECAY)
    echoes.append(weighted_mean(swings[..., :-12], latest))
    return np.stack([*(mean - level for mean in (*means, normal)), *echoes], axis=-1)


def _slopes(parts: Decomposition, precision: np.ndarray) -> np.ndarray:
    """Yearly growth by weighted regression and from a year before, and last the usual growth."""
    years = np.arange(-WINDOW_MONTHS, 0, dtype=np.float32) / 12
    calm = [exponential_weights(parts.calm, decay) for decay in CALM_SLOPE_DECAYS]
    slopes = []
    for weights in (exponential_weights(parts.known, LATEST_SLOPE_DECAY), *calm):
        time = years - weighted_mean(years, weights)[..., None]
        moments = weights * time
        slopes.append((moments * parts.adjusted).sum(-1) / ((moments * time).sum(-1) + SLOPE_PENALTY))
    changes = parts.adjusted[..., 12:] - parts.adjusted[..., :-12]
    known, usable = parts.known[..., 12:], (parts.calm * precision)[..., :-12]
    latest = [exponential_weights(known, decay) * usable for decay in YEARLY_CHANGE_DECAYS]
    both_calm = (parts.calm[..., 12:] * parts.calm[..., :-12]) ** CALM_GROWTH_POWER
    for weights in (*latest, exponential_weights(both_calm, CALM_GROWTH_DECAY)):
        slopes.append((changes * weights).sum(-1) / (weights.sum(-1) + SLOPE_PENALTY))
    return np.stack([*slopes, np.full_like(slopes[0], USUAL_GROWTH)], axis=-1)


def _seasons(parts: Decomposition, peers: np.ndarray, swings: np.ndarray) -> np.ndarray:
    season, calm, remainder = parts.season, by_year(parts.calm), by_year(parts.remainder)
    lately, always = (
        weighted_mean(remainder, exponential_weights(calm, decay, -2), -2)
        for decay in (RECENT_SEASON_DECAY, 1.0)
    )
    last_year = (remainder * calm)[..., -1, :]
    recent, known = parts.adjusted[..., -24:], parts.known[..., -24:]
    bumps = ((recent - Smoother(known, BUMP_BANDWIDTH)(recent)) * known)[..., -12:]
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
        swings[..., -12:],
        peers @ swings[..., -12:],
        _adjacent(last_year),
        _adjacent(lately),
        season,
        _adjacent(season) - season,
        (loading[..., None] * theirs - season) * peers.sum(axis=-1, keepdims=True),
    ]
    return np.stack(terms, axis=-1)


def _adjacent(season: np.ndarray) -> np.ndarray:
    return (np.roll(season, 1, axis=-1) + np.roll(season, -1, axis=-1)) / 2


def _peers(parts: Decomposition, present: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each series' weights on the others; and their mean similarity, concentration and total."""
    limit = LARGEST_REMAINDER_COMPARED
    remainders = (parts.remainder / parts.noise[..., None]).clip(-limit, limit) * parts.calm
    similarity = REMAINDER_SHARE * _cosines(remainders, REMAINDER_PRIOR_COUNT)
    similarity += (1 - REMAINDER_SHARE) * _cosines(parts.season, 1e-3)
    others = 1 - np.eye(similarity.shape[-1], dtype=np.float32)
    weights = np.exp(PEER_SHARPNESS * similarity) * present[:, None] * others
    weights /= weights.sum(axis=-1, keepdims=True) + 1e-9
    described = [(weights * similarity).sum(-1), np.sqrt((weights**2).sum(-1)), weights.sum(-1)]
    return weights, np.stack(described, -1)


def _cosines(rows: np.ndarray, epsilon: float) -> np.ndarray:
    directions = rows / np.sqrt((rows**2).sum(axis=-1, keepdims=True) + epsilon)
    return directions @ directions.swapaxes(-1, -2)


def _years(parts: Decomposition, path: np.ndarray, depth: np.ndarray, peers: np.ndarray) -> np.ndarray:
    read = slice(-12 * YEARS_READ, None)
    state = (parts.calm + parts.known)[..., read] / 2 - 1
    channels = [path[..., read], depth[..., read], state, peers @ path[..., read], peers @ depth[..., read]]
    return np.concatenate([by_year(channel) for channel in channels], axis=-1)


def _months(parts: Decomposition, month_noise: np.ndarray, path: np.ndarray, depth: np.ndarray) -> np.ndarray:
    usual = [parts.season, np.log(month_noise + 0.2), np.log(by_year(parts.calm).sum(axis=-2) + 0.3)]
    last_year = [by_year(monthly)[..., -1, :] for monthly in (parts.calm, path, depth * parts.known)]
    return np.stack(usual + last_year, axis=-1)


def _summary(parts: Decomposition, shocks: Shocks, gap: np.ndarray) -> np.ndarray:
    age, share = shocks.age[..., -1], shocks.share[..., -3:].mean(axis=-1)
    present = parts.known[..., -1]
    own = [
        np.log(parts.noise) + 2.5,
        np.log(parts.offset) / 2 + 1.5,
        np.log(parts.calm.sum(axis=-1) + 1) - 4,
        parts.season.std(axis=-1),
        age > 0,
        age / 18,
        1 / (age + 1) - 1,
        gap / 2,
        shocks.intensity[..., -1],
    ]
    # The markets that have recovered furthest show the rest the way.
    shocked = weighted_mean(age > 0, present)
    leaders = weighted_mean(share, present * (age > 0) * (share + 0.01) ** 2)
    panel = [shocked, weighted_mean(share, present) - 1, shocked * np.log(leaders + 0.002) / 3]
    everyone = [np.broadcast_to(figure[..., None], age.shape) for figure in panel]
    return np.stack(own + everyone, axis=-1)


def _dynamics(parts: Decomposition) -> np.ndarray:
    """How far a series strays, and how long its surprises in season and growth last; then the panel's."""
    calm, both_calm = parts.calm, parts.calm[..., 12:] * parts.calm[..., :-12]
    remainder, adjusted = (each / parts.noise[..., None] for each in (parts.remainder, parts.adjusted))
    growth = adjusted[..., 12:] - adjusted[..., :-12]
    surprise = (growth - weighted_mean(growth, both_calm)[..., None]) / 3
    steps_known = parts.known[..., 2:] * parts.known[..., 1:-1] * parts.known[..., :-2]
    sizes = [
        weighted_mean(np.abs(remainder), exponential_weights(calm, 0.9)),
        weighted_mean(np.abs(remainder), calm),
        weighted_mean(np.abs(growth), exponential_weights(both_calm, 0.97)),
        weighted_mean(np.abs(surprise), both_calm),
        weighted_mean((np.abs(np.diff(adjusted, 2)) / 2).clip(max=6), exponential_weights(steps_known, 0.85)),
    ]
    lasting = _autocorrelations(remainder, calm, (1, 2, 12, 24)) + _autocorrelations(
        surprise, both_calm, (3, 9)
    )
    own = np.stack([np.log(size + 0.2) for size in sizes] + lasting, axis=-1)
    return np.concatenate([own, _pooled(own, parts.known[..., -1] * parts.calm_years)], axis=-1)


def _autocorrelations(values: np.ndarray, weights: np.ndarray, lags: tuple[int, ...]) -> list[np.ndarray]:
    weighted = values.clip(-3, 3) * np.sqrt(exponential_weights(weights, CORRELATION_DECAY))
    variance = (weighted**2).sum(-1) / 3 + 1
    return [(weighted[..., lag:] * weighted[..., :-lag]).sum(-1) / variance for lag in lags]
