"""What is no monthly count? Rates, running totals and plans, in a row, a column, a table or a sheet.

Words decide only where they cannot be a name, as `Rolling Hills` can. Otherwise the figures must agree.
"""

import re
from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from guestcast.measures import BREAKDOWN, standard_name
from guestcast.settings.source import Source
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.detect import measure_labels as labels
from guestcast.sources.arrivals.detect.units import MONEY, lists_units, unit_in, without_unit
from guestcast.sources.arrivals.fields import AXES, MOST_LABELS, Field
from guestcast.sources.arrivals.layout import (
    ADJUSTED,
    AUXILIARY,
    COMPARISONS,
    HIDDEN,
    NO_MONTHS,
    RATES,
    TWELVE_MONTHS,
    UNFINISHED,
    YEAR_TO_DATE,
    Skip,
)
from guestcast.sources.arrivals.read.calendar import Calendar
from guestcast.sources.arrivals.read.records import Figures
from guestcast.sources.arrivals.read.refusals import first_month_if_cumulative
from guestcast.sources.arrivals.read.remarks import FORECAST, PARTIAL, flag_of_note
from guestcast.sources.arrivals.read.tables import Selection
from guestcast.sources.cells.grid import Grid
from guestcast.sources.cells.periods import read_periods
from guestcast.sources.draft import FEW_ROWS
from guestcast.vocabulary import RATE, Words

NOT_COUNTS = {
    AUXILIARY: words.AUXILIARY,
    RATES: RATE,
    YEAR_TO_DATE: words.CUMULATIVE,
    TWELVE_MONTHS: words.ROLLING,
    ADJUSTED: words.ADJUSTED,
    COMPARISONS: words.NOT_ACTUAL,
}
# Any other label this short may be a place: SA is South Australia, YE is Yemen and Var is in France.
PLAIN_ABBREVIATIONS = ("yoy", "ytd", "chg", "avg", "pct", "mom", "cum", "adr")
# Shares of the figures. Growth often has a sign, whereas counts are whole, and many have three digits.
SIGNED_IF_CALLED_SO, SIGNED_IN_TABLE, SIGNED_IN_LABEL = 0.05, 0.1, 0.2
ODD_IN_COUNTS, LARGE_IN_COUNTS = 0.01, 0.25
MOST_SUBHEADINGS = 4  # labels that repeat under each market, such as number, share and change
FEWEST_MONTHS_OF_SHARES = 6
FEWEST_RANKS, FEWEST_RANKS_A_MONTH, UNTIED_SHARE = 10, 3, 0.9
JOINING = Words(words=r"(?:and|for|to)(?! \d)")
CELLS_SAMPLED, NEAREST_TITLES = 5000, 4


def _may_say(text: str, reason: str) -> bool:
    """Whether a text has a word for the `reason`, and is no code of a place."""
    is_code = re.fullmatch("[A-Za-z]{1,3}", text) and text.lower() not in PLAIN_ABBREVIATIONS
    return NOT_COUNTS[reason](text) and not is_code


def _says(text: str, reason: str, siblings: Collection[str], among_names: bool = False) -> bool:
    """Whether a text's word for the `reason` is no part of a name. `siblings` are identifiers beside it."""
    return (
        (not among_names and NOT_COUNTS[reason](words.ALSO_IN_NAMES.removed_from(text)))
        or labels.says_only(text, words.ANY_FIGURE)
        or labels.identifier(words.ANY_FIGURE.removed_from(text))
        in siblings  # `Japan rolling` beside `Japan`
    )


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


def why_not_read(grid: Grid, grids: list[Grid]) -> str | None:
    """Return why one of several sheets is passed over by its name alone, or None."""
    if grid.hidden or words.FRONT_MATTER(grid.sheet):
        return HIDDEN if grid.hidden else NO_MONTHS
    is_plan = words.PLAN(grid.sheet) and labels.says_only(grid.sheet, words.PLAN)
    if is_plan and any(words.ACTUAL(other.sheet) for other in grids):
        return COMPARISONS
    siblings = {labels.identifier(other.sheet) for other in grids}
    reasons = (one for one in NOT_COUNTS if _may_say(grid.sheet, one) and _says(grid.sheet, one, siblings))
    return None if labels.ratio_in_title(grid.sheet) else next(reasons, None)


def _open_fields(selection: Selection, source: Source) -> list[Field]:
    """The fields whose labels may be skipped: not a plain table's, nor those that the settings choose."""
    is_plain = any(words.is_series_column(field.title) for field in selection.fields)
    return [
        field
        for field in (selection.month, *selection.fields)
        if not words.is_series_column(field.title) and not (is_plain and labels.states_measures(field))
        if not field.is_among(source.keep) and not (field.axis == "columns" and source.value_columns)
    ]


