"""One `[sources.NAME]` table."""

from pathlib import Path
from typing import Literal, Self

from guestcast.settings.auditing import Auditing
from guestcast.settings.base import Horizon
from guestcast.settings.fetching import Fetching
from guestcast.settings.hotel import Hotel
from guestcast.settings.modelling import Modelling
from guestcast.settings.monitoring import Monitoring
from guestcast.settings.outlook import Publishing
from guestcast.settings.reading import ReadingSettings
from guestcast.settings.reservations import Budgeting

# The settings that name a file of rows.
FILE_SETTINGS = ("drivers", "overrides", "budget_file")


class Source(Fetching, ReadingSettings, Auditing, Modelling, Hotel, Budgeting, Publishing, Monitoring):
    """All of a source's settings. They share one flat table, so that a fix is always one more line."""

    kind: Literal["arrivals", "bookings"] | None = None
    horizon: Horizon | None = None  # in place of the workspace's

    def own_preset(self, folder: Path) -> Path | None:
        """Return the preset's file, if it is the user's and not a built-in one."""
        return folder / self.preset if self.preset and self.preset.endswith(".toml") else None

    def located(self, folder: Path) -> Self:
        """Return the settings with that preset's path made to start from `folder`, for the readers."""
        preset = self.own_preset(folder)
        return self.model_copy(update={"preset": str(preset)}) if preset else self

    def paths_from(self, folder: Path) -> dict[str, str]:
        """Return each setting that names a file, with the file's path made to start from `folder`."""
        names = {
            name: getattr(self, name)
            for name in (*FILE_SETTINGS, *["preset"] * bool(self.own_preset(folder)))
        }
        return {name: str(folder / path) for name, path in names.items() if isinstance(path, str)}

    def stated(self) -> str:
        """Return what differs from the defaults, as JSON, without the address, which may hold a secret."""
        return self.model_dump_json(exclude=set(Fetching.model_fields), exclude_defaults=True)

    def of_model(self) -> str:
        """Return the settings that shape a trained model, as JSON."""
        return self.model_dump_json(include=set(Modelling.model_fields))
