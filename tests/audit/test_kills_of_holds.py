"""A run that holds two files, and the `accept` that takes them, are killed as they work."""

import shutil
import signal
from datetime import date

import numpy as np
import pytest
from support.inboxes import Inbox, as_figures, markets, scaled
from support.killing import NEVER, WITHOUT_PREFECT, killer, published_figures, run_steps
from support.workspaces import drop, query

from guestcast.demo.hotel import simulate_hotel

pytestmark = pytest.mark.slow

POINTS = 4
REBASED = scaled(markets(), 1.5)
HOTEL = ("[sources.hotel]", 'kind = "bookings"', 'path = "inbox/hotel/*"', 'model = "additive_pickup"')
FAILURES = "SELECT source FROM alerts WHERE rule = 'failed_source' AND status = 'open' ORDER BY source"


def deliver(folder, name, rows, day, price=1):
    export = simulate_hotel(3, day, rooms=6, first_arrival=date(2024, 1, 1))
    drop(folder, name, rows.to_csv(index=False))
    drop(folder, f"hotel/{day}.csv", export.assign(revenue=price * export.revenue).to_csv(index=False))


def test_a_killed_hold_or_accept_shows_a_whole_edition_and_the_next_run_finishes_it(tmp_path):
    inbox, start = Inbox(tmp_path / "workspace"), tmp_path / "start"
    folder = inbox.folder
    (folder / "inbox" / "hotel").mkdir()
    inbox.set(*HOTEL)
    deliver(folder, "a.csv", markets("2024-11"), date(2024, 12, 20))
    assert run_steps(folder) == 0
    deliver(folder, "b.csv", REBASED, date(2025, 1, 20), price=1.5)
    shutil.copytree(folder, start)
    hold, accept = [WITHOUT_PREFECT, folder], ["accept", "b.csv", "2025-01-20.csv", "--workspace", folder]

    with killer("guestcast.pipeline.amendments", "guestcast.report.workbook") as run:
        (held, steps_of_hold), (accepted, steps_of_accept) = run(hold, NEVER), run(accept, NEVER)
        before, after = published_figures(start), published_figures(folder)
        assert (held, accepted) == (1, 0)
        assert all(before[table] != after[table] for table in before)

        outcomes = set()
        for share in np.linspace(0.1, 1, POINTS):
            shutil.rmtree(folder)
            shutil.copytree(start, folder)
            assert run(hold, share * (steps_of_hold - 1))[0] == -signal.SIGKILL
            assert published_figures(folder) == before, share
            assert run_steps(folder) == 1, share
            assert (published_figures(folder), query(folder, FAILURES)) == (before, [("hotel",), ("main",)])

            assert run(accept, share**2 * (steps_of_accept - 1))[0] == -signal.SIGKILL
            assert published_figures(folder) in (before, after), share
            outcomes.add(("held" in inbox.statuses(), published_figures(folder) == after))
            if "held" in inbox.statuses():
                assert run(accept)[0] == 0, share
            assert run_steps(folder) == 0, share
            assert (published_figures(folder), query(folder, FAILURES)) == (after, []), share
            assert (inbox.figures(), inbox.statuses()) == (as_figures(REBASED), ["accepted"] * 4)
    # Some kills fell before the acceptance was committed, some before it was published, and some after.
    assert outcomes == {(True, False), (False, False), (False, True)}
