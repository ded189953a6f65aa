"""The usual headings and statuses of reservation systems, from the two TOML files beside this one."""

import re
import tomllib
from functools import cache
from importlib.resources import files

from guestcast.sources.cells.headers import name_key


@cache
def _lists(name: str) -> dict[str, dict[str, list[str]]]:
    return tomllib.loads((files(__package__) / f"{name}.toml").read_text("utf-8"))


@cache
def usual_headings(field: str, *, vague: bool = False) -> tuple[str, ...]:
    """Return the keys of a field's headings, best first: the sure ones, or else the `vague` ones."""
    lists = _lists("headings").get(field, {})
    names = [name for language, own in lists.items() if (language == "vague") == vague for name in own]
    return tuple(name_key(name) for name in (names if vague else [field, *names]))


@cache
def _meanings() -> dict[str, str]:
    return {
        name_key(word): meaning
        for meaning, lists in _lists("statuses").items()
        for words in ([meaning], *lists.values())
        for word in words
    }


def usual_meaning(status: str) -> str | None:
    """Return what a status usually means, or None if it is unknown."""
    if meaning := _meanings().get(name_key(status)):
        return meaning
    first_word = re.split(r"[\W_]", status, maxsplit=1)[0]
    return "cancelled" if _meanings().get(name_key(first_word)) == "cancelled" else None
