"""Work on holds is stopped before each of its commits in turn, as a kill would stop it."""

import shutil
from contextlib import contextmanager, suppress
from itertools import count

import pytest
from support.inboxes import Inbox, as_figures, markets, scaled

from guestcast.pipeline import amendments, auditing, edition, load
from guestcast.warehouse.database import transaction

pytestmark = pytest.mark.slow

REBASED = scaled(markets(), 1.5)


class Killed(BaseException):
    """No handler of errors sees it."""


def test_a_hold_and_its_acceptance_are_finished_by_the_next_attempt(tmp_path, monkeypatch):
    inbox = Inbox(tmp_path / "workspace")
    inbox.load(a=markets("2024-11"))
    shutil.copytree(inbox.folder, tmp_path / "start")
    commits_left = [0]

    @contextmanager
    def fatal_transaction(db, **options):
        with transaction(db, **options):
            yield
            commits_left[0] -= 1
            if commits_left[0] == 0:
                raise Killed

    def hold_and_accept(**files):
        if message := inbox.load(**files):
            inbox.follow(message, "accept")

    for module in (load, auditing, amendments, edition):
        monkeypatch.setattr(module, "transaction", fatal_transaction)
    for fatal in count(1):
        shutil.rmtree(inbox.folder)
        shutil.copytree(tmp_path / "start", inbox.folder)
        commits_left[0] = fatal
        with suppress(Killed):
            hold_and_accept(b=REBASED)
            break
        assert inbox.figures() in (as_figures(markets("2024-11")), as_figures(REBASED))
        hold_and_accept()
        assert (inbox.figures(), inbox.statuses()) == (as_figures(REBASED), ["accepted", "accepted"])
    assert fatal > 4  # staging, holding, accepting and the edition
