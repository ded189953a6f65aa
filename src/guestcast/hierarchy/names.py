"""What a label says about its series. A label is only ever a hint: the values decide."""

import re
from itertools import combinations, permutations

from guestcast.measures import standard_name
from guestcast.places import countries_in, territory
from guestcast.vocabulary import RATE, REST, TOTAL, Words, folded

# A longer list is of places or hotels, whatever some of them are called.
MOST_KINDS_OF_FIGURE = 30

# A place that holds all the others.
_WHOLE_AREA = Words(
    words="(?:nation|state|country|island|province|city)[ -]?wide|(?:whole|entire) (?:country|state)"
    "|landesweit|bundesweit|hela riket|hele landet|koko maa",
    signs="全国|全國|전국",
)
# Words that do not narrow a total, as in "Total international visitors".
_GENERIC = Words(
    words="all|grand|general|generale|geral|genel|the|of|de|international|foreign|overseas|inbound|visitors?"
    "|tourists?|guests?|passengers|arrivals|nights|countr(?:y|ies)|markets?|nationalit(?:y|ies)|origins?"
    "|residence|stay|regions?|purposes?|travel|(?:air)?ports?|islands|destinations|modes|nacional|t"
)
_ABROAD = Words(
    whole="(?:total )?(?:foreign|international|abroad|ausland|etranger|extranjero|estero)"
    "(?: (?:countries|markets|visitors|tourists|guests))?"
)
_REGION = _ABROAD | Words(
    words=r"europ[ae]|asi[ae]n?|(?<!south )(?<!s\. )afri[ck]a|afrique|americas|oceani[ae]|ozeanien"
    "|(?:north|south|central|latin) america|middle east|caribbean|scandinavia|nordics?|benelux",
    signs="地[區区域]|アジア|ヨーロッパ|欧州|オセアニア|[亞亚歐欧非美]洲|大洋洲|아시아|유럽",
)
# Beside `Foreign`, a smaller country is more likely the publisher's own.
_LARGE_MARKETS = {"DE", "FR", "IT", "ES", "CN", "JP", "KR", "IN", "US", "CA", "AU", "NZ"}
_INCLUDING = re.compile(r"\b(?:incl(?:\.|udes|uding)?|inkl\.?) ([^)]+)")
# A row that repeats some of the one above it.
says_of_which = Words(
    words=r"^\W*(?:of which|thereof|including(?=:)|davon|darunter|dont|di cui|de l[oa]s (?:cuales|que)"
    "|d[oa]s quais|waarvan|varav|heraf|herav|josta|w tym|z toho|ebbol|в том числе)"
    "|(?:included|also counted) in",
    signs=r"^\W*(?:うち|其中)",
)
_HEAD_COUNT = Words(whole="visitors|tourists|guests|passengers|arrivals|persons|people")
# What may be a category like any other, but is a total if the figures say so.
may_be_total = _HEAD_COUNT | Words(words=r"^(?:both|any|combined|ambos|begge|bada|beide|worldwide|global)")
# A union of countries, such as EU27_2020, which cuts across regions.
says_bloc = Words(
    whole=r"(?:eu|ea|ue)(?:[ -]?\d\d.*)?",
    words="^(?:european union|euro ?(?:area|zone)|efta|eea|asean|oecd|schengen)",
)
# Two versions of the same figures.
says_final = Words(
    words=r"final|definiti\w+|revised|actuals?|original|unadjusted|not (?:seasonally )?adjusted|endgultig\w*"
    "|incl(?:uding)?|(?:at |in )?current prices|nominal(?: terms)?",
    signs="確定|确定|확정",
)
says_version = says_final | Words(
    words=r"provis\w+|preliminar\w*|prelim|vorlaufig\w*|estimated?s?|forecasts?|targets?|adjusted|trend"
    r"|year to date|ytd|cumulat\w+|(?:last|previous) year|excl(?:uding)?"
    r"|(?:at |in )?(?:constant(?: \d{4})?|\d{4}) prices|real terms|chained? volume(?: measures?)?",
    signs="暫定|速報|推計|잠정",
)
_NOT_SUMMED_ALONG = Words(
    words="measures?|units?|indicators?|indic|variables?|metrics?|statistics?|adjustment|s adj|series type"
    "|freq|frequency|direction|currency|scenario|vintage|visited"
)
_OVERLAPPING_COLUMN = Words(
    whole="sources?", words="islands?|basis|method|definition|version|revision|data source"
)
_RANGE = re.compile(  # its low end, and then its high one or the words that leave it open
    r"(\d+)(?: ?(?:[-–]|to) ?[a-z]?(\d+)|( ?(?:\+|(?:years )?(?:and|or) (?:over|older|more))))?"
)
# In the NUTS, ES51 lies in ES5, and that in ES.
_REGIONAL_CODE = re.compile(r"[A-Z]{2}\d[A-Z\d]{0,2}")
# Publishers count the same visitors by either.
_CLASSIFICATIONS = Words(words="residence"), Words(words="nationality|citizenship")
_OUTBOUND = Words(whole=r"outbound(?: \w+)?|departures|departing")


