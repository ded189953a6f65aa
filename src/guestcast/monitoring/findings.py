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
    message: str
    # Findings with one topic are one alert: a surprise that lasts becomes a bias, under the topic "below".
    topic: str = ""  # by default, the rule
    severity: Severity = "warning"
    series: str | None = None
    measure: str | None = None
    month: pd.Timestamp | None = None  # the first month that showed the condition
    first_month: pd.Timestamp | None = None
    last_month: pd.Timestamp | None = None
    expected: float | None = None
    observed: float | None = None
    size: float | None = None
    unit: str | None = None
    share: float | None = None  # size over one month of the whole source
    action: str | None = None  # what was done about it

    def __post_init__(self) -> None:
        object.__setattr__(self, "topic", self.topic or self.rule)

    @property
    def condition(self) -> Condition:
        return self.topic, self.series, self.measure
