"""Units as publishers write them: `persons`, `$ mil`, `THS_EUR`, `('000)`."""

import re
from functools import cache, reduce
from operator import or_
from typing import NamedTuple

from babel.core import get_global
from babel.numbers import get_territory_currencies

from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.fields import Field
from guestcast.vocabulary import CHANGE_OR_SHARE, PERCENT, Words

# The first that fits is meant. `mil` is a million only beside dollars: in Portuguese it is a thousand.
# A word that may also stand in a name counts only where a unit does: after a bracket or a comma.
AS_UNIT = r"(?:(?<=\()|(?<=, ))(?:(?:dalam|[vw]) )?(?:{})"
MULTIPLIERS = {
    1e9: Words(
        words="billions?|bn|bln|mrd|mld|mil(?:l?i|j)ard\\w*|miles de millones|milyar|miliar|ty đong|млрд",
        signs="十億|십억",
    ),
    1e8: Words(signs="[億亿]|억 ?(?:원|달러)"),
    1e7: Words(words="crores?"),
    1e6: Words(
        words=(
            r"mill?[ij]on(?:s|e[nrs]|i)?|mn|mln|mio|millones|milhoes|miljoen|milyon|trieu đong|млн"
            r"|(?<=\$ )(?<!r\$ )mil|(?<=[$€£])mil|" + AS_UNIT.format(r"mil[lj](?=\.)|millio|juta|trieu")
        ),
        signs="百万|百萬|백만|ล้าน",
    ),
    1e5: Words(words="lakhs?"),
    1e4: Words(signs="[万萬][人円元]"),
    1e3: Words(
        words=(
            "(?<!per )(?:thousands?|ths|tsd|miles de|en miles|milhares|milliers|migliaia|tausend|duizend\\w*"
            "|tusen(?:tal)?|tuhatta|tukst|тыс|χιλιαδεσ)|" + AS_UNIT.format("tys|tis|ezer|ribu|nghin")
        ),
        signs=(
            r"['’($]000s?(?!\d)|(?<![\d,.])000s|(?:^|[a-z€£] ?)000(?=$|\))"
            r"|(?:^|\(|in |x ?|: ?)1[ ,.]?000(?=$|\)| [a-z])|千[人円泊]|천 ?명|\(k\)"
        ),
    ),
}
# These are multipliers only on a currency, as in `US$ m`, `£k` and `MEUR`.
LETTERS = {"k": 1e3, "t": 1e3, "m": 1e6, "mm": 1e6, "b": 1e9, "bil": 1e9}
LETTER_AFTER = re.compile(
    r"(?:[$€£¥]|(?<![A-Za-z])(?P<code>[A-Z]{3})),? ?(?P<letter>(?i:k|mm?|b|bil))(?![\w$])"
)
LETTER_BEFORE = re.compile(
    r"(?<!\w)(?P<letter>(?i:k|m)|T(?=EUR|CHF|€)) ?(?:[$€£]|(?P<code>[A-Z]{3})(?![A-Za-z]))"
)
CURRENCIES = {
    "USD": Words(words="usd|us dollars?", signs=r"us ?\$|\$ ?us"),
    "AUD": Words(signs=r"(?<![a-z])au?\$"),
    "NZD": Words(signs=r"nz\$"),
    "CAD": Words(signs=r"(?<![a-z])ca?\$"),
    "SGD": Words(signs=r"(?<![a-z])s\$"),
    "HKD": Words(signs=r"hk\$"),
    "BRL": Words(signs=r"(?<![a-z])r\$"),
    "EUR": Words(words="euros?|eur", signs="€"),
    "GBP": Words(words="gbp", signs="£"),
    "JPY": Words(words="yen", signs="円"),
    "THB": Words(words="baht", signs="บาท"),
    "VND": Words(words="(?:ty|trieu) đong"),
    "IDR": Words(words="rupiah"),
    "dollars": Words(words="dollars?", signs=r"\$"),  # which ones, the file does not say
}
UNIT_WORDS = reduce(or_, [*MULTIPLIERS.values(), *CURRENCIES.values(), Words(words="[a-z]{1,3}")])
MONEY = ("spending", "revenue")
LABELS_SAMPLED = 100
ALSO_ENGLISH_WORDS = {"ALL", "CUP", "TOP"}
# No units: "2 million visitors in March", "rounded to the nearest thousand", "Thousand Islands", and
# the code of a place, as in "Duluth, MN", where no currency stands beside it.
NUMBER_IN_PROSE = re.compile(
    r"(?i:(?:\d|nearest) ?(?:thousand|[mb]illion)\w*)"
    r"|Thousand (?!Dollar|Euro|Person|People|Visitor|Tourist|Night|Baht|Yen|Of)[A-Z][a-z]+"
    r"|(?<![$€£] )(?<![A-Z]{3} )(?<![\w$€£])(?:MN|BN|BLN|MLD)\b(?! ?(?:[$€£]|[A-Z]{3}\b))"
)
# A count's unit is that of its measure.
COUNT = Words(whole=rf"(?:in )?(?:{words.NUMBER_OF.expression}|nr|n\.?o|count|units?)?")
PERSONS = Words(whole="persons?|people|人")
OTHER_UNIT = Words(whole="days?|nights?|rooms?|beds?|seats?")
BRACKETS = re.compile(r"\s*[(\[（]([^()\[\]（）]*)[)\]）]|,\s+([^,]+)$")


