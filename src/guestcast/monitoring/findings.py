"""What a rule reports."""

from dataclasses import dataclass

import pandas as pd

from guestcast.contracts import Severity

SEVERITIES: tuple[Severity, ...] = ("info", "warning", "critical")

Condition = tuple[str, str | None, str | None]  # topic, series, measure


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One condition as a rule sees it today."""

    rule: str
    # Rules can hand a condition on: a surprise that lasts becomes a bias, and both have the topic "below".
    topic: str
    severity: Severity
    message: str
    series: str | None = None
    measure: str | None = None
    month: pd.Timestamp | None = None  # the first to show it
    first_month: pd.Timestamp | None = None
    last_month: pd.Timestamp | None = None
    expected: float | None = None
    observed: float | None = None
    size: float | None = None
    unit: str | None = None
    share: float | None = None  # size over one month of the whole source
    action: str | None = None  # what was done about it

    @property
    def condition(self) -> Condition:
        return self.topic, self.series, self.measure
