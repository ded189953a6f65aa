"""How earlier editions did, beside seasonal naive."""

from dataclasses import dataclass

import pandas as pd

from guestcast.contracts import SERIES_KEY
from guestcast.report.contents import Chapter

WEIGHTS = {
    "mae": "months_scored",
    "comparable_mae": "months_compared",
    "seasonal_naive_mae": "months_compared",
    "coverage_80": "months_scored",
}


@dataclass(frozen=True)
class Record:
    """The errors of one series, or of several on average, with a row for each band of months ahead."""

    subject: str
    bands: pd.DataFrame


def records(chapter: Chapter, kind: str) -> list[Record]:
    """The headline's record, then that of all leaves, in "published" or in "replayed" editions."""
    rows, headline = chapter.track_record[chapter.track_record["kind"] == kind], chapter.headline
    leaves = chapter.ranked[chapter.ranked["is_leaf"] & (chapter.ranked["measure"] == headline.measure)]
    pooled = rows.merge(leaves[SERIES_KEY])
    count = pooled["series"].nunique()
    subjects = [(headline.series, chapter.of_headline(rows))]
    if set(pooled["series"]) - {headline.series}:
        subjects.append((f"The {count:,} series at the lowest level, on average", pooled))
    return [Record(subject, _by_months_ahead(own)) for subject, own in subjects if len(own)]


def _by_months_ahead(rows: pd.DataFrame) -> pd.DataFrame:
    bands = rows["from_months_ahead"]
    means = {
        name: (rows[name] * rows[weight]).groupby(bands).sum(min_count=1) / rows[weight].groupby(bands).sum()
        for name, weight in WEIGHTS.items()
    }
    counts = rows.groupby(bands).agg({"to_months_ahead": "max", "months_scored": "sum"})
    table = counts.assign(**means).reset_index()
    # Beside seasonal naive stands the error of the same months; without it, that of all.
    return table.assign(mae=table["comparable_mae"].fillna(table["mae"]))
