"""Give a workspace five years of earlier months in SQL, since running them at national size takes hours.

Its first month becomes the 59th. Each month before that is a copy of what the real second month stored, with
its dates moved back. Run as a script, this compares the result with 60 real runs on a small workspace.
"""

import shutil
import time
from datetime import date
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from workloads import FIRST_DAY, SECOND_DAY, markets

from guestcast.demo.hotel import simulate_hotel
from guestcast.pipeline.edition import refresh
from guestcast.pipeline.load import load_source
from guestcast.pipeline.run import back_up_after, conclude, report_on, started
from guestcast.warehouse.database import SETTINGS, Database, attached, scalar, transaction
from guestcast.warehouse.publishing import publish
from guestcast.warehouse.retention import EDITION_DETAILS, prune
from guestcast.warehouse.schema import opened
from guestcast.workspace import Workspace

LAST = 59  # the number that the real first month gets
SOURCES = 2  # each has one load a month
KEPT = 3  # backups, and editions with their details
# The months after which to commit. The oldest backup is of the 57th, and the last two are published.
STOPS = (12, 24, 36, 48, 57, 58, 59)
NOT_COPIED = ("migrations", "published_copy", "published_files", "settled_scores", "settled_series")
# A past month's rows belong to the load that would have brought them. A stay is final a month later.
BROUGHT_BY = f"least({LAST}, greatest(1, {LAST} + 1 + date_diff('month', DATE '{FIRST_DAY}', {{}})))"
BROUGHT = {
    "observations": BROUGHT_BY.format("month"),
    "changes": BROUGHT_BY.format("month"),
    "bookings": BROUGHT_BY.format("arrival + INTERVAL 1 MONTH"),
    "load_months": BROUGHT_BY.format("month + to_months((property <> '')::INTEGER)"),
}
# What an export stores until the next one changes it.
STILL_OPEN = {
    "bookings": f"arrival >= '{FIRST_DAY}'",
    "load_months": f"property <> '' AND month >= '{FIRST_DAY}'",
}
TRUTH = """
CREATE TEMP TABLE truth AS
SELECT source, series, measure, month AS target, value AS truth FROM second.actuals
UNION ALL
SELECT source, series, measure, month, forecast FROM second.forecast_history WHERE run_id = 'run-000002'
"""
# Copied forecasts are scaled to miss the truth by as much as their intervals promise, or alerts would abound.
SCALED = """
SELECT copied.* REPLACE ({figures}) FROM ({rows}) AS copied
LEFT JOIN truth ON (truth.source, truth.series, truth.measure, target)
    = (copied.source, copied.series, copied.measure, month),
LATERAL (SELECT (hash(hash(copied.series, copied.measure, month, run_id)) % 999 + 1) / 1000 AS chance),
LATERAL (
    SELECT if(p10 > 0, truth / forecast * pow(p90 / p10, ln(chance / (1 - chance)) / ln(81)), 1) AS factor
)
"""


def age(first: Path, second: Path) -> None:
    """Age the workspace `first`, which has had one month. `second` is a copy that has had the next too."""
    SETTINGS["memory_limit"] = "6GB"  # this is not timed, and spilling would only slow it
    workspace = Workspace.at(first)
    original = workspace.database.replace(first / "first.duckdb")
    for folder in ("published", "backups"):
        shutil.rmtree(first / folder)
    with (
        opened(workspace) as db,
        attached(db, original, "first", "(READ_ONLY)"),
        attached(db, Workspace.at(second).database, "second", "(READ_ONLY)"),
    ):
        db.execute(TRUTH)
        for after, last in pairwise((0, *STOPS)):
            with transaction(db):
                for number in range(after + 1, last + 1):
                    _add_month(db, number)
                if last == LAST:
                    _finish(db, workspace)
            if last == LAST + 1 - KEPT:
                _add_backups(db, workspace)
            elif last >= LAST - 1:
                publish(db, workspace.published_database)
    original.unlink()


def _add_month(db: Database, number: int) -> None:
    query = "SELECT table_name FROM duckdb_tables() WHERE database_name = 'first' AND table_name NOT IN ?"
    for (table,) in db.execute(query, [list(NOT_COPIED)]).fetchall():
        types = {name: kind for name, kind, *_ in db.execute(f"DESCRIBE {table}").fetchall()}
        for rows in (_real_rows(table, types, number), _copied_rows(table, types, number)):
            if rows:
                db.execute(f"INSERT INTO {table} {rows}")


def _real_rows(table: str, types: dict[str, str], number: int) -> str | None:
    """The rows of the real first month that belong to this one."""
    if table == "sources":
        return _select(_renumbered(types, 1, LAST), "first.sources") if number == 1 else None
    changes = _renumbered(types, 1, number)
    if table == "load_months":
        changes["stored_under"] = f"stored_under + {SOURCES} * ({BROUGHT[table]} - 1)"
        return _select(changes, f"first.{table} WHERE {BROUGHT[table]} <= {number}")
    if table in BROUGHT:
        return _select(changes, f"first.{table} WHERE {BROUGHT[table]} = {number}")
    return _select(changes, f"first.{table}") if number == LAST else None


