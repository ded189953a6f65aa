"""Presets: reading settings kept as TOML, under those that a source states itself."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from guestcast.errors import UsageError
from guestcast.settings.reading import ReadingSettings

AnySettings = TypeVar("AnySettings", bound=ReadingSettings)


@dataclass(frozen=True)
class Preset:
    """The settings that read one publisher's or one hotel system's files."""

    name: str
    settings: ReadingSettings
    recognised_by: list[str]  # column names that together give the format away
    address: str | None  # a feed's service, with the parameters that every request needs


def _parse(name: str, text: str) -> Preset:
    try:
        values: dict[str, Any] = tomllib.loads(text)
        recognised_by, address = values.pop("recognised_by", []), values.pop("address", None)
        return Preset(name, ReadingSettings(**values), recognised_by, address)
    except (tomllib.TOMLDecodeError, ValidationError) as error:
        raise UsageError(f"The preset {name} is not valid: {error}") from None


@cache
def built_in_presets() -> dict[str, Preset]:
    """Return the presets that ship with guestcast, by name."""
    entries = {
        entry.name.removesuffix(".toml"): entry for entry in (files(__package__) / "presets").iterdir()
    }
    return {name: _parse(name, entries[name].read_text("utf-8")) for name in sorted(entries)}


def preset_named(name: str) -> Preset:
    """Return a built-in preset, or the one in the .toml file of that name."""
    if name in built_in_presets():
        return built_in_presets()[name]
    if name.endswith(".toml") and Path(name).is_file():
        return _parse(name, Path(name).read_text("utf-8-sig"))
    raise UsageError(
        f'There is no preset "{name}". Choose from {", ".join(built_in_presets())}, or give a .toml file.'
    )


def optional_filters(settings: ReadingSettings) -> set[str]:
    """Return the preset's filters, which unlike a user's may name a column that the file lacks."""
    return set(preset_named(settings.preset).settings.drop) if settings.preset else set()


def under(settings: AnySettings, preset: Preset) -> AnySettings:
    """Return the settings, with the preset's wherever they state none of their own."""
    own = settings.model_dump(include=set(ReadingSettings.model_fields), exclude_defaults=True)
    merged = {
        key: value | own.get(key, {}) if isinstance(value, dict) else own.get(key, value)
        for key, value in preset.settings.model_dump(exclude_unset=True).items()
    }
    return settings.model_copy(update=merged | {"preset": preset.name})
