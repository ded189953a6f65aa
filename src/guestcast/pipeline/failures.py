"""Tell people of a failure of the whole run, which may have left no warehouse to record an alert in."""

import logging
import os
from contextlib import suppress
from datetime import UTC, datetime

from guestcast.workspace import Workspace

# Which channels have been told, so that a daily schedule does not repeat the same cause.
TOLD_OF_FAILURE = "told-of-failure"

log = logging.getLogger(__name__)


def notify_of_failure(workspace: Workspace, cause: str) -> None:
    """Send `cause` to each channel that has not had it yet, and keep it for `guestcast status`."""
    # These bring in pandas, which a command that is starting its server has no time for.
    from guestcast.monitoring.notifications import Notification, addresses, deliver
    from guestcast.pipeline.digests import digest

    notification = Notification(
        "guestcast: the run failed", f"[critical] {workspace.folder.name}: {cause}", "critical"
    )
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
        if mark not in told and (problem := deliver(notification, address)):
            log.warning("The failure could not be reported to %s: %s.", channel, problem)
        else:
            marks.append(mark)
    with suppress(OSError):
        workspace.state.mkdir(exist_ok=True)
        workspace.last_failure.write_text(cause, encoding="utf-8")
        record.write_text("\n".join(marks))


def standing_failure(workspace: Workspace) -> str | None:
    """Return a line on the last failure of a whole run, unless a later run has published."""
    note, published = workspace.last_failure, workspace.published_database
    if not note.exists() or (published.exists() and published.stat().st_mtime > note.stat().st_mtime):
        return None
    when = datetime.fromtimestamp(note.stat().st_mtime, UTC)
    return f"FAILED at {when:%Y-%m-%d %H:%M} UTC: {note.read_text(encoding='utf-8')}"