def _copied_rows(table: str, types: dict[str, str], number: int) -> str | None:
    """What the real second month stored, as this month would have."""
    is_stored_monthly = {"run_id", "load_id"} & set(types) and not table.startswith("merged_")
    is_pruned = table in EDITION_DETAILS and number <= LAST - KEPT
    if number == LAST or is_pruned or not is_stored_monthly or table in BROUGHT.keys() - STILL_OPEN.keys():
        return None
    dates = {name: kind for name, kind in types.items() if kind in ("DATE", "TIMESTAMP")}
    changes = {name: f"({name} - INTERVAL {LAST + 1 - number} MONTH)::{kind}" for name, kind in dates.items()}
    changes |= _renumbered(types, 2, number)
    changes |= {
        name: f"'{number}' || {name}"
        for name in {"file", "sha256", "content_digest", "alert_id"} & set(types)
    }
    changes |= {"alerts": {"status": "'resolved'"}, "load_months": {"digest": f"digest + {number}"}}.get(
        table, {}
    )
    own = f"load_id > {SOURCES}" if "load_id" in types else "run_id = 'run-000002'"
    rows = _select(changes, f"second.{table} WHERE {own} AND {STILL_OPEN.get(table, 'true')}")
    if table != "forecast_history":
        return rows
    figures = (f"{name} * coalesce(factor, 1) AS {name}" for name, kind in types.items() if kind == "DOUBLE")
    return SCALED.format(figures=", ".join(figures), rows=rows)


def _renumbered(types: dict[str, str], old: int, new: int) -> dict[str, str]:
    """The ids of runs, models and loads, as month `new` has them."""
    runs = (name for name in types if name.endswith(("run_id", "model_id")))
    loads = {"load_id", "stored_under"} & set(types)
    return {name: f"replace({name}, 'run-{old:06}', 'run-{new:06}')" for name in runs} | {
        name: f"{name} + {SOURCES * (new - old)}" for name in loads
    }


def _select(changes: dict[str, str], rows: str) -> str:
    replaced = ", ".join(f"{value} AS {name}" for name, value in changes.items())
    return f"SELECT * {f'REPLACE ({replaced})' if changes else ''} FROM (FROM {rows})"


def _finish(db: Database, workspace: Workspace) -> None:
    db.execute(
        "UPDATE merges SET load_ids = "
        "(SELECT list(load_id ORDER BY load_id) FROM loads WHERE loads.source = merges.source)"
    )
    prune(db, workspace.configuration.keep)


def _add_backups(db: Database, workspace: Workspace) -> None:
    """A run brings the oldest up to date and reads no rows of the others, so those stay empty."""
    db.execute("CHECKPOINT")
    workspace.backups.mkdir()
    names = [f"guestcast-{number:06}-20200101-000000-automatic.duckdb" for number in range(1, KEPT + 1)]
    for name in names:
        (workspace.backups / name).touch()
    shutil.copyfile(workspace.database, workspace.backups / names[0])


# The cheapest models, since training does not grow and would only hide what does.
SMALL = """
[sources.markets]
kind = "arrivals"
path = "markets_*.csv"
model = "seasonal_naive"

[sources.hotel]
kind = "bookings"
path = "hotel_*.csv"
model = "additive_pickup"
"""


def run_month(folder: Path, day: date, in_full: bool = True) -> float:
    """Deliver a small workspace's files, run it in this process, and return the CPU seconds of the run."""
    folder.mkdir(exist_ok=True)
    (folder / "guestcast.toml").write_text(SMALL)
    for file in folder.glob("*.csv"):
        file.unlink()
    markets(100, day).to_csv(folder / f"markets_{day}.csv", index=False)
    hotel = simulate_hotel(1, day, rooms=20, growth=0, first_arrival=date(2019, 1, 1))
    hotel.to_csv(folder / f"hotel_{day}.csv", index=False)
    for backup in folder.glob("backups/*"):  # or no other would be due today
        backup.replace(backup.with_name(f"{backup.name[:17]}20200101-000000-automatic.duckdb"))
    began = time.process_time()
    with started(Workspace.at(folder), "run", day) as run:
        for name in run.workspace.configuration.sources:
            load_source(run, name)
            refresh(run, name)
        for step in (conclude, report_on, back_up_after) if in_full else ():
            step(run)
    return time.process_time() - began


def sixtieth_month(folder: Path) -> dict[str, float]:
    """Its cost, and then the rows of each table."""
    costs = {"CPU seconds": round(run_month(folder, SECOND_DAY), 2)}
    with opened(Workspace.at(folder)) as db:
        tables = db.execute("SELECT table_name FROM duckdb_tables()").fetchall()
        return costs | {table: scalar(db, f"SELECT count(*) FROM {table}") for (table,) in tables}


def main() -> None:
    with TemporaryDirectory() as scratch:
        real, aged, second = (Path(scratch, name) for name in ("real", "aged", "second"))
        for number, day in enumerate(pd.date_range(end=FIRST_DAY, periods=LAST, freq="MS"), 1):
            run_month(real, day.date(), in_full=number > LAST - KEPT)
        run_month(aged, FIRST_DAY)
        run_month(shutil.copytree(aged, second), SECOND_DAY)
        age(aged, second)
        both = pd.DataFrame({"really run": sixtieth_month(real), "aged": sixtieth_month(aged)}, dtype=object)
    print(both[both.max(axis=1) > 0].to_string())


if __name__ == "__main__":
    main()
