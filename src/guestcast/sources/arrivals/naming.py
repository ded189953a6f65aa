"""Naming series by the fewest labels that tell them apart, so that names outlast descriptions."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from guestcast.errors import RefusedFileError
from guestcast.settings.layout import Layout
from guestcast.sources.aliases import SEPARATOR
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.lines import Line, combinations
from guestcast.sources.arrivals.measuring import UNNAMED
from guestcast.sources.cells.headers import name_key
from guestcast.sources.cells.spellings import commonest_spellings

# A second figure for a month is a slip if it is this rare, and a new series if it lasts this long.
RARE_SHARE, LASTING_MONTHS = 1 / 8, 3
BULLETS_AND_FOOTNOTES = re.compile(
    r"^(?:[-–•·]+|\d+[.)]) (?=\D)"
    r"|(?<=\S)\s?(?:[*†‡]+|[¹²³⁰-⁹⁽⁾]+|\((?:\d|[a-z])\)|\[(?:note )?\w\]|(?<=\s)\d[)/]|(?<=[^\W\d])\d[)/]"
    r"|※\d?|（注\d?）)$"
)


@dataclass(frozen=True)
class Names:
    """The series' name for each combination of labels, and the lines that name and group the series."""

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
    measure: Line

    def count(self, lines: list[Line]) -> int:
        return int(self.series(lines).max()) + 1

    def series(self, lines: list[Line]) -> np.ndarray:
        return combinations([self.measure, *lines], len(self.measure.at))

    def merges_safely(self, lines: list[Line], fewer: list[Line], allow_repeats: bool) -> bool:
        """Whether fewer lines still give every figure a place of its own."""
        if self.count(fewer) == self.count(lines):
            return True
        before, after = (self._places(each, allow_repeats) for each in (lines, fewer))
        return before == after

    def clashes_rarely(self, lines: list[Line]) -> bool:
        """Whether these lines tell every series apart but for an odd month. A further line that settles those
        months, such as `entered by`, would hide two values for one figure behind two series."""
        series = self.series(lines)[self.combination]
        clashes = self._keys(lines).duplicated().to_numpy()
        months = np.unique(self.month[clashes])
        return len(months) < LASTING_MONTHS and bool(
            (np.bincount(series, clashes) <= RARE_SHARE * np.bincount(series)).all()
        )

    def _keys(self, lines: list[Line]) -> pd.Series:
        return pd.Series(self.series(lines)[self.combination] * (self.month.max() + 1) + self.month)

    def _places(self, lines: list[Line], as_clashes: bool) -> int:
        places = self._keys(lines)
        if not as_clashes:
            return places.nunique()
        values = pd.DataFrame({"place": places, "value": self.value}).dropna().drop_duplicates()
        return len(values) - values.place.nunique()


def name_series(lines: list[Line], measure: Line, records: pd.DataFrame, layout: Layout) -> Names:
    """Return each combination's series, given its labels in `lines` and its `measure`."""
    count = len(measure.at)
    dated = records[records.month >= 0]
    coverage = _Coverage(
        dated.combination.to_numpy(), dated.month.to_numpy(), dated.value.to_numpy(), measure
    )
    if len(dated):
        lines = _tidied(lines, coverage)
    key = (
        _stated_key(lines, layout)
        if layout.series_columns is not None
        else _smallest_key(lines, coverage)
        if len(dated)
        else lines
    )
    identity = combinations(key, count)
    latest = _latest_combinations(identity, coverage)
    others = [line for line in lines if not any(line is one for one in key)]
    current = [line.take(latest[identity]) for line in others]
    shown = [_readable(line, current) for line in key]
    series = _joined(shown, current, count)
    describing = [
        now for line, now in zip(others, current, strict=True) if _describes(line, now, identity, shown)
    ]
    used = {line.title for line in (*key, *shown, *describing)}
    unused = [
        line.title for line in others if line.title not in used and line.titled and len(line.labels) > 1
    ]
    order = {line.title: number for number, line in enumerate(lines)}
    dimensions = _dimensions(series, sorted([*describing, *shown], key=lambda line: order[line.title]))
    return Names(series, dimensions, [line.title for line in key], unused)


def _tidied(lines: list[Line], coverage: _Coverage) -> list[Line]:
    """`China (1)`, `CHINA` and `China` are one market, unless they have figures for the same month."""
    for number, line in enumerate(lines):
        bare = (
            line
            if words.is_series_column(line.title)
            else line.relabelled(lambda label: BULLETS_AND_FOOTNOTES.sub("", label))
        )
        spellings = commonest_spellings(pd.Series(bare.labels, dtype="str"), bare.at[coverage.combination])
        tidy = [*lines[:number], bare.renamed(spellings), *lines[number + 1 :]]
        if coverage.merges_safely(lines, tidy, allow_repeats=False):
            lines = tidy
    return lines


def _stated_key(lines: list[Line], layout: Layout) -> list[Line]:
    by_title = {name_key(line.title): line for line in lines}
    if absent := [name for name in layout.series_columns or () if name_key(name) not in by_title]:
        found = ", ".join(line.title for line in lines)
        raise RefusedFileError(f'it has no column "{absent[0]}". Choose series_columns from: {found}.')
    return [by_title[name_key(name)] for name in layout.series_columns or ()]


