"""One message for all that a run has to tell, and its delivery."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import pandas as pd

from guestcast.errors import GuestcastError
from guestcast.monitoring.findings import SEVERITIES
from guestcast.monitoring.wording import counted, listing

ADDRESS_VARIABLE = "GUESTCAST_NOTIFY"
ALERTS_SPELT_OUT = 15
DELIVERY_SECONDS = 30
APPRISE_TYPES = {"info": "info", "warning": "warning", "critical": "failure"}
NOUNS = {"critical": "critical alert", "warning": "warning", "info": "notice"}


class DeliveryError(GuestcastError):
    """A digest that did not arrive. The message never holds the address."""


@dataclass(frozen=True)
class Digest:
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


def compose(alerts: pd.DataFrame) -> Digest:
    """`alerts` are rows of the table of that name, in reading order."""
    counts = alerts.severity.value_counts()
    present = [severity for severity in reversed(SEVERITIES) if severity in counts]
    lines = [
        f"[{alert.severity}] {alert.source}: {alert.message} (alert {alert.alert_id})"
        for alert in alerts.head(ALERTS_SPELT_OUT).itertuples()
    ]
    if len(alerts) > ALERTS_SPELT_OUT:
        lines.append(f"`guestcast alerts` lists these and {len(alerts) - ALERTS_SPELT_OUT:,} more.")
    title = "guestcast: " + listing([counted(counts[severity], NOUNS[severity]) for severity in present])
    return Digest(title, "\n\n".join(lines), present[0])


def deliver(digest: Digest, address: str) -> None:
    import apprise  # Slow to import, and most runs have nothing to send.

    with _no_logging():
        courier = apprise.Apprise()
        if not courier.add(address):
            raise DeliveryError("it is not an address that Apprise knows")
        # Declared as text, the body is escaped for services that read HTML or Markdown.
        result = courier.notify(
            digest.body,
            digest.title,
            APPRISE_TYPES[digest.severity],
            body_format="text",
            timeout=DELIVERY_SECONDS,
        )
    if not result:
        raise DeliveryError("the service refused it or could not be reached")


@contextmanager
def _no_logging() -> Iterator[None]:
    """Apprise and urllib3 log addresses, and a webhook's path is its password."""
    before = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        yield
    finally:
        logging.disable(before)
