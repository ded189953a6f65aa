"""The stage of release, the measure and the series that each combination of labels stands for."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from guestcast.errors import RefusedFileError
from guestcast.sources.aliases import SEPARATOR
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.fields import Field, combinations, examples
from guestcast.sources.arrivals.layout import PROVISIONAL, UNSTATED, Layout, MisfitError
from guestcast.sources.arrivals.read.joining import Cells
from guestcast.sources.cells.headers import name_key
from guestcast.sources.cells.spellings import commonest_spellings
from guestcast.wording import listing

UNNAMED = "Total"
CODED_SHARE = 0.8  # of its labels, for a field of codes
BULLETS_AND_FOOTNOTES = re.compile(
    r"^(?:[-–•·]+|\d+[.)]) (?=\D)"
    r"|(?<=\S)\s?(?:[*†‡]+|[¹²³⁰-⁹⁽⁾]+|\((?:\d|[a-z])\)|\[(?:note )?\w\]|(?<=\s)\d[)/]|(?<=[^\W\d])\d[)/]"
    r"|※\d?|（注\d?）)$"
)


def with_stages(cells: Cells, layout: Layout) -> Cells:
    """Return the cells with each record's `stage`, and labels without their words for one."""
    stages, fields = np.full(cells.count, UNSTATED, np.int8), []
    for field in cells.fields:
        if staged := layout.stages.get(field.title):
            own, rests = zip(*(staged.get(label, (UNSTATED, label)) for label in field.labels), strict=True)
            stages = np.where(field.has(staged), np.array(own, np.int8)[field.at], stages)
        fields.append(field.renamed(rests) if staged else field)
    records = cells.records.assign(stage=stages[cells.records.combination])
    if layout.stages:
        records["flag"] = records.flag.mask(records.flag.isna() & (records.stage == PROVISIONAL), "p")
    return replace(cells, fields=fields, records=records)


def case_labels(cells: Cells, layout: Layout) -> tuple[list[tuple[int, list[str]]], np.ndarray]:
    """Return each distinct table with its labels for measure and units, and each combination's among them."""
    blank = Field("", "rows", [""], np.zeros(cells.count, int))
    by_title: dict[str | None, Field] = {field.title: field for field in cells.fields}
    stating = [by_title.get(title, blank) for title in (layout.measure_field, *layout.unit_fields)]
    numbers = combinations([cells.table, *stating], cells.count)
    return [
        (int(cells.table.at[place]), [field.labels[field.at[place]] for field in stating])
        for place in examples(numbers)
    ], numbers


def with_measures(cells: Cells, layout: Layout) -> tuple[Cells, Field]:
    """Return the cells in their measures' units with only the labels that name series, and their measures."""
    known = {
        (number, *case.labels): case for number, table in enumerate(cells.layouts) for case in table.cases
    }
    found, numbers = case_labels(cells, layout)
    if any((table, *labels) not in known for table, labels in found):
        raise MisfitError("it has a new measure or unit.")
    cases = [known[table, *labels] for table, labels in found]
    factors = np.array([case.factor for case in cases])[numbers]
    records = cells.records
    if (factors != 1).any():
        records = records.assign(value=records.value * factors[records.combination])
    fields = [
        field.with_texts(case.rest for case in cases).take(numbers)
        if field.title == layout.measure_field
        else field
        for field in cells.fields
        if field.title not in layout.unit_fields or len(field.labels) == 1 or field.is_among(layout.key)
    ]
    measure = Field.from_labels((case.measure for case in cases), "measure", "rows").take(numbers)
    return replace(cells, fields=fields, records=records), measure


class Coverage:
    """Which combination has a figure in which month, to tell whether some fields keep the figures apart."""

    def __init__(self, records: pd.DataFrame, measure: Field) -> None:
        dated = records.month.to_numpy() >= 0
        self.combination, self.month, self.value = (
            records[name].to_numpy()[dated] for name in ("combination", "month", "value")
        )
        self.measure = measure

    def series(self, fields: list[Field]) -> np.ndarray:
        return combinations([self.measure, *fields], len(self.measure.at))

    def count(self, fields: list[Field]) -> int:
        return int(self.series(fields).max()) + 1

    def places(self, fields: list[Field]) -> pd.Series:
        """Return a number for each figure's series and month."""
        return pd.Series(self.series(fields)[self.combination] * (self.month.max(initial=0) + 1) + self.month)

    def merges_safely(self, fields: list[Field], fewer: list[Field], allow_repeats: bool = False) -> bool:
        """Whether `fewer` still give every figure a place of its own, or one with an equal figure."""

        def shared(places: pd.Series) -> int:
            if not allow_repeats:
                return len(places) - places.nunique()
            values = pd.DataFrame({"place": places, "value": self.value}).dropna().drop_duplicates()
            return len(values) - values.place.nunique()

        if self.count(fewer) == self.count(fields):
            return True
        return shared(self.places(fields)) == shared(self.places(fewer))

    def tidied(self, fields: list[Field]) -> list[Field]:
        """Return the fields with `China (1)`, `CHINA` and `China` as one label, unless they share a month."""
        for number, field in enumerate(fields):
            is_plain = words.is_series_column(field.title)
            bare = field if is_plain else field.relabelled(lambda label: BULLETS_AND_FOOTNOTES.sub("", label))
            spellings = commonest_spellings(pd.Series(bare.labels, dtype="str"), bare.at[self.combination])
            tidy = [*fields[:number], bare.renamed(spellings), *fields[number + 1 :]]
            fields = tidy if self.merges_safely(fields, tidy) else fields
        return fields

    def latest(self, identity: np.ndarray) -> np.ndarray:
        """Return for each combination the one that has the latest month among those of its `identity`."""
        last_month = np.full(len(identity), -1)
        np.maximum.at(last_month, self.combination, self.month)
        latest, order = np.zeros(identity.max() + 1, int), np.argsort(last_month, kind="stable")
        latest[identity[order]] = order
        return latest[identity]


