"""Several tables as one: a sheet for each year, a block for each market."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.fields import Field, combinations
from guestcast.sources.arrivals.figures import Figures
from guestcast.sources.cells.periods import read_periods


def join_tables(tables: list[Figures]) -> tuple[list[Field], pd.DataFrame, Field]:
    """Return the tables' fields, with a label for each combination; the records; and each one's titles."""
    sheets = pd.Categorical([figures.table.sheet.grid.sheet for figures in tables])
    records = pd.concat([figures.records for figures in tables], ignore_index=True)
    of_table = np.repeat(np.arange(len(tables)), [len(figures.records) for figures in tables])
    records["sheet"] = sheets.take(of_table)
    sizes = [int(figures.records.combination.max()) + 1 for figures in tables]
    texts = ("\n".join(_titles(figures)) for figures in tables)
    titles = Field.from_labels(texts, "titles", "rows").take(np.repeat(np.arange(len(tables)), sizes))
    records["ratio"] = pd.Categorical([figures.ratio for figures in tables]).take(of_table)
    if len(tables) == 1:
        return _with_own_titles(tables[0].fields), records, titles
    model = max(tables, key=lambda figures: figures.records.combination.max()).fields
    fields = _stacked(
        [
            _with_own_titles([*_context(figures, size), *_named_like(figures, size, model)])
            for figures, size in zip(tables, sizes, strict=True)
        ],
        sizes,
    )
    order = _reading_order(fields, sizes)
    records["combination"] = np.argsort(order)[records.combination + (np.cumsum(sizes) - sizes)[of_table]]
    return [field.take(order) for field in fields], records, titles.take(order)


def _titles(figures: Figures) -> list[str]:
    grid = figures.table.sheet.grid
    return [*figures.table.titles, grid.title, grid.sheet]


def _with_own_titles(fields: list[Field]) -> list[Field]:
    titles = pd.Series([field.title for field in fields], dtype="str")
    return [
        replace(field, title=f"{field.title} ({count + 1})") if count else field
        for field, count in zip(fields, titles.groupby(titles).cumcount(), strict=True)
    ]


def _context(figures: Figures, size: int) -> list[Field]:
    """The sheet's name and the table's title as fields, since they may name its series."""
    texts = {"sheet": figures.table.sheet.grid.sheet, "title": next(iter(figures.table.captions), "")}
    return [
        Field.from_labels([_name_in(text)] * size, title, "rows", "heading") for title, text in texts.items()
    ]


def _name_in(text: str) -> str:
    """A title without its year or month, or "" if it is one such as `Sheet2`, which names nothing."""
    (period,) = read_periods([text])
    name = re.sub(r"[\s_,:(-]*(?<!\d)(?:19|20)\d\d(?:[-/]\d+)?年?\)?", "", text).strip(" _-,:")
    return "" if (period.month and not period.rest) or words.NO_NAME(name) else name


def _named_like(figures: Figures, size: int, model: list[Field]) -> list[Field]:
    """A table's fields, titled as the `model`'s. One that names no series takes the name of its sheet."""
    labels = [field for field in model if field.role == "label"]
    if labels and all(field.role == "heading" for field in figures.fields):
        name = figures.table.sheet.grid.sheet or next(iter(figures.table.captions), "")
        return [Field.from_labels([name] * size, labels[-1].title, labels[-1].axis)]
    return _titled_like(figures.fields, model)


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
