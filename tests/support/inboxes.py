"""A source's inbox, loaded and audited in this process, with no forecast."""

import re
from datetime import date

import numpy as np
import pandas as pd
from support.workspaces import drop, make_workspace

from guestcast.contracts import Panel
from guestcast.errors import RefusedFileError
from guestcast.expectations.audit import check_differences
from guestcast.expectations.booking_differences import export_differences
from guestcast.expectations.differences import panel_differences
from guestcast.expectations.limits import limits_of
from guestcast.hotels.exports import merge_export
from guestcast.pipeline import amendments
from guestcast.pipeline.load import load_source
from guestcast.pipeline.run import started
from guestcast.pipeline.vintages import read_data
from guestcast.settings.source import Source
from guestcast.sources.aliases import join_aliases
from guestcast.sources.reading import read_frame
from guestcast.warehouse.loads import read_loads
from guestcast.workspace import Workspace

SIZES = {"Brazil": 52_000, "Canada": 41_000, "India": 23_000, "Kenya": 17_000, "Nepal": 6_000}
TODAY = date(2025, 1, 20)


def markets(last="2024-12", first="2021-01", names=SIZES):
    """Seasonal markets with 3% of noise. A month's figure is the same whatever is asked for."""
    months = pd.period_range("2021-01", "2025-12", freq="M")
    season = 1 + 0.3 * np.sin(months.month.to_numpy() * np.pi / 6 + np.arange(len(SIZES))[:, None])
    noise = np.random.default_rng(0).lognormal(0, 0.03, season.shape)
    table = pd.DataFrame(season * noise, list(SIZES), months.astype(str)).mul(SIZES, axis=0).round()
    rows = table.loc[list(names), first:last].stack().rename_axis(["series", "month"])
    return rows.rename("value").reset_index()


def scaled(rows, factor, where=None):
    changed = rows.eval(where) if where else True
    return rows.assign(value=(rows.value * np.where(changed, factor, 1)).round(3))


def with_total(rows, rest=0):
    """The rows and their total, which has a share for markets that are not listed."""
    total = (rows.groupby("month", as_index=False).value.sum()).assign(series="Total")
    return pd.concat([rows, scaled(total, 1 + rest).round()], ignore_index=True)


def as_figures(rows):
    return {(row.series, str(row.month)[:7]): row.value for row in rows.itertuples()}


def advised(message):
    """The lines for guestcast.toml that a message gives."""
    return re.findall(
        r'(?:aliases\."[^"]+"|measure) = "[^"]+"|scale = [\d.]*\d|series_columns = \S+]', message
    )


class Inbox:
    def __init__(self, folder, kind="arrivals"):
        model = "seasonal_naive" if kind == "arrivals" else "additive_pickup"
        self.folder, self.kind = make_workspace(folder, kind, model), kind
        self.plain_settings = (folder / "guestcast.toml").read_text()
        self.told = ""

    def set(self, *lines):
        (self.folder / "guestcast.toml").write_text(self.plain_settings + "\n".join(lines))

    def remove(self, name):
        (self.folder / "inbox" / name).unlink()

    def load(self, as_of=TODAY, **files):
        """Drop the files, each as NAME.csv, and load. Returns why any was stopped, or None."""
        for name, rows in files.items():
            drop(self.folder, f"{name}.csv", rows if isinstance(rows, str) else rows.to_csv(index=False))
        with self.run(as_of) as run:
            try:
                load_source(run, "main")
            except RefusedFileError as error:
                return str(error)
            finally:
                self.told = run.journal.summary()
        return None

    def follow(self, message, command):
        """Run the `guestcast accept 2` or `guestcast withdraw 2` that a message offers."""
        with self.run() as run:
            getattr(amendments, command)(run, [re.search(rf"guestcast {command} (\d+)", message)[1]])

    def data(self):
        with self.run() as run:
            return read_data(run.db, "main", self.kind, TODAY), run.source("main")

    def figures(self):
        panel, source = self.data()
        return as_figures(join_aliases(panel, source.aliases).observations)

    def statuses(self):
        with self.run() as run:
            return [load.status for load in read_loads(run.db)]

    def run(self, as_of=TODAY):
        return started(Workspace.at(self.folder), "run", as_of)


def audit(stored, new, measures=None, **settings):
    """Why a plain table would be held beside a stored one, or None."""
    stored, new = (
        rows.assign(measure=rows.get("measure", "arrivals"), month=pd.to_datetime(rows.month), flag=None)
        for rows in (stored, new)
    )
    source = Source(kind="arrivals", **settings)
    panel = Panel(stored, measures=measures or {})
    return _first_failure(panel_differences(panel, new, source, [frozenset(stored.series)]), source)


def audit_export(book, rows, day, **settings):
    """The book with an export of these rows merged in, and why that would be held, or None."""
    source = Source(kind="bookings", **settings)
    export = read_frame(rows, source, day).data
    merged = merge_export(book, export)
    return merged, _first_failure(export_differences(book, export, merged), source)


def _first_failure(differences, source):
    """Each expectation takes time, and one on an empty column cannot fail."""
    judged = differences.filter([limit.column for limit in limits_of(source)])
    differences = differences.drop(columns=judged.columns[judged.isna().all()])
    return next((check.detail for check in check_differences(differences, source) if not check.passed), None)