def says_total(label: str) -> bool:
    """True of `Total`, `Total Europe`, `Nationwide` and `アジア計`, but not of `All other countries`."""
    return (TOTAL(label) or _WHOLE_AREA(label)) and not REST(label)


def says_grand_total(label: str) -> bool:
    """True of a total that nothing in its label narrows: `Total`, `All countries`, `総数`."""
    if not says_total(label):
        return False
    return not re.sub(
        r"[\W\d]", "", _GENERIC.removed_from(_WHOLE_AREA.removed_from(TOTAL.removed_from(label)))
    )


def opens_with_total(label: str) -> bool:
    """True of `Total visitors to Fiji`, but not of `US Total` or `Total Europe`."""
    return says_total(label.split(maxsplit=1)[0]) and not says_region(label)


def without_version(label: str) -> str:
    """Return `japan` for `Japan (provisional)`, and nothing for `Seasonally adjusted figures`."""
    return " ".join(
        re.sub(r"\b(?:seasonally|figures?|data)\b|[(),.:/-]", " ", says_version.removed_from(label)).split()
    )


def lies_in(part: str, whole: str) -> bool:
    """True of `Germany` with `Europe` or `Foreign`, and of `Overnight visitors` with `Visitors`."""
    if _HEAD_COUNT(whole):
        return whole.casefold() in part.casefold().split()[1:]
    if included := _INCLUDING.search(folded(whole)):
        return folded(part) in re.split(r",? (?:and|&) |, ", included[1])
    countries = _LARGE_MARKETS if _ABROAD(whole) else countries_in(whole)
    return bool(countries) and territory(part) in countries


def names_its_parts(label: str) -> bool:
    """True of `United Kingdom` and `China (incl. Macao)`, which say what lies in them."""
    return bool(countries_in(label) or _INCLUDING.search(folded(label)))


def may_overlap(column: str, labels: list[str]) -> bool:
    """True of members that only the file's own total can show to be disjoint: islands, or `18+` and `65+`."""
    if _OVERLAPPING_COLUMN(column) or any(map(_OUTBOUND, labels)) or _codes_nest(labels):
        return True
    if len(labels) <= MOST_KINDS_OF_FIGURE and (_ranges_overlap(labels) or _one_narrows_another(labels)):
        return True
    return len(labels) == 2 and all(any(map(says, labels)) for says in _CLASSIFICATIONS)


def _codes_nest(labels: list[str]) -> bool:
    listed, codes = set(labels), list(filter(_REGIONAL_CODE.fullmatch, labels))
    return any(code[:2] in listed for code in codes) or (
        len({code[:2] for code in codes}) > 1 and any(code[:-1] in listed for code in codes)
    )


def _ranges_overlap(labels: list[str]) -> bool:
    """True of `18-34` and `18-64`, or `1-3 stars` and `3 stars`, but not of `0-5` and `5-10`."""
    spans = []
    for label in map(folded, labels):
        if span := _RANGE.search(label):
            low, unit = int(span[1]), _RANGE.sub("", label).rstrip("s")
            spans.append((low, float("inf") if span[3] else int(span[2] or low), unit))
    ranges = [span for span in spans if span[0] < span[1]]
    return any(one[0] < other[1] and other[0] < one[1] for one, other in combinations(ranges, 2)) or any(
        low <= number <= high and own == unit
        for number, last, own in spans
        for low, high, unit in ranges
        if number == last
    )


def _one_narrows_another(labels: list[str]) -> bool:
    """True of `Hotels` and `5-star hotels`. A name, as in `West Virginia`, keeps its capital."""
    return any(
        wide != wide.lower() and narrow.endswith(f" {wide.lower()}") and not REST(narrow)
        for wide, narrow in permutations(labels, 2)
    )


def says_region(label: str) -> bool:
    """True of a part of the world, which is a subtotal in some files and a market in others."""
    return _REGION(label) and not REST(label)


def can_sum_along(column: str, labels: list[str]) -> bool:
    """False for a column that lists kinds of figure, such as arrivals and nights, or places visited."""
    if _NOT_SUMMED_ALONG(column):
        return False
    if len(labels) > MOST_KINDS_OF_FIGURE:
        return True
    return len({standard_name(label) for label in labels} - {None}) < 2 and len(set(map(RATE, labels))) < 2
