"""Rates and shares under a label that is not known, told from counts by their figures."""

import numpy as np
import pandas as pd

from guestcast.settings.layout import Layout
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.calendar import Calendar
from guestcast.sources.arrivals.fields import AXES, Field
from guestcast.sources.arrivals.measure_labels import (
    measure_field,
    measures_named,
    ratio_in_title,
    read_label,
)
from guestcast.sources.arrivals.skipping import RATES, Skips, is_taken_as_it_is
from guestcast.sources.arrivals.tables import Table
from guestcast.sources.arrivals.units import lists_units
from guestcast.sources.draft import FEW_ROWS

# Shares of the figures. Growth often has a sign, whereas counts are whole, and many have three digits.
SIGNED_IN_LABEL, SIGNED_IN_TABLE, ODD_IN_COUNTS, LARGE_IN_COUNTS = 0.2, 0.1, 0.01, 0.25
MOST_SUBHEADINGS = 4  # labels that repeat under each market, such as number, share and change
FEWEST_MONTHS_OF_SHARES = 6
CELLS_SAMPLED = 5000


def ratio_of(table: Table) -> str | None:
    """Return the ratio that a table's sheet or nearest title names, such as "average_stay", or None."""
    return next(filter(None, map(ratio_in_title, [table.sheet.grid.sheet, *table.captions[:1]])), None)


def skip_unlabelled_rates(
    skips: Skips, months: Field, calendar: Calendar, fields: list[Field], layout: Layout, known: list[str]
) -> None:
    """Skip the rates in the one field that has both rates and counts, or else a table of nothing but rates.

    `known` were rates in the source's last file. One month's figures would be too few to show it again.
    """
    measures = measure_field(fields)
    varying = [field for field in fields if len(field.labels) > 1 and not lists_units(field)]
    has_units = any(len(field.labels) > 1 and lists_units(field) for field in fields)
    judged = [field for field in varying if not is_taken_as_it_is(field, fields, layout)]
    for field in judged:
        skips.skip(field, field.where(set(known).__contains__), RATES)
    for field in judged:
        is_short = len(field.labels) <= MOST_SUBHEADINGS
        is_subheading = len(varying) > 1 and is_short and not words.SERIES(field.title)
        # Among several measures or units, a fraction may be money or the ratio of two others.
        is_mixed = field is measures and (len(measures_named(field)) > 1 or words.INDICATOR(field.title))
        rates = _rates_among_counts(skips, field, is_subheading, by_sign_alone=is_mixed or has_units)
        if is_subheading:
            rates |= [_add_up_to_100(skips, field, label, calendar) for label in range(len(field.labels))]
        if field is measures:
            rates &= [not read_label(label).measure for label in field.labels]
        if rates.any():
            skips.skip(field, rates[field.at], RATES)
            return
    is_plain = any(words.is_series_column(field.title) for field in fields)
    if layout.measure or is_plain or (ratio_of(skips.table) and not measures):
        return  # a sign is then a slip, or a ratio's unit
    sheet, codes = skips.table.sheet, skips.codes()
    if measures:  # a percent sign is in order in a ratio
        codes = skips.codes(measures.axis, ~measures.where(lambda label: read_label(label).is_ratio))
    if sheet.signed[codes].sum() > max(FEW_ROWS, sheet.has_digits[codes].sum() * SIGNED_IN_TABLE):
        skips.skip(months.relabelled(lambda _: sheet.where), months.filled, RATES)


def _rates_among_counts(skips: Skips, field: Field, is_subheading: bool, by_sign_alone: bool) -> np.ndarray:
    """For each label, whether its figures are signed or small fractions, where the others' are counts."""
    sheet, codes = skips.table.sheet, skips.codes()

    def per_label(of_text: np.ndarray) -> np.ndarray:
        cells = of_text[codes].sum(axis=int(field.axis == "rows"))
        return np.bincount(field.at[skips.kept[field.axis]], cells, len(field.labels))

    figures, signed = per_label(sheet.has_digits), per_label(sheet.signed)
    often_signed = (signed > 2) & (signed > figures * SIGNED_IN_LABEL)
    odd = per_label(sheet.signed | sheet.small_fraction)
    if by_sign_alone:
        return often_signed
    # In a table in thousands a small market has small fractions too, but then the others are not whole.
    tests = [(odd, odd if is_subheading else figures - per_label(sheet.whole)), (signed, signed)]
    for like_a_rate, unlike_a_count in tests:
        is_rate = often_signed | ((figures > 2) & (like_a_rate > figures / 2))
        if is_rate.any() and unlike_a_count[~is_rate].sum() < figures[~is_rate].sum() * ODD_IN_COUNTS:
            return is_rate & _are_large(skips, skips.codes(field.axis, ~is_rate[field.at]))
    return np.zeros(len(field.labels), bool)


def _add_up_to_100(skips: Skips, field: Field, label: int, calendar: Calendar) -> bool:
    """Whether a label's figures are whole shares, which make 100 each month, or 200 with their total."""
    codes, kept = skips.codes(field.axis, field.at == label), skips.kept_among(field.axis, field.at == label)
    digits = skips.table.sheet.parts.digits
    if not digits.take(codes.ravel()[:CELLS_SAMPLED]).str.fullmatch(r"\d?\d?|100").all():
        return False
    months = np.add.outer(*(calendar.parts[axis][kept[axis]] for axis in AXES)).ravel()
    shares = pd.to_numeric(digits.take(codes.ravel()), errors="coerce")
    sums = shares.groupby(months).agg(["sum", "count"]).query("count > 1")
    off = np.minimum((sums["sum"] - 100).abs(), (sums["sum"] - 200).abs())
    return len(sums) >= FEWEST_MONTHS_OF_SHARES and bool((off <= sums["count"] / 2).all())


def _are_large(skips: Skips, codes: np.ndarray) -> bool:
    digits = skips.table.sheet.parts.digits.take(codes.ravel()[:CELLS_SAMPLED])
    return digits.str.fullmatch(r"\d{3,}(?:[.,]0+)?|\d+(?:[.,' ]\d{3})+").mean() > LARGE_IN_COUNTS
