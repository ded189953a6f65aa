"""Rates, shares and ranks, told from counts by their figures alone."""

import numpy as np
import pandas as pd

from guestcast.settings.source import Source
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.detect import measure_labels as labels
from guestcast.sources.arrivals.fields import AXES, Field
from guestcast.sources.arrivals.read.calendar import Calendar
from guestcast.sources.arrivals.read.tables import Selection
from guestcast.sources.draft import FEW_ROWS

# Shares of the figures. Growth often has a sign, whereas counts are whole, and many have three digits.
SIGNED_IF_CALLED_SO, SIGNED_IN_TABLE, SIGNED_IN_LABEL = 0.05, 0.1, 0.2
ODD_IN_COUNTS, LARGE_IN_COUNTS = 0.01, 0.25
FEWEST_MONTHS_OF_SHARES = 6
FEWEST_RANKS, FEWEST_RANKS_A_MONTH, UNTIED_SHARE = 10, 3, 0.9
CELLS_SAMPLED = 5000
SMALL_WHOLE = r"(?:\d{1,3}(?:[.,]00?)?)?"  # or an empty cell


def _per_label(selection: Selection, field: Field, of_text: np.ndarray) -> np.ndarray:
    """How many of each label's kept cells have a property, which is given for each of the sheet's texts."""
    cells = of_text[selection.codes()].sum(axis=int(field.axis == "rows"))
    return np.bincount(field.at[selection.kept[field.axis]], cells, len(field.labels))


def look_like_rates(selection: Selection, field: Field | None = None) -> np.ndarray:
    """Mark the labels whose figures are small fractions, or often signed. With no field, the whole table."""
    sheet, field = selection.sheet, field or selection.month.relabelled(lambda _: "")
    figures, signed, fractions = (
        _per_label(selection, field, of_text)
        for of_text in (sheet.has_digits, sheet.signed, sheet.small_fraction)
    )
    return (signed > SIGNED_IF_CALLED_SO * figures) | (fractions > figures / 2)


def rates_among_counts(
    selection: Selection, field: Field, is_subheading: bool, by_sign_alone: bool
) -> np.ndarray:
    """For each label, whether its figures are signed or small fractions, where the others' are counts."""
    sheet = selection.sheet
    figures, signed, odd, whole = (
        _per_label(selection, field, of_text)
        for of_text in (sheet.has_digits, sheet.signed, sheet.signed | sheet.small_fraction, sheet.whole)
    )
    often_signed = (signed > 2) & (signed > figures * SIGNED_IN_LABEL)
    if by_sign_alone:
        return often_signed
    # In a table in thousands a small market has small fractions too, but then the others are not whole.
    for like_a_rate, unlike_a_count in (odd, odd if is_subheading else figures - whole), (signed, signed):
        is_rate = often_signed | ((figures > 2) & (like_a_rate > figures / 2))
        if is_rate.any() and unlike_a_count[~is_rate].sum() < figures[~is_rate].sum() * ODD_IN_COUNTS:
            counts = sheet.parts.digits.take(
                selection.codes(field.axis, ~is_rate[field.at]).ravel()[:CELLS_SAMPLED]
            )
            are_large = counts.str.fullmatch(r"\d{3,}(?:[.,]0+)?|\d+(?:[.,' ]\d{3})+")
            return is_rate & (are_large.mean() > LARGE_IN_COUNTS)
    return np.zeros(len(field.labels), bool)


def are_shares_or_ranks(selection: Selection, field: Field, label: str, calendar: Calendar) -> bool:
    """Whether a label's small whole figures only set each month's series against one another."""
    own = field.has([label])
    digits, codes = selection.sheet.parts.digits, selection.codes(field.axis, own).ravel()
    if not digits.take(codes[:CELLS_SAMPLED]).str.fullmatch(SMALL_WHOLE).all():
        return False
    kept = selection.kept | {field.axis: selection.kept[field.axis] & own}
    months = np.add.outer(*(calendar.parts[axis][kept[axis]] for axis in AXES)).ravel()
    figures = pd.to_numeric(digits.take(codes).str.replace(",", "."), errors="coerce")
    by_month = figures.groupby(months).agg(["sum", "count", "min", "max", "nunique"]).query("count > 1")
    return _add_up_to_100(by_month) or _count_up_from_1(by_month)


def _count_up_from_1(by_month: pd.DataFrame) -> bool:
    """Ranks run from 1 to the number of series, with hardly a tie."""
    counts = by_month["count"]
    in_range = (by_month["min"] == 1) & (by_month["max"] <= counts) & (counts >= FEWEST_RANKS_A_MONTH)
    is_untied = by_month["nunique"].sum() >= UNTIED_SHARE * counts.sum()
    return bool(counts.sum() >= FEWEST_RANKS and in_range.all() and is_untied)


def _add_up_to_100(sums: pd.DataFrame) -> bool:
    """Whole shares make 100 each month, or 200 with their total."""
    off = np.minimum((sums["sum"] - 100).abs(), (sums["sum"] - 200).abs())
    return len(sums) >= FEWEST_MONTHS_OF_SHARES and bool((off <= sums["count"] / 2).all())


def is_all_growth(selection: Selection, source: Source) -> bool:
    """Return whether a table's figures have too many signs for counts. In a ratio, a percent sign is none."""
    sheet, measures = selection.sheet, labels.measure_field(selection.fields)
    is_plain = any(words.is_series_column(field.title) for field in selection.fields)
    if source.measure or is_plain or (labels.ratio_of(selection.table) and not measures):
        return False
    codes = selection.codes()
    if measures:
        codes = selection.codes(
            measures.axis, ~measures.where(lambda label: labels.read_label(label).is_ratio)
        )
    return bool(sheet.signed[codes].sum() > max(FEW_ROWS, sheet.has_digits[codes].sum() * SIGNED_IN_TABLE))
