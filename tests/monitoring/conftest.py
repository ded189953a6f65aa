from datetime import date

import numpy as np
import pandas as pd
import pytest
from support.monitoring import MARKETS

from guestcast.cli.main import main
from guestcast.errors import GuestcastError
from guestcast.pipeline.edition import refresh
from guestcast.pipeline.load import load_source
from guestcast.pipeline.monitor import watch_source
from guestcast.pipeline.notify import notify
from guestcast.pipeline.run import conclude, started
from guestcast.warehouse.database import records
from guestcast.warehouse.published import published_copy
from guestcast.workspace import Workspace


class Office:
    """A workspace with one source of six seasonal markets, run step by step as the flow does."""

    def __init__(self, folder):
        self.folder = folder
        months = pd.date_range("2019-01", "2025-12", freq="MS")
        season = 1 + 0.3 * np.cos(2 * np.pi * (months.month.to_numpy() - 7) / 12)
        noise = np.random.default_rng(0).normal(1, 0.015, (len(months), len(MARKETS)))
        self.values = pd.DataFrame(season[:, None] * noise * list(MARKETS.values()), months, list(MARKETS))
        (folder / "inbox").mkdir()
        self.configure()

    def configure(self, *lines, model="seasonal_naive"):
        source = ["[sources.board]", 'kind = "arrivals"', 'path = "inbox/*.csv"', f'model = "{model}"']
        (self.folder / "guestcast.toml").write_text("\n".join(["horizon = 6", *source, *lines]))

    def deliver(self, month):
        rows = self.values[:month].round().stack().dropna().rename_axis(["month", "series"])
        rows.rename("value").to_csv(self.folder / "inbox" / "arrivals.csv", date_format="%Y-%m")

    def month(self, month, **options):
        """Deliver the figures up to this month, and run on the 20th of the next."""
        self.deliver(month)
        return self.run((pd.Timestamp(month) + pd.DateOffset(months=1, day=20)).date(), **options)

    def run(self, as_of: date, retrain=False):
        with started(Workspace.at(self.folder), "run", as_of, retrain) as run:
            for name in run.workspace.configuration.sources:
                for step in (load_source, refresh):
                    try:
                        step(run, name)
                    except GuestcastError as error:
                        run.journal.failures.append((name, str(error)))
                watch_source(run, name)
            notify(run)
            conclude(run)
        return run.journal.summary()

    def command(self, *words):
        return main([*words, "--workspace", str(self.folder)])

    def rows(self, query):
        with published_copy(Workspace.at(self.folder)) as db:
            return records(db, query)

    def values_of(self, query):
        return [tuple(row.values()) for row in self.rows(query)]


@pytest.fixture
def office(tmp_path):
    return Office(tmp_path)
