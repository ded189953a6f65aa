"""A run that holds two files, and the `accept` that takes them, are killed at each commit and elsewhere."""

import shutil
import signal
from datetime import date
from itertools import zip_longest

import numpy as np
import pytest
from support.inboxes import Inbox, as_figures, markets, scaled
from support.killing import WITHOUT_PREFECT, killer, published_figures, run_steps
from support.workspaces import drop, query

from guestcast.demo.hotel import simulate_hotel

pytestmark = pytest.mark.slow

REBASED = scaled(markets(), 1.5)
HOTEL = ("[sources.hotel]", 'kind = "bookings"', 'path = "inbox/hotel/*"', 'model = "additive_pickup"')
FAILURES = "SELECT source FROM alerts WHERE rule = 'failed_source' AND status = 'open' ORDER BY source"


def deliver(folder, name, rows, day, price=1):
    export = simulate_hotel(3, day, rooms=6, first_arrival=date(2024, 1, 1))
    drop(folder, name, rows.to_csv(index=False))
    drop(folder, f"hotel/{day}.csv", export.assign(revenue=price * export.revenue).to_csv(index=False))


def test_a_hold_and_its_acceptance_are_finished_by_the_next_attempt(tmp_path):
    inbox, start = Inbox(tmp_path / "workspace"), tmp_path / "start"
    folder = inbox.folder
    (folder / "inbox" / "hotel").mkdir()
    inbox.set(*HOTEL)
    deliver(folder, "a.csv", markets("2024-11"), date(2024, 12, 20))
    assert run_steps(folder) == 0
    deliver(folder, "b.csv", REBASED, date(2025, 1, 20), price=1.5)
    shutil.copytree(folder, start)
    hold, accept = [WITHOUT_PREFECT, folder], ["accept", "b.csv", "2025-01-20.csv", "--workspace", folder]

    def restart():
        shutil.rmtree(folder)
        shutil.copytree(start, folder)

    with killer() as run:
        kills = {"hold": [], "accept": []}
        for commits in (True, False):
            restart()
            for name, words, status in (("hold", hold, 1), ("accept", accept, 0)):
                ended, steps = run(words, commits=commits)
                assert ended == status
                points = range(1, steps + 1) if commits else np.linspace(0, steps, 5)[1:-1]
                kills[name] += [(words, point, commits) for point in points]
        before, after = published_figures(start), published_figures(folder)
        assert {"components", "period_history", "daily_outlook"} < {
            it for it in after if after[it] != before[it]
        }
        assert min(map(len, kills.values())) > 3 + 4  # staging, holding, accepting and the edition

        for in_hold, in_accept in zip_longest(*kills.values()):
            restart()
            assert not in_hold or run(*in_hold)[0] == -signal.SIGKILL
            assert published_figures(folder) == before, in_hold
            assert run_steps(folder) == 1, in_hold
            assert (published_figures(folder), query(folder, FAILURES)) == (before, [("hotel",), ("main",)])
            if in_accept:
                assert run(*in_accept)[0] == -signal.SIGKILL
                assert published_figures(folder) in (before, after), in_accept
                if "held" in inbox.statuses():
                    assert run(accept)[0] == 0, in_accept
                assert run_steps(folder) == 0, in_accept
                assert (published_figures(folder), query(folder, FAILURES)) == (after, []), in_accept
                assert (inbox.figures(), inbox.statuses()) == (as_figures(REBASED), ["accepted"] * 4)
