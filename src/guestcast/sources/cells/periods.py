"""Text as months, years and longer periods."""

import re
from calendar import monthrange
from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from difflib import get_close_matches
from typing import NamedTuple

from guestcast.errors import RefusedFileError
from guestcast.settings.reading import DateOrder
from guestcast.sources.cells import dates
from guestcast.sources.cells.ambiguity import AmbiguityError
from guestcast.sources.cells.grid import as_typed
from guestcast.sources.cells.month_names import ENGLISH_NAMES, month_numbers
from guestcast.vocabulary import folded

MARK = re.compile(
    r"(?:(?<=[\d月年월])|[ ._-]+)(?P<word>[pre]|prov\w*|prel\w*|rev(?:ised)?|est(?:imated?)?)[.)]?$"
    r"| ?[(\[](?P<bracketed>[a-z]{1,2}|\d|prov\w*\.?|prel\w*\.?|rev\w*\.?|est\w*\.?|速報値?|暫定値?"
    r"|推計値?)[)\]]$|^(?P<before>[*†]+) ?| ?(?P<sign>[*†‡#]+)$|(?<=[a-z]) ?\d[)/]$| \d[)/]$"
)
# A program that reads digits as numbers writes them back as 2024.0, if some in their column are empty.
WHOLE_WITH_POINT = re.compile(r"^(\d+)[.,]0$")
ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925, "民國": 1911, "民国": 1911}
YEAR_THEN_MONTH = re.compile(
    r"(\d{4}) ?(?:[-/._ ]|[-_ ]?mm?|[年년]) ?(\d\d?) ?(?:月份?|월|\.)?|(\d{4})(\d\d)"
)
MONTH_THEN_YEAR = re.compile(r"(?:m|t|thang )?(\d\d?) ?(?:[-/._ ]|nam) ?(\d{4})\.?")
MONTH_ALONE = re.compile(r"(?:thang|month) ?(\d\d?)|(\d\d?) ?(?:月份?|월)")
NUMBER_ALONE = re.compile(r"m?(\d\d?)\.?")
YEAR = re.compile(r"(?<![\d.,])(?:19|20|25)\d\d(?![\d]|[.,]\d)")
SPLIT_YEAR = re.compile(r"(?<!\d)(\d{4}) ?[-/–] ?(\d{4}|\d\d)(?![\d-])")
QUARTER = re.compile(r"(?<![a-z])(?:[qk][1-4]|[1-4]\.? ?q|qtr|quart|trim|kvartal|kwarta)|四半期|季|분기")
ROMAN = ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii"]
ROMAN_MONTH = re.compile(r"(?:(?P<before>\d{4})[-/. ]+)?(?P<month>[ivx]+)\.?(?:[-/ ]+(?P<after>\d{4})\.?)?")
DIGITS_OR_WORD = re.compile(r"\d+|[^\W\d_]+")
FILLERS = {"de", "del", "of", "m", "年", "月", "月份", "년", "월", "г"}
USUAL_DAYS = {1, 14, 15, 16, *range(26, 32)}


class PeriodLabel(NamedTuple):
    """A month has `month`, and may lack `year`. A year has only `year`."""

    year: int = 0
    month: int = 0
    day: int = 0
    weak: bool = False  # it could as well be a count or a code, as 7, 201901 and 43466 could
    longer: bool = False  # a quarter, or a range of months
    flag: str = ""
    rest: str = ""  # the other words, as in "Arrivals Jan 2024"


def _unmarked(text: str) -> tuple[str, str]:
    text = WHOLE_WITH_POINT.sub(r"\1", as_typed(re.sub(dates.TIME_OF_DAY, "", text)))
    plain = folded(re.sub("[¹²³⁰-⁹⁽⁾]+", "", text)).strip()
    plain = re.sub(rf"({'|'.join(ERAS)}) ?(\d+|元)", _from_era, plain)
    plain = re.sub(r"^(1[0-4]\d|[89]\d)(?= ?年)", lambda year: str(int(year[0]) + ERAS["民國"]), plain)
    mark = MARK.search(plain)
    if not mark or QUARTER.search(mark[0]):
        return plain, ""
    flag = next(filter(None, mark.groups()), "")
    return (plain[: mark.start()] + plain[mark.end() :]).strip(), "" if flag.isdigit() else flag


def _from_era(match: re.Match[str]) -> str:
    return str(ERAS[match[1]] + (1 if match[2] == "元" else int(match[2])))


