"""How findings open, continue and resolve alerts."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from guestcast.monitoring.findings import SEVERITIES, Condition, Finding
from guestcast.monitoring.nights import NIGHT_RULES

Status = Literal["open", "acknowledged", "muted", "resolved"]

# These report something that happened once, so a second finding is a second alert.
EVENTS = ("large_revision", *NIGHT_RULES)


@dataclass(frozen=True)
class Alert:
    """A finding as it is stored, with what users have said of it."""

    alert_id: str
    status: Status
    finding: Finding


def advance(
    standing: Sequence[Alert], findings: Sequence[Finding], muted: Collection[Condition], occasion: str
) -> list[Alert]:
    """Return the `standing` alerts continued or resolved by the new `findings`, and any new alerts.

    `occasion` tells this source and run from all others, and goes into the new alerts' ids.
    """
    lasting = {alert.finding.condition: alert for alert in standing if alert.finding.rule not in EVENTS}
    current = [
        _continued(lasting[finding.condition], finding, finding.condition in muted)
        if finding.condition in lasting
        else _opened(finding, finding.condition in muted, occasion)
        for finding in findings
    ]
    continued = {alert.alert_id for alert in current}
    return current + [replace(a, status="resolved") for a in standing if a.alert_id not in continued]


def _opened(finding: Finding, muted: bool, occasion: str) -> Alert:
    name = hashlib.sha256(repr((occasion, finding.condition)).encode()).hexdigest()[:10]
    return Alert(name, "muted" if muted else "open", finding)


def _continued(alert: Alert, finding: Finding, muted: bool) -> Alert:
    """An alert keeps its first month and its worst severity. Getting worse undoes an acknowledgement."""
    severity = max(alert.finding.severity, finding.severity, key=SEVERITIES.index)
    acknowledged = alert.status == "acknowledged" and severity == alert.finding.severity
    status: Status = "muted" if muted else "acknowledged" if acknowledged else "open"
    month, action = alert.finding.month, finding.action or alert.finding.action
    return Alert(alert.alert_id, status, replace(finding, severity=severity, month=month, action=action))
