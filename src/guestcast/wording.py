"""The phrases that notes, alerts and errors are made of."""

from collections.abc import Iterable
from datetime import date

NUMBER_WORDS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
SEVERITY_NOUNS = {"critical": "critical alert", "warning": "warning", "info": "notice"}
DECISIONS = {"keep": "kept", "update": "updated", "retrain": "trained in full"}


def counted(number: int, noun: str) -> str:
    """As in "three months"."""
    word = NUMBER_WORDS[number] if number < len(NUMBER_WORDS) else f"{number:,}"
    return f"{word} {noun}" if number == 1 or noun == "series" else f"{word} {noun}s"


def figure(number: float) -> str:
    """A bare number. `notation` writes those that have a unit."""
    return f"{number:,.0f}" if abs(number) >= 10 else f"{number:.2g}"


def against(observed: float, expected: float, baseline: str = "forecast") -> str:
    """As in "23% below forecast"."""
    noun = f"the {baseline.removeprefix('the ')}"
    if expected <= 0:
        return f"{figure(observed)}, against none in {noun}"
    ratio = observed / expected
    if ratio >= 3:
        return f"{figure(ratio)} times {noun}"
    if 0 < ratio < 0.005:  # which would round to 100%
        return f"{min(1 - ratio, 0.999):.1%} below {baseline}"
    return f"{abs(ratio - 1):.0%} {'above' if ratio > 1 else 'below'} {baseline}"


def month_name(month: date) -> str:
    return f"{month:%B %Y}"


def during(last_month: date, months: int) -> str:
    """As in "in March 2020" or "for three months"."""
    return f"in {month_name(last_month)}" if months == 1 else f"for {counted(months, 'month')}"


def listing(names: Iterable[object], limit: int = 5) -> str:
    """As in "Korea, Japan and 4 more". A name that repeats is given once."""
    shown = list(dict.fromkeys(map(str, names)))
    if len(shown) > limit:
        shown[limit:] = [f"{len(shown) - limit:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def plain(measure: str) -> str:
    """A column's or measure's name as words."""
    return measure.replace("_", " ")


def capitalised(sentence: str) -> str:
    """Unlike str.capitalize, this leaves the names further on as they are."""
    return sentence[:1].upper() + sentence[1:]
