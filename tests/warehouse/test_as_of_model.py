"""Loads, revisions, withdrawals and runs in any order, beside a model of a few lines."""

import shutil
import tempfile
from datetime import date
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule
from support.workspaces import drop, make_workspace, query

from guestcast.pipeline import amendments
from guestcast.pipeline.edition import refresh
from guestcast.pipeline.load import load_source
from guestcast.pipeline.run import conclude, started
from guestcast.pipeline.vintages import read_data
from guestcast.warehouse.loads import read_loads
from guestcast.workspace import Workspace

pytestmark = pytest.mark.slow

MONTHS = [date(2019, month, 1) for month in range(1, 9)]
RELEASES = [date(2019, 9, day) for day in range(10, 28)]


class Vintages(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = make_workspace(Path(tempfile.mkdtemp()))
        self.hold = started(Workspace.at(self.folder), "run", RELEASES[-1])
        self.run = self.hold.__enter__()
        self.files, self.withdrawn = {}, set()

    def teardown(self):
        self.hold.__exit__(None, None, None)
        shutil.rmtree(self.folder)

    def expected(self, as_of):
        counted = sorted(set(self.files) - self.withdrawn)
        known = [day for day in counted if day <= as_of] or counted[:1]
        values = {key: value for day in known for key, value in self.files[day].items()}
        return {
            (series, month): value
            for (series, month), value in values.items()
            if month < as_of.replace(day=1)
        }

    def expected_revisions(self):
        values = {}
        for day in sorted(set(self.files) - self.withdrawn):
            for key, value in self.files[day].items():
                if values.get(key, value) != value:
                    yield (*key, day, values[key], value)
            values |= self.files[day]

    def next_run(self):
        self.hold.__exit__(None, None, None)
        self.hold = started(Workspace.at(self.folder), "run", RELEASES[-1])
        self.run = self.hold.__enter__()

    @rule(day=st.sampled_from(RELEASES), start=st.integers(0, 3), end=st.integers(5, 8), data=st.data())
    def load(self, day, start, end, data):
        if day not in self.files:
            keys = [(series, month) for series in ("Lisbon", "Porto") for month in MONTHS[start:end]]
            self.files[day] = {key: data.draw(st.sampled_from([100, 100, 107])) for key in keys}
        rows = pd.DataFrame([(*key, value) for key, value in self.files[day].items()])
        drop(self.folder, f"{day}.csv", rows.to_csv(index=False, header=["series", "month", "value"]))
        load_source(self.run, "main")

    @precondition(lambda self: self.files)
    @rule(data=st.data())
    def withdraw_or_reinstate(self, data):
        day = data.draw(st.sampled_from(sorted(self.files)))
        self.next_run()
        amendments.withdraw(self.run, [f"{day}.csv"], undo=day in self.withdrawn)
        self.withdrawn ^= {day}

    @precondition(lambda self: self.files)
    @rule()
    def forecast_and_publish(self):
        self.next_run()
        refresh(self.run, "main")
        conclude(self.run)
        published = query(self.folder, "SELECT series, month, value FROM actuals")
        assert {(series, month): value for series, month, value in published} == self.expected(RELEASES[-1])
        revisions = query(self.folder, "SELECT series, month, known_at, old_value, new_value FROM revisions")
        assert revisions == sorted(self.expected_revisions())

    @precondition(lambda self: set(self.files) - self.withdrawn)
    @invariant()
    def the_reader_agrees_with_the_model(self):
        assert len(read_loads(self.run.db)) == len(self.files)
        for as_of in (date(2019, 6, 15), *RELEASES[::4]):
            rows = read_data(self.run.db, "main", "arrivals", as_of).observations
            assert {(row.series, row.month.date()): row.value for row in rows.itertuples()} == self.expected(
                as_of
            )


TestVintages = Vintages.TestCase
TestVintages.settings = settings(
    max_examples=6,
    stateful_step_count=12,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
