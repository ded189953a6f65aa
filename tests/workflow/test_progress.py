import logging
import os
import sys

from guestcast.cli import progress


def test_a_long_step_counts_its_seconds_in_a_terminal(monkeypatch):
    screen, terminal = os.openpty()
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(progress, "TICK_SECONDS", 0.01)
    with os.fdopen(terminal, "w") as stderr, os.fdopen(screen, "rb", buffering=0) as shown:
        monkeypatch.setattr(sys, "stderr", stderr)
        monkeypatch.setattr(logging.getLogger("guestcast"), "handlers", [])
        with progress.showing_progress(counting=True):
            assert shown.read(11) == b"  working, "