class StatedUnit(NamedTuple):
    """What a text states of a unit. Each part is None where it says nothing."""

    name: str | None = None
    multiplier: float | None = None
    is_money: bool = False

    def over(self, other: "StatedUnit") -> "StatedUnit":
        """Return this unit, completed from another statement about the same figures."""
        named = self if self.name else other
        return StatedUnit(named.name, self.multiplier or other.multiplier, named.is_money)


@cache
def _currencies() -> set[str]:
    """The ISO codes in use. Many a former one is also a country's code."""
    territories = get_global("territory_currencies")
    return {code for one in territories for code in get_territory_currencies(one)} - ALSO_ENGLISH_WORDS


def unit_in(text: str) -> StatedUnit:
    """Return the currency, percent sign and multiplier that stand anywhere in a label or a title."""
    multiplier = next(
        (size for size, test in MULTIPLIERS.items() if test(NUMBER_IN_PROSE.sub("", text))), None
    )
    for found in (*LETTER_AFTER.finditer(text), *LETTER_BEFORE.finditer(text)):
        if found["code"] is None or found["code"] in _currencies():
            multiplier, text = multiplier or LETTERS[found["letter"].lower()], f"{text} {found['code'] or ''}"
    codes = [code for code in re.findall(r"(?<![A-Za-z])[A-Z]{3}(?![A-Za-z])", text) if code in _currencies()]
    if currency := next(iter(codes), None) or next((c for c, test in CURRENCIES.items() if test(text)), None):
        return StatedUnit(currency, multiplier, is_money=True)
    return StatedUnit("percent" if PERCENT(text) else None, multiplier)


def as_unit(text: str) -> StatedUnit | None:
    """Return the unit that a text is, as in a column of units. None if it is something else."""
    if PERSONS(text):
        return StatedUnit("persons")
    if OTHER_UNIT(text):
        return StatedUnit(text.strip().lower().removesuffix("s") + "s")
    unit = unit_in(text)
    return unit if any(unit) or COUNT(text) else None


def without_unit(label: str) -> str:
    """Return a label without the unit at its side: `Receipts` for `Receipts (US$ million)`."""
    return (
        BRACKETS.sub(lambda part: part[0] if as_unit(part[1] or part[2] or "") is None else "", label)
        or label
    )


def lists_units(field: Field) -> bool:
    """Whether a field gives the figures' units. A column headed `Unit` may also name a hotel's villas."""
    if not field.titled:  # as in a second header row
        is_all_units = field.role == "label" and all(map(_is_only_a_unit, field.labels))
        return is_all_units and any(any(unit_in(label)) for label in field.labels)
    if not words.UNIT_HEADING(field.title) or "mult" in field.title.lower():
        return False  # SDMX's UNIT_MULT is applied to the figures themselves
    labels = field.labels[:LABELS_SAMPLED]
    return sum(as_unit(label) is not None or CHANGE_OR_SHARE(label) for label in labels) >= len(labels) / 2


def _is_only_a_unit(label: str) -> bool:
    is_bare = COUNT(label) or PERSONS(label) or not re.search(r"[^\W\d]", UNIT_WORDS.removed_from(label))
    return is_bare and as_unit(label) is not None
