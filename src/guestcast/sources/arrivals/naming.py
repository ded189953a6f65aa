"""Naming series by the fewest labels that tell them apart, so that names outlast descriptions."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from guestcast.errors import RefusedFileError
from guestcast.settings.layout import Layout
from guestcast.sources.aliases import SEPARATOR
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.fields import Field, combinations
from guestcast.sources.arrivals.measuring import UNNAMED
from guestcast.sources.cells.headers import name_key
from guestcast.sources.cells.spellings import commonest_spellings

# A second figure for a month is a slip if it is this rare, and a new series if it lasts this long.
RARE_SHARE, LASTING_MONTHS = 1 / 8, 3
CODED_SHARE = 0.8  # of its labels, for a field of codes
BULLETS_AND_FOOTNOTES = re.compile(
    r"^(?:[-–•·]+|\d+[.)]) (?=\D)"
    r"|(?<=\S)\s?(?:[*†‡]+|[¹²³⁰-⁹⁽⁾]+|\((?:\d|[a-z])\)|\[(?:note )?\w\]|(?<=\s)\d[)/]|(?<=[^\W\d])\d[)/]"
    r"|※\d?|（注\d?）)$"
)


@dataclass(frozen=True)
class Names:
    """The series' name for each combination of labels, and the fields that name and group the series."""

    series: np.ndarray
    dimensions: pd.DataFrame | None
    key_titles: list[str]
    unused_titles: list[str]


@dataclass(frozen=True)
class _Coverage:
    """Which combination has a figure in which month."""

    combination: np.ndarray
    month: np.ndarray
    value: np.ndarray
    measure: Field

    def count(self, fields: list[Field]) -> int:
        return int(self.series(fields).max()) + 1

    def series(self, fields: list[Field]) -> np.ndarray:
        return combinations([self.measure, *fields], len(self.measure.at))

    def merges_safely(self, fields: list[Field], fewer: list[Field], allow_repeats: bool) -> bool:
        """Whether fewer fields still give every figure a place of its own."""
        if self.count(fewer) == self.count(fields):
            return True
        before, after = (self._places(each, allow_repeats) for each in (fields, fewer))
        return before == after

    def clashes_rarely(self, fields: list[Field]) -> bool:
        """Whether these fields tell every series apart but for an odd month.

        A field that settles such months, as `entered by` may, would hide a duplicate behind two series.
        """
        series = self.series(fields)[self.combination]
        clashes = self._keys(fields).duplicated().to_numpy()
        months = np.unique(self.month[clashes])
        return len(months) < LASTING_MONTHS and bool(
            (np.bincount(series, clashes) <= RARE_SHARE * np.bincount(series)).all()
        )

    def _keys(self, fields: list[Field]) -> pd.Series:
        return pd.Series(self.series(fields)[self.combination] * (self.month.max() + 1) + self.month)

    def _places(self, fields: list[Field], as_clashes: bool) -> int:
        places = self._keys(fields)
        if not as_clashes:
            return places.nunique()
        values = pd.DataFrame({"place": places, "value": self.value}).dropna().drop_duplicates()
        return len(values) - values.place.nunique()


def name_series(fields: list[Field], measure: Field, records: pd.DataFrame, layout: Layout) -> Names:
    """Return each combination's series, given its labels in `fields` and its `measure`."""
    count = len(measure.at)
    dated = records[records.month >= 0]
    coverage = _Coverage(
        dated.combination.to_numpy(), dated.month.to_numpy(), dated.value.to_numpy(), measure
    )
    if len(dated):
        fields = _tidied(fields, coverage)
    if layout.series_columns is not None:
        key = _stated_key(fields, layout)
    else:
        key = _smallest_key(fields, coverage) if len(dated) else fields
    identity = combinations(key, count)
    latest = _latest_combinations(identity, coverage)
    others = [field for field in fields if not any(field is one for one in key)]
    current = [field.take(latest[identity]) for field in others]
    shown = [_readable(field, current) for field in key]
    series = _joined(shown, current, count)
    describing = [
        now for field, now in zip(others, current, strict=True) if _describes(field, now, identity, shown)
    ]
    used = {field.title for field in (*key, *shown, *describing)}
    unused = [
        field.title for field in others if field.title not in used and field.titled and len(field.labels) > 1
    ]
    order = {field.title: number for number, field in enumerate(fields)}
    dimensions = _dimensions(series, sorted([*describing, *shown], key=lambda field: order[field.title]))
    return Names(series, dimensions, [field.title for field in key], unused)


