"""Before training: what the new data says of earlier forecasts, and what is to be done with the model."""

from dataclasses import replace
from datetime import date, timedelta

import pandas as pd

from guestcast.forecasting.history import months_between
from guestcast.monitoring import changes
from guestcast.monitoring.drift import drift
from guestcast.monitoring.findings import Finding
from guestcast.monitoring.policy import Situation, decide
from guestcast.monitoring.sanity import damaged_model, lapsed_pin
from guestcast.monitoring.track import Track
from guestcast.monitoring.triage import capped, demoted, with_quiet_remainders
from guestcast.monitoring.views import View, view_of
from guestcast.pipeline.job import Request, Review
from guestcast.pipeline.monitor import standing_alerts
from guestcast.pipeline.run import Run
from guestcast.warehouse import pins, track_record
from guestcast.warehouse.editions import EditionRecord, current_edition
from guestcast.warehouse.models import StoredModel, read_model


def review(run: Run, request: Request) -> Review:
    """Return the findings and the decision on the model. The warehouse still holds the last edition."""
    origin, is_real, view = request.data.origin, request.kind == "published", view_of(request.data)
    last = _last_edition(run, request)
    record = track_record.read_track_record(run.db, request.name, request.kind, origin, view.actuals)
    tracks = view.tracks(_alerting(record, request))
    # A replay has one vintage of the data, so nothing in it is ever revised.
    changed = track_record.read_changes(
        run.db, request.name, view.reported if last and is_real else view.reported[:0]
    )
    reported = set(view.reported.series.unique().tolist())
    findings = _demand_findings(run, request, view, tracks, reported)
    findings = capped(
        findings + _data_findings(run, request, tracks, changed, reported), request.source.max_warnings
    )

    parent, situation, on_model = _model_in_use(run, request, last)
    situation = replace(
        situation,
        findings=tuple(findings),
        added_values=int(changed.old_value.isna().sum()),
        revised_values=int(changed.old_value.count()),
        revised_share=changes.revised_share(changed, view.reported) if parent else 0.0,
    )
    return Review(
        decision=decide(situation, request.source),
        parent=parent,
        findings=(*findings, *on_model),
        track_record=record,
        is_release=last is None or last.origin != origin or len(changed) > 0,
    )


def _last_edition(run: Run, request: Request) -> EditionRecord | None:
    if request.kind == "published":
        return current_edition(run.db, request.name)
    return track_record.replayed_edition(run.db, request.name, request.data.origin - timedelta(days=1))


def _alerting(record: pd.DataFrame, request: Request) -> pd.DataFrame:
    """Each series' record up to its last month scored in this kind of edition, so replays raise no alert."""
    if (record.kind == request.kind).all():
        return record
    own = record.month.where(record.kind == request.kind)
    return record[record.month <= own.groupby([record.series, record.measure]).transform("max")]


def _demand_findings(
    run: Run, request: Request, view: View, tracks: list[Track], reported: set[str]
) -> list[Finding]:
    standing = [alert.finding for alert in standing_alerts(run, request.name, request.kind)]
    remainders = {leaf for track in tracks for leaf in track.leaves.tolist()} - reported
    findings = with_quiet_remainders(drift(tracks, standing), remainders)
    if not tracks or any(finding.topic == "upheaval" for finding in findings):
        return findings
    return findings + view.own_findings(tracks, {finding.condition for finding in standing})


def _data_findings(
    run: Run, request: Request, tracks: list[Track], changed: pd.DataFrame, reported: set[str]
) -> list[Finding]:
    starts = track_record.read_starts(run.db, request.name, request.kind, request.data.origin)
    starts = starts[starts.series.isin(reported)]
    # All of a hotel's measures come from the same bookings, and are revised or go silent together.
    tracks = [track for track in tracks if not track.is_hotel or track is tracks[0]]
    silences = [found for track in tracks for found in demoted(changes.silent(track, starts), track.smallest)]
    return changes.revised(changed, tracks) + silences


def _model_in_use(
    run: Run, request: Request, last: EditionRecord | None
) -> tuple[StoredModel | None, Situation, list[Finding]]:
    """The stored model that can be kept or updated, what the policy needs to know of it, and its alerts."""
    is_real = request.kind == "published"
    pin = pins.pinned_model_id(run.db, request.name) if is_real else None
    pinned = read_model(run.db, pin) if pin else None
    stored = pinned or (read_model(run.db, last.model_id) if last else None)
    findings = [damaged_model()] if (pin and not pinned) or (is_real and last and not stored) else []
    if stored is None:
        return None, Situation(has_model=False), findings
    if not request.data.can_use(stored.model):
        return None, Situation(other_version=True), [lapsed_pin(stored.model_id)] if pinned else findings
    origin = request.data.origin
    situation = Situation(
        pinned=pinned is not None,
        retrain_requested=run.retrain,
        model_settings_changed=stored.settings != request.source.of_model(),
        saw_other_data=stored.origin > origin
        or track_record.rests_on_withdrawn_load(run.db, request.name, stored.run_id),
        new_months=_months(stored.origin, origin),
        age_months=_months(stored.retrained_origin, origin),
    )
    return stored, situation, findings


def _months(earlier: date, later: date) -> int:
    return max(months_between(earlier, later), 0)
