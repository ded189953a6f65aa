"""One message for all that a run has to tell, and its delivery."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from guestcast.monitoring.findings import SEVERITIES
from guestcast.wording import SEVERITY_NOUNS, counted, listing

ADDRESS_VARIABLE = "GUESTCAST_NOTIFY"
ALERTS_SPELT_OUT = 15
DELIVERY_SECONDS = 30
APPRISE_TYPES = {"info": "info", "warning": "warning", "critical": "failure"}


@dataclass(frozen=True)
class Notification:
    title: str
    body: str
    severity: str


def addresses(environment: Mapping[str, str]) -> dict[str, str]:
    """Each Apprise address by its channel: the name of its variable, numbered from its second address."""
    return {
        name if position == 1 else f"{name} ({position})": address
        for name, value in sorted(environment.items())
        if name == ADDRESS_VARIABLE or name.startswith(f"{ADDRESS_VARIABLE}_")
        for position, address in enumerate(value.split(), 1)
    }


def compose(alerts: Sequence[Mapping[str, Any]]) -> Notification:
    """Return one notification for these rows of the table `alerts`, which come in reading order."""
    counts = Counter(alert["severity"] for alert in alerts)
    present = [severity for severity in reversed(SEVERITIES) if severity in counts]
    lines = [line(alert) for alert in alerts[:ALERTS_SPELT_OUT]]
    if len(alerts) > ALERTS_SPELT_OUT:
        lines.append(f"`guestcast alerts` lists these and {len(alerts) - ALERTS_SPELT_OUT:,} more.")
    title = "guestcast: " + listing(
        [counted(counts[severity], SEVERITY_NOUNS[severity]) for severity in present]
    )
    return Notification(title, "\n\n".join(lines), present[0])


def line(alert: Mapping[str, Any]) -> str:
    """Return a row of `alerts` as one line of text."""
    state = alert["severity"] if alert["status"] == "open" else f"{alert['severity']}, {alert['status']}"
    return f"[{state}] {alert['source'] or 'the run'}: {alert['message']} (alert {alert['alert_id']})"


def deliver(notification: Notification, address: str) -> str | None:
    """Send it. Return None if it arrived, or else why not, in words that never hold the address."""
    import apprise  # Slow to import, and most runs have nothing to send.

    with _no_logging():
        sender = apprise.Apprise()
        if not sender.add(address):
            return "it is not an address that Apprise knows"
        # Declared as text, the body is escaped for services that read HTML or Markdown.
        result = sender.notify(
            notification.body,
            notification.title,
            APPRISE_TYPES[notification.severity],
            body_format="text",
            timeout=DELIVERY_SECONDS,
        )
    return None if result else "the service refused it or could not be reached"


@contextmanager
def _no_logging() -> Iterator[None]:
    """Turn logging off. Apprise and urllib3 log addresses, and a webhook's path is its password."""
    before = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        yield
    finally:
        logging.disable(before)
