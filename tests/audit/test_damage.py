"""A good next file is damaged at random. It is held, or stays within the bound that the docs state."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from support.inboxes import SIZES, audit, audit_export, markets, scaled, with_total

from guestcast.demo.hotel import simulate_hotel
from guestcast.errors import RefusedFileError

pytestmark = pytest.mark.slow

FACTORS = [0.001, 0.1, 0.5, 0.8, 0.95, 1.05, 1.25, 2, 10, 1000]
ROUTINE = 0.02  # by which the good file revises its last months
SEEDS = 45


def some_of(rows, random):
    """All the rows, one market, a span of months, both, or the end of the file."""
    market = rows.series == random.choice(list(SIZES))
    months = rows.month.unique()
    span = rows.month.isin(months[random.integers(len(months)) :][: random.choice([1, 2, 6, 12])])
    end = pd.Series(np.arange(len(rows)) >= random.integers(1, len(rows)), rows.index)
    return [market | True, market, span, market & span, end][random.integers(5)]


def damaged_table(rows, random):
    part, kind = some_of(rows, random), random.choice(["drop", "shift", "rescale", "rename", "swap"])
    if kind == "drop":
        rows = rows[~part] if not part.all() else rows.sample(frac=0.7, random_state=random)
    elif kind == "shift":
        months = pd.PeriodIndex(rows.month, freq="M") + random.choice([-12, -1, 1, 3, 12])
        rows = rows.assign(month=rows.month.mask(part, months.astype(str))).query("month <= '2024-12'")
    elif kind == "rescale":
        rows = rows.assign(value=rows.value.mask(part, (rows.value * random.choice(FACTORS)).round()))
    else:
        others = dict(zip(SIZES, random.permutation(list(SIZES)), strict=True))
        names = "New " + rows.series if kind == "rename" else rows.series.map(others)
        rows = rows.assign(series=rows.series.mask(part, names))
    return rows.drop_duplicates(["series", "month"], keep="last")


def test_a_damaged_table_is_held_or_restates_no_more_than_a_routine_revision():
    stored, outcomes = markets("2024-11"), []
    truth = scaled(markets(), 1 + ROUTINE, "month >= '2024-09'").round()
    right = truth.pivot(index="series", columns="month", values="value").drop(columns="2024-12")
    for seed in range(SEEDS):
        random = np.random.default_rng(seed)
        rows = damaged_table(truth[truth.month >= random.choice(["2021-01", "2023-12"])], random)
        outcomes.append(rows.empty or bool(audit(stored, rows)))
        if outcomes[-1]:
            continue
        merged = pd.concat([stored, rows]).drop_duplicates(["series", "month"], keep="last")
        got = merged.pivot(index="series", columns="month", values="value")[right.columns]
        errors = got.sub(right, fill_value=0).abs()
        allowed = np.where(right.columns >= "2024-09", 0.2 + ROUTINE, 0.1)
        assert (errors.sum() / right.sum() <= allowed).all(), seed
        assert ((errors / right > 0.1 + ROUTINE).sum(axis=1) <= 6).all(), seed
        assert not (np.maximum(got / right, right / got) > 3 + 3 * ROUTINE).any(axis=None), seed
    assert 0.3 < np.mean(outcomes) < 0.9


def damaged_month(figures, random):
    """One market's figure, some markets' or all, dropped, zeroed, rescaled or given another's label."""
    part = random.choice(list(SIZES), random.choice([1, 1, 2, 3, 5]), replace=False)
    figures, kind = (
        figures.copy(),
        random.choice(["drop", "zero", "rescale", "rescale", "relabel", "relabel"]),
    )
    if kind == "relabel":
        part = part if len(part) > 1 else random.choice(list(SIZES), 2, replace=False)
        figures[part] = np.roll(figures[part], 1)
    else:
        figures[part] *= {"drop": np.nan, "zero": 0, "rescale": random.choice(FACTORS)}[kind]
    return figures.round().dropna(), kind


