"""Several tables as one: a sheet for each year, a block for each market."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.fields import Field, combinations, with_own_titles
from guestcast.sources.arrivals.layout import TableLayout
from guestcast.sources.arrivals.read.records import Figures, File
from guestcast.sources.arrivals.read.tables import Table
from guestcast.sources.cells.periods import read_periods
from guestcast.sources.release_dates import undated_name


@dataclass(frozen=True)
class Cells:
    """All of a file's figures. Each field has a label for every `combination` in the records."""

    fields: list[Field]
    records: pd.DataFrame
    layouts: list[TableLayout]
    table: Field  # each combination's table, labelled with its titles on separate lines

    @property
    def count(self) -> int:
        """The number of combinations."""
        return len(self.table.at)


def join_tables(file: File, tables: list[Figures]) -> Cells:
    """Return the figures of a file's tables under one set of fields."""
    grids = [figures.selection.sheet.grid for figures in tables]
    records = pd.concat([figures.records for figures in tables], ignore_index=True)
    of_record = np.repeat(np.arange(len(tables)), [len(figures.records) for figures in tables])
    records["sheet"] = pd.Categorical([grid.sheet for grid in grids]).take(of_record)
    sizes = [int(figures.records.combination.max()) + 1 for figures in tables]
    titles = [
        "\n".join(
            [*table.titles, table.sheet.grid.title, table.sheet.grid.sheet, *_unit_below(table, tables)]
        )
        for table in (figures.selection.table for figures in tables)
    ]
    fields, of_combination = tables[0].fields, np.repeat(np.arange(len(tables)), sizes)
    if len(tables) > 1:
        fields = _stacked(_named_alike(tables, sizes), sizes)
        order = _reading_order(fields, sizes)
        records["combination"] = np.argsort(order)[
            records.combination + (np.cumsum(sizes) - sizes)[of_record]
        ]
        fields, of_combination = [field.take(order) for field in fields], of_combination[order]
    if "file" in (file.source.series_columns or ()) and not any(field.is_among(["file"]) for field in fields):
        fields = [*fields, Field.from_labels([undated_name(file.name)] * sum(sizes), "file", "rows")]
    return Cells(
        fields,
        records,
        [figures.layout for figures in tables],
        Field("table", "rows", titles, of_combination),
    )


def _unit_below(table: Table, tables: list[Figures]) -> list[str]:
    """The notes on a unit below the last table of its sheet. Those between two tables are the next one's."""
    on_sheet = [one.selection.table for one in tables if one.layout.sheet == table.layout.sheet]
    return list(filter(words.UNIT_NOTE, on_sheet[-1].footnotes))


def _named_alike(tables: list[Figures], sizes: list[int]) -> list[list[Field]]:
    """Each table's fields under the largest one's titles, and its sheet and title, which may name series."""
    model = tables[int(np.argmax(sizes))].fields
    labels = [field for field in model if field.role == "label"]
    context = {
        "sheet": [figures.selection.sheet.grid.sheet for figures in tables],
        "title": [figures.selection.table.caption for figures in tables],
    }
    names = {title: _names_in(texts) for title, texts in context.items()}
    result = []
    for number, (figures, size) in enumerate(zip(tables, sizes, strict=True)):
        own = _titled_like(figures.fields, model)
        if labels and all(field.role == "heading" for field in own):  # it names no series, so its sheet does
            name = context["sheet"][number] or context["title"][number]
            own = [Field.from_labels([name] * size, labels[-1].title, labels[-1].axis)]
        outer = [
            Field.from_labels([names[title][number]] * size, title, "rows", "heading") for title in names
        ]
        result.append(with_own_titles([*outer, *own]))
    return result


def _names_in(texts: list[str]) -> list[str]:
    """The tables' titles or sheets without their years and months. One such as `Sheet2` names nothing.

    `BRE` and `MAR` are months in some language, but among places they are places.
    """
    periods = [read_periods([text])[0] for text in texts]
    names = [
        re.sub(r"[\s_,:(-]*(?<!\d)(?:19|20)\d\d(?:[-/]\d+)?年?\)?", "", one).strip(" _-,:") for one in texts
    ]
    names = ["" if words.NO_NAME(name) else name for name in names]
    are_months = [bool(period.month and not period.rest) for period in periods]
    among_months = sum(are_months) > sum(map(bool, names)) / 2
    return [
        "" if is_month and (period.year or among_months) else name
        for name, period, is_month in zip(names, periods, are_months, strict=True)
    ]


def _titled_like(fields: list[Field], model: list[Field]) -> list[Field]:
    """The fields with the `model`'s titles, by position: one year's `Country` is another's `Residence`."""
    own, theirs = ([field for field in each if field.role != "heading"] for each in (fields, model))
    if len(own) != len(theirs) or {field.title for field in own} == {field.title for field in theirs}:
        return fields
    titles = {id(field): other.title for field, other in zip(own, theirs, strict=True)}
    return [replace(field, title=titles.get(id(field), field.title)) for field in fields]


def _stacked(tables: list[list[Field]], sizes: list[int]) -> list[Field]:
    by_title = [{field.title: field for field in fields} for fields in tables]
    examples = {field.title: field for fields in sorted(tables, key=len, reverse=True) for field in fields}
    stacked = []
    for title, example in examples.items():
        texts = np.concatenate(
            [
                fields[title].texts if title in fields else np.full(size, "", object)
                for fields, size in zip(by_title, sizes, strict=True)
            ]
        )
        stacked.append(example.with_texts(texts))
    return stacked


def _reading_order(fields: list[Field], sizes: list[int]) -> np.ndarray:
    """The fullest table's order, with each market that it lacks after the one that it follows elsewhere."""
    names = np.split(
        combinations([field for field in fields if field.role != "heading"], sum(sizes)),
        np.cumsum(sizes)[:-1],
    )
    rank: dict[int, tuple[int, ...]] = {}
    for table in sorted(names, key=len, reverse=True):
        anchor: tuple[int, ...] = (len(rank),) if rank.keys().isdisjoint(table) else (-1,)
        for name in table:
            if name in rank:
                anchor = rank[name][:1]
            else:
                rank[name] = (*anchor, len(rank)) if len(rank) >= max(sizes) else (len(rank),)
    everyone = np.concatenate(names)
    return np.array(sorted(range(len(everyone)), key=lambda place: rank[everyone[place]]))