@dataclass(frozen=True)
class Names:
    """The series' name for each combination of labels, and the fields that group the series."""

    series: np.ndarray
    dimensions: pd.DataFrame | None = None
    notes: tuple[str, ...] = ()


def key_fields(fields: list[Field], titles: list[str]) -> list[Field]:
    """Return the fields with these titles, which name the series."""
    by_title = {name_key(field.title): field for field in fields}
    if absent := [title for title in titles if name_key(title) not in by_title]:
        found = ", ".join(field.title for field in fields)
        raise RefusedFileError(f'it has no column "{absent[0]}". Choose series_columns from: {found}.')
    return [by_title[name_key(title)] for title in titles]


def name_series(cells: Cells, measure: Field, layout: Layout) -> Names:
    """Return each combination's series. Its key tells it apart, and its latest other labels describe it."""
    coverage = Coverage(cells.records, measure)
    fields = coverage.tidied(cells.fields)
    key = key_fields(fields, layout.key)
    identity = combinations(key, cells.count)
    others = [field for field in fields if field not in key]
    latest = coverage.latest(identity) if others else identity
    current = [field.take(latest) for field in others]
    shown = [_readable(field, current) for field in key]
    series = _joined(shown, current, cells.count)
    describing = [
        now for field, now in zip(others, current, strict=True) if _describes(field, now, identity, shown)
    ]
    used = {field.title for field in (*shown, *describing)}
    unused = [one.title for one in others if one.title not in used and one.titled and len(one.labels) > 1]
    order = [field.title for field in fields]
    dimensions = _dimensions(
        series, sorted([*describing, *shown], key=lambda field: order.index(field.title))
    )
    notes = (f"Not needed to tell the series apart: {listing(unused)}.",) if unused else ()
    return Names(series, dimensions, notes)


def is_coded(field: Field) -> bool:
    """Whether a field holds codes, such as `JP` or `101`, and not names."""
    coded = sum(
        bool(re.fullmatch(r"[A-Z\d_.-]{0,3}|[A-Z\d_.-]*\d[A-Z\d_.-]*", label)) for label in field.labels
    )
    return field.role == "code" or words.CODE(field.title) or coded > CODED_SHARE * len(field.labels)


def _matches(field: Field, other: Field) -> bool:
    return len(field.labels) == len(other.labels) == combinations([field, other], len(field.at)).max() + 1


def _readable(field: Field, others: list[Field]) -> Field:
    """The field of names that goes with a field of codes, or else the field itself."""
    if not is_coded(field) or words.is_series_column(field.title) or len(field.labels) == 1:
        return field
    names = (one for one in others if one.role == "label" and all(one.labels) and not is_coded(one))
    return next((one for one in names if _matches(field, one)), field)


def _joined(shown: list[Field], others: list[Field], count: int) -> np.ndarray:
    if not shown:
        return np.full(count, UNNAMED, object)
    # A heading over a part of the same name, as Asia over Asia, is said once.
    once = dict.fromkeys if any(field.role == "heading" for field in shown) else list
    labels = zip(*(field.texts for field in shown), strict=True)
    series = np.array([SEPARATOR.join(once(filter(None, parts))) for parts in labels], object)
    # A name merged over two header rows, or a `Total` over two label columns, stands in the outer one.
    # So does that of a region with no towns.
    for field in (field for field in reversed(others) if field.role != "code"):
        stands_in = field.where(words.TOTAL)
        if len(field.labels) > 1:
            stands_in |= field.filled & (
                (field.axis == "columns") | ~np.isin(field.at, field.at[series != ""])
            )
        series = np.where((series == "") & stands_in, field.texts, series)
    return series


def _describes(field: Field, now: Field, identity: np.ndarray, shown: list[Field]) -> bool:
    """Whether a field groups the series, as a region groups markets."""
    if field.role != "label" or len(now.labels) < 2 or any(_matches(now, one) for one in shown):
        return False
    changed = np.unique(identity[field.texts != now.texts])
    return len(changed) <= identity.max() / 2 and not words.UNIT(field.title)


def _dimensions(series: np.ndarray, fields: list[Field]) -> pd.DataFrame | None:
    distinct: list[Field] = []
    for field in fields:
        if not any(_matches(field, one) for one in distinct):
            distinct.append(replace(field, title="name") if words.is_series_column(field.title) else field)
    if len(distinct) < 2:
        return None
    table = pd.DataFrame({"series": series} | {field.title: field.texts for field in distinct}, dtype="str")
    return table[table.series != ""].drop_duplicates("series").reset_index(drop=True)
