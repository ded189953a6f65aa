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
    rows = forecast.rows
    for measure in (
        name for name, each in links.measures.items() if each.kind == "ratio" and _OCCUPANCY(name)
    ):
        highest = np.nanmax(links.estimates[(links.series["measure"] == measure).to_numpy()], initial=0)
        own, ceiling = (
            (rows["measure"] == measure).to_numpy(),
            min((full for full in FULL if highest <= full), default=np.inf),
        )
        rows = rows.assign(
            **{
                name: rows[name].mask(own, rows[name].clip(upper=ceiling))
                for name in ("forecast", *QUANTILES)
            }
        )
        forecast.paths[own] = forecast.paths[own].clip(max=ceiling)
    if rows is forecast.rows:
        return forecast
    components = components_of(forecast)
    return replace(
        forecast, rows=rows, components=with_remainder(components, components.columns[0], rows["forecast"])
    )
