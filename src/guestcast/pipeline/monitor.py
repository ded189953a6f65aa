"""Review earlier forecasts against new data, and keep the alerts up to date."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, fields, replace
from datetime import date, timedelta
from typing import Any

import pandas as pd

from guestcast.forecasting.history import months_between
from guestcast.hotels.kind import Hotels
from guestcast.monitoring import changes, freshness
from guestcast.monitoring.bookings import booking_changes
from guestcast.monitoring.drift import HOTEL_MEASURES, drift, tracks_of
from guestcast.monitoring.findings import Finding
from guestcast.monitoring.judging import damaged_model
from guestcast.monitoring.lifecycle import Alert, advance
from guestcast.monitoring.policy import Situation, action_sentence, decide
from guestcast.monitoring.track import Track
from guestcast.monitoring.triage import capped, demoted, with_quiet_remainders
from guestcast.pipeline.job import Job, Request, Result, Review
from guestcast.pipeline.run import Run
from guestcast.warehouse import alerts, pins, track_record
from guestcast.warehouse.database import transaction
from guestcast.warehouse.editions import EditionRecord, Kind, current_edition
from guestcast.warehouse.loads import loads_as_of
from guestcast.warehouse.models import StoredModel, read_model

# Checked in every run, and not only when there is an edition to make.
DELIVERY_RULES = ("failed_source", "stale_source", "failed_run")
# These tell of one release, and stand until the next: an edition for a changed setting does not end them.
RELEASE_RULES = ("revisions", "large_revision", "ended_series")


@dataclass(frozen=True)
class Evidence:
    reported: pd.DataFrame  # the source's own figures, without totals and remainders computed from them
    record: pd.DataFrame
    tracks: list[Track]


def review(run: Run, request: Request) -> Review:
    """Before training. `actuals` in the warehouse is still the last edition's."""
    origin, is_real = request.data.origin, request.kind == "published"
    last, evidence = _last_edition(run, request, origin), _evidence(run, request, origin)
    # A replay has one vintage of the data, so nothing in it is ever revised.
    compared = evidence.reported if last and is_real else evidence.reported[:0]
    changed = track_record.read_changes(run.db, request.name, compared)
    findings = _demand_findings(run, request, evidence) + _data_findings(run, request, evidence, changed)
    findings = capped(findings, request.source.max_warnings)

    pin = pins.pinned_model_id(run.db, request.name) if is_real else None
    pinned = read_model(run.db, pin) if pin else None
    parent = pinned or (read_model(run.db, last.model_id) if last else None)
    situation = Situation(has_model=False)
    if parent:
        situation = replace(
            _model_situation(run, request, parent, origin),
            pinned=pinned is not None,
            findings=tuple(findings),
            added_values=int(changed.old_value.isna().sum()),
            revised_values=int(changed.old_value.count()),
            revised_share=changes.revised_share(changed, evidence.reported),
        )
    if (pin and not pinned) or (is_real and last and not parent):
        findings.append(damaged_model())
    return Review(
        decision=decide(situation, request.source),
        parent=parent,
        findings=tuple(findings),
        track_record=evidence.record,
        is_release=last is None or last.origin != origin or len(changed) > 0,
    )


def _last_edition(run: Run, request: Request, origin: date) -> EditionRecord | None:
    if request.kind == "published":
        return current_edition(run.db, request.name)
    return track_record.replayed_edition(run.db, request.name, origin - timedelta(days=1))


def _evidence(run: Run, request: Request, origin: date) -> Evidence:
    data, source = request.data, request.source
    shape: dict[str, Any]
    if isinstance(data, Hotels):
        actuals = data.actuals
        actuals = actuals[
            actuals.series.isin(data.data.windows.property) & actuals.measure.isin(HOTEL_MEASURES)
        ]
        reported, shape = actuals, {"is_hotel": True}
    else:
        hierarchy = data.prepared.hierarchy
        actuals, reported = hierarchy.actuals, data.data.observations
        shape = {"totals": set(hierarchy.series.series[~hierarchy.series.is_leaf]), "parts": hierarchy.parts}
    record = track_record.read_track_record(run.db, request.name, request.kind, origin, actuals)
    # Replayed forecasts fill in behind published ones, but raise no alert of a real run by themselves.
    own = record.month.where(record.kind == request.kind)
    watched = record[record.month <= own.groupby([record.series, record.measure]).transform("max")]
    return Evidence(reported, record, tracks_of(actuals, watched, source, **shape))


