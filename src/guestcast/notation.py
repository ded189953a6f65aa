"""Figures with their units, and dates, written as readers of a locale write them."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Self

import pandas as pd
from babel import Locale, dates, numbers

from guestcast.measures import MULTIPLIER_NAMES, measure_named, standard_name

MISSING, MINUS = "–", "−"
SMALLEST_SHOWN = 0.0005  # anything less is shown as 0, and has no growth
LARGEST_GROWTH_FACTOR = 1000  # beyond this, a figure grew from nothing
# From these sizes on, a figure in a table is rounded and takes a word, as in "$440 million".
LONG_MONEY, LONG_COUNT = 1e6, 1e9
# By unit, what a value is multiplied by to give a percentage.
PERCENT_FACTORS = {"share": 100, "percent": 1}
MULTIPLIERS = {name: size for size, name in MULTIPLIER_NAMES.items()}
# Currencies that a file gives by a sign alone, which does not settle their ISO code.
CURRENCY_SIGNS = {"dollars": "$", "pounds": "£", "yen": "¥"}


@dataclass(frozen=True)
class Unit:
    """What is needed to write a series' values. A value of 440 in "million USD" is written $440 million."""

    name: str = ""  # without the multiplier, as in "USD" or "days per visitor"
    is_ratio: bool = False
    multiplier: float = 1
    is_money: bool = False  # which it may be without a known currency

    @classmethod
    def of(cls, measure: str, unit: str | None, kind: str | None = None) -> Self:
        """From the columns of `series`. Where the kind is missing, the measure's name gives it."""
        kind = kind if isinstance(kind, str) else measure_named(measure, {}).kind
        name = unit if isinstance(unit, str) else ""
        size, _, rest = name.partition(" ")
        is_money = standard_name(measure) in ("spending", "revenue")
        return cls(rest if size in MULTIPLIERS else name, kind == "ratio", MULTIPLIERS.get(size, 1), is_money)

    @property
    def word(self) -> str:
        """The first word of the name, which for money is the currency."""
        return self.name.partition(" ")[0]

    @cached_property
    def has_currency(self) -> bool:
        return self.word in CURRENCY_SIGNS or (self.word.isupper() and numbers.is_currency(self.word))

    @property
    def percent_factor(self) -> int | None:
        return PERCENT_FACTORS.get(self.word)


PLAIN = Unit()


