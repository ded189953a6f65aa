"""One `[sources.NAME]` table."""

from typing import Literal

from guestcast.settings.fetching import Fetching
from guestcast.settings.hotel import Hotel
from guestcast.settings.layout import Layout
from guestcast.settings.modelling import Modelling
from guestcast.settings.monitoring import Monitoring
from guestcast.settings.outlook import Publishing


class Source(Fetching, Layout, Modelling, Hotel, Publishing, Monitoring):
    """The groups share one flat table, so that a fix is always one more line under the source."""

    kind: Literal["arrivals", "bookings"] | None = None
