"""Small workspaces, and the pipeline's steps without Prefect."""

import os
import time
from datetime import date

import duckdb
import pandas as pd

from guestcast.pipeline.edition import refresh
from guestcast.pipeline.load import load_source
from guestcast.pipeline.run import conclude, started
from guestcast.workspace import Workspace

SEASON = [60, 70, 90, 100, 110, 130, 160, 150, 110, 90, 70, 60]


def make_workspace(folder, kind="arrivals", model="seasonal_naive", top="", extra=""):
    (folder / "inbox").mkdir(parents=True)
    (folder / "guestcast.toml").write_text(
        f'horizon = 6\n{top}\n[sources.main]\nkind = "{kind}"\npath = "inbox/*"\nmodel = "{model}"\n{extra}\n'
    )
    return folder


def arrivals(last, first="2015-01", revised=None):
    """Lisbon has ten times SEASON and Porto three times, each one more for every year since 2015."""
    rows = [
        (series, str(month), size * SEASON[month.month - 1] + month.year - 2015)
        for series, size in (("Lisbon", 10), ("Porto", 3))
        for month in pd.period_range(first, last, freq="M")
    ]
    lines = [
        f"{series},{month},{(revised or {}).get((series, month), value)}" for series, month, value in rows
    ]
    return "\n".join(["series,month,value", *lines, ""])


def drop(folder, name, text):
    file = folder / "inbox" / name
    file.write_text(text, encoding="utf-8")
    os.utime(file, (time.time() - 60,) * 2)  # or the run waits to see whether it is still being written


def step_through(folder, as_of, retrain=False):
    with started(Workspace.at(folder), "run", date.fromisoformat(as_of), retrain) as run:
        for name in run.workspace.configuration.sources:
            load_source(run, name)
        for name in run.workspace.configuration.sources:
            refresh(run, name)
        conclude(run)
    return run.journal.summary()


def query(folder, sql):
    with duckdb.connect(folder / "published" / "guestcast.duckdb", read_only=True) as db:
        return db.execute(sql).fetchall()


def value(folder, sql):
    ((only,),) = query(folder, sql)
    return only


def forecasts(folder):
    return query(folder, "SELECT * EXCLUDE (run_id) FROM forecasts ORDER BY source, series, measure, month")
