"""Tell people of new alerts: one notification per run and channel, and never the same alert twice."""

import os

from guestcast.monitoring.findings import SEVERITIES
from guestcast.monitoring.notifications import addresses, compose, deliver
from guestcast.pipeline.monitor import watch_run
from guestcast.pipeline.run import Run
from guestcast.warehouse import alerts
from guestcast.warehouse.database import transaction


def notify(run: Run) -> None:
    """Send each channel the alerts that it has not had. What cannot be delivered waits for the next run."""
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
