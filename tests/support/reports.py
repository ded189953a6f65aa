"""Two small workspaces: one whose names try to be something other than text, and a tourism board's."""

from datetime import date

import pandas as pd
from support.workspaces import SEASON, drop, make_workspace, step_through

from guestcast.pipeline.edition import refresh
from guestcast.pipeline.load import load_source
from guestcast.pipeline.replay import replay_in_turn
from guestcast.pipeline.report import SERIES_SHOWN, read_contents
from guestcast.pipeline.run import conclude, started
from guestcast.warehouse.published import published_copy
from guestcast.workspace import Workspace

SCRIPT = "</script><script>window.hacked=1</script>"
IMAGE = "<img src=x onerror=window.hacked=1>"
MARKDOWN = "**a** | [b](c) `d` $e$"
# Each series is its size times SEASON, whose twelve months come to 1,200.
SIZES = {SCRIPT: 900, "=1+1": 500, "台灣": 310, "とうきょう": 170, IMAGE: 70, MARKDOWN: 30, "<r>&</r>": 13}
SETTINGS = f"""
overrides = "overrides.csv"
find_totals = false
targets = [{{ series = "台灣", period = "2025", value = 1 }}]
[[sources.main.scenarios.'{IMAGE}'.shocks]]
series = "=1+1"
start = "2025-09"
depth_percent = 50
"""


def release(last_month, changed=None):
    """Every year is alike, but that 2025 has a tenth more."""
    rows = [
        (name, str(month), size * SEASON[month.month - 1] * (11 if month.year == 2025 else 10) // 10)
        for name, size in SIZES.items()
        for month in pd.period_range("2020-01", last_month, freq="M")
    ]
    rows = [(name, month, (changed or {}).get((name, month), value)) for name, month, value in rows]
    return pd.DataFrame(rows, columns=["series", "month", "value"]).to_csv(index=False)


def awkward_workspace(folder):
    """Two replayed editions and two published ones, the last with a revision and an override."""
    make_workspace(folder, extra=SETTINGS)
    (folder / "overrides.csv").write_text("series,month,kind,value,author,reason\n")
    drop(folder, "2025-07-01.csv", release("2025-06"))
    with started(Workspace.at(folder), "run", date(2025, 7, 1)) as run:
        load_source(run, "main")
        replay_in_turn(run, ["main"], date(2024, 9, 1), date(2024, 10, 1))
        conclude(run)
    with started(Workspace.at(folder), "run", date(2025, 7, 1)) as run:
        refresh(run, "main")
        conclude(run)
    with (folder / "overrides.csv").open("a") as overrides:
        overrides.write(f"{SCRIPT},2025-10,add,700,=2+2,{IMAGE}\n")
    drop(folder, "2025-08-01.csv", release("2025-07", {(SCRIPT, "2025-06"): 128_000}))
    step_through(folder, "2025-08-01")
    return folder


# A market's arrivals are its size times SEASON, each of whom stays five nights at $200.
MARKETS = {"Portugal": 900, "Italy": 500, "Albania": 100, "Andorra": 0}
BOARD = """
base_year = 2019
overrides = "overrides.csv"
drivers = "drivers.csv"
totals = { TOTAL = ["*"] }
assumptions = [{ series = "Albania", growth_percent = 10, start = "2025-01", reason = "A new airport" }]
scenarios.Strike.shocks = [
    { series = "TOTAL", start = "2025-02", depth_percent = 30, hold_months = 1, recovery_months = 12 },
]
scenarios."Weak yen".drivers = [{ driver = "yen", start = "2025-02", percent = -25 }]
horizon = 36
"""


def board_workspace(folder):
    """Two editions of one day. The second drops an override. Since 2020 demand is nine tenths of 2019's."""
    make_workspace(folder, extra=BOARD)
    months = pd.period_range("2019-01", "2024-12", freq="M")
    rows = [
        (name, month, size * SEASON[month.month - 1] * (10 if month.year == 2019 else 9) // 10)
        for name, size in MARKETS.items()
        for month in months
    ]
    table = pd.DataFrame(rows, columns=["market", "month", "arrivals"])
    table["nights"], table["spending ($ million)"] = 5 * table.arrivals, table.arrivals / 1000
    drop(folder, "2025-01-01.csv", table.to_csv(index=False))
    pd.DataFrame({"driver": "yen", "month": months, "value": 150}).to_csv(folder / "drivers.csv", index=False)
    lines = [
        "series,measure,from,to,kind,value,author,reason",
        "Portugal,arrivals,2025-03,2025-05,add,1000,Events,A festival",
        "Italy,arrivals,2025-06,2025-07,add,500,Routes,A charter",
    ]
    for count in (3, 2):
        (folder / "overrides.csv").write_text("\n".join(lines[:count]))
        step_through(folder, "2025-01-01")
    return folder


def contents_of(folder, series_shown=SERIES_SHOWN):
    with published_copy(Workspace.at(folder)) as db:
        return read_contents(db, Workspace.at(folder), series_shown)
