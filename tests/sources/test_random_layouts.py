"""A known panel, written in a layout drawn at random, is read back exactly or refused with its cause."""

import calendar
import random
from datetime import date

import pytest
from support.layouts import SPANISH
from support.tables import NAMES, figures, read, save

from guestcast.errors import RefusedFileError

NAME_POOL = [
    "Japan",
    "Korea, Rep.",
    "NA",
    "台湾",
    "Côte d'Ivoire",
    "Turkey",
    "Other Asia",
    "Total",
    "Marshall Islands",
]
PERIODS = [
    lambda y, m: f"{y}-{m:02}",
    lambda y, m: f"{y}-{m}",
    lambda y, m: f"{y}M{m:02}",
    lambda y, m: f"{y}{NAMES[m - 1]}",
    lambda y, m: f"{y}年{m}月",
    lambda y, m: f"{NAMES[m - 1]}-{y % 100}",
    lambda y, m: f"{SPANISH[m - 1]} de {y}",
    lambda y, m: f"{m:02}/{y}",
    lambda y, m: f"01/{m:02}/{y}",
    lambda y, m: f"{m}/{calendar.monthrange(y, m)[1]}/{y}",
    lambda y, m: y * 100 + m,
    lambda y, m: date(y, m, calendar.monthrange(y, m)[1]),
    lambda y, m: (date(y, m, 1) - date(1899, 12, 30)).days,
]
MONTHS_ALONE = [
    lambda m: NAMES[m - 1],
    lambda m: calendar.month_name[m].upper(),
    lambda m: SPANISH[m - 1],
    lambda m: f"{m}月",
    int,
]
NUMBERS = [
    lambda value: value,
    lambda value: f"{value:,}",
    lambda value: f"{value:,}".replace(",", "\u00a0"),
    lambda value: f"{value:,.1f}".translate(str.maketrans(",.", ".,")),
    lambda value: f"{value} p" if value % 5 == 0 else f" {value} ",
]


def random_table(draw):
    names = draw.sample(NAME_POOL, draw.randint(2, 6))
    start = draw.randrange(2015 * 12, 2020 * 12)
    months = [(index // 12, index % 12 + 1) for index in range(start, start + draw.randint(14, 40))]
    years, size = sorted({year for year, _ in months}), 10 ** draw.randint(2, 7)
    truth = {
        (name, *month): draw.randrange(size) for name in names for month in months if draw.random() > 0.05
    }
    period, alone, number = draw.choice(PERIODS), draw.choice(MONTHS_ALONE), draw.choice(NUMBERS)
    missing, order = draw.choice(["", "..", ":", "-"]), months[:: draw.choice([1, -1])]

    def cell(*key):
        return number(truth[key]) if key in truth else missing

    def sparse(labels):
        return [
            label if place == 0 or label != labels[place - 1] else "" for place, label in enumerate(labels)
        ]

    year_cells = draw.choice([sparse, list])([year for year, _ in order])
    columns = draw.sample(range(3), 3)
    long = [
        ["Market", "Month", "Arrivals"],
        *([name, period(*month), cell(name, *month)] for name in names for month in order),
    ]
    rows = draw.choice(
        [
            [[row[column] for column in columns] for row in long],
            [
                ["Period", *names],
                *([period(*month), *(cell(name, *month) for name in names)] for month in order),
            ],
            [
                ["Country", *(period(*month) for month in order)],
                *([name, *(cell(name, *month) for month in order)] for name in names),
            ],
            [
                ["Year", "Month", *names],
                *(
                    [year, alone(m), *(cell(name, y, m) for name in names)]
                    for year, (y, m) in zip(year_cells, order, strict=True)
                ),
            ],
            [
                ["", *year_cells],
                ["Country", *(alone(m) for _, m in order)],
                *([name, *(cell(name, *month) for month in order)] for name in names),
            ],
            [
                ["Country", "Year", *map(alone, range(1, 13))],
                *([name, y, *(cell(name, y, m) for m in range(1, 13))] for name in names for y in years),
            ],
        ]
    )
    if draw.random() < 0.3:
        rows.insert(draw.randrange(len(rows)), [])
    titles = draw.choice([[], [["Visitor arrivals"], []], [["Table 7"], ["Updated 3 March 2025"]]])
    notes = draw.choice([[], [[], ["Source: border police"], ["p provisional"]]])
    indent = [""] * draw.randint(0, 2)
    return [indent + row for row in titles + rows + notes], {
        (name, f"{y}-{m:02}"): value for (name, y, m), value in truth.items()
    }


@pytest.mark.parametrize(
    "seed", [*range(30), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(30, 120))]
)
def test_a_random_layout_is_read_back(tmp_path, seed):
    draw = random.Random(seed)
    rows, truth = random_table(draw)
    path = save(
        tmp_path / draw.choice(["t.csv", "t.csv", "t.tsv.gz", "t.xlsx", "t.xls"]), rows, draw.choice(",;\t")
    )
    try:
        reading = read(path)
    except RefusedFileError as refusal:
        assert "with a thousands separator" in str(refusal)
        reading = read(path, decimal=".")
    assert figures(reading) == truth
    assert reading.rejected.empty
