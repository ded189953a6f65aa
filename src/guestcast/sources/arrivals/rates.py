"""Rates and shares under a label that is not known, told from counts by their figures."""

import numpy as np
import pandas as pd

from guestcast.settings.layout import Layout
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.calendar import Calendar
from guestcast.sources.arrivals.lines import AXES, Line
from guestcast.sources.arrivals.measure_labels import measure_line, measures_named, ratio_in_title, read_label
from guestcast.sources.arrivals.skipping import RATES, Skips, is_taken_as_it_is
from guestcast.sources.arrivals.tables import Table
from guestcast.sources.arrivals.units import lists_units
from guestcast.sources.draft import FEW_ROWS


def ratio_of(table: Table) -> str | None:
    """Return the ratio that a table's sheet or nearest title names, such as "average_stay", or None."""
    return next(filter(None, map(ratio_in_title, [table.sheet.grid.sheet, *table.captions[:1]])), None)


def skip_unlabelled_rates(
    skips: Skips, months: Line, calendar: Calendar, lines: list[Line], layout: Layout, known: list[str]
) -> None:
    """Skip the labels of the one line that parts rates from counts, or else a table of nothing but rates.

    `known` were rates in the source's last file. One month's figures would be too few to show it again.
    """
    measures = measure_line(lines)
    varying = [line for line in lines if len(line.labels) > 1 and not lists_units(line)]
    has_units = any(len(line.labels) > 1 and lists_units(line) for line in lines)
    judged = [line for line in varying if not is_taken_as_it_is(line, lines, layout)]
    for line in judged:
        skips.skip(line, line.where(set(known).__contains__), RATES)
    for line in judged:
        is_subheading = len(varying) > 1 and len(line.labels) <= 4 and not words.SERIES(line.title)
        # Among several measures or units, a fraction may be money or the ratio of two others.
        is_mixed = line is measures and (len(measures_named(line)) > 1 or words.INDICATOR(line.title))
        rates = _rates_among_counts(skips, line, is_subheading, by_sign_alone=is_mixed or has_units)
        if is_subheading:
            rates |= [_add_up_to_100(skips, line, label, calendar) for label in range(len(line.labels))]
        if line is measures:
            rates &= [not read_label(label).measure for label in line.labels]
        if rates.any():
            skips.skip(line, rates[line.at], RATES)
            return
    if layout.measure or any(words.is_series_column(line.title) for line in lines):  # signs are mistakes
        return
    if ratio_of(skips.table) and not measures:
        return
    sheet, codes = skips.table.sheet, skips.codes()
    if measures:  # a percent sign is in order in a ratio
        codes = skips.codes(measures.axis, ~measures.where(lambda label: read_label(label).is_ratio))
    if sheet.signed[codes].sum() > max(FEW_ROWS, sheet.has_digits[codes].sum() / 10):
        skips.skip(months.relabelled(lambda _: sheet.where), months.filled, RATES)


def _rates_among_counts(skips: Skips, line: Line, is_subheading: bool, by_sign_alone: bool) -> np.ndarray:
    """For each label, whether its figures are signed or small fractions, where the others' are counts."""
    sheet, codes = skips.table.sheet, skips.codes()

    def per_label(of_text: np.ndarray) -> np.ndarray:
        cells = of_text[codes].sum(axis=int(line.axis == "rows"))
        return np.bincount(line.at[skips.kept[line.axis]], cells, len(line.labels))

    figures, signed = per_label(sheet.has_digits), per_label(sheet.signed)
    often_signed = (signed > 2) & (signed > figures / 5)
    odd = per_label(sheet.signed | sheet.small_fraction)
    if by_sign_alone:
        return often_signed
    # In a table in thousands a small market has small fractions too, but then the others are not whole.
    tests = [(odd, odd if is_subheading else figures - per_label(sheet.whole)), (signed, signed)]
    for like_a_rate, unlike_a_count in tests:
        is_rate = often_signed | ((figures > 2) & (like_a_rate > figures / 2))
        if is_rate.any() and unlike_a_count[~is_rate].sum() < figures[~is_rate].sum() / 100:
            return is_rate & _are_large(skips, skips.codes(line.axis, ~is_rate[line.at]))
    return np.zeros(len(line.labels), bool)


def _add_up_to_100(skips: Skips, line: Line, label: int, calendar: Calendar) -> bool:
    """Shares rounded to whole numbers do so in each month, or make 200 with their total."""
    codes, kept = skips.codes(line.axis, line.at == label), skips.kept_among(line.axis, line.at == label)
    digits = skips.table.sheet.parts.digits
    if not digits.take(codes.ravel()[:5000]).str.fullmatch(r"\d?\d?|100").all():
        return False
    months = np.add.outer(*(calendar.parts[axis][kept[axis]] for axis in AXES)).ravel()
    shares = pd.to_numeric(digits.take(codes.ravel()), errors="coerce")
    sums = shares.groupby(months).agg(["sum", "count"]).query("count > 1")
    off = np.minimum((sums["sum"] - 100).abs(), (sums["sum"] - 200).abs())
    return len(sums) > 5 and bool((off <= sums["count"] / 2).all())


def _are_large(skips: Skips, codes: np.ndarray) -> bool:
    digits = skips.table.sheet.parts.digits.take(codes.ravel()[:5000])
    return digits.str.fullmatch(r"\d{3,}(?:[.,]0+)?|\d+(?:[.,' ]\d{3})+").mean() > 0.25
