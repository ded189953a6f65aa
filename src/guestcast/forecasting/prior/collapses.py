"""Made-up shocks: demand as a share of what it would have been, (panels, series, months).

Whoever wrote these ranges knew how the pandemic went. The model card says what that means for backtests.
"""

import numpy as np

from guestcast.forecasting.prior.simulation import Dice


def simulate_shocks(dice: Dice, origin: int) -> np.ndarray:
    """Long closures and restrictions begin before the origin, since nothing foretells them."""
    kind = dice.between(0, 1, dice.panel)
    onset = origin - np.where(
        dice.chance(0.7, dice.panel), dice.between(-0.9, 44, dice.panel), dice.between(40, 100, dice.panel)
    )
    share = np.where(kind < 0.42, _long_shock(dice, dice.time - onset, closed=kind < 0.24), 1)
    # Brief scares strike at any time, and are shown more often just before the origin, where they matter.
    recent = origin - dice.between(-0.9, 8, dice.panel)
    onset = np.where(dice.chance(0.3, dice.panel), recent, dice.between(0, len(dice.time), dice.panel))
    share = share * np.where(dice.chance(0.16, dice.panel), _scare(dice, dice.time - onset), 1)
    # One market alone may be lost to a boycott, a route or a change of definition.
    lost = dice.chance(0.025, dice.series) * (dice.time > dice.between(0, len(dice.time), dice.series))
    return share * np.where(lost, dice.between(0.15, 0.8, dice.series), 1)


def _scare(dice: Dice, since: np.ndarray) -> np.ndarray:
    depth = dice.trait(0.25, 2.2, scatter=0.3)
    trough, fading = dice.between(1, 3, dice.panel), dice.trait(0.8, 4, scatter=0.25)
    falling = (since / dice.between(0.7, 2, dice.panel)).clip(0, 1)
    return np.exp(-depth * falling * np.exp(-(since - trough).clip(min=0) / fading))


def _long_shock(dice: Dice, since: np.ndarray, closed: np.ndarray) -> np.ndarray:
    """A fall, a time at the bottom, and a climb to a new normal that each market starts in its own time."""
    months = len(dice.time)
    length = np.where(closed, 24, 15) * np.exp(0.3 * dice.normal(dice.panel))
    length = length * np.where(dice.chance(0.12, dice.panel), dice.between(0.15, 0.6, dice.panel), 1)
    laggard = dice.chance(0.1, dice.series) * dice.between(3, 14, dice.series)
    opening = length + dice.magnitude(0.3, 3, dice.panel) * dice.normal(dice.series) + laggard
    open_for = since - opening

    floor = np.where(closed, dice.trait(0.002, 0.03, 0.8), dice.trait(0.02, 0.3, 0.6))
    creep = dice.between(0, 1.3, dice.panel) * (since / length).clip(0, 1)
    thaw = dice.between(0, 2, dice.panel) * np.exp(open_for.clip(max=0) / dice.between(1.5, 5, dice.panel))
    wobble = dice.related(months) + dice.normal(dice.month)
    wobble = wobble + np.roll(wobble, 1, axis=-1) + np.roll(wobble, 2, axis=-1)
    bottom = floor * np.exp(creep + closed * thaw + dice.between(0.05, 0.25, dice.panel) * wobble)
    bottom = bottom + np.where(closed, dice.chance(0.08, dice.series) * 0.4, 1) * _respites(dice, since)

    new_normal = np.exp(
        -0.1 + 0.12 * dice.normal(dice.panel) + dice.trait(0.04, 0.2) * dice.normal(dice.series)
    )
    rush, crawl = dice.trait(1.2, 5, 0.3), dice.trait(6, 20, 0.3) * (1 + laggard / 12)
    rushed = (dice.between(0.2, 0.85, dice.panel) + 0.12 * dice.normal(dice.series)).clip(0.05, 1)
    rushed = np.where(closed, rushed, np.sqrt(rushed))
    waited = open_for.clip(min=0)
    left = rushed * np.exp(-waited / rush) + (1 - rushed) * np.exp(-waited / crawl)
    unsteady = np.exp(dice.between(0.02, 0.12, dice.panel) * left * wobble)
    share = (new_normal * (1 - left) + bottom.clip(max=0.9) * left * new_normal) * unsteady
    fallen = ((since + 0.3 * dice.normal(dice.series)) / dice.between(1, 3, dice.panel)).clip(0, 1)
    return share ** (fallen**2)


def _respites(dice: Dice, since: np.ndarray) -> np.ndarray:
    """Restrictions lift and return in waves."""
    period = np.where(dice.chance(0.5, dice.panel), 12, dice.between(7, 16, dice.panel))
    phase = (since - dice.between(1, 6, dice.panel) + 0.5 * dice.normal(dice.series)).clip(min=0) / period
    return dice.trait(0.15, 0.7, 0.35) * np.sin(np.pi * phase) ** 4
