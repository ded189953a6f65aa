"""Booking curves read at one origin, in units of the hotel's usual week."""

from dataclasses import dataclass

import numpy as np

from guestcast.hotels.curves import AHEAD, BEHIND, RECENT, STEP, WEEKS_PER_YEAR, Curves
from guestcast.hotels.stays import divided


def usual_week(curves: Curves) -> np.ndarray:
    """Return (hotels, MEASURES, 1): the mean week with guests, of the last year and the next eight weeks."""
    year, soon = slice(BEHIND - WEEKS_PER_YEAR, BEHIND), STEP[:8]
    weeks = np.concatenate([curves.booked[:, :, year, 0], curves.booked[:, :, BEHIND + soon, soon + 1]], -1)
    known, priced = (flags[:, year.start : BEHIND + len(soon)] for flags in (curves.known, curves.priced))
    weeks = weeks * known[:, None]
    usual = weeks.sum(axis=-1) / (weeks[:, :2].sum(axis=1) > 0).sum(axis=-1).clip(min=1)[:, None]
    # Revenue may be known for only some of those weeks.
    nights, revenue = ((weeks[:, measure] * priced).sum(axis=-1) for measure in (0, 2))
    usual[:, 2] = usual[:, 0] * revenue / nights.clip(min=1e-6)
    return np.where(usual > 0, usual, 1)[..., None].astype(np.float32)


@dataclass(frozen=True)
class CurveReader:
    """Reads curves in usual weeks, with NaN for what is unknown. Weeks count from the origin."""

    booked: np.ndarray
    scale: np.ndarray  # (hotels, MEASURES, weeks)
    dated: np.ndarray  # (hotels, 1, weeks): 0, or NaN
    shown: np.ndarray  # (hotels, 1, AHEAD): whether the export shows the week's books

    def final(self, weeks: np.ndarray) -> np.ndarray:
        return self.booked[:, :, BEHIND + weeks, 0] * self.scale[..., BEHIND + weeks]

    def at_lead(self, weeks: np.ndarray, leads: np.ndarray) -> np.ndarray:
        """What had been booked that long before. Today's books are known without booking dates."""
        weeks = BEHIND + weeks
        booked = self.booked[:, :, weeks, leads] * self.scale[..., weeks]
        return booked + self.dated[..., np.minimum(weeks, BEHIND - 1)]

    def held(self, years_ago: int) -> np.ndarray:
        """The books at the same time of that year, less the weeks that today's export does not show."""
        if not years_ago:
            return self.booked[:, :, BEHIND + STEP, STEP + 1] * self.scale[..., BEHIND:]
        return np.where(self.shown, self.at_lead(STEP - years_ago * WEEKS_PER_YEAR, STEP + 1), 0)

    def booked_in_last(self, weeks: int, years_ago: int) -> np.ndarray:
        return self.held(years_ago) - self.at_lead(STEP - years_ago * WEEKS_PER_YEAR, STEP + 1 + weeks)

    def flow(self, years_ago: int) -> np.ndarray:
        """(hotels, MEASURES, weeks ago, lead): what was booked in each recent week, at each lead."""
        stays = STEP - np.arange(1, RECENT + 1)[:, None] - years_ago * WEEKS_PER_YEAR
        return self.at_lead(stays, STEP) - self.at_lead(stays, STEP + 1)

    def mean_pickup(self) -> np.ndarray:
        """The pickup from each lead, averaged over the last year's weeks."""
        year = slice(BEHIND - WEEKS_PER_YEAR, BEHIND)
        booked, scale = self.booked[:, :, year], self.scale[..., year] + self.dated[..., year]
        usable = ~np.isnan(scale)
        sums = (np.where(usable, scale, 0)[:, :, None] @ booked)[:, :, 0]
        pickup = sums[..., :1] - sums[..., 1 : AHEAD + 1] * self.shown
        return divided(pickup, usable.sum(axis=-1, keepdims=True, dtype=np.float32), np.nan)
