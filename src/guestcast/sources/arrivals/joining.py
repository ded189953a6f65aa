"""Several tables as one: a sheet for each year, a block for each market."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.figures import Figures
from guestcast.sources.arrivals.lines import Line, combinations
from guestcast.sources.cells.periods import read_periods


def join_tables(tables: list[Figures]) -> tuple[list[Line], pd.DataFrame, Line]:
    """Return the tables' lines, with a label for each combination; the records; and each one's titles."""
    sheets = pd.Categorical([figures.table.sheet.grid.sheet for figures in tables])
    records = pd.concat([figures.records for figures in tables], ignore_index=True)
    of_table = np.repeat(np.arange(len(tables)), [len(figures.records) for figures in tables])
    records["sheet"] = sheets.take(of_table)
    sizes = [int(figures.records.combination.max()) + 1 for figures in tables]
    texts = ("\n".join(_titles(figures)) for figures in tables)
    titles = Line.listing(texts, "titles", "rows").take(np.repeat(np.arange(len(tables)), sizes))
    records["ratio"] = pd.Categorical([figures.ratio for figures in tables]).take(of_table)
    if len(tables) == 1:
        return _with_own_titles(tables[0].lines), records, titles
    model = max(tables, key=lambda figures: figures.records.combination.max()).lines
    lines = _stacked(
        [
            _with_own_titles([*_context(figures, size), *_named_like(figures, size, model)])
            for figures, size in zip(tables, sizes, strict=True)
        ],
        sizes,
    )
    order = _reading_order(lines, sizes)
    records["combination"] = np.argsort(order)[records.combination + (np.cumsum(sizes) - sizes)[of_table]]
    return [line.take(order) for line in lines], records, titles.take(order)


def _titles(figures: Figures) -> list[str]:
    grid = figures.table.sheet.grid
    return [*figures.table.titles, grid.title, grid.sheet]


def _with_own_titles(lines: list[Line]) -> list[Line]:
    titles = pd.Series([line.title for line in lines], dtype="str")
    return [
        replace(line, title=f"{line.title} ({count + 1})") if count else line
        for line, count in zip(lines, titles.groupby(titles).cumcount(), strict=True)
    ]


def _context(figures: Figures, size: int) -> list[Line]:
    """The sheet's name and the table's title may name its series."""
    texts = {"sheet": figures.table.sheet.grid.sheet, "title": next(iter(figures.table.captions), "")}
    return [Line.listing([_name_in(text)] * size, title, "rows", "heading") for title, text in texts.items()]


def _name_in(text: str) -> str:
    """What is left without a year or month. `Sheet2` and `Final` name nothing."""
    (period,) = read_periods([text])
    name = re.sub(r"[\s_,:(-]*(?<!\d)(?:19|20)\d\d(?:[-/]\d+)?年?\)?", "", text).strip(" _-,:")
    return "" if (period.month and not period.rest) or words.NO_NAME(name) else name


def _named_like(figures: Figures, size: int, model: list[Line]) -> list[Line]:
    """A table that names no series, among tables that do, takes the name of its sheet."""
    labels = [line for line in model if line.role == "label"]
    if labels and all(line.role == "heading" for line in figures.lines):
        name = figures.table.sheet.grid.sheet or next(iter(figures.table.captions), "")
        return [Line.listing([name] * size, labels[-1].title, labels[-1].axis)]
    return _titled_like(figures.lines, model)


def _titled_like(lines: list[Line], model: list[Line]) -> list[Line]:
    """One year's `Country` is another's `Residence`, so lines with other titles match by position."""
    own, theirs = ([line for line in each if line.role != "heading"] for each in (lines, model))
    if len(own) != len(theirs) or {line.title for line in own} == {line.title for line in theirs}:
        return lines
    titles = {id(line): other.title for line, other in zip(own, theirs, strict=True)}
    return [replace(line, title=titles.get(id(line), line.title)) for line in lines]


def _stacked(tables: list[list[Line]], sizes: list[int]) -> list[Line]:
    by_title = [{line.title: line for line in lines} for lines in tables]
    examples = {line.title: line for lines in sorted(tables, key=len, reverse=True) for line in lines}
    stacked = []
    for title, example in examples.items():
        texts = np.concatenate(
            [
                lines[title].texts if title in lines else np.full(size, "", object)
                for lines, size in zip(by_title, sizes, strict=True)
            ]
        )
        stacked.append(replace(Line.listing(texts, title, example.axis, example.role), titled=example.titled))
    return stacked


def _reading_order(lines: list[Line], sizes: list[int]) -> np.ndarray:
    """The fullest table's order, with each market that it lacks after the one that it follows elsewhere."""
    names = np.split(
        combinations([line for line in lines if line.role != "heading"], sum(sizes)), np.cumsum(sizes)[:-1]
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
