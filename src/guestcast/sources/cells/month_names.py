"""Month names in the languages that statistics are published in, from the Unicode CLDR."""

import re
from collections.abc import Iterable
from functools import cache

from guestcast.vocabulary import LANGUAGES, folded

ENGLISH_NAMES = "january february march april may june july august september october november december"
ENGLISH = {
    form: number for number, name in enumerate(ENGLISH_NAMES.split(), 1) for form in (name, name[:3])
} | {"sept": 9}


@cache
def _calendars() -> list[dict[str, int]]:
    from babel.dates import get_month_names

    calendars = [ENGLISH]
    for language in LANGUAGES.split():
        pairs = [
            (folded(name).replace(".", "").split()[-1], number)
            for width in ("wide", "abbreviated")
            for context in ("format", "stand-alone")
            for number, name in get_month_names(width, context, language).items()
        ]
        names = {name: number for name, number in pairs if not re.search(r"\d", name)}
        # People also cut names to three letters, which serves where it leaves twelve different ones.
        short = {(name[:3], number) for name, number in pairs[:12]}
        calendars.append((dict(short) if len(dict(short)) == 12 else {}) | names)
    return [*calendars, {"mrz": 3}]


def month_numbers(words: Iterable[str]) -> dict[str, int]:
    """Return the month of each folded word that is one.

    `listopad` is November in Poland and October in Croatia, so the language that knows most of the words
    decides, and a word is left out where two such languages differ.
    """
    asked = set(words)
    if asked <= ENGLISH.keys():
        return {word: ENGLISH[word] for word in asked}
    known = [(len(asked & calendar.keys()), calendar) for calendar in _calendars()]
    numbers = {}
    for word in asked:
        votes = [(count, calendar[word]) for count, calendar in known if word in calendar]
        best = {number for count, number in votes if count == max(votes)[0]}
        if len(best) == 1:
            numbers[word] = best.pop()
    return numbers