@dataclass(frozen=True)
class Notation:
    """Writes figures and dates. Without a `locale`: 1,234.5, $440 million and 1 January 2027."""

    locale: str | None = None

    @cached_property
    def _locale(self) -> Locale:
        return Locale.parse(self.locale or "en")

    def figure(self, value: float, unit: Unit = PLAIN) -> str:
        """For a table: in full, unless it is too long to take in."""
        if pd.isna(value):
            return MISSING
        size = abs(value) * unit.multiplier
        if size >= (LONG_MONEY if unit.is_money or unit.has_currency else LONG_COUNT):
            return self.rounded(value, unit)
        if unit.percent_factor:
            return self.percent(value * unit.percent_factor / 100, decimals=1)
        if unit.is_ratio and size < 1000:
            pattern: str | None = "0.00"
        else:
            pattern = None if size >= 100 else "0.#" if size >= 1 else "0.###"
        return self._with_sign_and_symbol(self._digits(size, pattern), value, unit)

    def rounded(self, value: float, unit: Unit = PLAIN, digits: int = 3) -> str:
        """To so many significant `digits`, for a sentence, where a forecast's last ones claim too much."""
        if not abs(value) * unit.multiplier >= 1000:
            return self.figure(value, unit)
        size = float(f"{abs(value) * unit.multiplier:.{digits}g}")
        if size < 1e6:
            return self._with_sign_and_symbol(self._digits(size), value, unit)
        words = numbers.format_compact_decimal(
            size, format_type="long", locale=self._locale, fraction_digits=digits
        )
        return self._with_sign_and_symbol(words, value, unit)

    def interval(self, low: float, high: float, unit: Unit = PLAIN) -> str:
        """As in "8.7 to 8.97 million". Empty where there is none."""
        if pd.isna(low):
            return ""
        start, end = self.rounded(low, unit), self.rounded(high, unit)
        _, space, word = end.partition(" ")
        return f"{start.removesuffix(space + word)} to {end}"

    def signed(self, change: float, unit: Unit = PLAIN) -> str:
        """A change, with its sign. That of a percentage is in points."""
        if unit.percent_factor and pd.notna(change):
            points = self._digits(abs(change) * unit.percent_factor, "0.0")
            return _with_plus(f"{self._with_sign_and_symbol(points, change)} pts")
        return _with_plus(self.figure(change, unit))

    def percent(self, share: float, decimals: int = 0) -> str:
        """A share of 1 as a percentage, with no decimal or with one."""
        if pd.isna(share):
            return MISSING
        digits = self._digits(100 * abs(share), "#,##0.0" if decimals else None)
        pattern = self._locale.percent_formats[None]
        return self._with_sign_and_symbol(f"{pattern.prefix[0]}{digits}{pattern.suffix[0]}", share)

    def growth(self, now: float, before: float, unit: Unit = PLAIN) -> str:
        """In percent, but that of a percentage in points."""
        if unit.percent_factor:
            return self.signed(now - before, unit)
        if not (before >= SMALLEST_SHOWN and now <= LARGEST_GROWTH_FACTOR * before):
            return MISSING
        return _with_plus(self.percent(now / before - 1, decimals=int(now < 2 * before)))

    def chance(self, share: float) -> str:
        """A probability. A few hundred sample paths cannot show that anything is certain."""
        if share < 0.01:
            return f"under {self.percent(0.01)}"
        return f"over {self.percent(0.99)}" if share > 0.99 else self.percent(share)

    def day(self, when: date) -> str:
        """As in "1 January 2027"."""
        pattern = "long" if self.locale else "d MMMM y"
        return MISSING if pd.isna(when) else dates.format_date(when, pattern, self._locale)

    def night(self, when: date) -> str:
        """As in "Fri 1 Jan"."""
        return self._date(when, "EEE d MMM", "MMMEd")

    def month(self, when: date) -> str:
        """As in "Jan 2027"."""
        return self._date(when, "MMM y", "yMMM")

    def weekdays(self) -> list[str]:
        """Their short names, from Monday."""
        names = dates.get_day_names("abbreviated", "stand-alone", self._locale)
        return [names[number] for number in range(7)]

    def currency_affixes(self, unit: Unit) -> tuple[str, str]:
        """What stands before and after an amount in this unit, such as ("$", "")."""
        if not unit.has_currency:
            return "", ""
        symbol = CURRENCY_SIGNS.get(unit.word) or numbers.get_currency_symbol(unit.word, self._locale)
        pattern = self._locale.currency_formats["standard"]
        before, after = (affix[0].replace("¤", symbol) for affix in (pattern.prefix, pattern.suffix))
        return before + "\N{NO-BREAK SPACE}" * before[-1:].isalpha(), after

    def _date(self, when: date, default_pattern: str, skeleton: str) -> str:
        if pd.isna(when):
            return MISSING
        if not self.locale:
            return dates.format_date(when, default_pattern, self._locale)
        return dates.format_skeleton(skeleton, pd.Timestamp(when), locale=self._locale)

    def _digits(self, size: float, pattern: str | None = None) -> str:
        """Without a `pattern`, a whole number grouped as the locale does."""
        return numbers.format_decimal(size if pattern else round(size), pattern, self._locale)

    def _with_sign_and_symbol(self, digits: str, value: float, unit: Unit = PLAIN) -> str:
        before, after = self.currency_affixes(unit)
        return f"{MINUS if value < 0 and _is_nonzero(digits) else ''}{before}{digits}{after}"


def _is_nonzero(text: str) -> bool:
    return any(letter in "123456789" for letter in text)


def _with_plus(text: str) -> str:
    return f"+{text}" if _is_nonzero(text) and not text.startswith(MINUS) else text
