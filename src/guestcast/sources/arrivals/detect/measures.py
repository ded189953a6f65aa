"""What is each measure? Its name, its kind and its unit, from labels, titles and the figures."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from guestcast.measures import STANDARD_MEASURES, Measure, measure_named, standard_name
from guestcast.places import territory
from guestcast.settings.source import Source
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.detect.measure_labels import (
    identifier,
    known_labels,
    measure_field,
    measure_in_title,
    measures_named,
    read_label,
    states_measures,
)
from guestcast.sources.arrivals.detect.units import (
    MONEY,
    StatedUnit,
    as_unit,
    lists_units,
    unit_in,
    without_unit,
)
from guestcast.sources.arrivals.fields import MOST_LABELS, Field, combinations
from guestcast.sources.arrivals.layout import Case, Layout
from guestcast.sources.arrivals.read.joining import Cells
from guestcast.sources.arrivals.read.naming import UNNAMED, case_labels
from guestcast.vocabulary import REST, TOTAL
from guestcast.wording import listing

DEFAULT_MEASURE = "arrivals"
# Columns are a measure's parts if they add up to it this closely, or are this many and cover half of it.
SUM_TOLERANCE, MANY_PARTS = 0.02, 8
EXCEEDING_SHARE = 0.05  # of the months, in which a part may be larger than its whole by mistake
REPEATED_SHARE = 0.1  # of the figures; with more, two sheets or sections count different things


@dataclass
class _Stated:
    """A case, with what the file says of it."""

    case: Case
    table: int
    is_ratio: bool
    unit: StatedUnit


def find_measures(cells: Cells, ratios: list[str], layout: Layout, earlier: Layout, source: Source) -> None:
    """Fill in the layout's measures and each table's cases. `ratios` names each table's own ratio."""
    units = list(filter(lists_units, cells.fields))
    fields = [
        one for one in cells.fields if one not in units or len(one.labels) == 1 or one.is_among(layout.key)
    ]
    known = {} if source.measure else earlier.labels
    familiar = next((one for one in fields if any(one.labels) and set(one.labels) <= known.keys()), None)
    field = familiar or measure_field(fields)
    titles = [text for text, ratio in zip(cells.table.labels, ratios, strict=True) if not ratio]
    named = source.measure or _named_default(field, titles, earlier)
    default = named or earlier.measure or DEFAULT_MEASURE
    labels = {label: known[label] for label in (field.labels if field else ()) if label in known}
    if field and not familiar and (len(field.labels) > 1 or states_measures(field)):
        labels = _read_labels(field, replace(cells, fields=fields), default, source, layout.notes) | labels
        if not states_measures(field) and {name for name, _ in labels.values()} == {default}:
            labels = {}  # they are all series of one measure, and keep their whole names
    field = field or next(filter(_has_own_multipliers, fields), None)
    layout.measure_field, layout.unit_fields = field.title if field else None, [one.title for one in units]

    found, numbers = case_labels(cells, layout)
    stated = []
    for table, (label, *unit_labels) in found:
        measure, rest = labels.get(label, (default, label))
        case = Case([label, *unit_labels], ratios[table] or measure, rest)
        unit = StatedUnit()
        for text in unit_labels:
            unit = unit.over(as_unit(text) or StatedUnit(text))
        is_ratio = bool(ratios[table]) or (label in labels and read_label(label).is_ratio)
        own = unit_in(label)
        if rest and own.is_money and standard_name(measure) not in MONEY:  # Hong Kong SAR is no currency
            own = StatedUnit(multiplier=own.multiplier)
        stated.append(_Stated(case, table, is_ratio, unit.over(own)))
        cells.layouts[table].cases.append(case)
    # An only column's heading is a title too, unless the source's figures are stored with no multiplier.
    headings = [one.labels[0] for one in fields if one.axis == "columns" and len(one.labels) == 1]
    if {one.multiplier for one in earlier.measures.values()} == {1}:
        headings = []
    _add_units_of_titles(stated, ["\n".join([text, *headings]) for text in cells.table.labels])
    _split_by_unit(stated, unnamed=None if named or labels else default)
    layout.measures = _in_one_unit(stated, cells.records, numbers, earlier.measures, source.scale)
    if not source.measure:  # or else taking the setting out again would not undo it
        layout.labels, layout.measure = labels, min(layout.measures) if len(layout.measures) == 1 else None