def _smallest_key(lines: list[Line], coverage: _Coverage) -> list[Line]:
    key = [line for line in lines if len(line.labels) > 1 or words.is_series_column(line.title)]

    def without(line: Line) -> list[Line]:
        return [one for one in key if one is not line]

    def is_spare(line: Line) -> bool:
        names_alone = line.role == "label" and not any(one.role != "heading" for one in without(line))
        if words.is_series_column(line.title) or (
            names_alone and (words.SERIES(line.title) or not line.titled)
        ):
            return False
        if coverage.merges_safely(key, without(line), allow_repeats=line.role == "heading"):
            return True
        refines = coverage.count([line]) == coverage.count(key)  # as towns do regions, however new they are
        return not names_alone and not refines and coverage.clashes_rarely(without(line))

    def dispensability(line: Line) -> tuple[object, ...]:
        """Headings go first, then numbers that are not called codes, then what leaves the fewest series."""
        place = next(number for number, one in enumerate(lines) if one is line)
        is_figure = line.role == "code" and not words.CODE(line.title)
        return (
            line.role == "heading",
            is_figure,
            -coverage.count(without(line)),
            _is_coded(line),
            not words.SERIES(line.title),
            -len(line.labels),
            not "".join(line.labels).isascii(),
            place if line.axis == "rows" else -place,
        )

    while spare := next(
        (line for line in sorted(key, key=dispensability, reverse=True) if is_spare(line)), None
    ):
        key = without(spare)
    return key or _lone_name(lines)


def _lone_name(lines: list[Line]) -> list[Line]:
    """What to call a table's only series."""
    constant = [line for line in lines if len(line.labels) == 1 and line.labels[0] and line.role != "heading"]
    named = [line for line in constant if words.SERIES(line.title) and not words.UNIT(line.title)]
    headed = [line for line in constant if not line.titled and not words.VALUE(line.labels[0])]
    only = [line for line in constant if line.axis == "rows"]
    return (named or (only if len(only) == 1 else []) or headed)[-1:]


def _is_coded(line: Line) -> bool:
    coded = sum(
        bool(re.fullmatch(r"[A-Z\d_.-]{0,3}|[A-Z\d_.-]*\d[A-Z\d_.-]*", label)) for label in line.labels
    )
    return line.role == "code" or words.CODE(line.title) or coded > 0.8 * len(line.labels)


def _latest_combinations(identity: np.ndarray, coverage: _Coverage) -> np.ndarray:
    last_month = np.full(len(identity), -1)
    np.maximum.at(last_month, coverage.combination, coverage.month)
    latest, order = np.zeros(identity.max() + 1, int), np.argsort(last_month, kind="stable")
    latest[identity[order]] = order
    return latest


def _matches(line: Line, other: Line) -> bool:
    return len(line.labels) == len(other.labels) == combinations([line, other], len(line.at)).max() + 1


def _readable(line: Line, others: list[Line]) -> Line:
    """A code tells series apart, and the latest name beside it is what people read."""
    if not _is_coded(line) or words.is_series_column(line.title) or len(line.labels) == 1:
        return line
    names = (one for one in others if one.role == "label" and all(one.labels) and not _is_coded(one))
    return next((one for one in names if _matches(line, one)), line)


def _joined(shown: list[Line], others: list[Line], count: int) -> np.ndarray:
    if not shown:
        return np.full(count, UNNAMED, object)
    # A heading over a part of the same name, as Asia over Asia, is said once.
    once = dict.fromkeys if any(line.role == "heading" for line in shown) else list
    labels = zip(*(line.texts for line in shown), strict=True)
    series = np.array([SEPARATOR.join(once(filter(None, parts))) for parts in labels], object)
    # A name merged over two header rows, or a `Total` over two label columns, stands in the outer one.
    # So does that of a region with no towns.
    for line in (line for line in reversed(others) if len(line.labels) > 1 and line.role != "code"):
        is_undivided = line.filled & ~np.isin(line.at, line.at[series != ""])
        stands_in = line.filled if line.axis == "columns" else line.where(words.TOTAL) | is_undivided
        series = np.where((series == "") & stands_in, line.texts, series)
    return series


def _describes(line: Line, now: Line, identity: np.ndarray, shown: list[Line]) -> bool:
    """Whether a line groups the series, as a region groups markets."""
    if line.role != "label" or len(now.labels) < 2 or any(_matches(now, one) for one in shown):
        return False
    changed = np.unique(identity[line.texts != now.texts])
    return len(changed) <= identity.max() / 2 and not words.UNIT(line.title)


def _dimensions(series: np.ndarray, lines: list[Line]) -> pd.DataFrame | None:
    distinct: list[Line] = []
    for line in lines:
        if not any(_matches(line, one) for one in distinct):
            distinct.append(replace(line, title="name") if words.is_series_column(line.title) else line)
    if len(distinct) < 2:
        return None
    table = pd.DataFrame({"series": series} | {line.title: line.texts for line in distinct}, dtype="str")
    return table[table.series != ""].drop_duplicates("series").reset_index(drop=True)
