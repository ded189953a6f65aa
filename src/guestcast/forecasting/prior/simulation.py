"""Made-up panels of monthly demand, (panels, series, months), with traits drawn from wide ranges."""

import numpy as np


class Sampler:
    """Random draws shaped for a batch of panels."""

    def __init__(self, random: np.random.Generator, panels: int, series: int, months: int) -> None:
        self.random = random
        self.panel, self.series, self.month = (panels, 1, 1), (panels, series, 1), (panels, series, months)
        self.time = np.arange(months, dtype=np.float32)

    def normal(self, shape: tuple[int, ...]) -> np.ndarray:
        return self.random.standard_normal(shape, np.float32)

    def uniform(self, low: float, high: float, shape: tuple[int, ...]) -> np.ndarray:
        return low + (high - low) * self.random.random(shape, np.float32)

    def log_uniform(self, low: float, high: float, shape: tuple[int, ...]) -> np.ndarray:
        """Uniform in the logarithm."""
        return low * (high / low) ** self.random.random(shape, np.float32)

    def bernoulli(self, probability: float | np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        return self.random.random(shape, np.float32) < probability

    def trait(self, low: float, high: float, scatter: float = 0.4) -> np.ndarray:
        """A size that the series of a panel roughly share."""
        return self.log_uniform(low, high, self.panel) * np.exp(scatter * self.normal(self.series))

    def correlated(self, length: int, most: float = 0.8) -> np.ndarray:
        """Standard normal draws, partly shared by the series of a panel and by two groups within it."""
        shared = (self.uniform(0, most, self.panel) * self.uniform(0.4, 1.2, self.series)).clip(max=0.97)
        factors = self.normal((self.panel[0], 3, length))
        group = self.bernoulli(0.5, self.series)
        common = 0.8 * factors[:, :1] + 0.6 * np.where(group, factors[:, 1:2], factors[:, 2:])
        return np.sqrt(shared) * common + np.sqrt(1 - shared) * self.normal((*self.series[:2], length))


def simulate_demand(draw: Sampler) -> np.ndarray:
    """Return demand of about 1 a month: a trend, a season and noise, with no shocks."""
    noise = draw.trait(0.012, 0.16)
    noise *= np.where(draw.bernoulli(0.02, draw.panel), np.float32(0.2), np.float32(1))
    # In a few mature panels neither the trend nor the season has moved for years.
    restless = np.where(draw.bernoulli(0.1, draw.panel), draw.uniform(0, 0.3, draw.panel), 1)
    season = _season(draw, noise * restless)
    festivals = simulate_festivals(draw)
    # Quiet months are noisier than busy ones.
    unevenness = np.exp(-draw.uniform(0, 0.5, draw.panel) * season.clip(-2, 2))
    unevenness *= np.tile(np.exp(0.25 * draw.correlated(12)), len(draw.time) // 12)
    # Where the peak is nearly full, growth and slumps show most in the rest of the year.
    slack = np.exp(draw.bernoulli(0.5, draw.panel) * draw.uniform(-0.4, 0, draw.series) * season.clip(-2, 2))
    irregular = noise * unevenness * _irregular(draw)
    return np.exp(simulate_trend(draw, noise, restless) * slack + season + festivals + irregular)


def simulate_trend(draw: Sampler, noise: np.ndarray, restless: np.ndarray | float = 1) -> np.ndarray:
    """Return the logarithm of a trend with booms, breaks and cycles, for series with this much noise."""
    months = len(draw.time)
    growth = draw.uniform(-0.005, 0.075, draw.panel) + draw.trait(0.006, 0.035) * draw.normal(draw.series)
    # A new route or a new market grows fast, and then matures.
    young = draw.bernoulli(0.06, draw.series) * draw.uniform(0.1, 0.4, draw.series)
    spurt = young / np.cosh((draw.time - draw.uniform(0, months, draw.series)) / 30)
    booms = autoregression(draw.correlated(months), 1 - draw.log_uniform(0.015, 0.12, draw.panel))
    # Whole destinations have good and bad decades, which their noise does not foretell.
    eras = autoregression(draw.normal((draw.panel[0], 1, months)), draw.uniform(0.97, 0.99, draw.panel))
    spells = spurt + draw.trait(0.015, 0.11) * eras + draw.trait(0.004, 0.05) * booms
    walk = noise * draw.trait(0.03, 0.35) * draw.correlated(months)
    breaks = draw.bernoulli(draw.log_uniform(0.0005, 0.01, draw.panel), draw.month)
    jumps = breaks * (2 * noise + 0.06) * draw.normal(draw.month)
    trend = (growth / 12 + restless * (spells / 12 + walk + jumps)).cumsum(axis=-1)
    cycle = autoregression(draw.correlated(months), draw.uniform(0.6, 0.95, draw.panel))
    return trend - trend.mean(axis=-1, keepdims=True) + restless * noise * draw.trait(0.15, 1.0) * cycle


def as_counted(draw: Sampler, demand: np.ndarray) -> np.ndarray:
    """Return `demand` with some panels as small counts or a thin survey's estimates, both with zeros."""
    kind = draw.uniform(0, 1, draw.panel)[:, 0, 0]
    counted, surveyed = kind < 0.07, kind > 0.88
    size = draw.trait(1.5, 150, scatter=1.2)
    demand = demand.copy()
    demand[counted] = draw.random.poisson((demand * size)[counted].clip(max=1e9))
    respondents = draw.random.poisson((demand**0.8 * size)[surveyed].clip(max=1e9))
    demand[surveyed] = draw.random.gamma(respondents * 0.9) * demand[surveyed] ** 0.2
    return demand


def with_totals(draw: Sampler, demand: np.ndarray) -> np.ndarray:
    """Return `demand` with the first series of some panels as the sum of the rest, at unequal sizes."""
    if demand.shape[1] < 3:
        return demand
    total = (demand * draw.log_uniform(0.02, 1, draw.series))[:, 1:].sum(axis=1, keepdims=True)
    first = np.where(draw.bernoulli(0.5, draw.panel), total, demand[:, :1])
    return np.concatenate([first, demand[:, 1:]], axis=1)


def simulate_ages(draw: Sampler) -> np.ndarray:
    """Return each series' months of history: infinite, except in some young panels and series."""
    panels = np.where(draw.bernoulli(0.2, draw.panel), draw.log_uniform(8, 90, draw.panel), np.inf)
    panels = np.where(draw.bernoulli(0.04, draw.panel), draw.log_uniform(11, 20, draw.panel), panels)
    series = np.where(draw.bernoulli(0.05, draw.series), draw.log_uniform(2, 90, draw.series), np.inf)
    return np.minimum(panels, series)


def with_gaps(draw: Sampler, demand: np.ndarray, origin: int, ages: np.ndarray) -> np.ndarray:
    """Return `demand` from each series' start on, some with holes and some shut for part of each year."""
    unborn = draw.time <= origin - ages
    missing_share = draw.bernoulli(0.05, draw.series) * draw.log_uniform(0.01, 0.5, draw.series)
    holes = draw.bernoulli(missing_share, draw.month)
    phase = (draw.time + draw.uniform(0, 12, draw.series)) % 12
    seasonal = draw.bernoulli(np.where(draw.bernoulli(0.03, draw.panel), 0.7, 0.02), draw.series)
    shut = seasonal & (phase < draw.uniform(1, 11, draw.series))
    return np.where(unborn | (holes & (draw.time != origin)), np.nan, demand * ~shut)


def _season(draw: Sampler, noise: np.ndarray) -> np.ndarray:
    years = len(draw.time) // 12
    harmonics = np.repeat(np.arange(1, 7, dtype=np.float32), 2)
    angles = 2 * np.pi * harmonics[:, None] * np.arange(12) / 12 + np.tile([0.8, 0.8 + np.pi / 2], 6)[:, None]
    waves = np.cos(angles).astype(np.float32)
    resort = draw.bernoulli(0.15, draw.panel)  # one tall peak a year
    spectrum = harmonics ** -(draw.uniform(0.2, 1.8, draw.panel) + resort)
    spectrum /= np.sqrt((spectrum**2).sum(axis=-1, keepdims=True) / 2)
    size = np.where(resort, draw.trait(0.5, 1.6, 0.3), draw.trait(0.06, 0.6))
    size *= draw.bernoulli(0.96, draw.panel)
    shape = size * ((draw.correlated(12, most=1.1) * spectrum) @ waves)
    shape -= np.log(np.exp(shape).mean(axis=-1, keepdims=True)) / 2
    changes = draw.correlated(12 * years).reshape(*draw.series[:2], years, 12)
    drift = ((changes * (0.6 * spectrum[..., None, :] + 0.15)) @ waves).cumsum(axis=-2).reshape(draw.month)
    swelling = np.exp(0.12 * draw.correlated(1) * (draw.time / len(draw.time) * 2 - 1))
    return np.tile(shape, years) * swelling + noise * draw.trait(0.2, 1.3) * drift


def simulate_festivals(draw: Sampler) -> np.ndarray:
    """Return the logarithm of a peak that lifts a month or two of every year, in some series."""
    held = draw.bernoulli(np.where(draw.bernoulli(0.1, draw.panel), 0.8, 0.03), draw.series)
    phase = (draw.time + np.floor(draw.uniform(0, 12, draw.series))) % 12
    return held * (phase < 1 + draw.bernoulli(0.3, draw.series)) * draw.uniform(0.4, 2.5, draw.series)


def _irregular(draw: Sampler) -> np.ndarray:
    months = len(draw.time)
    irregular = autoregression(draw.correlated(months, most=0.7), draw.uniform(-0.15, 0.45, draw.panel))
    events = draw.bernoulli(draw.log_uniform(0.003, 0.05, draw.panel), draw.month)
    calmer = np.exp(draw.correlated(1) * 0.25 * (draw.time / months * 2 - 1))
    return irregular * (1 + 2.5 * events) * calmer


def autoregression(draws: np.ndarray, persistence: np.ndarray) -> np.ndarray:
    """Return a first-order autoregression with unit variance, from standard normal `draws`."""
    by_month = np.moveaxis(draws, -1, 0).copy()
    kept, fresh = persistence[..., 0], np.sqrt(1 - persistence[..., 0] ** 2)
    for month in range(1, len(by_month)):
        by_month[month] = kept * by_month[month - 1] + fresh * by_month[month]
    return np.moveaxis(by_month, 0, -1)
