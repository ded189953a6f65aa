"""`--set KEY=VALUE`: settings as in guestcast.toml, with or without the quotes that a shell takes off."""

import argparse
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from typing import Any

from pydantic import ValidationError

from guestcast.settings.source import Source


def assignment(text: str) -> dict[str, Any]:
    """Return the setting as a table: its first reading that is valid, or else the first of all."""
    if "=" not in text:
        raise argparse.ArgumentTypeError(f"{text!r} is not KEY=VALUE")
    readings = list(_readings(text))
    return next(filter(_is_valid, readings), readings[0])


def merged(settings: dict[str, Any], more: dict[str, Any]) -> dict[str, Any]:
    """Return both, table by table, so that `columns.arrival` does not undo `columns.departure`."""
    tables = {
        key: merged(settings[key], value)
        for key, value in more.items()
        if isinstance(value, dict) and isinstance(settings.get(key), dict)
    }
    return settings | more | tables


def _readings(text: str) -> Iterator[dict[str, Any]]:
    with suppress(tomllib.TOMLDecodeError):
        yield tomllib.loads(text)
    key, _, words = text.partition("=")
    for names in _keys(key):
        for value in _values(words.strip()):
            yield reduce(lambda table, name: {_unquoted(name): table}, reversed(names), value)


def _keys(key: str) -> Iterator[list[str]]:
    """The first dot always leads into a table. Later ones may be part of a name, as in `St. Lucia`."""
    yield key.split(".", 1)
    yield key.split(".")


def _values(words: str) -> Iterator[Any]:
    with suppress(tomllib.TOMLDecodeError):
        yield tomllib.loads(f"value = {words}")["value"]
    if not (words.startswith("[") and words.endswith("]")):
        yield _unquoted(words)
    items = [_unquoted(item) for item in words.removeprefix("[").removesuffix("]").split(",")]
    yield items
    yield words


def _unquoted(word: str) -> str:
    word = word.strip()
    return word[1:-1] if len(word) > 1 and word[0] == word[-1] in "'\"" else word


def _is_valid(setting: dict[str, Any]) -> bool:
    try:
        Source.model_validate(setting)
    except ValidationError:
        return False
    return True
