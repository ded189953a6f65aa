"""Dates as databases export them: bare digits, Unix times and the years of an era.

An id or an amount looks the same, so only a column that is known to hold dates is read this way.
"""

import re
from datetime import UTC, datetime

import pandas as pd

from guestcast.sources.cells.periods import ERAS

SIX_DIGITS = r"\d{5,6}"  # a spreadsheet drops a leading zero
MAY_BE_CODE = rf"(?:\d{{6}}|/Date|{'|'.join(ERAS)}|[RH] ?\d|1[0-4]\d[-/.年])"
UNIX_TIME = re.compile(r"(?:/Date\()?(1\d{9})(?:\d{3}|\.\d+)?(?:\)/)?")  # in seconds or milliseconds
YEAR_FIRST_WITH_TIME = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)[T ]?(\d\d)(\d\d)(?:\d\d)?(Z?)")
# No month is the 19th or the 20th, so these cannot be dates that begin with their year.
YEAR_LAST = re.compile(r"(\d\d?)(\d\d)((?:19|20)\d\d)")
YEAR_OF_ERA = re.compile(rf"({'|'.join(ERAS)}|[RH]) ?(\d{{1,3}})([-/.年].+)")
YEAR_OF_TAIWAN = re.compile(r"(1[0-4]\d)(?:(\d\d)(\d\d)|[-/.年](\d\d?)[-/.月](\d\d?)日?(?: .+)?)")
ERA_INITIALS = {"R": "令和", "H": "平成"}


def _mostly(texts: pd.Series, pattern: str) -> bool:
    """Whether most of a column's dates begin so. A lone one among other dates is a number out of place."""
    count = texts.str.match(pattern).sum()
    return bool(count and count > texts.str.contains("[1-9]").sum() / 2)


def has_six_digits(texts: pd.Series) -> bool:
    """Whether dates are such as 100325, in which any pair may be the year."""
    return _mostly(texts, r"\d{6}$")


def has_unix_times(texts: pd.Series) -> bool:
    """Whether a column's dates are counted in seconds or milliseconds from 1970."""
    return _mostly(texts, f"{UNIX_TIME.pattern}$")


def in_pairs(texts: pd.Series) -> pd.Series:
    """Return dates of six digits with separators: 10/03/25 for 100325."""
    pairs = texts.str.zfill(6).str.replace(r"(\d\d)(\d\d)(\d\d)", r"\1/\2/\3", regex=True)
    return pairs.where(texts.str.fullmatch(SIX_DIGITS), texts)


def decoded(texts: pd.Series) -> pd.Series:
    """Return a column's dates with separators and common years, if they are of another form known here."""
    return texts.map(_decoded).astype("str") if _mostly(texts, MAY_BE_CODE) else texts


def _decoded(text: str) -> str:
    if match := UNIX_TIME.fullmatch(text):
        return datetime.fromtimestamp(int(match[1]), UTC).isoformat()
    if match := YEAR_FIRST_WITH_TIME.fullmatch(text):
        return "{}-{}-{}T{}:{}{}".format(*match.groups())
    if match := YEAR_LAST.fullmatch(text):
        return "/".join(match.groups())
    if match := YEAR_OF_ERA.fullmatch(text):
        return f"{ERAS[ERA_INITIALS.get(match[1], match[1])] + int(match[2])}{match[3]}"
    if match := YEAR_OF_TAIWAN.fullmatch(text):
        year, month, day = ERAS["民國"] + int(match[1]), match[2] or match[4], match[3] or match[5]
        return f"{year}-{month}-{day}"
    return text
