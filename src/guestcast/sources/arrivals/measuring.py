"""The measure and the unit of each of a file's figures."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from guestcast.measures import STANDARD_MEASURES, Measure, measure_named, measures_in, standard_name
from guestcast.settings.layout import Layout
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.fields import Field, combinations
from guestcast.sources.arrivals.measure_labels import (
    identifier,
    known_labels,
    measure_field,
    measure_in_title,
    measures_named,
    read_label,
    states_measures,
)
from guestcast.sources.arrivals.units import StatedUnit, as_unit, lists_units, unit_in, without_unit
from guestcast.sources.remembered import Remembered
from guestcast.vocabulary import TOTAL
from guestcast.wording import listing

DEFAULT_MEASURE = "arrivals"
UNNAMED = "Total"
MONEY = ("spending", "revenue")
# Columns are a measure's parts if they add up to it this closely, or are this many and cover half of it.
SUM_TOLERANCE, MANY_PARTS = 0.02, 8
EXCEEDING_SHARE = 0.05  # of the months, in which a part may be larger than its whole by mistake
REPEATED_SHARE = 0.1  # of the figures; with more, two sheets or sections count different things


@dataclass(frozen=True)
class Measured:
    """A file's labels, split into measures and the fields that name series."""

    names: Field  # each combination's measure
    fields: list[Field]  # those left to name the series
    labels: dict[str, list[str]]  # for each label of the field of measures: its measure, and its series' name
    measures: dict[str, Measure]
    factors: np.ndarray  # what brings each combination's figures to its measure's unit


def split_measures(
    fields: list[Field],
    records: pd.DataFrame,
    titles: Field,
    layout: Layout,
    remembered: Remembered,
    notes: list[str],
) -> Measured:
    """Find each combination's measure and unit. `titles` has its table's titles, joined by line breaks."""
    unit_fields = [field for field in fields if lists_units(field)]
    naming = layout.series_columns
    fields = [one for one in fields if len(one.labels) == 1 or one.is_among(naming) or not lists_units(one)]
    earlier = {} if layout.measure else remembered.get("labels", {})
    familiar = next((one for one in fields if any(one.labels) and set(one.labels) <= earlier.keys()), None)
    field = familiar or measure_field(fields)
    table_ratios = _ratios_of_tables(records, len(titles.at))
    named = layout.measure or _named_default(
        field, titles.take(np.flatnonzero(table_ratios == "")), remembered
    )
    default = named or remembered.get("measure") or DEFAULT_MEASURE
    labels = {label: earlier[label] for label in (field.labels if field else ()) if label in earlier}
    if field and not familiar and (len(field.labels) > 1 or states_measures(field)):
        labels = _read_labels(field, fields, records, default, bool(layout.measure), notes) | labels
        if not states_measures(field) and {name for name, _ in labels.values()} == {default}:
            labels = {}  # they are all series of one measure, and keep their whole names
    names = Field.from_labels([default] * len(titles.at), "measure", "rows")
    if field and labels:
        names = field.relabelled(lambda label: labels[label][0])
        fields = [field.relabelled(lambda label: labels[label][1]) if one is field else one for one in fields]
    names = names.with_texts(np.where(table_ratios == "", names.texts, table_ratios))
    cases = _stated_units(names, field, unit_fields, titles)
    cases["name"] = _names_by_unit(cases, unnamed=None if named or labels else default)
    ratios = {name for label, (name, _) in labels.items() if read_label(label).is_ratio} | set(table_ratios)
    measures, factors = _in_one_unit(cases, records, ratios, measures_in(remembered), layout.scale)
    return Measured(names.with_texts(cases.name), fields, labels, measures, factors)


def _ratios_of_tables(records: pd.DataFrame, count: int) -> np.ndarray:
    """For each of `count` combinations, the ratio that its whole table holds, or ""."""
    ratios = np.full(count, "", object)
    if "ratio" in records:
        ratios[records.combination] = records.ratio
    return ratios


def _named_default(field: Field | None, titles: Field, remembered: Remembered) -> str | None:
    """The measure of the figures whose labels name none, where the file says what it is."""
    only = _only_measure(field)
    if only and field and field.axis == "columns":
        return only
    # A source whose first loads have no layout keeps the name that they were stored under.
    return remembered.get("settings", {}).get("measure") or only or _measure_in_titles(titles)


def _only_measure(field: Field | None) -> str | None:
    named = {read_label(label).measure for label in field.labels} - {""} if field else set()
    counts = measures_named(field) if field else set()
    return next((names.pop() for names in (counts, named) if len(names) == 1), None)


def _measure_in_titles(titles: Field) -> str | None:
    texts = {text for label in titles.labels for text in label.splitlines()}
    named = {measure_in_title(text) for text in texts} - {None}
    others = {standard_name(text) for text in texts if not measure_in_title(text)} - {None}
    return named.pop() if len(named) == 1 and others <= named else None


