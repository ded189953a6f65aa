"""A table of statistics as rows to be screened, and then as a Panel."""

import pandas as pd

from guestcast.contracts import OBSERVATION_COLUMNS, Panel
from guestcast.settings.layout import Layout
from guestcast.sources.cells.grid import Grid
from guestcast.sources.cells.headers import candidate_headers
from guestcast.sources.cells.numbers import read_figures, settle_decimal, split_numbers
from guestcast.sources.draft import Draft, spread
from guestcast.sources.release_dates import arrivals_release_date
from guestcast.sources.rules import OBSERVATION_RULES


def draft_arrivals(grids: list[Grid], layout: Layout, name: str) -> Draft:
    records = next(candidate_headers(grids[0], layout))
    texts, positions = records.distinct("value")
    parts = split_numbers(texts)
    figures = read_figures(texts, parts, settle_decimal(parts, ",", "column value"))
    rows = pd.DataFrame(
        {"line": records.body.lines, "series": records.column("series"), "measure": "arrivals"}
    )
    rows["month"] = pd.to_datetime(records.column("month").str[:7], format="%Y-%m")
    rows["value"], rows["flag"] = spread(figures.value, positions), spread(figures.flag, positions)
    rows["unreadable"] = pd.Series("the value is not a number", rows.index).where(rows.value.isna())

    def assemble(good: pd.DataFrame, _: pd.DataFrame) -> tuple:
        return Panel(good[OBSERVATION_COLUMNS]), arrivals_release_date(name, good.month.max()), []

    return Draft("arrivals", rows, OBSERVATION_RULES, {}, [], lambda bad: bad.series.tolist(), assemble)
