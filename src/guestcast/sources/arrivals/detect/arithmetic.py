"""What the figures show, whatever the words: labels that are measures, and ratios and stocks among them."""

from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd

from guestcast.measures import Measure, MeasureKind, standard_name
from guestcast.places import territory
from guestcast.settings.source import Source
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.detect.measure_labels import measure_field, names_several_measures
from guestcast.sources.arrivals.fields import Field
from guestcast.sources.arrivals.read.tables import Selection
from guestcast.vocabulary import REST, TOTAL, Words

CELLS_SAMPLED = 500
# Guests and their nights make a usual stay. Its logarithm varies by this much, and theirs correlate so well.
SHORTEST_STAY, LONGEST_STAY, STAY_SPREAD, IN_STEP = 1.4, 15, 0.25, 0.9
MOST_COUNTS = 4  # among more columns, two markets may well keep step
KNOWN_HEADING = words.MONTH | words.TIME | words.YEAR | words.NAMING
# The usual classes of visitors, by sex and residence, keep step too.
CLASSES = (
    TOTAL
    | REST
    | Words(signs="[男女남여]|[国國][内內外]|外[国國]|[내외]국|re[sz]id|e[xs]tran|[ns]land|yabanci")
)
MOST_PARTS_TRIED, FEWEST_FIGURES = 8, 6
# A relation holds if this share of the figures fit it, within the tolerance that their rounding needs.
FITTING_SHARE, TOLERANCE, LARGEST_ROUNDING = 0.9, 0.02, 0.05
# A level, such as a count of beds, stays the same in this share of months.
UNCHANGED_SHARE = 0.8
# A figure that keeps step with a stock, as hotels do with beds, usually moves against it by less than this.
STOCK_DRIFT = 0.03
LARGEST_RATIO_BY_LOOKS = 1000
PER = {"persons": "visitor", "days": "day", "nights": "night", "room nights": "room night"}


def find_indicator_field(selection: Selection, known: Collection[str], source: Source) -> str | None:
    """Return the title of a field that lists measures, where neither its title nor its words show it.

    That is a column headed `Series` that names measures, unless the table is a plain one; a field of labels
    `known` from the last file; or one whose figures are related as those of guests and nights are.
    """
    fields = selection.fields
    if source.measure or measure_field(fields):
        return None
    naming = [field for field in fields if field.axis == "rows" and field.role == "label"]
    for field in (field for field in fields if not field.is_among(source.series_columns)):
        if words.is_series_column(field.title):
            if (selection.month.axis == "columns" or len(naming) != 1) and names_several_measures(field):
                return field.title
        elif field.role == "label" and len(field.labels) > 1:
            is_familiar = set(field.labels) <= set(known)
            if is_familiar or _are_related(selection, field):
                return field.title
    return None


def _are_related(selection: Selection, field: Field) -> bool:
    """Whether one label's figures are the quotient of two others', or two could be guests and nights."""
    if len(field.labels) > MOST_PARTS_TRIED or words.SERIES(field.title):
        return False
    sheet, averages, counts = selection.sheet, [], []
    for label in field.labels:
        codes = selection.codes(field.axis, field.has([label])).ravel()[:CELLS_SAMPLED]
        digits = sheet.parts.digits.take(codes).reset_index(drop=True)
        if sheet.small_fraction[codes].sum() > sheet.has_digits[codes].sum() / 2:
            averages.append(pd.to_numeric(digits.str.replace(",", "."), errors="coerce"))
        else:
            counts.append(pd.to_numeric(digits.str.replace(r"\D", "", regex=True), errors="coerce"))
    pairs = list(permutations(counts, 2))
    return any(
        np.nanmedian(average) > 1 and factor_between(*average.align(above / below)) == 1  # a share is below 1
        for average in averages
        for above, below in pairs
    ) or (
        len(counts) <= MOST_COUNTS
        and any(_could_be_nights(*pair) for pair in pairs)
        and _are_unknown_words(selection, field)
    )


def _could_be_nights(nights: pd.Series, guests: pd.Series) -> bool:
    both = np.array([each.to_numpy(float)[: min(len(nights), len(guests))] for each in (nights, guests)])
    logs = np.log(both[:, (both > 0).all(axis=0)])
    if logs.shape[1] < FEWEST_FIGURES or not np.ptp(logs, axis=1).all():
        return False
    stay = logs[0] - logs[1]
    is_usual = stay.min() >= 0 and SHORTEST_STAY <= np.median(np.exp(stay)) <= LONGEST_STAY
    return bool(is_usual and stay.std(ddof=1) < STAY_SPREAD and np.corrcoef(logs)[0, 1] >= IN_STEP)