def read_periods(texts: Sequence[str], order: DateOrder | None = None) -> list[PeriodLabel]:
    """Return the period that each cell of one row or column states.

    With no `order`, a date such as 01/02/2024 is read whichever way fits.
    """
    pairs = [_unmarked(text) for text in texts]
    plain = _completed([text for text, _ in pairs])
    periods = [_numeric(text) for text in plain]
    open_ = [place for place, period in enumerate(periods) if period is None]
    for place, day in zip(
        open_, dates.read_days([plain[place] for place in open_], order or "dmy"), strict=True
    ):
        if day := day or (None if order else dates.day_in_order(plain[place], "mdy")):
            periods[place] = _from_day(day, is_number=bool(re.fullmatch(r"\d+(?:[.,]\d+)?", plain[place])))
    named = _named({text for text, period in zip(plain, periods, strict=True) if period is None})
    return [
        (period or named[text])._replace(flag=flag)
        for period, text, (_, flag) in zip(periods, plain, pairs, strict=True)
    ]


def _completed(texts: list[str]) -> list[str]:
    """The texts, with forms such as 2019.1 and 03/24 written out as their neighbours show them to be."""
    if any(re.fullmatch(r"\d{4}\.0\d", text) for text in texts):  # as a number, October's 2019.10 is 2019.1
        return [re.sub(r"^\d{4}\.1$", r"\g<0>0", text) for text in texts]
    pairs = {text: match for text in texts if (match := re.fullmatch(r"(\d\d?)/(\d\d)", text))}
    months, years = ({int(match[field]) for match in pairs.values()} for field in (1, 2))
    if len(months) > 2 and max(months) <= 12 < max(years) and len(years) < 28:  # 03/24, and not 24 March
        return [
            f"{pairs[text][1]}/{dates.full_year(pairs[text][2])}" if text in pairs else text for text in texts
        ]
    return texts


def _from_day(day: date, is_number: bool) -> PeriodLabel:
    """A day's month. A number must be a first or last day, as any from 20,000 is some day to Excel."""
    if is_number and day.day not in (1, monthrange(day.year, day.month)[1]):
        return PeriodLabel()
    return PeriodLabel(day.year, day.month, day.day, weak=is_number)


def _numeric(text: str) -> PeriodLabel | None:
    year, month, weak = "0", "", not re.search(r"[^\d.]", text)
    if match := YEAR_THEN_MONTH.fullmatch(text):
        year, month = filter(None, match.groups())
        weak |= bool(SPLIT_YEAR.fullmatch(text)) and int(month) == (int(year) + 1) % 100
    elif match := MONTH_THEN_YEAR.fullmatch(text):
        month, year = match.groups()
    elif match := MONTH_ALONE.fullmatch(text):
        month = match[1] or match[2]
    elif match := NUMBER_ALONE.fullmatch(text):
        month, weak = match[1], True
    elif (match := ROMAN_MONTH.fullmatch(text)) and match["month"] in ROMAN:
        year, month, weak = (
            match["before"] or match["after"] or "0",
            str(ROMAN.index(match["month"]) + 1),
            True,
        )
    elif not text:
        return PeriodLabel()
    else:
        return None
    plausible = 1 <= int(month) <= 12 and (year == "0" or 1800 < dates.common_era(int(year)) < 2500)
    return PeriodLabel(dates.common_era(int(year)), int(month), weak=weak) if plausible else PeriodLabel()


def _named(texts: set[str]) -> dict[str, PeriodLabel]:
    words = {text: re.findall(r"[^\d\s,;:/()\[\]_'’–—~-]+", text.replace(".", " ")) for text in texts}
    whole = {text: re.sub(r"[\d\s.]", "", text) for text in texts}  # Thai abbreviations have dots inside
    months = month_numbers({word for found in words.values() for word in found} | set(whole.values()) - {""})
    periods = {
        text: _from_words(text, [whole[text]] if whole[text] in months else words[text], months)
        for text in texts
    }
    # In "01 Jan, 02 Feb" the digits are no years.
    short = [(text, period) for text, period in periods.items() if period.month and not YEAR.search(text)]
    if len(short) > 1 and all(period.year % 100 == period.month for _, period in short):
        periods |= {text: period._replace(year=0) for text, period in short}
    return periods


def _from_words(text: str, words: list[str], names: dict[str, int]) -> PeriodLabel:
    months = {names[word] for word in words if word in names}
    months |= {int(number) for number in re.findall(r"(?<!\d)(1[0-2]|0?[1-9]) ?[月월]", text)}
    if embedded := re.search(r"(?<!\d)\d{4}[-_m](0[1-9]|1[0-2])(?!\d)", text):
        months.add(int(embedded[1]))
    years = {dates.common_era(int(year)) for year in YEAR.findall(text)}
    ranged = re.search(
        r"(?<!\d)\d\d? ?月? ?[-–~〜至] ?\d\d? ?[月월]|^[ivx]+ ?[-–] ?[ivx]+\b"
        r"|^(?:0?\d|1[01])[-–](?:0?\d|1[0-2])\b(?![-–])",
        text,
    )
    if len(months) > 1 or QUARTER.search(text) or ranged or (months and len(years) > 1):
        return PeriodLabel(longer=True)
    rest = " ".join(word for word in words if word not in names and word not in FILLERS)
    if not months:
        return PeriodLabel(years.pop(), rest=rest) if len(years) == 1 else PeriodLabel()
    digits = re.findall(r"\d+(?! ?[月월\d])", text)
    if not years and len(digits) == 1 and len(digits[0]) == 2:
        years = {dates.full_year(digits[0])}
    elif not years and [int(number) for number in digits] not in ([], [*months]):
        return PeriodLabel()
    return PeriodLabel(years.pop() if years else 0, months.pop(), weak=bool(rest), rest=rest)