def _tidied(fields: list[Field], coverage: _Coverage) -> list[Field]:
    """The fields with `China (1)`, `CHINA` and `China` as one label, unless they share a month."""
    for number, field in enumerate(fields):
        bare = (
            field
            if words.is_series_column(field.title)
            else field.relabelled(lambda label: BULLETS_AND_FOOTNOTES.sub("", label))
        )
        spellings = commonest_spellings(pd.Series(bare.labels, dtype="str"), bare.at[coverage.combination])
        tidy = [*fields[:number], bare.renamed(spellings), *fields[number + 1 :]]
        if coverage.merges_safely(fields, tidy, allow_repeats=False):
            fields = tidy
    return fields


def _stated_key(fields: list[Field], layout: Layout) -> list[Field]:
    by_title = {name_key(field.title): field for field in fields}
    if absent := [name for name in layout.series_columns or () if name_key(name) not in by_title]:
        found = ", ".join(field.title for field in fields)
        raise RefusedFileError(f'it has no column "{absent[0]}". Choose series_columns from: {found}.')
    return [by_title[name_key(name)] for name in layout.series_columns or ()]


def _smallest_key(fields: list[Field], coverage: _Coverage) -> list[Field]:
    key = [field for field in fields if len(field.labels) > 1 or words.is_series_column(field.title)]

    def without(field: Field) -> list[Field]:
        return [one for one in key if one is not field]

    def is_spare(field: Field) -> bool:
        names_alone = field.role == "label" and not any(one.role != "heading" for one in without(field))
        lists_names = words.SERIES(field.title) or not field.titled
        if words.is_series_column(field.title) or (names_alone and lists_names):
            return False
        if coverage.merges_safely(key, without(field), allow_repeats=field.role == "heading"):
            return True
        refines = coverage.count([field]) == coverage.count(key)  # as towns do regions, however new they are
        return not names_alone and not refines and coverage.clashes_rarely(without(field))

    def dispensability(field: Field) -> tuple[object, ...]:
        """Headings go first, then numbers that are not called codes, then what leaves the fewest series."""
        place = next(number for number, one in enumerate(fields) if one is field)
        is_figure = field.role == "code" and not words.CODE(field.title)
        return (
            field.role == "heading",
            is_figure,
            -coverage.count(without(field)),
            _is_coded(field),
            not words.SERIES(field.title),
            -len(field.labels),
            not "".join(field.labels).isascii(),
            place if field.axis == "rows" else -place,
        )

    while spare := next(
        (field for field in sorted(key, key=dispensability, reverse=True) if is_spare(field)), None
    ):
        key = without(spare)
    return key or _lone_name(fields)


def _lone_name(fields: list[Field]) -> list[Field]:
    """What to call a table's only series."""
    constant = [one for one in fields if len(one.labels) == 1 and one.labels[0] and one.role != "heading"]
    named = [field for field in constant if words.SERIES(field.title) and not words.UNIT(field.title)]
    headed = [field for field in constant if not field.titled and not words.VALUE(field.labels[0])]
    only = [field for field in constant if field.axis == "rows"]
    return (named or (only if len(only) == 1 else []) or headed)[-1:]


def _is_coded(field: Field) -> bool:
    coded = sum(
        bool(re.fullmatch(r"[A-Z\d_.-]{0,3}|[A-Z\d_.-]*\d[A-Z\d_.-]*", label)) for label in field.labels
    )
    return field.role == "code" or words.CODE(field.title) or coded > CODED_SHARE * len(field.labels)


def _latest_combinations(identity: np.ndarray, coverage: _Coverage) -> np.ndarray:
    last_month = np.full(len(identity), -1)
    np.maximum.at(last_month, coverage.combination, coverage.month)
    latest, order = np.zeros(identity.max() + 1, int), np.argsort(last_month, kind="stable")
    latest[identity[order]] = order
    return latest


def _matches(field: Field, other: Field) -> bool:
    return len(field.labels) == len(other.labels) == combinations([field, other], len(field.at)).max() + 1


def _readable(field: Field, others: list[Field]) -> Field:
    """The field of names that goes with a field of codes, or else the field itself."""
    if not _is_coded(field) or words.is_series_column(field.title) or len(field.labels) == 1:
        return field
    names = (one for one in others if one.role == "label" and all(one.labels) and not _is_coded(one))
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
    for field in (field for field in reversed(others) if len(field.labels) > 1 and field.role != "code"):
        is_undivided = field.filled & ~np.isin(field.at, field.at[series != ""])
        stands_in = field.filled if field.axis == "columns" else field.where(words.TOTAL) | is_undivided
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