def _has_own_multipliers(field: Field) -> bool:
    """Whether some series are in another multiple than the rest, as `Canada ('000)` is beside `Brazil`."""
    if len(field.labels) > MOST_LABELS or words.is_series_column(field.title):
        return False
    return len({unit_in(label).multiplier if "(" in label else None for label in field.labels}) > 1


def _named_default(field: Field | None, titles: list[str], earlier: Layout) -> str | None:
    """The measure of the figures whose labels name none, where the file says what it is."""
    only = None
    if field:
        named = measures_named(field) or {read_label(label).measure for label in field.labels} - {""}
        only = named.pop() if len(named) == 1 else None
        if only and field.axis == "columns":
            return only
    texts = {text for title in titles for text in title.splitlines()}
    titled = {measure_in_title(text) for text in texts} - {None}
    others = {standard_name(text) for text in texts if not measure_in_title(text)} - {None}
    # A source whose first loads have no layout keeps the name that they were stored under.
    return (
        earlier.settings.get("measure")
        or only
        or (titled.pop() if len(titled) == 1 and others <= titled else None)
    )


def _read_labels(
    field: Field, cells: Cells, default: str, source: Source, notes: list[str]
) -> dict[str, list[str]]:
    """Each label's measure, and what is left of it to name a series."""
    if field.title.lower() == "measure" and states_measures(field):
        return {label: [identifier(label) or default, ""] for label in field.labels}
    found = known_labels(field)
    unknown = [label for label in field.labels if label not in found]
    whole = next((label for label, (name, _) in found.items() if name == default), None)
    is_context = field.role == "heading" and not _repeats_series(cells)
    if source.measure or is_context or _are_parts(unknown, whole, field, cells.records):
        found |= {label: [default, label] for label in unknown}
    else:
        found |= _markets_beside_measures(unknown, field, cells)
        unknown = [label for label in unknown if label not in found]
        found |= {label: [identifier(without_unit(label)) or default, ""] for label in unknown}
        is_inferred = any(table.indicator_field for table in cells.layouts) and not measures_named(field)
        if any(unknown) and (
            is_inferred or (not words.INDICATOR(field.title) and len(measures_named(field)) == 1)
        ):
            notes.append(
                f"Taken as measures of their own: {listing(filter(None, unknown))}. If they are series of "
                f'{default}, add measure = "{default}".'
            )
    names_series_alone = all(len(one.labels) == 1 for one in cells.fields if one is not field)
    if names_series_alone and any(rest for _, rest in found.values()):  # `Arrivals` beside `Foreign arrivals`
        return {label: [measure, rest or UNNAMED] for label, (measure, rest) in found.items()}
    return found


def _markets_beside_measures(unknown: list[str], field: Field, cells: Cells) -> dict[str, list[str]]:
    """The countries among some labels as series of the table's own measure, as beside `Population`.

    Beside a flow, such as `Nights`, it is unknown whether they count that or something else.
    """
    measure = _named_default(None, cells.table.labels, Layout()) or DEFAULT_MEASURE
    has_flow = any(measure_named(name, {}).kind == "flow" for name in measures_named(field))
    if has_flow or measure in measures_named(field) or not _are_countries(unknown, field):
        return {}
    return {label: [measure, label] for label in unknown if territory(label) or (TOTAL | REST)(label)}


def _are_countries(labels: list[str], field: Field) -> bool:
    return not words.INDICATOR(field.title) and sum(bool(territory(one)) for one in labels) > len(labels) / 2


def _repeats_series(cells: Cells) -> bool:
    """Whether the same labels have different figures for a month under two sheets or sections."""
    series = combinations((field for field in cells.fields if field.role != "heading"), cells.count)
    figures = (
        cells.records[["month", "value"]].assign(series=series[cells.records.combination]).drop_duplicates()
    )
    return bool(figures.duplicated(["series", "month"]).mean() > REPEATED_SHARE)


