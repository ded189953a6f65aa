"""Numbers, dates and measures as readers write them."""

from datetime import date
from typing import Any

import pandas as pd

from guestcast.contracts import RATIOS
from guestcast.report.contents import Contents
from guestcast.wording import DECISIONS

MISSING, MINUS = "–", "−"
SMALLEST = 0.0005  # anything less is shown as 0, and has no growth
MOST_GROWTH = 1000  # times; beyond that, it grew from nothing
MEASURE_NAMES = {"adr": "Average daily rate", "revpar": "RevPAR", "no_shows": "No-shows"}
SUBJECTS = {"arrivals": "visitor", "bookings": "hotel"}


def figure(value: float, measure: str = "") -> str:
    if pd.isna(value):
        return MISSING
    if measure == "occupancy":
        return percent(value, 1)
    if measure in RATIOS and abs(value) < 1000:
        text = f"{value:,.2f}"
    elif abs(value) >= 100:
        text = f"{value:,.0f}"
    else:
        text = f"{value:.{1 if abs(value) >= 1 else 3}f}".rstrip("0").removesuffix(".")
    return _with_minus(text)


def rounded(value: float, measure: str = "") -> str:
    """For a headline, in which a forecast's last digits would claim too much."""
    for size, word in ((1e12, "trillion"), (1e9, "billion"), (1e6, "million")):
        if abs(value) >= size * 0.9995:
            return f"{value / size:#.3g}".removesuffix(".") + f" {word}"
    return figure(float(f"{value:.3g}") if abs(value) >= 1000 else value, measure)


def rounded_range(row: Any, measure: str) -> str:
    """As in "8.70 to 8.97 million"."""
    low, high = (rounded(end, measure) for end in (row.p10, row.p90))
    unit = high.partition(" ")[2]
    return f"{low.removesuffix(f' {unit}')} to {high}"


def signed(value: float, measure: str = "") -> str:
    if pd.isna(value):
        return MISSING
    return _with_plus(
        f"{_with_minus(f'{100 * value:.1f}')} pts" if measure == "occupancy" else figure(value, measure)
    )


def percent(share: float, decimals: int = 0) -> str:
    return MISSING if pd.isna(share) else _with_minus(f"{100 * share:,.{decimals}f}") + "%"


def growth(now: float, before: float, measure: str = "") -> str:
    """In percent, but occupancy in points."""
    if measure == "occupancy":
        return signed(now - before, measure)
    if not (before >= SMALLEST and now <= MOST_GROWTH * before):
        return MISSING
    return _with_plus(percent(now / before - 1, decimals=1 if now < 2 * before else 0))


def chance(share: float) -> str:
    """A few hundred sample paths cannot show that anything is certain."""
    return "under 1%" if share < 0.01 else "over 99%" if share > 0.99 else percent(share)


def day(when: date) -> str:
    return MISSING if pd.isna(when) else f"{when.day} {when:%B %Y}"


def month(when: date) -> str:
    return MISSING if pd.isna(when) else f"{when:%b %Y}"


def measure_name(measure: str) -> str:
    return MEASURE_NAMES.get(measure, measure[:1].upper() + measure[1:].replace("_", " "))


def model_decision(source: Any) -> str:
    return f"{source.model}, {DECISIONS[source.decision]}: {source.reason}"


def file_outcome(file: Any) -> str:
    """What became of a file, from its row of `files`."""
    facts = [file.status]
    if file.accepted_rows > 0:
        facts.append(f"{figure(file.accepted_rows)} rows read")
    if file.rejected_rows > 0:
        facts.append(f"{figure(file.rejected_rows)} rejected")
    if file.checks:
        facts.append(f"{file.checks - file.failed_checks} of {file.checks} checks passed")
    return ", ".join(facts)


def report_title(contents: Contents) -> str:
    subjects = [word for kind, word in SUBJECTS.items() if kind in set(contents.sources["kind"])]
    return f"{' and '.join(subjects)} outlook".capitalize()


def edition_title(contents: Contents) -> str:
    return f"{report_title(contents)}, {day(contents.sources['as_of'].max())}"


def _with_minus(text: str) -> str:
    """What rounds to nothing has no sign."""
    return text.replace("-", MINUS if text.strip("-0.,") else "")


def _with_plus(text: str) -> str:
    return text if text.startswith(MINUS) or not text.strip("0.,% pts") else f"+{text}"
