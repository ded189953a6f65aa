"""Tell people of new alerts: one digest per run and channel, and never the same alert twice."""

import logging
import os
from contextlib import suppress

from guestcast.monitoring.digest import Digest, addresses, compose, deliver
from guestcast.monitoring.findings import SEVERITIES
from guestcast.pipeline.digests import digest
from guestcast.pipeline.monitor import watch_run
from guestcast.pipeline.run import Run
from guestcast.warehouse import alerts
from guestcast.warehouse.database import transaction
from guestcast.workspace import Workspace

# A run that fails as a whole may have no warehouse, so this file records which channels were told.
TOLD_OF_FAILURE = "told-of-failure"

log = logging.getLogger(__name__)


def notify(run: Run) -> None:
    """Once in each run, before it publishes. What cannot be delivered waits for the next run."""
    watch_run(run)
    severities = SEVERITIES[SEVERITIES.index(run.workspace.configuration.notifications.notify_from) :]
    for channel, address in addresses(os.environ).items():
        untold = alerts.untold_alerts(run.db, channel, severities)
        if not untold:
            continue
        problem = deliver(compose(untold), address)
        with transaction(run.db, outdates_publication=False):
            alerts.record_delivery(run.db, untold, channel, delivered=problem is None)
        if problem:
            run.tell(None, f"Alerts could not be sent to {channel}: {problem}. The next run tries again.")
        else:
            run.tell(None, f"Alerts were sent to {channel}.")


def notify_of_failure(workspace: Workspace, cause: str) -> None:
    """For a run that failed as a whole, and may have no warehouse or valid configuration."""
    message = Digest("guestcast: the run failed", f"[critical] {workspace.folder.name}: {cause}", "critical")
    record, told, published_at = workspace.state / TOLD_OF_FAILURE, [], None
    # With the disk full or unreadable, hearing of the same failure again is the lesser harm.
    with suppress(OSError):
        published_at = workspace.published_database.stat().st_mtime_ns
    with suppress(OSError):
        told = record.read_text(errors="replace").split()
    marks = []
    for channel, address in addresses(os.environ).items():
        # After a run that published, the same cause is a new failure.
        mark = digest(channel, cause, published_at)
        if mark not in told and (problem := deliver(message, address)):
            log.warning("The failure could not be reported to %s: %s.", channel, problem)
        else:
            marks.append(mark)
    if marks:
        with suppress(OSError):
            workspace.state.mkdir(exist_ok=True)
            record.write_text("\n".join(marks))
