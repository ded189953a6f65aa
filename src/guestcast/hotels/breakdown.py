"""A property's figures by segment and channel at once, so that one table sums right along either.

Segments and channels are forecast apart. Their cross starts from the bookings' own, and is fitted to both by
iterative proportional fitting. In a month that is over, the bookings' own cross fits already.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from guestcast.contracts import MONTH_KEY, Outlook
from guestcast.hotels.block import Block
from guestcast.hotels.properties import Grouping, Property
from guestcast.hotels.stays import by_month, divided
from guestcast.settings.hotel import Hotel

FITTING_ROUNDS = 50
RECENT_MONTHS = 12  # whose mix stands for the bookings still to come
DECIMALS = 4
ROUNDING_SHARE = 1e-6  # of a month; less than this, in a pair that no booking has, comes from rounding
DIMENSION_COLUMNS = ["series", "dimension", "position", "label"]


def breakdown_tables(hotels: Sequence[Property], outlook: Outlook) -> dict[str, pd.DataFrame]:
    """The rows of `series_dimensions` and `segment_channels` for a finished outlook."""
    dimensions = [row for hotel in hotels for row in _dimensions(hotel)]
    tables = {"series_dimensions": pd.DataFrame(dimensions, columns=DIMENSION_COLUMNS)}
    if crossed := [hotel for hotel in hotels if len(hotel.groupings) == 3]:
        forecasts = outlook.forecast.rows.assign(value=lambda rows: rows["forecast"], is_forecast=True)
        actuals = outlook.actuals.dropna(subset="value").assign(is_forecast=False)
        figures = pd.concat(rows[[*MONTH_KEY, "value", "is_forecast"]] for rows in (actuals, forecasts))
        figures = figures.drop_duplicates(MONTH_KEY)
        owners = {name: each.name for each in crossed for part in each.groupings[1:] for name in part.names}
        by_property = dict(list(figures.groupby(figures["series"].map(owners))))
        crosses = [_cross(hotel, by_property[hotel.name]) for hotel in crossed if hotel.name in by_property]
        tables |= {"segment_channels": pd.concat(crosses)} if crosses else {}
    return tables


def fit_to_totals(seed: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The tables (..., R, C) nearest to `seed` whose rows and columns add up to (..., R) and (..., C).

    What the seed's own pairs cannot hold goes to others, so that both totals are met exactly.
    """
    table, rows, columns = seed.clip(0), rows[..., :, None], columns[..., None, :]
    for _ in range(FITTING_ROUNDS):
        table, before = _scaled(table, rows, columns, may_grow=True), table
        if np.allclose(table, before, rtol=ROUNDING_SHARE):
            break
    table = _scaled(table, rows, columns, may_grow=False)  # so that no gap is negative
    row_gaps, column_gaps = rows - table.sum(-1, keepdims=True), columns - table.sum(-2, keepdims=True)
    row_shares, column_shares = _shares(row_gaps, -2), _shares(column_gaps, -1)
    uneven = column_gaps - column_shares * column_gaps.sum(-1, keepdims=True)
    return table + row_gaps * column_shares + row_shares * uneven


def _dimensions(hotel: Property) -> list[tuple[str, str, int, str]]:
    rows = [(name, "property", 1, hotel.name) for grouping in hotel.groupings for name in grouping.names]
    for position, grouping in enumerate(hotel.groupings[1:], 2):
        labels = zip(grouping.names, grouping.labels, strict=True)
        rows += [(name, grouping.level, position, label) for name, label in labels]
    return rows


def _cross(hotel: Property, figures: pd.DataFrame) -> pd.DataFrame:
    _, segments, channels = hotel.groupings
    months = pd.date_range(figures["month"].min(), figures["month"].max(), freq="MS")
    booked = _booked(hotel, months)
    figures = figures[figures["measure"].isin(booked)]
    place = pd.Index(list(booked)).get_indexer(figures["measure"]), months.get_indexer(figures["month"])
    parts = pd.Index(segments.names + channels.names)
    totals = np.zeros((len(booked), len(months), len(parts)))
    totals[*place, parts.get_indexer(figures["series"])] = figures["value"]
    is_given, is_forecast = np.zeros((2, len(booked), len(months), 1, 1), bool)
    is_given[place], is_forecast[*place, 0, 0] = True, figures["is_forecast"]
    by_segment, by_channel = np.split(totals, [len(segments.names)], axis=-1)

    seed = np.stack(list(booked.values()))
    recent = seed[:, months >= hotel.today - pd.DateOffset(months=RECENT_MONTHS)].sum(1, keepdims=True)
    to_come = (by_segment.sum(-1) - seed.sum((-2, -1))).clip(0)[..., None, None]
    seed = seed + is_forecast * to_come * _shares(recent, (-2, -1))
    values = fit_to_totals(seed, by_segment, by_channel).round(DECIMALS)

    least = np.where(seed.round(DECIMALS) > 0, 0, ROUNDING_SHARE * values.sum((-2, -1), keepdims=True))
    is_kept = np.abs(values) > least
    # The largest pair is always there, so that a shut month shows 0.
    is_kept[:, :, *np.unravel_index(recent.sum((0, 1)).argmax(), values.shape[2:])] = True
    measure, month, segment, channel = np.nonzero(is_kept & is_given)
    cells = {
        "series": pd.array(segments.names, "str").take(segment),
        "channel": pd.array(channels.labels, "str").take(channel),
        "measure": pd.array(list(booked), "str").take(measure),
    }
    return pd.DataFrame(cells).assign(month=months[month], value=values[measure, month, segment, channel])


def _booked(hotel: Property, months: pd.DatetimeIndex) -> dict[str, np.ndarray]:
    """Each additive measure as (months, segments, channels), as if every open booking were to stay."""
    block, (_, segments, channels) = Block([hotel], Hotel()), hotel.groupings
    shape = len(segments.names), len(channels.names)
    period = block.days.slice_indexer(months[0], months[-1] + pd.offsets.MonthEnd())
    names = [f"{segment} / {channel}" for segment in segments.names for channel in channels.labels]
    pairs = Grouping("pair", names, names, np.ravel_multi_index((segments.codes, channels.codes), shape))
    daily = block.tally(block.if_all_stay(block.now), period, pairs)
    return {name: by_month(daily[name], block.days[period]).T.reshape(-1, *shape) for name in daily}


def _scaled(table: np.ndarray, rows: np.ndarray, columns: np.ndarray, may_grow: bool) -> np.ndarray:
    for totals, axis in ((rows.clip(0), -1), (columns.clip(0), -2)):
        sums = table.sum(axis, keepdims=True)
        table = divided(table, sums) * (totals if may_grow else np.minimum(totals, sums))
    return table


def _shares(values: np.ndarray, axis: int | tuple[int, int]) -> np.ndarray:
    """Each value's part of the sizes along the axis; equal parts where all are zero."""
    sizes = np.abs(values) + np.finfo(float).tiny
    return sizes / sizes.sum(axis, keepdims=True)
