"""The published tables that a report is made from, for all sources and for one."""

from dataclasses import dataclass, fields
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from guestcast.notation import PLAIN, Notation, Unit
from guestcast.report.ranking import HOTEL_MEASURES, is_board_measure
from guestcast.settings.report import Report

KEY = ["source", "series", "measure"]
SUBJECTS = {"arrivals": "visitor", "bookings": "hotel"}


@dataclass(frozen=True)
class Contents:
    """Every frame has a `source` column, and holds the current editions only."""

    settings: Report
    logo: Path | None
    series: pd.DataFrame  # from `ranking.ranked_series`
    sources: pd.DataFrame
    # These six hold only the series that are shown.
    actuals: pd.DataFrame
    forecasts: pd.DataFrame
    periods: pd.DataFrame
    components: pd.DataFrame  # summed over the first forecast month, and over each year
    bridge_components: pd.DataFrame
    shocks: pd.DataFrame
    targets: pd.DataFrame  # the rows of `periods` that have one
    assumptions: pd.DataFrame
    driver_effects: pd.DataFrame
    bridge: pd.DataFrame
    revisions: pd.DataFrame  # since the edition compared with
    overrides: pd.DataFrame
    dropped_overrides: pd.DataFrame
    override_accuracy: pd.DataFrame
    scenarios: pd.DataFrame  # the rows that differ from the baseline
    scenario_notes: pd.DataFrame  # a row for every scenario, with its notes if it has any
    alerts: pd.DataFrame  # open or acknowledged, in reading order
    track_record: pd.DataFrame  # by series, kind of edition and band of months ahead
    pace: pd.DataFrame
    daily_outlook: pd.DataFrame
    budgets: pd.DataFrame
    bookings_at_risk: pd.DataFrame
    files: pd.DataFrame  # those of each source's last run that read any

    @cached_property
    def chapters(self) -> list["Chapter"]:
        """One for each source that has a forecast."""
        names = self.sources["source"][self.sources["source"].isin(self.forecasts["source"].unique())]
        own = {field.name: getattr(self, field.name) for field in fields(self)}
        tables = {key: rows for key, rows in own.items() if isinstance(rows, pd.DataFrame) and len(rows)}
        return [
            Chapter(**own | {key: rows[rows["source"] == name] for key, rows in tables.items()})
            for name in names
        ]

    @cached_property
    def notation(self) -> Notation:
        return Notation(self.settings.locale)

    @property
    def title(self) -> str:
        subjects = [word for kind, word in SUBJECTS.items() if kind in set(self.sources["kind"])]
        return self.settings.title or f"{' and '.join(subjects)} outlook".capitalize()

    @property
    def latest_edition(self) -> str:
        source = next(self.sources.dropna(subset="run_id").sort_values("run_id")[::-1].itertuples())
        return self.edition_name(source.as_of, source.of_day, source.run_id)

    def edition_name(self, as_of: pd.Timestamp, of_day: float, run_id: str) -> str:
        """Its date, and where that day had several editions, which of them it is."""
        return self.notation.day(as_of) + (f" (no. {of_day:.0f} of that day, {run_id})" if of_day else "")

    @cached_property
    def units(self) -> dict[tuple[str, str, str], Unit]:
        """By source, series and measure."""
        columns = (self.series[name].fillna("").tolist() for name in (*KEY, "unit", "kind"))
        unit_of = cache(Unit.of)
        return {
            (source, series, measure): unit_of(measure, unit, kind or None)
            for source, series, measure, unit, kind in zip(*columns, strict=True)
        }

    def unit(self, row: Any, measure: str | None = None) -> Unit:
        """That of a row's series, in the row's own measure or in another."""
        return self.units.get((row.source, row.series, measure or row.measure), PLAIN)

    @property
    def unknown_lead_markets(self) -> list[str]:
        found = set(self.series["lead_rank"].dropna())
        return [name for rank, name in enumerate(self.settings.lead_markets) if rank not in found]


@dataclass(frozen=True)
class Chapter(Contents):
    """The contents of one source."""

    @cached_property
    def source(self) -> Any:
        return next(self.sources.itertuples())

    @property
    def is_hotel(self) -> bool:
        return self.source.kind == "bookings"

    @cached_property
    def ranked(self) -> pd.DataFrame:
        """The series that the page may speak of, in reading order."""
        return self.series.dropna(subset="place").reset_index(drop=True)

    @cached_property
    def measures(self) -> list[str]:
        return list(self.ranked["measure"].unique())

    @cached_property
    def headline(self) -> Any:
        """The grand total, or where nothing adds up, the first lead market or the largest series."""
        return next(self.ranked.itertuples())

    @cached_property
    def tree(self) -> pd.DataFrame:
        """The series of the headline's measure that have a forecast, less groups across the main tree."""
        rows = self.ranked[(self.ranked["measure"] == self.headline.measure) & ~self.ranked["ended"]]
        return rows[rows["parent"].notna() | (rows["tier"] == self.headline.tier) | rows["priority"].notna()]

    @cached_property
    def has_one_total(self) -> bool:
        """Whether the headline covers the whole source. An aggregate with no parts overlaps the others."""
        tops = self.tree[self.tree["parent"].isna() & (self.tree["series"] != self.headline.series)]
        return not (
            tops["is_leaf"] | tops["series"].isin(self.tree["parent"]) | (tops["kind"] == "ratio")
        ).any()

    @cached_property
    def headline_measures(self) -> list[str]:
        """The measures that the headline series is shown in."""
        own = self.ranked[(self.ranked["series"] == self.headline.series) & ~self.ranked["ended"]]["measure"]
        return [each for each in own if not self.is_hotel or each in HOTEL_MEASURES]

    @cached_property
    def main_measures(self) -> list[str]:
        """The headline's measure, then a hotel's revenue or a destination's nights and spending."""
        first, *others = self.ranked.drop_duplicates("measure").itertuples()
        return [first.measure] + [
            row.measure
            for row in others
            if (row.measure == "revenue" if self.is_hotel else is_board_measure(row.measure, row.kind))
        ]

    def of_headline(self, rows: pd.DataFrame, measure: str | None = None) -> pd.DataFrame:
        """The headline series' rows, in its own measure or in another."""
        is_own = rows["series"] == self.headline.series
        return rows[is_own & (rows["measure"] == (measure or self.headline.measure))]

    def in_reading_order(self, rows: pd.DataFrame) -> pd.DataFrame:
        """These rows in the order of their series, each with that series' `rank`."""
        ranks = self.ranked[KEY].reset_index(names="rank")
        return rows.drop(columns="rank", errors="ignore").merge(ranks).sort_values("rank", kind="stable")
