"""Made-up shocks: demand as a share of what it would have been, (panels, series, months).

Whoever wrote these ranges knew how the pandemic went. The model card says what that means for backtests.
"""

import numpy as np

from guestcast.forecasting.decomposition import Smoother, by_year, every_year
from guestcast.forecasting.history import mean_of_known
from guestcast.forecasting.prior.simulation import Sampler, autoregression


def simulate_shocks(draw: Sampler, demand: np.ndarray, origin: int) -> np.ndarray:
    """Return the share of `demand` that comes. Long shocks begin by the origin, as nothing foretells them."""
    kind = draw.uniform(0, 1, draw.panel)
    lately = draw.bernoulli(0.46, draw.panel)
    onset = origin - np.where(lately, draw.uniform(-0.9, 42, draw.panel), draw.uniform(34, 84, draw.panel))
    since = draw.time - onset
    share = np.where(kind < 0.48, _long_shock(draw, demand, since, closed=kind < 0.23), 1)
    everywhere = draw.bernoulli(0.22, draw.panel)
    local = draw.bernoulli(0.2, draw.panel)
    local = local & draw.bernoulli(draw.log_uniform(0.04, 0.4, draw.panel), draw.series)
    share = share * np.where(everywhere | local, _scare(draw, origin), 1)
    return share * _closures(draw, origin) * _level_shifts(draw, origin) * _outliers(draw, origin)


def _closures(draw: Sampler, origin: int) -> np.ndarray:
    """Works, a strike or a storm shut one place, or all, for some months. Then demand is simply back."""
    together = draw.bernoulli(0.03, draw.panel)

    def each(low: float, high: float) -> np.ndarray:
        return np.where(together, draw.uniform(low, high, draw.panel), draw.uniform(low, high, draw.series))

    length = 1 + 11 * each(0, 1) ** 2
    since = draw.time - (origin - length - each(-2, 20))
    shut = (together | draw.bernoulli(0.015, draw.series)) & (since >= 0) & (since < length)
    return np.where(shut, each(-0.5, 0.4).clip(min=0), 1)


def _outliers(draw: Sampler, origin: int) -> np.ndarray:
    """One month that is empty or enormous, through an event or a mistake, and means nothing for the next."""
    month = origin + 1 - np.floor(draw.log_uniform(1, 100, draw.series))
    size = draw.bernoulli(0.65, draw.series) * draw.log_uniform(0.1, 30, draw.series)
    return np.where(draw.bernoulli(0.03, draw.series) & (draw.time == month), size, 1)


def _level_shifts(draw: Sampler, origin: int) -> np.ndarray:
    """One market alone may be lost, found or launched: a boycott, a route, a change of definition."""
    lately, any_time = (
        draw.uniform(*span, draw.series) for span in ((origin - 30, origin), (0, len(draw.time)))
    )
    after = draw.time > np.where(draw.bernoulli(0.4, draw.series), lately, any_time)
    change = np.where(draw.bernoulli(0.1, draw.series), 0, draw.log_uniform(0.25, 3.5, draw.series))
    launched = draw.bernoulli(0.01, draw.series) & (draw.time < draw.uniform(0, origin, draw.series))
    return np.where(draw.bernoulli(0.045, draw.series) & after, change, 1) * ~launched


def _scare(draw: Sampler, origin: int) -> np.ndarray:
    """Brief scares strike at any time, and are shown more often just before the origin, where they matter."""
    recent = origin + 0.9 - 9 * draw.uniform(0, 1, draw.panel) ** 1.7
    since = draw.time - np.where(
        draw.bernoulli(0.6, draw.panel), recent, draw.uniform(0, len(draw.time), draw.panel)
    )
    depth = draw.trait(0.25, 2.2, scatter=0.3)
    trough, fade_months = draw.uniform(1, 3, draw.panel), draw.trait(0.8, 4, scatter=0.25)
    falling = (since / draw.uniform(0.7, 2, draw.panel)).clip(0, 1)
    # Fear fades in months, and what was destroyed takes years to rebuild.
    damage, waited = draw.uniform(-0.12, 0.25, draw.panel).clip(min=0), (since - trough).clip(min=0)
    left = (1 - damage) * np.exp(-waited / fade_months) + damage * np.exp(-waited / draw.trait(6, 30))
    return np.exp(-depth * falling * left)


