"""One `[sources.NAME]` table."""

from pathlib import Path
from typing import Literal, Self

from guestcast.settings.fetching import Fetching
from guestcast.settings.hotel import Hotel
from guestcast.settings.layout import Layout
from guestcast.settings.modelling import Modelling
from guestcast.settings.monitoring import Monitoring
from guestcast.settings.outlook import Publishing


class Source(Fetching, Layout, Modelling, Hotel, Publishing, Monitoring):
    """The groups share one flat table, so that a fix is always one more line under the source."""

    kind: Literal["arrivals", "bookings"] | None = None

    def own_preset(self, folder: Path) -> Path | None:
        """The preset's file, where it is the user's and not a built-in one."""
        return folder / self.preset if self.preset and self.preset.endswith(".toml") else None

    def located(self, folder: Path) -> Self:
        """For the readers, which know no workspace."""
        preset = self.own_preset(folder)
        return self.model_copy(update={"preset": str(preset)}) if preset else self

    def stated(self) -> str:
        """What differs from the defaults, as JSON. An address may hold a secret, and shapes no forecast."""
        return self.model_dump_json(exclude=set(Fetching.model_fields), exclude_defaults=True)

    def of_model(self) -> str:
        """The settings that shape a trained model, as JSON."""
        return self.model_dump_json(include=set(Modelling.model_fields))