@pytest.mark.parametrize("has_total", [False, True])
def test_a_damaged_new_month_is_held_or_is_no_more_than_news_could_be(has_total):
    truth, outcomes = with_total(markets()) if has_total else markets(), []
    for seed in range(SEEDS):
        random = np.random.default_rng(seed)
        month = f"2024-{random.integers(1, 13):02}"
        stored, right = truth[truth.month < month], truth[truth.month == month].set_index("series").value
        got, kind = damaged_month(right, random)
        rows = pd.concat([stored[: random.choice([0, len(stored)])], got.reset_index().assign(month=month)])
        outcomes.append(got.empty or bool(audit(stored, rows)))
        if outcomes[-1]:
            continue
        factors, errors = got / right, (got - right).fillna(0)
        assert not (factors > 6).any(), seed
        assert not factors.between(0.0007, 0.0014).any(), seed
        assert kind != "relabel" or factors.between(1 / 1.5, 1.5).all(), seed
        if has_total:
            assert abs(errors.sum()) <= 0.1 * right.Total, seed
            assert kind == "relabel" or not ((factors < 1 / 3) | (factors > 3)).any(), seed
    assert 0.3 < np.mean(outcomes) < 0.9


def damaged_export(rows, random):
    kind = random.choice(["drop", "filter", "cut", "shift", "rescale"])
    part = pd.Series(random.random(len(rows)) < random.choice([0.02, 0.1, 0.5, 0.9]), rows.index)
    if kind == "drop":
        return rows[~part]
    if kind == "filter":
        column = random.choice(["channel", "segment", "status"])
        return rows[rows[column] != random.choice(rows[column].unique())]
    if kind == "cut":
        ordered = rows.sort_values(random.choice(["arrival", "booked_on"]))
        return ordered[: int(len(rows) * random.uniform(0.5, 1))]
    if kind == "shift":
        days = pd.to_timedelta(part * random.choice([1, 7, 365]), "D")
        return rows.assign(arrival=rows.arrival + days, departure=rows.departure + days)
    return rows.assign(revenue=rows.revenue.mask(part, rows.revenue * random.choice(FACTORS)))


@pytest.fixture(scope="module")
def hotel():
    """The stored books, the good next export, and its day."""
    before, day = date(2023, 6, 1), date(2023, 7, 1)
    stored, _ = audit_export(None, simulate_hotel(3, before, rooms=30), before)
    return stored, simulate_hotel(3, day, rooms=30).query("arrival >= '2023-03-01'"), day


def test_new_bookings_in_another_unit_are_held_or_lose_their_prices(hotel):
    """Fewer new bookings, or other dates, could be news. So could a price up to twentyfold."""
    (stored, good, day), outcomes = hotel, []
    is_new = good.booked_on >= "2023-06-01"

    def usual_prices(rows):
        new = rows[(rows.booked_on >= "2023-06-01") & (rows.status != "cancelled")]
        return (new.revenue / (new.departure - new.arrival).dt.days).groupby(new.channel.astype(str)).median()

    for seed in range(SEEDS // 3):
        random = np.random.default_rng(seed)
        channel, most = good.channel == random.choice(good.channel[is_new]), random.random(len(good)) < 0.8
        part = is_new & [True, channel, most][random.integers(3)]
        rows = good.assign(
            revenue=good.revenue.mask(part, good.revenue * random.choice([0.01, 100, *FACTORS]))
        )
        book, reason = audit_export(stored, rows, day)
        outcomes.append(bool(reason))
        assert (
            reason or (usual_prices(book.bookings) / usual_prices(good)).dropna().between(1 / 20, 20).all()
        ), seed
    assert 0.1 < np.mean(outcomes) < 0.9


def test_a_damaged_export_is_held_or_changes_little_of_what_was_stored(hotel):
    (stored, good, day), outcomes = hotel, []

    def figures(book):
        live = book.bookings.query("status != 'cancelled' and booked_on < '2023-06-01'")
        stays = live.query("departure < '2023-06-01'")
        revenue = stays.revenue.groupby(stays.arrival.dt.to_period("M")).sum()
        return revenue, (live.arrival >= "2023-06-01").sum()

    revenue, on_the_books = figures(audit_export(stored, good, day)[0])
    for seed in range(SEEDS // 3):
        try:
            book, reason = audit_export(stored, damaged_export(good, np.random.default_rng(seed)), day)
        except RefusedFileError as refusal:
            reason = str(refusal)
        outcomes.append(bool(reason))
        if not reason:
            assert ((figures(book)[0] / revenue - 1).abs() <= 0.1).all(), seed
            assert figures(book)[1] >= 0.94 * on_the_books, seed
    assert 0.3 < np.mean(outcomes) < 0.9