def _demand_findings(run: Run, request: Request, evidence: Evidence) -> list[Finding]:
    standing = [alert.finding for alert in _standing(run, request.name, request.kind)]
    tracks = evidence.tracks
    remainders = {leaf for track in tracks for leaf in track.leaves} - set(evidence.reported.series.unique())
    findings = with_quiet_remainders(drift(tracks, standing), remainders)
    if not isinstance(request.data, Hotels) or not tracks or any(f.topic == "upheaval" for f in findings):
        return findings
    conditions = {finding.condition for finding in standing}
    for hotel in request.data.prepared:
        in_money = [track for track in tracks if track.measure == "revenue" and hotel.name in track.leaves]
        findings += booking_changes(hotel, (in_money or tracks)[0], conditions)
    return findings


def _data_findings(run: Run, request: Request, evidence: Evidence, changed: pd.DataFrame) -> list[Finding]:
    starts = track_record.read_starts(run.db, request.name, request.kind, request.data.origin)
    starts = starts[starts.series.isin(evidence.reported.series.unique())]
    # A hotel's measures are revised, and go silent, all together.
    tracks = evidence.tracks[:1] if isinstance(request.data, Hotels) else evidence.tracks
    silences = [found for track in tracks for found in demoted(changes.silent(track, starts), track.smallest)]
    return changes.revised(changed, tracks) + silences


def _model_situation(run: Run, request: Request, parent: StoredModel, origin: date) -> Situation:
    return Situation(
        retrain_requested=run.retrain,
        model_settings_changed=parent.settings != request.source.of_model(),
        saw_other_data=parent.origin > origin or track_record.is_spoilt(run.db, request.name, parent.run_id),
        new_months=_months(parent.origin, origin),
        age_months=_months(parent.retrained_origin, origin),
    )


def _months(earlier: date, later: date) -> int:
    return max(months_between(earlier, later), 0)


def record_alerts(run: Run, job: Job, result: Result) -> None:
    """Inside the edition's transaction, after the edition is saved."""
    request, decision = job.request, result.decision
    if request.kind == "published" and decision.action != "keep":
        pins.set_pin(run.db, request.name, None)  # A new model under a pin means the pinned one was unusable.
    action = action_sentence(decision)
    findings = [replace(finding, action=action) for finding in (*job.review.findings, *result.findings)]
    unchecked = DELIVERY_RULES if job.review.is_release else DELIVERY_RULES + RELEASE_RULES
    _reconcile(run, request.name, findings, lambda rule: rule not in unchecked, request.kind, request.run_id)


def watch_source(run: Run, name: str) -> None:
    """In every run, after the source's work."""
    source = run.source(name)
    findings = [
        *freshness.failure("failed_source", run.journal.failure_of(name)),
        *freshness.stale_source(_releases(run, name), run.as_of, source.kind == "bookings", source),
    ]
    if current_edition(run.db, name):
        findings = [
            replace(finding, action="The last good forecasts stay published.") for finding in findings
        ]
    with transaction(run.db, outdates_publication=False):
        _reconcile(run, name, findings, lambda rule: rule in DELIVERY_RULES, "published", run.run_id)


def watch_run(run: Run) -> None:
    """Once in every run, for what belongs to no one source."""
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


def _standing(run: Run, name: str | None, kind: Kind) -> list[Alert]:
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
    standing = [alert for alert in _standing(run, name, kind) if was_checked(alert.finding.rule)]
    after = advance(standing, findings, alerts.muted_conditions(run.db, name), f"{name} {run_id}")
    rows = [{"alert_id": alert.alert_id, "status": alert.status, **asdict(alert.finding)} for alert in after]
    alerts.save_alerts(run.db, rows, name, kind, run_id)
