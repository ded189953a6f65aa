"""Made-up shocks: demand as a share of what it would have been, (panels, series, months).

Whoever wrote these ranges knew how the pandemic went. The model card says what that means for backtests.
"""

import numpy as np

from guestcast.forecasting.prior.simulation import Dice


def simulate_shocks(dice: Dice, origin: int) -> np.ndarray:
    """Long shocks begin before the origin, since nothing foretells them."""
    kind = dice.between(0, 1, dice.panel)
    lately = dice.chance(0.6, dice.panel)
    onset = origin - np.where(lately, dice.between(-0.9, 42, dice.panel), dice.between(36, 90, dice.panel))
    since = dice.time - onset
    share = np.where(kind < 0.48, _long_shock(dice, since, closed=kind < 0.23), 1)
    everywhere = dice.chance(0.16, dice.panel)
    local = dice.chance(0.2, dice.panel) & dice.chance(dice.magnitude(0.04, 0.4, dice.panel), dice.series)
    share = share * np.where(everywhere | local, _scare(dice, origin), 1)
    return share * _own_fortunes(dice, origin) * _blips(dice, origin)


def _blips(dice: Dice, origin: int) -> np.ndarray:
    """One month that is empty or enormous, through an event or a mistake, and means nothing for the next."""
    month = origin + 1 - np.floor(dice.magnitude(1, 100, dice.series))
    size = dice.chance(0.65, dice.series) * dice.magnitude(0.1, 30, dice.series)
    return np.where(dice.chance(0.03, dice.series) & (dice.time == month), size, 1)


def _own_fortunes(dice: Dice, origin: int) -> np.ndarray:
    """One market alone may be lost, found or launched: a boycott, a route, a change of definition."""
    after = dice.time > dice.between(0, len(dice.time), dice.series)
    change = np.where(dice.chance(0.12, dice.series), 0, dice.magnitude(0.2, 2.5, dice.series))
    launched = dice.chance(0.01, dice.series) & (dice.time < dice.between(0, origin, dice.series))
    return np.where(dice.chance(0.04, dice.series) & after, change, 1) * ~launched


def _scare(dice: Dice, origin: int) -> np.ndarray:
    """Brief scares strike at any time, and are shown more often just before the origin, where they matter."""
    recent = origin - dice.between(-0.9, 7, dice.panel)
    since = dice.time - np.where(
        dice.chance(0.3, dice.panel), recent, dice.between(0, len(dice.time), dice.panel)
    )
    depth = dice.trait(0.25, 2.2, scatter=0.3)
    trough, fading = dice.between(1, 3, dice.panel), dice.trait(0.8, 4, scatter=0.25)
    falling = (since / dice.between(0.7, 2, dice.panel)).clip(0, 1)
    return np.exp(-depth * falling * np.exp(-(since - trough).clip(min=0) / fading))


def _long_shock(dice: Dice, since: np.ndarray, closed: np.ndarray) -> np.ndarray:
    """A fall, a time shut or restricted, and a climb to a new normal, each market in its own time."""
    length = np.where(closed, 24, 19) * np.exp(0.3 * dice.normal(dice.panel))
    length = length * np.where(dice.chance(0.12, dice.panel), dice.between(0.15, 0.6, dice.panel), 1)
    laggard = dice.chance(0.12, dice.series) * dice.between(3, 16, dice.series)
    open_for = since - length - dice.magnitude(0.3, 3, dice.panel) * dice.normal(dice.series) - laggard
    wobble = dice.related(len(dice.time)) + 0.7 * dice.normal(dice.month)
    wobble = wobble + np.roll(wobble, 1, axis=-1) + np.roll(wobble, 2, axis=-1)

    creep = dice.between(0, 1.3, dice.panel) * (since / length).clip(0, 1)
    thaw = dice.between(0, 2, dice.panel) * np.exp(open_for.clip(max=0) / dice.between(1.5, 5, dice.panel))
    floor = np.where(closed, dice.trait(0.002, 0.03, 0.8) * np.exp(thaw), dice.trait(0.02, 0.3, 0.7))
    bottom = (floor * np.exp(creep + dice.between(0.05, 0.25, dice.panel) * wobble)).clip(max=0.85)
    bottom += np.where(closed, dice.chance(0.08, dice.series) * 0.4, 1) * _respites(dice, since, length)

    rush, crawl = (
        np.where(closed, 1.5, 1) * dice.trait(1.2, 5, 0.3),
        dice.trait(5, 18, 0.3) * (1 + laggard / 12),
    )
    rushed = (dice.between(0.15, 0.8, dice.panel) + 0.12 * dice.normal(dice.series)).clip(0.05, 1)
    rushed = np.where(closed, rushed, np.sqrt(rushed))
    waited = open_for.clip(min=0)
    left = rushed * np.exp(-waited / rush) + (1 - rushed) * np.exp(-waited / crawl)
    unsteady = np.exp(dice.between(0.01, 0.08, dice.panel) * np.exp(-waited / 12) * wobble)
    # Years spent shut are years of growth lost.
    normal = _new_normal(dice, waited) * np.exp(np.where(closed, -0.09, -0.03) * length / 12)
    share = (normal * (1 - left) + bottom * left) * unsteady
    fallen = ((since + 0.3 * dice.normal(dice.series)) / dice.between(1, 3, dice.panel)).clip(0, 1)
    return share ** (fallen**2)


def _respites(dice: Dice, since: np.ndarray, length: np.ndarray) -> np.ndarray:
    """Restrictions lift and return in waves. In a lull, home resorts may be fuller than ever."""
    period = np.where(dice.chance(0.5, dice.panel), 12, dice.between(7, 16, dice.panel))
    phase = (since - dice.between(0, 3, dice.panel) + 0.5 * dice.normal(dice.series)).clip(min=0) / period
    wave = np.sin(np.pi * phase) ** 4
    return dice.trait(0.15, 1.1, 0.35) * wave * (0.8 + 0.6 * (since / length).clip(0, 1))


def _new_normal(dice: Dice, waited: np.ndarray) -> np.ndarray:
    """Another level, another season and another trend, after pent-up demand has come and gone."""
    level = -0.03 + 0.1 * dice.normal(dice.panel) + dice.trait(0.03, 0.18) * dice.normal(dice.series)
    season = dice.trait(0.01, 0.08) * np.tile(dice.related(12), len(dice.time) // 12)
    trend = dice.trait(0.02, 0.12) * dice.related(1) * np.log1p(waited / 12)
    peak = waited / dice.trait(4, 12, 0.3)
    pent_up = dice.trait(0.02, 0.2, 0.7).clip(max=0.7) * peak * np.exp(1 - peak)
    return np.exp(level + season + trend + pent_up)
