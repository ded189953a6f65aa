"""Demand that holidays, weekends and leap days move between months, learnt for each series.

A series is taken to ignore a holiday until its own history, or the panel's, says otherwise.
"""

import warnings
from functools import cache

import holidays
import numpy as np
from dateutil.easter import easter

from guestcast.forecasting.decomposition import (
    LARGEST_REMAINDER_IN_NOISE,
    Decomposition,
    by_year,
    exponential_weights,
)

YEARS = range(1960, 2100)
# For each lunar feast, a country that keeps it and its name there.
LUNAR_FEASTS = {
    "Lunar New Year": ("CN", "Chinese New Year (Spring Festival)"),
    "Eid al-Fitr": ("EG", "Eid al-Fitr"),
    "Eid al-Adha": ("SA", "Eid al-Adha"),
    "Chuseok": ("KR", "Chuseok"),
    "Diwali": ("IN", "Diwali"),
}

# The feast that each effect follows, and the first and last day of travel around it.
HOLIDAYS = {
    "Lunar New Year": ("Lunar New Year", -4, 5),
    "the weeks before Lunar New Year": ("Lunar New Year", -25, -5),
    "the weeks after Lunar New Year": ("Lunar New Year", 6, 20),
    "Easter": ("Easter", -4, 1),
    "the weeks around Easter": ("Easter", -10, 10),
    "Carnival": ("Easter", -51, -44),
    "Ascension to Corpus Christi": ("Easter", 46, 61),
    "Ramadan": ("Eid al-Fitr", -30, -2),
    "Eid al-Fitr": ("Eid al-Fitr", -1, 10),
    "Eid al-Adha": ("Eid al-Adha", -3, 6),
    "Chuseok": ("Chuseok", -3, 2),
    "Diwali": ("Diwali", -2, 10),
}
EFFECTS = (*HOLIDAYS, "Fridays and Saturdays", "Saturdays and Sundays", "month length")
# These come 11 days earlier each year, so it takes years to tell them from a season that is changing.
DRIFTING, DRIFT_YEARS = ("Ramadan", "Eid al-Fitr", "Eid al-Adha"), 6
# Before any evidence: the chance that a series feels an effect, and its likely size as a logarithm.
CHANCE, SIZE = 0.25, 0.12
# How many series' evidence those guesses are worth.
PRIOR_COUNT, VARIANCE_PRIOR_COUNT = 3.0, 0.3
ROUNDS, YEAR_DECAY = 8, 0.93
# In two or three years, some holiday or other can be made to explain any odd month. So the noise's variance
# is raised by this over the square of the years.
SHORT_HISTORY_PENALTY = 4


def calendar_of(months: np.ndarray) -> np.ndarray:
    """Return (months, EFFECTS): how much more of each falls in the month than in an average year."""
    table = _calendar()
    rows = (months - np.datetime64(f"{YEARS[0]}-01")).astype(int)
    return table[rows.clip(0, len(table) - 1)] * ((rows >= 0) & (rows < len(table)))[:, None]


def sensitivities(parts: Decomposition, calendar: np.ndarray, removed: np.ndarray) -> np.ndarray:
    """Return each effect's size, (series, EFFECTS), from a panel's remainders and their months' calendar.

    `removed` holds the sizes that were taken out of the series before they were decomposed.
    """
    products, moments = _normal_equations(parts, calendar)
    moments += np.einsum("sjk,sk->sj", products, removed)
    effects = np.zeros_like(moments)
    chance, mean, variance = (np.full(len(EFFECTS), guess) for guess in (CHANCE, 0.0, SIZE**2))
    # A spike-and-slab regression, one effect at a time, whose prior is itself learnt across the panel.
    for _ in range(ROUNDS):
        for k in range(len(EFFECTS)):
            own = products[:, k, k]
            moment = moments[:, k] - (products[:, k] * effects).sum(axis=1) + own * effects[:, k]
            posterior = 1 / (own + 1 / variance[k])
            size = posterior * (moment + mean[k] / variance[k])
            log_odds = 0.5 * (
                np.log(posterior / variance[k]) + size**2 / posterior - mean[k] ** 2 / variance[k]
            )
            inclusion = 1 / (1 + (1 / chance[k] - 1) * np.exp(-log_odds.clip(-30, 30)))
            effects[:, k] = inclusion * size
            chance[k], mean[k], variance[k] = _panel_prior(inclusion, size, posterior)
    weight = (parts.calm_years[:, None] / DRIFT_YEARS).clip(max=1) ** 2
    return effects * np.where(np.isin(EFFECTS, DRIFTING), weight, 1)


