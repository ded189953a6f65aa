"""Rules on whether a source delivers: failures, and lateness by its own rhythm."""

from datetime import date

import pandas as pd

from guestcast.monitoring.findings import Finding
from guestcast.settings.monitoring import Monitoring
from guestcast.wording import month_name

# Ages are in days. These two apply until three releases show a source's rhythm: statistics offices take up
# to three months, and a hotel exports at least monthly.
USUAL_AGE_OF_STATISTICS = 120
USUAL_AGE_OF_EXPORT = 45
# The most that any rhythm allows: a yearly release, half a year in arrears.
GREATEST_AGE = 550
RECENT_RELEASES = 12
LEAST_GRACE_DAYS = 3


def failure(rule: str, cause: str | None) -> list[Finding]:
    """Return a critical finding under `rule` with the cause of a failure, or none if there was no failure."""
    return [Finding(rule=rule, topic="failure", severity="critical", message=cause)] if cause else []


def stale_source(releases: pd.DataFrame, today: date, is_hotel: bool, settings: Monitoring) -> list[Finding]:
    """Return a warning if the newest data is older than the source's releases have let it get before.

    `releases` has a row per accepted file: the day it `arrived_on` and the last day it `covers`.
    """
    if releases.empty:
        return []
    newest = releases.covers.max()
    age = (pd.Timestamp(today) - newest).days
    default = USUAL_AGE_OF_EXPORT if is_hotel else USUAL_AGE_OF_STATISTICS
    allowed = settings.stale_after_days or _age_allowed_by_rhythm(releases) or default
    if age <= allowed:
        return []
    latest = f"export is of {newest:%Y-%m-%d}" if is_hotel else f"figures are for {month_name(newest)}"
    message = (
        f"The latest {latest}, {age:,} days ago; newer data was due within {allowed} days. "
        "Check that files still reach the source, or set stale_after_days."
    )
    month = newest.replace(day=1)
    return [
        Finding(
            rule="stale_source", topic="stale", message=message, month=month, expected=allowed, observed=age
        )
    ]


def _age_allowed_by_rhythm(releases: pd.DataFrame) -> int | None:
    """How old the data usually gets before the next release, plus half the usual wait."""
    covered = releases.groupby("arrived_on").covers.max().cummax().drop_duplicates().tail(RECENT_RELEASES)
    if len(covered) < 3:
        return None
    arrived = covered.index.to_series()
    # The upper quartile lets a hotel that exports on working days have its weekend.
    oldest = (arrived - covered.shift()).dt.days.quantile(0.75)
    grace = max(arrived.diff().dt.days.median() / 2, LEAST_GRACE_DAYS)
    return min(round(oldest + grace), GREATEST_AGE)
