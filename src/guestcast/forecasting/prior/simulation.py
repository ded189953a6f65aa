"""Made-up panels of monthly demand, (panels, series, months), with traits drawn from wide ranges."""

import numpy as np


class Dice:
    """Random draws shaped for a batch of panels."""

    def __init__(self, random: np.random.Generator, panels: int, series: int, months: int) -> None:
        self.random = random
        self.panel, self.series, self.month = (panels, 1, 1), (panels, series, 1), (panels, series, months)
        self.time = np.arange(months, dtype=np.float32)

    def normal(self, shape: tuple[int, ...]) -> np.ndarray:
        return self.random.standard_normal(shape, np.float32)

    def between(self, low: float, high: float, shape: tuple[int, ...]) -> np.ndarray:
        return low + (high - low) * self.random.random(shape, np.float32)

    def magnitude(self, low: float, high: float, shape: tuple[int, ...]) -> np.ndarray:
        """Uniform in the logarithm."""
        return low * (high / low) ** self.random.random(shape, np.float32)

    def chance(self, probability: float | np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        return self.random.random(shape, np.float32) < probability

    def trait(self, low: float, high: float, scatter: float = 0.4) -> np.ndarray:
        """A size that the series of a panel roughly share."""
        return self.magnitude(low, high, self.panel) * np.exp(scatter * self.normal(self.series))

    def related(self, length: int, most: float = 0.8) -> np.ndarray:
        """Standard normal draws, partly shared by the series of a panel and by two groups within it."""
        shared = (self.between(0, most, self.panel) * self.between(0.4, 1.2, self.series)).clip(max=0.97)
        factors = self.normal((self.panel[0], 3, length))
        group = self.chance(0.5, self.series)
        common = 0.8 * factors[:, :1] + 0.6 * np.where(group, factors[:, 1:2], factors[:, 2:])
        return np.sqrt(shared) * common + np.sqrt(1 - shared) * self.normal((*self.series[:2], length))


def simulate_demand(dice: Dice) -> np.ndarray:
    noise = dice.trait(0.012, 0.16) * np.where(dice.chance(0.02, dice.panel), np.float32(0.2), np.float32(1))
    season = _season(dice, noise)
    # Quiet months are noisier than busy ones.
    unevenness = np.exp(-dice.between(0, 0.5, dice.panel) * season.clip(-2, 2))
    unevenness *= np.tile(np.exp(0.25 * dice.related(12)), len(dice.time) // 12)
    # Where the peak is nearly full, growth and slumps show most in the rest of the year.
    slack = np.exp(dice.chance(0.5, dice.panel) * dice.between(-0.4, 0, dice.series) * season.clip(-2, 2))
    return np.exp(simulate_trend(dice, noise) * slack + season + noise * unevenness * _irregular(dice))


def simulate_trend(dice: Dice, noise: np.ndarray) -> np.ndarray:
    months = len(dice.time)
    growth = dice.between(-0.01, 0.07, dice.panel) + dice.trait(0.008, 0.05) * dice.normal(dice.series)
    # A new route or a new market grows fast, and then matures.
    young = dice.chance(0.06, dice.series) * dice.between(0.1, 0.4, dice.series)
    growth = growth + young / np.cosh((dice.time - dice.between(0, months, dice.series)) / 30)
    booms = _persistent(dice.related(months), 1 - dice.magnitude(0.015, 0.12, dice.panel))
    walk = noise * dice.trait(0.03, 0.35) * dice.related(months)
    breaks = dice.chance(dice.magnitude(0.0005, 0.01, dice.panel), dice.month)
    jumps = breaks * (2 * noise + 0.06) * dice.normal(dice.month)
    trend = ((growth + dice.trait(0.005, 0.07) * booms) / 12 + walk + jumps).cumsum(axis=-1)
    cycle = _persistent(dice.related(months), dice.between(0.6, 0.95, dice.panel))
    return trend - trend.mean(axis=-1, keepdims=True) + noise * dice.trait(0.15, 1.0) * cycle


def as_counted(dice: Dice, demand: np.ndarray) -> np.ndarray:
    """Some panels as small counts or as estimates from a thin survey, both with zeros."""
    kind = dice.between(0, 1, dice.panel)[:, 0, 0]
    counted, surveyed = kind < 0.07, kind > 0.88
    size = dice.trait(1.5, 150, scatter=1.2)
    demand = demand.copy()
    demand[counted] = dice.random.poisson((demand * size)[counted].clip(max=1e9))
    respondents = dice.random.poisson((demand**0.8 * size)[surveyed].clip(max=1e9))
    demand[surveyed] = dice.random.gamma(respondents * 0.9) * demand[surveyed] ** 0.2
    return demand


def with_totals(dice: Dice, demand: np.ndarray) -> np.ndarray:
    """In some panels the first series is the sum of the rest, which differ widely in size."""
    if demand.shape[1] < 3:
        return demand
    total = (demand * dice.magnitude(0.02, 1, dice.series))[:, 1:].sum(axis=1, keepdims=True)
    first = np.where(dice.chance(0.5, dice.panel), total, demand[:, :1])
    return np.concatenate([first, demand[:, 1:]], axis=1)


def with_gaps(dice: Dice, demand: np.ndarray, origin: int) -> np.ndarray:
    """Some panels and series young, some with holes, and some shut for part of each year."""
    young_panel = np.where(dice.chance(0.22, dice.panel), dice.magnitude(8, 90, dice.panel), np.inf)
    young_series = np.where(dice.chance(0.05, dice.series), dice.magnitude(2, 90, dice.series), np.inf)
    unborn = dice.time <= origin - np.minimum(young_panel, young_series)
    holes = dice.chance(dice.chance(0.05, dice.series) * dice.magnitude(0.01, 0.5, dice.series), dice.month)
    phase = (dice.time + dice.between(0, 12, dice.series)) % 12
    shut = dice.chance(0.02, dice.series) & (phase < dice.between(1, 7, dice.series))
    return np.where(unborn | (holes & (dice.time != origin)), np.nan, demand * ~shut)


def _season(dice: Dice, noise: np.ndarray) -> np.ndarray:
    years = len(dice.time) // 12
    harmonics = np.repeat(np.arange(1, 7, dtype=np.float32), 2)
    angles = 2 * np.pi * harmonics[:, None] * np.arange(12) / 12 + np.tile([0.8, 0.8 + np.pi / 2], 6)[:, None]
    waves = np.cos(angles).astype(np.float32)
    resort = dice.chance(0.15, dice.panel)  # one tall peak a year
    spectrum = harmonics ** -(dice.between(0.2, 1.8, dice.panel) + resort)
    spectrum /= np.sqrt((spectrum**2).sum(axis=-1, keepdims=True) / 2)
    size = np.where(resort, dice.trait(0.5, 1.6, 0.3), dice.trait(0.06, 0.6)) * dice.chance(0.96, dice.panel)
    shape = size * ((dice.related(12, most=1.1) * spectrum) @ waves)
    shape -= np.log(np.exp(shape).mean(axis=-1, keepdims=True)) / 2
    changes = dice.related(12 * years).reshape(*dice.series[:2], years, 12)
    drift = ((changes * (0.6 * spectrum[..., None, :] + 0.15)) @ waves).cumsum(axis=-2).reshape(dice.month)
    swelling = np.exp(0.12 * dice.related(1) * (dice.time / len(dice.time) * 2 - 1))
    return np.tile(shape, years) * swelling + noise * dice.trait(0.08, 0.6) * drift


def _irregular(dice: Dice) -> np.ndarray:
    months = len(dice.time)
    irregular = _persistent(dice.related(months, most=0.7), dice.between(-0.15, 0.45, dice.panel))
    events = dice.chance(dice.magnitude(0.003, 0.05, dice.panel), dice.month)
    calmer = np.exp(dice.related(1) * 0.25 * (dice.time / months * 2 - 1))
    return irregular * (1 + 2.5 * events) * calmer


def _persistent(draws: np.ndarray, memory: np.ndarray) -> np.ndarray:
    """A first-order autoregression with unit variance."""
    by_month = np.moveaxis(draws, -1, 0).copy()
    kept, fresh = memory[..., 0], np.sqrt(1 - memory[..., 0] ** 2)
    for month in range(1, len(by_month)):
        by_month[month] = kept * by_month[month - 1] + fresh * by_month[month]
    return np.moveaxis(by_month, 0, -1)