def skips_by_words(selection: Selection, source: Source) -> Iterator[Skip]:
    """Yield what labels call growth, shares, running totals or plans. A ratio among measures is kept."""
    measures = labels.measure_field(selection.fields)
    counts = [one for one in measures.labels if not labels.read_label(one).is_ratio] if measures else []
    for field in _open_fields(selection, source):
        for reason in NOT_COUNTS:
            called = _called(selection, field, reason)
            is_whole = len(called) == len(field.labels)
            is_stated = reason == YEAR_TO_DATE and source.cumulative is not None
            if not called or (is_whole and (reason == ADJUSTED or is_stated or field.role == "heading")):
                continue  # with nothing beside them they are the figures, or are judged with the titles
            chosen = {field.title: called}
            if reason == RATES and measures is field:
                chosen = {field.title: [label for label in called if label in counts]}
            elif reason == RATES and measures and measures.axis == field.axis and lists_units(field):
                chosen[measures.title] = counts
            yield Skip(reason, chosen)
        # Budget is also a class of hotel, and LY is Libya, but not beside `Actual` or `2024`.
        if (planned := list(filter(words.PLAN, field.labels))) and any(map(words.ACTUAL, field.labels)):
            yield Skip(COMPARISONS, {field.title: planned})
        if (bounds := list(filter(words.BOUND, field.labels))) and any(map(words.CENTRAL, field.labels)):
            yield Skip(AUXILIARY, {field.title: bounds})
        if field is not selection.month and (partial := _parts_of_months(field)):
            yield Skip(UNFINISHED, {field.title: partial})
        if field is not selection.month and field.axis == "columns" and (base_years := _of_one_year(field)):
            yield Skip(COMPARISONS, {field.title: base_years})


def _parts_of_months(field: Field) -> list[str]:
    """The labels such as `Partial` among statuses. Beside `Full`, that may be a kind of board."""
    if words.PERHAPS_FLAG(field.title) or any(map(words.WHOLE_MONTH, field.labels[:MOST_LABELS])):
        return [label for label in field.labels if flag_of_note(label) == PARTIAL]
    return []


def _of_one_year(field: Field) -> list[str]:
    """The headings that repeat another for a year of comparison, as `Arrivals 2019` does `Arrivals`."""
    siblings = set(map(labels.identifier, field.labels)) - {""}
    stems = {label: re.sub(r"(?<!\d)(?:19|20)\d\d(?!\d)", "", label) for label in field.labels}
    return [label for label, stem in stems.items() if stem != label and labels.identifier(stem) in siblings]


def _called(selection: Selection, field: Field, reason: str) -> list[str]:
    """The field's labels that stand for figures of the `reason`'s kind."""
    test, lists_kinds = NOT_COUNTS[reason], words.UNIT(field.title)
    called = [label for label in field.labels if (test(label) if lists_kinds else _may_say(label, reason))]
    if not called:
        return []
    if field is selection.month:  # `Avg` is Serbian for August, if no other label is
        months = dict(zip(field.labels, (period[:2] for period in read_periods(field.labels)), strict=True))
        only = {one for one in called if months[one][1] and list(months.values()).count(months[one]) == 1}
        return [label for label in called if not (label in only and label.isalpha())]
    borne_out = set(np.array(field.labels)[look_like_rates(selection, field)]) if reason == RATES else set()
    if reason == RATES and field.role == "heading":  # `Arrivals and growth` may head a mixture
        return [label for label in called if label in borne_out]
    is_down = field.axis == "rows" and selection.table.month_column is not None
    among_names = (words.NAMING if is_down else words.BUSINESS)(field.title) and not words.INDICATOR(
        field.title
    )
    siblings = set(map(labels.identifier, field.labels))
    return [label for label in called if label in borne_out or _says(label, reason, siblings, among_names)]


