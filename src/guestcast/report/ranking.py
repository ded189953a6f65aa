"""The order in which a report presents measures and series, and which series it has room for."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from guestcast.contracts import SUPPLY
from guestcast.measures import standard_name
from guestcast.outlook.constant_prices import MEASURE as CONSTANT_PRICES
from guestcast.sources.aliases import SEPARATOR

HOTEL_MEASURES: tuple[str, ...] = ("room_nights", "occupancy", "revenue", "adr", "revpar", "arrivals")
# The flows of a destination's table of years, by their standard names.
BOARD_MEASURES = ("arrivals", "nights", "days", "spending")


def ranked_series(series: pd.DataFrame, lead_markets: Sequence[str], limit: int) -> pd.DataFrame:
    """Return `series` in reading order: by measure, then totals, lead markets and large series first.

    It needs the columns of the table of that name, with `source_kind` and `size`. These are added:
    `place`, the measure's position (missing for a hotel's supply of rooms); `lead_rank`, the position in
    `lead_markets` (missing for any other series); `priority`, the same for the totals above those too;
    `tier`, the level, but last for a series outside the tree; and `is_shown`, for `limit` series of a source.
    """
    sources = [_ranked(rows, lead_markets, limit) for _, rows in series.groupby("source")]
    return pd.concat(sources, ignore_index=True) if sources else series.assign(is_shown=False)


def is_board_measure(measure: str, kind: str | None) -> bool:
    """Whether a destination's measure counts arrivals, nights, days or spending in current prices."""
    return (
        kind not in ("stock", "ratio")
        and measure != CONSTANT_PRICES
        and standard_name(measure) in BOARD_MEASURES
    )


def _ranked(rows: pd.DataFrame, lead_markets: Sequence[str], limit: int) -> pd.DataFrame:
    places = {measure: place for place, measure in enumerate(_measures_in_order(rows))}
    rows = rows.assign(place=rows["measure"].map(places), ended=rows["size"].isna())
    rows = rows.assign(tier=rows["level"].astype(float).mask(_stands_apart(rows), np.inf))
    rows = rows.sort_values(["place", "ended", "tier", "size", "series"], ascending=[1, 1, 1, 0, 1])
    leads = _lead_ranks(rows["series"].drop_duplicates(), lead_markets)
    rows = rows.assign(
        lead_rank=rows["series"].map(leads), priority=rows["series"].map(_with_ancestors(leads, rows))
    )
    rows = rows.sort_values(["place", "ended", "tier", "priority"], kind="stable", ignore_index=True)
    # A market is shown with all its measures or none, so it takes its turn from its first measure.
    turns = pd.Series(pd.factorize(rows["series"])[0])
    turns = turns.mask(rows["priority"].notna(), turns.clip(upper=1))
    return rows.assign(is_shown=turns.rank(method="first") <= limit)


def _stands_apart(rows: pd.DataFrame) -> pd.Series:
    """Series that overlap a tree of totals and are in no sum, such as islands beside a state's markets.

    The largest series never does: it is a total whose parts are not known.
    """
    by_measure = rows.groupby("measure")
    has_parts = pd.MultiIndex.from_frame(rows[["measure", "series"]]).isin(
        pd.MultiIndex.from_frame(rows[["measure", "parent"]])
    )
    is_loose = rows["parent"].isna() & ~rows["is_leaf"] & ~has_parts
    return (
        is_loose
        & (by_measure["parent"].transform("count") > 0)
        & (rows["size"] < by_measure["size"].transform("max"))
    )


def _measures_in_order(rows: pd.DataFrame) -> list[str]:
    live = rows.dropna(subset="size")
    kinds = live.groupby("measure")["kind"].first().to_dict()

    def order(measure: str) -> tuple[int, bool, int, str]:
        if live["source_kind"].iloc[0] == "bookings":
            known, name = HOTEL_MEASURES, measure
        else:
            is_board = is_board_measure(measure, kinds[measure])
            known, name = BOARD_MEASURES, str(standard_name(measure)) if is_board else ""
        place = known.index(name) if name in known else len(known)
        return place, kinds[measure] == "ratio", len(measure) if name in known else 0, measure

    return sorted(set(kinds) - {SUPPLY} or kinds, key=order)


def _lead_ranks(names: pd.Series, lead_markets: Sequence[str]) -> dict[str, int]:
    """Each lead market is the series of that name, or else the first that has it among its labels."""
    ranks: dict[str, int] = {}
    labels = SEPARATOR + names.str.casefold() + SEPARATOR
    for rank, market in enumerate(lead_markets):
        wanted = SEPARATOR + market.strip().casefold() + SEPARATOR
        found = [*names[labels == wanted], *names[labels.str.contains(wanted, regex=False)]]
        if found:
            ranks.setdefault(found[0], rank)
    return ranks


def _with_ancestors(leads: dict[str, int], rows: pd.DataFrame) -> pd.Series:
    """The lead markets' ranks, shared by the totals above them so that those head the table too."""
    parents = rows.drop_duplicates("series").set_index("series")["parent"]
    ranks: dict[str, int] = {}
    for name, rank in leads.items():
        while isinstance(name, str) and name not in ranks:
            ranks[name], name = rank, parents.get(name)
    return pd.Series(ranks, dtype=np.float64)