def _read_labels(
    field: Field, fields: list[Field], records: pd.DataFrame, default: str, is_stated: bool, notes: list[str]
) -> dict[str, list[str]]:
    """Each label's measure, and what is left of it to name a series."""
    if field.title.lower() == "measure" and states_measures(field):
        return {label: [identifier(label) or default, ""] for label in field.labels}
    found = known_labels(field)
    unknown = [label for label in field.labels if label not in found]
    whole = next((label for label, (name, _) in found.items() if name == default), None)
    is_context = field.role == "heading" and not _repeats_series(field, fields, records)
    if is_stated or is_context or _are_parts(unknown, whole, field, records):
        found |= {label: [default, label] for label in unknown}
    else:
        found |= {label: [identifier(without_unit(label)) or default, ""] for label in unknown}
        if any(unknown) and not words.INDICATOR(field.title) and len(measures_named(field)) == 1:
            notes.append(
                f"Taken as measures of their own: {listing(filter(None, unknown))}. If they are series of "
                f'{default}, add measure = "{default}".'
            )
    names_series_alone = all(len(one.labels) == 1 for one in fields if one is not field)
    if names_series_alone and any(rest for _, rest in found.values()):  # `Arrivals` beside `Foreign arrivals`
        return {label: [measure, rest or UNNAMED] for label, (measure, rest) in found.items()}
    return found


def _repeats_series(heading: Field, fields: list[Field], records: pd.DataFrame) -> bool:
    """Whether the same labels have different figures for a month under two of these sheets or sections."""
    series = combinations((field for field in fields if field.role != "heading"), len(heading.at))
    cells = records.assign(series=series[records.combination]).drop_duplicates(["series", "month", "value"])
    return bool(cells.duplicated(["series", "month"]).mean() > REPEATED_SHARE)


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
    return bool(is_within and (adds_up or is_their_total))


def _stated_units(names: Field, field: Field | None, unit_fields: list[Field], titles: Field) -> pd.DataFrame:
    """For each combination: its `measure`, and the Unit that its field of units, label or titles state."""
    stating = [names, titles, *unit_fields, *([field] if field else [])]
    cases = combinations(stating, len(names.at))
    measures_under = pd.Series(names.at).groupby(titles.at).nunique()
    units = []
    for place in np.unique(cases, return_index=True)[1]:
        measure, title, *texts = (one.labels[one.at[place]] for one in stating)
        unit = StatedUnit()
        for text in texts[: len(unit_fields)]:
            unit = unit.over(as_unit(text) or StatedUnit(text))
        for text in texts[len(unit_fields) :]:
            unit = unit.over(unit_in(text))
        is_money = unit.is_money or standard_name(measure) in MONEY
        for stated in map(unit_in, title.splitlines()):
            # Over several measures, a title with a currency speaks of the money, and any other of counts.
            is_only = measures_under[titles.at[place]] == 1
            if measure_named(measure, {}).kind == "ratio":
                unit = unit.over(stated) if is_only else unit
            elif is_only or stated.is_money == is_money:
                unit = unit.over(stated if is_money else StatedUnit(multiplier=stated.multiplier))
        units.append((measure, *unit))
    table = pd.DataFrame(units, columns=["measure", "unit", "multiplier", "is_money"], dtype=object)
    return table.take(cases).reset_index(drop=True)


def _names_by_unit(cases: pd.DataFrame, unnamed: str | None) -> list[str]:
    """Each combination's measure, split by unit. The `unnamed` default is named after its unit."""
    pairs = list(zip(cases.measure, cases.unit, cases.is_money, strict=True))
    units = cases.groupby("measure").unit.nunique(dropna=False)
    names = {}
    for measure, unit, is_money in set(pairs):
        if unit and measure == unnamed:
            name = "amount" if is_money else standard_name(unit) or measure
        else:
            name = measure
        is_own = name in STANDARD_MEASURES and STANDARD_MEASURES[name].unit == unit
        names[measure, unit, is_money] = (
            identifier(f"{name} {unit}") if unit and units[measure] > 1 and not is_own else name
        )
    return [names[pair] for pair in pairs]


def _in_one_unit(
    cases: pd.DataFrame, records: pd.DataFrame, ratios: set[str], known: dict[str, Measure], scale: float
) -> tuple[dict[str, Measure], np.ndarray]:
    """Return the measures, and what brings each combination's figures to its measure's multiplier.

    That is the one which the source's earlier files stated, or else the smallest in this file.
    """
    measures, factors = {}, np.ones(len(cases))
    # Where the file itself says which measures are in thousands, `scale = 1000` means those.
    scaled = set(cases.name[cases.multiplier == scale]) or set(cases.name)
    for name in cases.name.unique():
        own = cases[cases.name == name]
        unit, multipliers = own.unit.iloc[0], own.multiplier.astype(float)
        measure = known.get(name) or _new_measure(name, name in ratios or unit == "percent")
        if unit and not measure.parts:
            measure = replace(measure, unit=unit)
        size = scale if name in scaled and measure.kind != "ratio" else 1
        if multipliers.notna().any():
            multipliers = multipliers.fillna(_unstated_multiplier(multipliers, records))
            common = measure.multiplier if measure.multiplier != 1 == size else float(multipliers.min())
            factors[own.index] = multipliers / common
            measure = replace(measure, multiplier=common / size)
        factors[own.index] *= size
        measures[name] = measure
    return measures, factors


def _new_measure(name: str, is_ratio: bool) -> Measure:
    """The measure that a name suggests, without parts: a publisher's `occupancy` is not a hotel's."""
    return Measure("ratio", None) if is_ratio else replace(measure_named(name, {}), parts=None)


def _unstated_multiplier(multipliers: pd.Series, records: pd.DataFrame) -> float:
    """The multiplier of the tables that state none beside some "in thousands", by their figures' size."""
    if multipliers.notna().all():
        return 1
    stated, unstated = (
        records.value[records.combination.isin(multipliers.index[among])].mean()
        for among in (multipliers.notna(), multipliers.isna())
    )
    return 1 if unstated > stated * np.sqrt(multipliers.min()) else float(multipliers.min())
