"""The names of countries, from the Unicode CLDR, and the parts of the world that they lie in."""

from functools import cache

from guestcast.vocabulary import LANGUAGES, TOTAL, Words, folded

# Names in common use that the CLDR does not give first, and the countries of the United Kingdom.
_OTHER_NAMES = {
    "usa": "US",
    "us": "US",
    "u.s.a.": "US",
    "united states of america": "US",
    "uk": "GB",
    "great britain": "GB",
    "korea": "KR",
    "republic of korea": "KR",
    "hong kong": "HK",
    "macau": "MO",
    "czech republic": "CZ",
    "england": "GB-ENG",
    "scotland": "GB-SCT",
    "wales": "GB-WLS",
}
_NORTH_AMERICA = "US CA"
_CENTRAL_AMERICA = "BZ CR GT HN NI PA SV"
_SOUTH_AMERICA = "AR BO BR CL CO EC PE PY UY VE"
_CARIBBEAN = "AG AW BB BS CU CW DM DO GD GP HT JM KN KY LC MQ TT VC"
_SOUTHEAST_ASIA = "BN ID KH LA MM MY PH SG TH VN"
# ISO codes. Countries that publishers list apart from their region, or place differently, are in none: the
# United Kingdom, Ireland, Russia, Türkiye, Cyprus, Israel, Egypt and Mexico among them.
_REGIONS = {
    "europ[ae]|ヨーロッパ|欧州|[歐欧]洲|유럽": (
        "AD AL AT BA BE BG BY CH CZ DE DK EE ES FI FR GR HR HU IS IT LI LT LU LV MC MD ME MK MT NL NO PL PT "
        "RO RS SE SI SK UA"
    ),
    "scandinavia|nordics?(?: countries)?": "DK NO SE",
    "benelux": "BE LU NL",
    "united kingdom|uk|great britain": "GB-ENG GB-SCT GB-WLS",
    "asi[ae]n?|アジア|[亞亚]洲|아시아": f"{_SOUTHEAST_ASIA} BD BT CN HK IN JP KR LK MN MO MV NP PK TW",
    "south[ -]?east asia": _SOUTHEAST_ASIA,
    "middle east": "AE BH IQ JO KW LB OM QA SA SY YE",
    "afri[ck]a|afrique|非洲": (
        "AO BF BI BJ BW CD CG CI CM CV DZ ET GA GH GM GN KE LS MA MG ML MU MW MZ NA NE NG RW SC SL SN SZ "
        "TG TN TZ UG ZA ZM ZW"
    ),
    "oceani[ae]|ozeanien|オセアニア|大洋洲": "AU FJ NC NZ PF PG SB TO VU WS",
    "americas|amerika": f"{_NORTH_AMERICA} {_CENTRAL_AMERICA} {_SOUTH_AMERICA} MX",
    "north america": _NORTH_AMERICA,
    "central america": _CENTRAL_AMERICA,
    "south america": _SOUTH_AMERICA,
    "latin america": f"{_CENTRAL_AMERICA} {_SOUTH_AMERICA}",
    "caribbean": _CARIBBEAN,
}
_COUNTRIES_IN = {Words(whole=name): frozenset(codes.split()) for name, codes in _REGIONS.items()}


@cache
def _codes() -> dict[str, str]:
    from babel import Locale  # only a table that needs the names pays for loading them

    languages = [*LANGUAGES.split(), "ja", "ko", "vi", "zh_Hant", "en"]
    names = (Locale.parse(language).territories.items() for language in languages)
    return {folded(name): code for pairs in names for code, name in pairs} | _OTHER_NAMES


def territory(label: str) -> str | None:
    """Return the code of the country or region that a label names in some 40 languages, or None."""
    return _codes().get(folded(label))


def countries_in(label: str) -> frozenset[str]:
    """Return the codes of the countries in a region such as `Africa` or `Total Asia`, or else none."""
    name = TOTAL.removed_from(label)
    return next((codes for region, codes in _COUNTRIES_IN.items() if region(name)), frozenset())