def _are_unknown_words(selection: Selection, field: Field) -> bool:
    """Whether columns are headed in a language whose words may be unknown, and nothing says what they are."""
    month = selection.month
    is_foreign = not "".join(field.labels).isascii() or (month.titled and not KNOWN_HEADING(month.title))
    is_named = any(map(standard_name, selection.table.titles)) or any(map(CLASSES, field.labels))
    is_open = field.axis == "columns" and is_foreign and not is_named
    return is_open and not any(map(territory, field.labels))


def with_kinds_shown(
    figures: Callable[[], pd.DataFrame], measures: dict[str, Measure], settled: set[str], by_looks: bool
) -> dict[str, Measure]:
    """Return the measures with each ratio that arithmetic proves marked as one, with its parts and unit.

    With `by_looks`, a measure of unknown name is also a ratio if it is small and fractional, and a stock
    if it is a daily average of another, keeps step with a stock or hardly ever changes. The `settled` ones
    stay as they are. `figures` gives a column for each measure, by series and month.
    """
    known = [name for name, measure in measures.items() if measure.kind != "ratio" and standard_name(name)]
    open_ = [name for name in measures if name not in known]
    if not set(open_) - settled or len(measures) == 1:
        return measures
    table = figures().reindex(columns=list(measures))
    shown, stocks = dict(measures), [name for name in known if measures[name].kind == "stock"]
    for name in (name for name in open_ if name not in settled):
        flows = [one for one in (*known, *open_) if one != name and measures[one].kind == "flow"]
        pairs = (pair for pair in permutations(flows[:MOST_PARTS_TRIED], 2) if pair[1] in known)
        proofs = ((pair, factor_between(table[name], table[pair[0]] / table[pair[1]])) for pair in pairs)
        if proof := next(((pair, factor) for pair, factor in proofs if factor), None):
            shown[name] = _ratio(measures[name], *proof, measures)
        elif by_looks and measures[name].kind == "flow" and measures[name].unit in (None, "persons"):
            kind = _by_looks(table[name].dropna(), table[known], table[stocks], measures[name])
            shown[name] = replace(measures[name], kind=kind)
    return shown


def factor_between(figures: pd.Series, quotient: pd.Series) -> float | None:
    """Return the power of ten that makes `quotient` into `figures`, or None if none does."""
    both = (figures > 0) & (quotient > 0) & np.isfinite(quotient)
    if both.sum() < FEWEST_FIGURES:
        return None
    figures, quotient = figures[both], quotient[both]
    factor = 10.0 ** round(np.log10((figures / quotient).median()))
    decimals = next((places for places in range(3) if np.allclose(figures, figures.round(places), 0)), 3)
    allowed = np.maximum(TOLERANCE * figures, np.minimum(0.5 / 10**decimals, LARGEST_ROUNDING * figures))
    return factor if ((figures - factor * quotient).abs() <= allowed).mean() >= FITTING_SHARE else None


def _ratio(measure: Measure, parts: tuple[str, str], factor: float, measures: dict[str, Measure]) -> Measure:
    above, below = (measures[part] for part in parts)
    unit = measure.unit and measure.unit.partition(" per ")[0]
    if unit is None and factor == above.multiplier / below.multiplier:
        unit = above.unit
    if unit and unit != "percent" and below.unit in PER:
        unit = f"{unit} per {PER[below.unit]}"
    return replace(measure, kind="ratio", unit=unit, parts=parts, factor=factor)


def _by_looks(figures: pd.Series, known: pd.DataFrame, stocks: pd.DataFrame, measure: Measure) -> MeasureKind:
    months = known.index.get_level_values("month") - 12 * 1970  # as pandas counts them
    days = pd.PeriodIndex.from_ordinals(months, freq="M").days_in_month
    if any(factor_between(figures.reindex(known.index), known[name] / days) for name in known):
        return "stock"
    if measure.multiplier == 1 and (figures % 1 != 0).mean() > 0.5 and figures.max() < LARGEST_RATIO_BY_LOOKS:
        return "ratio"
    drift = np.log(stocks.where(stocks > 0).rdiv(figures[figures > 0], axis=0)).groupby("series").diff().abs()
    if ((drift.count() >= FEWEST_FIGURES) & (drift.median() < STOCK_DRIFT)).any():
        return "stock"
    steps = figures[figures > 0].groupby("series").diff().dropna()
    is_level = len(steps) >= FEWEST_FIGURES and (steps == 0).mean() >= UNCHANGED_SHARE
    return "stock" if is_level else "flow"
