"""What a name says about its series. A name is only ever a hint: the values decide."""

import re
import unicodedata
from functools import cache

from guestcast.contracts import RATIOS

_TOTAL_WORDS = (
    "(?:sub-? ?)?tota+l(?:s|e|es|i|t)?|totaux|summa|summe|overall|^all(?! ?-?inclusive)|^alle|^tod[oa]s|"
    "^tous|^tutti|^(?:the )?world$|^(?:tot|sum|suma|ensemble)$|"
    "insgesamt|gesamt|zusammen|i alt|samtals|yhteensa|kaikki|kokku|kopa|is viso|ogołem|"
    "razem|celkem|spolu|osszesen|ukupno|skupaj|toplam|jumlah|tong (?:so|cong)|всего|итого|общо|усього|"
    "укупно|συνολο|المجموع|الاجمالي|סך הכל"
)
# Scripts that are written without spaces.
_TOTAL_MARKS = "[合総總总小累]?[計计]|[総總总][数數]|全体|全體|全部|(?:합|총|소|^)계|전체|총수|รวม(?:ทั้งหมด)?"
_EVERYTHING = (
    "grand|general|generale|geral|genel|the|of|de|international|foreign|overseas|inbound|visitors?|tourists?|"
    "guests?|arrivals|nights|countr(?:y|ies)|markets?|nationalit(?:y|ies)|origins?|residence|stay|regions?|"
    "purposes?|travel|ports?|t"
)
_REGIONS = (
    r"\b(?:europ[ae]|asi[ae]n?|(?<!south )(?<!s\. )afri[ck]a|afrique|americas|oceani[ae]|ozeanien|"
    r"(?:north|south|central|latin) america|middle east|caribbean|scandinavia|nordics?|benelux)\b|"
    "地[區区域]|アジア|ヨーロッパ|欧州|オセアニア|[亞亚歐欧非美]洲|大洋洲|아시아|유럽"
)
_BLOCS = (
    r"^(?:eu|ea|ue)(?:[ _-]?\d\d.*)?$|^(?:european union|euro ?(?:area|zone)|efta|eea|asean|oecd|schengen)\b"
)
_LEFTOVERS = r"\b(?:others?|rest|otros|autres|sonstige|ubrige)\b|その他|其他|기타"
_KINDS_OF_FIGURE = (
    r"\b(?:measures?|units?|indicators?|indic|variables?|metrics?|statistics?|adjustment|s adj|series type|"
    r"freq|frequency|direction|currency|scenario|vintage)\b"
)
_FIGURES = (
    r"arrivals?|departures?|nights?|revenue|receipts|spend|expenditure|adjusted|trend|original|beds|rooms"
)
_RATES = (
    r"%|\b(?:rate|ratio|share|percent(?:age)?|pch|pc|index|average|mean|median|per|growth|length of stay)\b"
)


def _unaccented(text: str) -> str:
    letters = (sign for sign in unicodedata.normalize("NFKD", text) if not unicodedata.combining(sign))
    return unicodedata.normalize("NFC", "".join(letters))


def _plain(name: str) -> str:
    return _unaccented(name).casefold().replace("_", " ").strip()


@cache
def _pattern(words: str) -> re.Pattern[str]:
    return re.compile(_unaccented(words))


def _says(words: str, name: str) -> bool:
    return bool(_pattern(words).search(_plain(name)))


def says_total(name: str) -> bool:
    """`Total`, `Total Europe` and `アジア計`, but not `All other countries`."""
    return _says(rf"\b(?:{_TOTAL_WORDS})\b|(?:{_TOTAL_MARKS})(?!\w)", name) and not _says(_LEFTOVERS, name)


def says_grand_total(name: str) -> bool:
    """A total that nothing in its name narrows: `Total`, `All countries`, `総数`."""
    filler = _pattern(rf"\b(?:{_TOTAL_WORDS}|{_EVERYTHING})\b|{_TOTAL_MARKS}|[\W\d]")
    return says_total(name) and not filler.sub("", _plain(name))


def says_region(name: str) -> bool:
    """A part of the world, which is a subtotal in some files and a market in others."""
    return _says(_REGIONS, name) and not _says(_LEFTOVERS, name)


def says_bloc(name: str) -> bool:
    """A union of countries, such as `EU27_2020`, which cuts across regions."""
    return _says(_BLOCS, name)


def is_additive(measure: str) -> bool:
    return measure not in RATIOS and not _says(_RATES, measure)


def can_sum_along(column: str, members: list[str]) -> bool:
    """False for a column that tells kinds of figure apart, such as arrivals from nights."""
    if _says(_KINDS_OF_FIGURE, column):
        return False
    figures = {tuple(_pattern(rf"\b(?:{_FIGURES})\b").findall(_plain(member))) for member in members}
    return len(figures - {()}) < 2 and len({is_additive(member) for member in members}) < 2
