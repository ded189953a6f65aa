"""The top level of guestcast.toml, and the wording of its mistakes."""

import difflib
import tomllib
from pathlib import Path
from typing import Any, Literal, Self, TypeVar
from zoneinfo import ZoneInfo

from pydantic import Field, ValidationError, field_validator, model_validator
from pydantic_core import ErrorDetails

from guestcast.errors import UsageError
from guestcast.settings.base import LONGEST_HORIZON as LONGEST_HORIZON
from guestcast.settings.base import Horizon, Settings
from guestcast.settings.monitoring import Notifications
from guestcast.settings.report import Report
from guestcast.settings.source import Source

DEFAULT_HORIZON = 24

Group = TypeVar("Group", bound=Settings)


class Schedule(Settings):
    """When `guestcast serve` runs, and the zone that "today" is in."""

    cron: str = "0 6 * * *"
    timezone: str = "UTC"

    @field_validator("cron")
    @classmethod
    def _has_five_fields(cls, cron: str) -> str:
        if len(cron.split()) != 5:
            raise ValueError('needs five fields (minute, hour, day, month, weekday), as in "0 6 1 * *"')
        return cron

    @field_validator("timezone")
    @classmethod
    def _is_a_zone(cls, timezone: str) -> str:
        try:
            ZoneInfo(timezone)
        except (KeyError, OSError) as error:
            raise ValueError(f'"{timezone}" is not a time zone name such as "Asia/Taipei"') from error
        return timezone


class Compute(Settings):
    """Where editions are computed."""

    runner: Literal["local", "dask"] = "local"
    address: str | None = None
    workers: int = Field(default=2, ge=1)


class Retention(Settings):
    """How many models, months of logs and backups are kept."""

    models: int = Field(default=12, ge=2)
    months: int = Field(default=24, ge=1)
    backups: int = Field(default=3, ge=0)


class Configuration(Settings):
    """The whole of guestcast.toml."""

    horizon: Horizon = DEFAULT_HORIZON
    schedule: Schedule = Field(default_factory=Schedule)
    compute: Compute = Field(default_factory=Compute)
    keep: Retention = Field(default_factory=Retention)
    notifications: Notifications = Field(default_factory=Notifications)
    report: Report = Field(default_factory=Report)
    sources: dict[str, Source] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _sources_are_complete(self) -> Self:
        for name, source in self.sources.items():
            if source.kind is None:
                raise ValueError(f'[sources.{name}] needs kind = "arrivals" or kind = "bookings"')
            if (source.path is None) == (source.url is None):
                raise ValueError(f"[sources.{name}] needs either path or url, and not both")
            if unknown := {link.source for link in source.driver_sources} - (self.sources.keys() - {name}):
                raise ValueError(
                    f'[sources.{name}] takes a driver from "{min(unknown)}", which is no other source'
                )
        return self


def read_toml(path: Path) -> dict[str, Any]:
    """Return a TOML file's tables, or raise UsageError."""
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UsageError(f"{path} cannot be read as TOML in UTF-8: {error}") from error


def validated(group: type[Group], values: dict[str, Any], where: str) -> Group:
    """Return `values` as settings of `group`, or raise UsageError with each mistake found `where`."""
    try:
        return group.model_validate(values)
    except ValidationError as error:
        # Not chained: pydantic's own text repeats the values, and a URL may hold a secret.
        raise UsageError("\n".join(f"{where}: {_mistake(each)}" for each in error.errors())) from None


def _mistake(error: ErrorDetails) -> str:
    setting = ".".join(map(str, error["loc"]))
    if error["type"] != "extra_forbidden":
        return f"{setting}: {error['msg'].removeprefix('Value error, ')}".removeprefix(": ")
    key = str(error["loc"][-1])
    groups = (Configuration, Source, Schedule, Compute, Retention, Notifications, Report)
    alike = difflib.get_close_matches(key, [name for group in groups for name in group.model_fields], n=1)
    if alike == [key]:
        return f"{setting} is in the wrong table. A setting belongs to the nearest [table] above it."
    return f"{setting} is not a setting." + (f" Did you mean {alike[0]}?" if alike else "")