def read_months(
    texts: Sequence[str], order: DateOrder | None, where: str
) -> tuple[list[PeriodLabel], DateOrder | None]:
    """Return the periods of cells known to be months, and their date order. Daily dates are refused."""
    texts = [_local_day(text) for text in texts]
    plain = [_unmarked(text)[0] for text in texts]
    orders: Sequence[DateOrder | None] = [order] if order else dates.possible_orders(plain, where) or [None]
    readings = {each: read_periods(texts, each) for each in orders}
    if order is None:
        _refuse_years_turned_into_days(readings[orders[0]], where)
    monthly = {each: periods for each, periods in readings.items() if not _has_daily_dates(periods)}
    if not monthly:
        raise RefusedFileError(
            f"{where}: a month has several dates, so the figures are daily or weekly. Give monthly "
            "totals; if these are reservations, name their columns with lines such as columns.arrival = "
            '"Check-in".'
        )
    monthly = {each: periods for each, periods in monthly.items() if _has_usual_days(periods)} or monthly
    if len({tuple(period[:2] for period in periods) for periods in monthly.values()}) > 1:
        raise dates.unsettled_order(plain, [each for each in monthly if each], where)
    return next((periods, each) for each, periods in monthly.items())


def _local_day(text: str) -> str:
    """The first of the month for the UTC evening before it, which is midnight east of Greenwich."""
    evening = re.fullmatch(dates.UTC_EVENING, text)
    day = evening and dates.calendar_day(*map(int, evening[1].split("-")))
    return str(day + timedelta(1)) if day and (day + timedelta(1)).day == 1 else text


def _refuse_years_turned_into_days(periods: list[PeriodLabel], where: str) -> None:
    """Refuse dates such as 22 January of one year, which is what a spreadsheet makes of Jan-22."""
    dated = [period for period in periods if period.day]
    years, days = {period.year for period in dated}, {period.day for period in dated}
    if len(years) != 1 or len(dated) <= max(2, 4 * (len(days) - 1)):
        return
    (year,), first = years, min(days)
    if 16 < first < min(year % 100, 28) and max(days) <= year % 100:
        raise AmbiguityError(
            f"{where} has day {first} of each month of {year}, which is what a spreadsheet makes of "
            f"Jan-{first}.",
            'Write months as 2024-03; if the dates are right, add date_order = "dmy".',
            "Write months as 2024-03.",
        )


def _has_daily_dates(periods: list[PeriodLabel]) -> bool:
    """Whether some month has several dates, other than its first and its last."""
    days = defaultdict(set)
    for period in periods:
        if period.day:
            days[period.year, period.month].add(period.day)
    return any(len(found) > 1 and found != {1, monthrange(*month)[1]} for month, found in days.items())


def _has_usual_days(periods: list[PeriodLabel]) -> bool:
    """Whether dates fall on a month's first, middle or last days, or always on the same one."""
    used = {period.day for period in periods if period.day}
    return len(used) < 2 or used <= USUAL_DAYS


def split_year(text: str) -> int:
    """Return 2018 for the fiscal year 2018/19 or FY18/19, and 0 for any other text."""
    match = SPLIT_YEAR.search(
        re.sub(r"(?i)\bFY ?(\d\d)(?=[-/])", lambda fy: str(dates.full_year(fy[1])), text)
    )
    follows = match and int(match[2]) in (int(match[1]) + 1, (int(match[1]) + 1) % 100)
    return int(match[1]) if match and follows and len(YEAR.findall(text)) <= 2 else 0


def undated(texts: list[str]) -> list[str]:
    """Return the texts with # for each part of a date, so that `March 2024` and `May 2025` are equal."""
    plain = list(map(folded, texts))
    months = month_numbers(word for text in plain for word in DIGITS_OR_WORD.findall(text))

    def masked(part: re.Match[str]) -> str:
        return "#" if part[0].isdigit() or part[0] in months else part[0]

    return [
        DIGITS_OR_WORD.sub(masked, text) if YEAR.search(text) or period != PeriodLabel() else written
        for written, text, period in zip(texts, plain, read_periods(texts), strict=True)
    ]


def resembles_month(text: str) -> bool:
    """Whether a label is a misspelt month, which must not pass for a note."""
    return bool(get_close_matches(folded(text), ENGLISH_NAMES.split(), cutoff=0.8))


def first_day(period: PeriodLabel) -> date | None:
    """Return a month's first day, or None if the period is no month with a year."""
    return dates.calendar_day(period.year, period.month, 1)