def _long_shock(draw: Sampler, demand: np.ndarray, since: np.ndarray, closed: np.ndarray) -> np.ndarray:
    """A fall, a time shut or restricted, and a climb to a new normal, each market in its own time."""
    length = np.where(closed, 24, 19).astype(np.float32) * np.exp(0.3 * draw.normal(draw.panel))
    length = length * np.where(draw.bernoulli(0.12, draw.panel), draw.uniform(0.15, 0.6, draw.panel), 1)
    # Some panels come back as one. In others many markets are weak: they reopen late, or stall, or both.
    uneven = draw.uniform(0, 1, draw.panel) ** 2
    weak = draw.bernoulli(0.03 + 0.7 * uneven, draw.series)
    laggard = weak * draw.bernoulli(0.5, draw.series) * draw.uniform(3, 16, draw.series)
    scatter = draw.log_uniform(0.3, 1.5, draw.panel) * (1 + 2 * uneven)
    open_for = since - length - scatter * draw.normal(draw.series) - laggard
    wobble = draw.correlated(len(draw.time)) + 0.7 * draw.normal(draw.month)
    wobble = wobble + np.roll(wobble, 1, axis=-1) + np.roll(wobble, 2, axis=-1)

    creep = draw.uniform(0, 1.3, draw.panel) * (since / length).clip(0, 1)
    thaw = draw.uniform(0, 2, draw.panel) * np.exp(open_for.clip(max=0) / draw.uniform(1.5, 5, draw.panel))
    floor = np.where(closed, draw.trait(0.002, 0.03, 0.8) * np.exp(thaw), draw.trait(0.02, 0.3, 0.7))
    bottom = (floor * np.exp(creep + draw.uniform(0.05, 0.25, draw.panel) * wobble)).clip(max=0.85)
    bottom += np.where(closed, draw.bernoulli(0.08, draw.series) * 0.4, 1) * _lulls(draw, since, length)

    rush, crawl = draw.trait(1.2, 5, 0.3), draw.trait(5, 18, 0.3) * (1 + laggard / 12)
    rushed = (draw.uniform(0.15, 0.8, draw.panel) + 0.12 * draw.normal(draw.series)).clip(0.05, 1)
    rush, rushed = np.where(closed, 1.5 * rush, rush), np.where(closed, rushed, rushed**0.75)
    waited = open_for.clip(min=0)
    left = rushed * np.exp(-waited / rush) + (1 - rushed) * np.exp(-waited / crawl)
    unsteady = np.exp(draw.uniform(0.01, 0.08, draw.panel) * np.exp(-waited / 12) * wobble)
    normal = np.exp(_new_level(draw, waited, closed, weak) + _new_habits(draw, demand, since, waited))
    share = (normal * (1 - left) + bottom * left) * unsteady
    fallen = ((since + 0.3 * draw.normal(draw.series)) / draw.uniform(1, 3, draw.panel)).clip(0, 1)
    return share ** (fallen**2)


def _lulls(draw: Sampler, since: np.ndarray, length: np.ndarray) -> np.ndarray:
    """Restrictions lift and return in waves. In a lull, home resorts may be fuller than ever."""
    period = np.where(draw.bernoulli(0.5, draw.panel), 12, draw.uniform(7, 16, draw.panel))
    phase = (since - draw.uniform(0, 3, draw.panel) + 0.5 * draw.normal(draw.series)).clip(min=0) / period
    wave = np.sin(np.pi * phase) ** 4
    return draw.trait(0.15, 1.1, 0.35) * wave * (0.8 + 0.6 * (since / length).clip(0, 1))


def _new_level(draw: Sampler, waited: np.ndarray, closed: np.ndarray, weak: np.ndarray) -> np.ndarray:
    """Another level and trend, as logarithms, after pent-up demand has come and gone."""
    # Destinations that come back strongly go on growing, and markets that stall go on shrinking.
    fortune = draw.normal(draw.panel)
    stall = weak * draw.bernoulli(0.75, draw.series) * draw.log_uniform(0.15, 1.5, draw.series)
    level = 0.01 + 0.12 * fortune + draw.trait(0.03, 0.15) * draw.normal(draw.series) - stall
    level -= 0.09 * closed + 6 * (weak & draw.bernoulli(0.08, draw.series))  # a few never return
    growth = 0.015 + 0.06 * fortune + 0.04 * draw.normal(draw.panel) - 0.15 * stall.clip(max=0.7)
    growth += draw.trait(0.01, 0.04) * draw.correlated(1)
    peak = waited / draw.trait(4, 12, 0.3)
    pent_up = draw.trait(0.02, 0.2, 0.8).clip(max=0.7) * peak * np.exp(1 - peak)
    return level + growth * np.log1p(waited / 12) + pent_up


def _new_habits(draw: Sampler, demand: np.ndarray, since: np.ndarray, waited: np.ndarray) -> np.ndarray:
    """How the old trend, season and noise are changed, as a logarithm."""
    mean = mean_of_known(demand)[..., None]
    logs = np.log(demand + 0.01 * np.where(mean > 0, mean, np.nan))
    years = by_year(logs) - mean_of_known(by_year(logs))[..., None]
    season = mean_of_known(years, axis=-2)
    yearly_changes = np.abs(np.diff(years, axis=-2)).reshape(*draw.series[:2], -1)
    noise = mean_of_known(yearly_changes)[..., None].clip(max=0.2)

    # Years spent shut are years of growth lost, and afterwards a market's old lead counts for half.
    trend = Smoother(np.isfinite(logs).astype(np.float32), 12)(np.nan_to_num(logs - every_year(season, logs)))
    growth = np.diff(trend, prepend=trend[..., :1]).clip(-0.05, 0.05)
    lead = growth - growth.mean(axis=1, keepdims=True)
    lost = np.where(waited > 0, lead / 2, (since > 0) * growth * draw.uniform(0.5, 1, draw.panel))

    # Capacity and habits come back unevenly, so the season may be flatter or steeper, and of another shape.
    steepening = 0.1 * draw.normal(draw.panel) + 0.1 * draw.normal(draw.series) - 0.04
    bumps = draw.correlated(12)
    bumps += draw.uniform(0, 1, draw.panel) * (np.roll(bumps, 1, -1) + np.roll(bumps, 2, -1))
    change = steepening * season + (draw.trait(0.005, 0.045) + draw.trait(0.2, 1) * noise) * bumps

    # For some years demand swings more, from month to month and from year to year. Neither swing is a trend.
    quick, slow = (
        autoregression(draw.correlated(len(draw.time), 0.5), draw.uniform(least, most, draw.panel))
        for least, most in ((0, 0.4), (0.75, 0.93))
    )
    swings = draw.trait(0.65, 2.3) * noise * quick * np.exp(-waited / 36)
    swings += draw.trait(0.35, 1.45) * (noise + 0.017) * slow * np.exp(-waited / 24)
    return every_year(change, demand) + swings - lost.cumsum(axis=-1)
