"""An occupancy rate that is forecast alone stays at or below a full house."""

from dataclasses import replace

import numpy as np

from guestcast.arrivals.links import Links
from guestcast.contracts import QUANTILES, Forecast
from guestcast.outlook.components import components_of, with_remainder
from guestcast.vocabulary import Words

_OCCUPANCY = Words(words=r"occupancy|o[ck]+upa\w+|\w*auslastung|bezetting\w*|load factor", signs="稼働率")
# As a share, or in percent.
FULL = (1, 100)


def below_ceilings(forecast: Forecast, links: Links) -> Forecast:
    """Return the forecast with each such rate capped, if its history is. The paths are changed in place."""
    ceilings = {}
    for measure, meaning in links.measures.items():
        if meaning.kind == "ratio" and _OCCUPANCY(measure):
            highest = np.nanmax(links.estimates[(links.series["measure"] == measure).to_numpy()], initial=0)
            ceilings[measure] = min((full for full in FULL if highest <= full), default=np.inf)
    if not ceilings:
        return forecast
    rows, components = forecast.rows, components_of(forecast)
    ceiling = rows["measure"].map(ceilings).fillna(np.inf).to_numpy(float)
    np.minimum(forecast.paths, ceiling[:, None], out=forecast.paths)
    rows = rows.assign(**{name: np.minimum(rows[name], ceiling) for name in ("forecast", *QUANTILES)})
    return replace(
        forecast, rows=rows, components=with_remainder(components, components.columns[0], rows["forecast"])
    )