def _panel_prior(
    inclusion: np.ndarray, size: np.ndarray, posterior: np.ndarray
) -> tuple[float, float, float]:
    """The share of series that feel an effect, and the mean and variance of its size."""
    chance = (inclusion.sum() + PRIOR_COUNT * CHANCE) / (len(inclusion) + PRIOR_COUNT)
    mean = (inclusion * size).sum() / (inclusion.sum() + PRIOR_COUNT)
    scatter = (inclusion * ((size - mean) ** 2 + posterior)).sum()
    return chance, mean, (scatter + VARIANCE_PRIOR_COUNT * SIZE**2) / (inclusion.sum() + VARIANCE_PRIOR_COUNT)


def _normal_equations(parts: Decomposition, calendar: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The normal equations of remainder on calendar, with each calendar month's mean taken out of both."""
    weights = exponential_weights(by_year(parts.calm), YEAR_DECAY, axis=-2)
    limit = LARGEST_REMAINDER_IN_NOISE * parts.noise[:, None]
    remainder = by_year(parts.remainder.clip(-limit, limit))
    years = calendar.reshape(-1, 12, len(EFFECTS))
    totals = weights.sum(axis=1) + 1e-9
    remainder = remainder - ((weights * remainder).sum(axis=1) / totals)[:, None]
    sums = np.einsum("sym,ymk->smk", weights, years, optimize=True)
    pairs = (calendar[:, :, None] * calendar[:, None, :]).reshape(len(calendar), -1)
    products = (weights.reshape(len(weights), -1) @ pairs).reshape(-1, len(EFFECTS), len(EFFECTS))
    products -= sums.swapaxes(1, 2) @ (sums / totals[..., None])
    moments = (weights * remainder).reshape(len(weights), -1) @ calendar
    variance = parts.noise[:, None] ** 2 * (
        1 + SHORT_HISTORY_PENALTY / (parts.calm_years[:, None] ** 2 + 1e-9)
    )
    return products / variance[..., None], moments / variance


@cache
def feast_dates(feast: str) -> np.ndarray:
    """The first day of "Easter", or of one of LUNAR_FEASTS, each time that it comes in YEARS."""
    if feast == "Easter":
        return np.array([easter(year) for year in YEARS], "datetime64[D]")
    country, name = LUNAR_FEASTS[feast]
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of the years that are not listed
        kept = holidays.country_holidays(country, years=YEARS, language="en_US", observed=False)
    days = np.unique(np.array(kept.get_named(name, lookup="startswith"), "datetime64[D]"))
    return days[np.r_[True, np.diff(days) > np.timedelta64(7, "D")]]


@cache
def _calendar() -> np.ndarray:
    days = np.arange(f"{YEARS[0]}-01", f"{YEARS[-1] + 1}-01", dtype="datetime64[D]")
    months = (days.astype("datetime64[M]") - days[0].astype("datetime64[M]")).astype(int)
    columns = []
    for feast, first, last in HOLIDAYS.values():
        travel = np.isin(days, feast_dates(feast)[:, None] + np.arange(first, last + 1))
        share = np.bincount(months, travel).reshape(-1, 12) / (last - first + 1)
        # Some countries' holidays are listed for only part of the century.
        listed = share.any(axis=1, keepdims=True)
        columns.append((share - share.mean(axis=0, where=listed)) * listed)
    length = np.bincount(months).reshape(-1, 12)
    # Scaled so that an extra weekend, or a leap day, may matter about as much as a small holiday.
    for weekend in ("Fri Sat", "Sat Sun"):
        columns.append(
            (np.bincount(months, np.is_busday(days, weekend)).reshape(-1, 12) - length * 2 / 7) / 8
        )
    columns.append((length - length.mean(axis=0)) / 3)
    return np.stack(columns, axis=-1).reshape(-1, len(EFFECTS))
