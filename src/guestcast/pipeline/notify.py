"""Tell people of new alerts."""

from guestcast.pipeline.run import Run
from guestcast.workspace import Workspace


def notify(run: Run) -> None:
    """Once in each run, before it publishes."""


def notify_of_failure(workspace: Workspace, cause: str) -> None:
    """For a run that failed as a whole, and may have no warehouse or valid configuration."""
