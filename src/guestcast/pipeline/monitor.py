"""Keeping the stored alerts in step with what each run finds."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, fields, replace
from datetime import date
from typing import Any

import pandas as pd

from guestcast.monitoring import freshness
from guestcast.monitoring.findings import Finding
from guestcast.monitoring.lifecycle import Alert, advance
from guestcast.monitoring.nights import NIGHT_RULES, turned_nights
from guestcast.monitoring.policy import action_sentence
from guestcast.monitoring.triage import capped
from guestcast.pipeline.job import Job, Result
from guestcast.pipeline.run import Run
from guestcast.warehouse import alerts, pins
from guestcast.warehouse.database import transaction
from guestcast.warehouse.editions import Kind, current_edition
from guestcast.warehouse.loads import loads_as_of

# Checked in every run, and not only when there is an edition to make.
DELIVERY_RULES = ("failed_source", "stale_source", "failed_run")
# These tell of one release, and stand until the next: an edition for a changed setting does not end them.
RELEASE_RULES = ("revisions", "large_revision", "ended_series", *NIGHT_RULES)


def record_alerts(run: Run, job: Job, result: Result) -> None:
    """Open, continue and resolve the edition's alerts. Call it in the edition's transaction."""
    request, decision = job.request, result.decision
    if request.kind == "published" and decision.action != "keep":
        pins.set_pin(run.db, request.name, None)  # A new model under a pin means the pinned one was unusable.
    action = action_sentence(decision)
    findings = [replace(finding, action=action) for finding in (*job.review.findings, *result.findings)]
    nights = turned_nights(result.outlook.tables, request.context.last_tables)
    findings += capped(nights, request.source.max_warnings)
    unchecked = DELIVERY_RULES if job.review.is_release else DELIVERY_RULES + RELEASE_RULES
    _reconcile(run, request.name, findings, lambda rule: rule not in unchecked, request.kind, request.run_id)


def watch_source(run: Run, name: str) -> None:
    """Raise or resolve the alerts on a source that has failed or is stale. Every run calls it."""
    source = run.source(name)
    findings = list(freshness.failure("failed_source", run.journal.failure_of(name)))
    checked: tuple[str, ...] = DELIVERY_RULES
    # A past day can show a failure, but says nothing of how the source stands now.
    if run.is_superseded() or run.looks_back(name):
        checked = ("failed_source",) if findings else ()
    else:
        findings += freshness.stale_source(_releases(run, name), run.as_of, source.kind == "bookings", source)
    if current_edition(run.db, name):
        findings = [
            replace(finding, action="The last good forecasts stay published.") for finding in findings
        ]
    with transaction(run.db, outdates_publication=False):
        _reconcile(run, name, findings, lambda rule: rule in checked, "published", run.run_id)


def watch_run(run: Run) -> None:
    """Raise or resolve the alert on a failure that belongs to no source, and end lapsed mutes."""
    cause = " ".join(sentence for source, sentence in run.journal.failures if source is None)
    with transaction(run.db, outdates_publication=False):
        alerts.end_lapsed_mutes(run.db, run.as_of)
        alerts.resolve_unconfigured(run.db)
        _reconcile(run, None, freshness.failure("failed_run", cause), lambda _: True, "published", run.run_id)


def _releases(run: Run, name: str) -> pd.DataFrame:
    loads = loads_as_of(run.db, name, run.as_of)
    arrived_on = pd.to_datetime([load.known_at for load in loads])
    month_ends = pd.to_datetime([load.window_end for load in loads]) + pd.offsets.MonthEnd(0)
    is_hotel = run.source(name).kind == "bookings"
    return pd.DataFrame({"arrived_on": arrived_on, "covers": arrived_on if is_hotel else month_ends})


def standing_alerts(run: Run, name: str | None, kind: Kind) -> list[Alert]:
    """Return the source's alerts that are not resolved."""

    def value(stored: object) -> Any:
        return pd.Timestamp(stored) if isinstance(stored, date) else stored

    return [
        Alert(
            row["alert_id"], row["status"], Finding(**{f.name: value(row[f.name]) for f in fields(Finding)})
        )
        for row in alerts.unresolved_alerts(run.db, name, kind)
    ]


def _reconcile(
    run: Run,
    name: str | None,
    findings: Sequence[Finding],
    was_checked: Callable[[str], bool],
    kind: Kind,
    run_id: str,
) -> None:
    standing = [alert for alert in standing_alerts(run, name, kind) if was_checked(alert.finding.rule)]
    after = advance(standing, findings, alerts.muted_conditions(run.db, name), f"{name} {run_id}")
    rows = [{"alert_id": alert.alert_id, "status": alert.status, **asdict(alert.finding)} for alert in after]
    alerts.save_alerts(run.db, rows, name, kind, run_id)