def skips_by_figures(
    selection: Selection, calendar: Calendar, known: list[str], source: Source
) -> Iterator[Skip]:
    """Yield the rates under unknown words, in the one field that has both rates and counts.

    `known` were rates in the source's last file. One month's figures would be too few to show it again.
    """
    measures, varying = (
        labels.measure_field(selection.fields),
        [one for one in selection.fields if one.labels[1:]],
    )
    has_units = any(map(lists_units, varying))
    varying = [field for field in varying if not lists_units(field)]
    judged = [field for field in _open_fields(selection, source) if field in varying]
    for field in judged:
        if again := [label for label in known if label in field.labels]:
            yield Skip(RATES, {field.title: again})
    for field in judged:
        is_subheading = (
            len(varying) > 1 and len(field.labels) <= MOST_SUBHEADINGS and not words.SERIES(field.title)
        )
        # Among several measures or units, a fraction may be money or the ratio of two others.
        is_mixed = field is measures and (
            len(labels.measures_named(field)) > 1 or words.INDICATOR(field.title)
        )
        rates = _rates_among_counts(selection, field, is_subheading, by_sign_alone=is_mixed or has_units)
        if is_subheading:
            rates |= [_are_shares_or_ranks(selection, field, label, calendar) for label in field.labels]
        if field is measures:
            rates &= [not labels.read_label(label).measure for label in field.labels]
        if rates.any():
            yield Skip(RATES, {field.title: np.array(field.labels)[rates].tolist()})
            return


def _rates_among_counts(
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


def _are_shares_or_ranks(selection: Selection, field: Field, label: str, calendar: Calendar) -> bool:
    """Whether a label's small whole figures only set each month's series against one another."""
    own = field.has([label])
    digits, codes = selection.sheet.parts.digits, selection.codes(field.axis, own).ravel()
    if not digits.take(codes[:CELLS_SAMPLED]).str.fullmatch(r"\d?\d?|100").all():
        return False
    kept = selection.kept | {field.axis: selection.kept[field.axis] & own}
    months = np.add.outer(*(calendar.parts[axis][kept[axis]] for axis in AXES)).ravel()
    figures = pd.to_numeric(digits.take(codes), errors="coerce")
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


def _is_subject(said: Words, titles: list[str]) -> bool:
    """Whether a title calls its table this and nothing else, as `Arrivals forecast by market` does.

    `Actual and forecast` and `Arrivals for the forecast` head real figures, and `* forecast` is a legend.
    """
    subjects = (BREAKDOWN.sub("", without_unit(title)) for title in titles if title[:1].isalnum())
    return any(
        labels.says_only(subject, said | words.ANY_MEASURE) and not JOINING(subject)
        for subject in filter(said, subjects)
    )


def _ruled_out_by_title(figures: Figures, titles: list[str], source: Source) -> str | None:
    """Why a title alone rules out a table. Where labels or flags set some figures apart, it means those."""
    open_reasons = {
        COMPARISONS: not source.known_in_advance and _is_subject(words.EXPECTED, titles),
        TWELVE_MONTHS: source.cumulative is None and _is_subject(words.ROLLING_TOTAL, titles),
    }
    said = (one for one, is_said in open_reasons.items() if is_said and one not in figures.selection.reasons)
    reason = next(said, None)
    return None if reason and figures.records.flag.isin([FORECAST, "f", "F"]).any() else reason


def why_passed_over(figures: Figures, others: list[Figures], source: Source) -> str | None:
    """Return why to skip a whole table, or None. Its figures must bear out its titles."""
    selection, records = figures.selection, figures.records
    if not others and (source.sheet or source.measure):
        return None
    titles, sheet = selection.table.titles[:NEAREST_TITLES], selection.sheet.grid.sheet
    if reason := _ruled_out_by_title(figures, [*titles, sheet], source):
        return reason
    said = [
        reason
        for reason in NOT_COUNTS
        if reason not in selection.reasons
        if any(NOT_COUNTS[reason](text) and (reason == RATES or _says(text, reason, ())) for text in titles)
    ]
    measures = labels.measure_field(figures.fields)
    named = measures.labels if measures else []
    may_have_fractions = (
        any(unit_in(text).multiplier for text in (*titles, sheet, *named))
        or (RATES not in said and any(standard_name(text) in MONEY for text in (*titles, sheet, *named)))
        or (not others and any(map(labels.ratio_in_title, [*titles, sheet])))
        or any(labels.read_label(label).is_ratio for label in named)
    )
    among_counts = records.combination.max() > 0 and any(
        (one.records.value.dropna() % 1 == 0).all() for one in others
    )
    is_suspect = RATES in said or among_counts or (others and _may_say(sheet, RATES))
    if is_suspect and not may_have_fractions and look_like_rates(selection).all():
        return RATES
    if YEAR_TO_DATE in said and others and source.cumulative is None:
        series, months, values = (records[name].to_numpy() for name in ("combination", "month", "value"))
        if first_month_if_cumulative(series, months, values, titled_so=True) is not None:
            return YEAR_TO_DATE
    if others and not any(map(words.MONTH, titles)):
        return next((reason for reason in said if reason not in (RATES, YEAR_TO_DATE)), None)
    return None
