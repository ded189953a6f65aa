"""The published tables that a report is made from."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import pandas as pd

from guestcast.contracts import SERIES_KEY, SUPPLY

# Measures in the order that readers look for them. Any other follows, by name.
MEASURES = {
    "arrivals": ("arrivals",),
    "bookings": ("room_nights", "occupancy", "revenue", "adr", "revpar", "arrivals"),
}


@dataclass(frozen=True)
class Contents:
    """Every frame has a `source` column, and holds the current editions only."""

    sources: pd.DataFrame
    series: pd.DataFrame
    actuals: pd.DataFrame
    forecasts: pd.DataFrame
    periods: pd.DataFrame
    bridge: pd.DataFrame
    revisions: pd.DataFrame  # since the edition compared with
    overrides: pd.DataFrame
    override_accuracy: pd.DataFrame
    scenarios: pd.DataFrame  # the rows that differ from the baseline
    alerts: pd.DataFrame  # open or acknowledged, in reading order
    track_record: pd.DataFrame  # by series, kind of edition and band of months ahead
    pace: pd.DataFrame
    daily_outlook: pd.DataFrame
    files: pd.DataFrame  # those of each source's last run that read any

    @classmethod
    def of(cls, frames: dict[str, pd.DataFrame]) -> Self:
        """A hotel's occupancy is a share of 1. A publisher's may be in percent, so it is shown as it came."""
        publishers = frames["sources"].query("kind == 'arrivals'")["source"]

        def renamed(rows: pd.DataFrame) -> pd.DataFrame:
            theirs = (rows["measure"] == "occupancy") & rows["source"].isin(publishers)
            return rows.assign(measure=rows["measure"].mask(theirs, "occupancy, as published"))

        return cls(**{name: renamed(rows) if "measure" in rows else rows for name, rows in frames.items()})

    def chapters(self) -> list["Chapter"]:
        """One for each source that has a forecast."""
        names = self.sources["source"][self.sources["source"].isin(self.forecasts["source"].unique())]
        return [Chapter.cut_from(self, name) for name in names]


@dataclass(frozen=True)
class Chapter(Contents):
    """The contents of one source."""

    @classmethod
    def cut_from(cls, contents: Contents, name: str) -> Self:
        frames = (getattr(contents, field.name) for field in fields(Contents))
        return cls(*(frame[frame["source"] == name] for frame in frames))

    @cached_property
    def source(self) -> Any:
        return next(self.sources.itertuples())

    @property
    def is_hotel(self) -> bool:
        return self.source.kind == "bookings"

    @cached_property
    def measures(self) -> list[str]:
        present = set(self.forecasts["measure"].unique())
        first = [measure for measure in MEASURES[self.source.kind] if measure in present]
        return first + sorted(present - {*first, SUPPLY}) or sorted(present)

    @cached_property
    def ranked(self) -> pd.DataFrame:
        """The series by measure, with totals before their parts and large before small."""
        size = self.forecasts.groupby(SERIES_KEY)["forecast"].mean().rename("size")
        rows = self.series.join(size, on=SERIES_KEY)
        rows = rows.assign(place=pd.Index(self.measures).get_indexer(rows["measure"])).query("place >= 0")
        rows = rows.assign(ended=rows["size"].isna()).sort_values(
            ["place", "ended", "level", "size", "series"], ascending=[True, True, True, False, True]
        )
        return rows.reset_index(drop=True)

    @cached_property
    def lead(self) -> Any:
        """The headline series: the grand total, or the largest series where nothing adds up."""
        return next(self.ranked.itertuples())

    @cached_property
    def tree(self) -> pd.DataFrame:
        """The series of the lead measure that have a forecast, less groups that cut across the main tree."""
        rows = self.ranked[(self.ranked["measure"] == self.lead.measure) & ~self.ranked["ended"]]
        return rows[rows["parent"].notna() | (rows["level"] == self.lead.level)]

    @property
    def has_one_total(self) -> bool:
        """Whether the headline covers the whole source. An aggregate with no parts overlaps the others."""
        tops = self.tree[self.tree["parent"].isna() & (self.tree["series"] != self.lead.series)]
        return not (tops["is_leaf"] | tops["series"].isin(self.tree["parent"])).any()

    def of_lead(self, frame: pd.DataFrame, measure: str | None = None) -> pd.DataFrame:
        return frame[
            (frame["series"] == self.lead.series) & (frame["measure"] == (measure or self.lead.measure))
        ]

    @cached_property
    def lead_measures(self) -> list[str]:
        """The measures that the headline series is shown in."""
        own = self.ranked[(self.ranked["series"] == self.lead.series) & ~self.ranked["ended"]]["measure"]
        return [each for each in own if not self.is_hotel or each in MEASURES["bookings"]]