def _are_parts(unknown: list[str], whole: str | None, field: Field, records: pd.DataFrame) -> bool:
    """Whether the figures show the `unknown` labels to be markets within the label `whole`."""
    if whole is None or not unknown or words.INDICATOR(field.title):
        return False
    figures = records.assign(label=field.texts[records.combination]).dropna(subset="value")
    sums = figures.pivot_table("value", "month", "label", "sum")
    if whole not in sums:
        return False
    parts, total = sums[sums.columns.intersection(unknown)], sums[whole]
    covered = (parts.sum(axis=1) / total).median()
    adds_up = abs(covered - 1) < SUM_TOLERANCE or (len(unknown) >= MANY_PARTS and covered > 0.5)
    is_within = parts.gt(total, axis=0).mean().max() < EXCEEDING_SHARE
    is_their_total = TOTAL(whole) and len(measures_named(field)) == 1 and standard_name(whole) not in MONEY
    are_main_markets = standard_name(whole) == DEFAULT_MEASURE and _are_countries(unknown, field)
    return bool(is_within and (adds_up or is_their_total or are_main_markets))


def _add_units_of_titles(stated: list[_Stated], titles: list[str]) -> None:
    """Over several measures, a title with a currency speaks of the money, and any other of the counts."""
    for table, text in enumerate(titles):
        own = [one for one in stated if one.table == table]
        is_only, units = len({one.case.measure for one in own}) == 1, list(map(unit_in, text.splitlines()))
        for one in own:
            is_money = one.unit.is_money or standard_name(one.case.measure) in MONEY
            for unit in units:
                if measure_named(one.case.measure, {}).kind == "ratio":
                    one.unit = one.unit.over(unit) if is_only else one.unit
                elif is_only or unit.is_money == is_money:
                    one.unit = one.unit.over(unit if is_money else StatedUnit(multiplier=unit.multiplier))


def _split_by_unit(stated: list[_Stated], unnamed: str | None) -> None:
    """Make one measure in two units two measures. The `unnamed` default is named after its unit."""
    units: dict[str, set[str | None]] = {}
    for one in stated:
        units.setdefault(one.case.measure, set()).add(one.unit.name)
    for one in stated:
        if not (unit := one.unit.name):
            continue
        name = measure = one.case.measure
        if measure == unnamed:
            name = "amount" if one.unit.is_money else standard_name(unit) or measure
        is_own = name in STANDARD_MEASURES and STANDARD_MEASURES[name].unit == unit
        one.case.measure = identifier(f"{name} {unit}") if len(units[measure]) > 1 and not is_own else name


def _in_one_unit(
    stated: list[_Stated], records: pd.DataFrame, numbers: np.ndarray, known: dict[str, Measure], scale: float
) -> dict[str, Measure]:
    """Return the measures, and give each case the factor that brings it to its measure's multiplier.

    That is the one which the source's earlier files stated, or else the smallest in this file.
    """
    measures = {}
    # Where the file itself says which measures are in thousands, `scale = 1000` means those.
    scaled = {one.case.measure for one in stated if one.unit.multiplier == scale}
    for name in dict.fromkeys(one.case.measure for one in stated):
        own = {number: one for number, one in enumerate(stated) if one.case.measure == name}
        unit = own[min(own)].unit.name
        is_ratio = unit == "percent" or any(one.is_ratio for one in own.values())
        # A publisher's `occupancy` has not the parts of a hotel's.
        new = Measure("ratio", None) if is_ratio else replace(measure_named(name, {}), parts=None)
        measure = known.get(name, new)
        measure = replace(measure, unit=unit) if unit and not measure.parts else measure
        size = scale if (name in scaled or not scaled) and measure.kind != "ratio" else 1
        multipliers = pd.Series({number: one.unit.multiplier for number, one in own.items()}, dtype=float)
        factors = multipliers.fillna(1)
        if multipliers.notna().any():
            multipliers = multipliers.fillna(_unstated_multiplier(multipliers, records, numbers))
            common = measure.multiplier if measure.multiplier != 1 == size else float(multipliers.min())
            factors, measure = multipliers / common, replace(measure, multiplier=common / size)
        for number, one in own.items():
            one.case.factor = float(factors[number] * size)
        measures[name] = measure
    return measures


def _unstated_multiplier(multipliers: pd.Series, records: pd.DataFrame, numbers: np.ndarray) -> float:
    """The multiplier of the cases that state none beside some "in thousands", by their figures' size."""
    if multipliers.notna().all():
        return 1
    stated, unstated = (
        records.value[np.isin(numbers, multipliers.index[among])[records.combination]].mean()
        for among in (multipliers.notna(), multipliers.isna())
    )
    return 1 if unstated > stated * np.sqrt(multipliers.min()) else float(multipliers.min())
