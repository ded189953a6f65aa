"""Making an edition in three steps: plan reads the warehouse, compute touches nothing, commit writes."""

import logging
from dataclasses import replace
from datetime import date
from typing import Any

import pandas as pd

from guestcast.contracts import Book
from guestcast.engine import kind_of
from guestcast.forecasting.regressors import drivers_as_known
from guestcast.pipeline import monitor
from guestcast.pipeline.digests import digest
from guestcast.pipeline.inputs import drivers_of, overrides_of, prepared
from guestcast.pipeline.job import Job, Request, Result
from guestcast.pipeline.run import Run
from guestcast.pipeline.train import train_and_predict
from guestcast.pipeline.vintages import data_digest, read_data
from guestcast.source_kind import Context, SourceKind
from guestcast.warehouse import editions
from guestcast.warehouse.database import transaction
from guestcast.warehouse.editions import EditionRecord
from guestcast.warehouse.loads import loads_as_of
from guestcast.warehouse.models import StoredModel, save_model
from guestcast.warehouse.pins import pinned_model_id
from guestcast.warehouse.retention import prune
from guestcast.warehouse.track_record import last_replay
from guestcast.wording import DECISIONS

log = logging.getLogger(__name__)


def refresh(run: Run, name: str) -> None:
    """All three steps, for a command that has changed what a source's edition rests on."""
    if job := plan(run, name):
        commit(run, job, compute(job))


def plan(run: Run, name: str) -> Job | None:
    """None where no edition is due."""
    source, folder = run.source(name), run.workspace.folder
    horizon = run.workspace.configuration.horizon
    current = editions.current_edition(run.db, name)
    data = data_digest(run.db, name, source.kind, run.as_of)
    if data is None:
        _wait_for_data(run, name, current)
        return None
    drivers, overrides = drivers_of(source, folder), overrides_of(source, folder)
    adjustments = (
        drivers,
        overrides,
        _expired(overrides, run),
        pinned_model_id(run.db, name),
        last_replay(run.db, name),
    )
    inputs = digest(data, source.stated(), horizon, *adjustments)
    if current and current.inputs_digest == inputs and not run.retrain:
        run.tell(name, "Nothing new.")
        return None
    baseline = editions.official_edition(run.db, name) or current
    known = _known_data(run, name, drivers)
    context = Context(
        as_of=run.as_of,
        overrides=overrides,
        baseline=editions.read_edition(run.db, baseline, known.baseline_tables) if baseline else None,
        last_tables=editions.read_tables(run.db, known.last_tables, current) if current else {},
    )
    request = Request(
        name=name,
        run_id=run.run_id,
        kind="published",
        as_of=run.as_of,
        horizon=horizon,
        data=known,
        data_digest=data,
        inputs_digest=inputs,
        context=context,
    )
    return Job(request, monitor.review(run, request))


def compute(job: Job) -> Result:
    request, decision = job.request, job.review.decision
    log.info("%s: forecasting (%s the model: %s)", request.name, decision.action, decision.reason)
    result = train_and_predict(job)
    outlook = result.outlook
    if request.kind == "published":
        outlook = request.data.finish(outlook, result.model, request.horizon, job.context)
    # The paths have done their work, and are by far the largest thing to send back or hold.
    without_paths = replace(outlook.forecast, paths=outlook.forecast.paths[:, :0].copy())
    return replace(result, outlook=replace(outlook, forecast=without_paths))


def commit(run: Run, job: Job, result: Result) -> None:
    """The one commit point: a source's model, edition and alerts are stored together or not at all."""
    request, outlook, decision = job.request, result.outlook, result.decision
    with transaction(run.db):
        record = EditionRecord(
            source=request.name,
            run_id=request.run_id,
            kind=request.kind,
            origin=outlook.origin,
            as_of=request.as_of,
            horizon=request.horizon,
            model=result.model.name,
            model_id=_stored_model_id(run, job, result),
            decision=decision.action,
            reason=decision.reason,
            settings=request.source.stated(),
            inputs_digest=request.inputs_digest,
            notes="\n".join(outlook.notes) or None,
        )
        editions.save_edition(run.db, record, outlook)
        monitor.record_alerts(run, job, result)
        prune(run.db, run.workspace.configuration.keep)
    if request.kind == "published":
        rows = outlook.forecast.rows
        run.tell(
            request.name,
            f"New edition: {rows.series.nunique():,} series from {outlook.origin} "
            f"to {rows.month.max():%Y-%m}. The model was {DECISIONS[decision.action]}: {decision.reason}.",
        )


def _known_data(run: Run, name: str, drivers: pd.DataFrame | None) -> SourceKind[Any, Any]:
    source = run.source(name)
    data = prepared(read_data(run.db, name, source.kind, run.as_of), source, drivers)
    if isinstance(data, Book):
        return kind_of(data, source)
    # The drivers' file has no vintages, so a run as of an earlier day takes it as far back as the data.
    latest = max(load.window_end or date.min for load in loads_as_of(run.db, name))
    origin = pd.Timestamp(kind_of(data, source).origin)
    return kind_of(drivers_as_known(data, origin, pd.Timestamp(latest)), source)


def _stored_model_id(run: Run, job: Job, result: Result) -> str:
    request, parent, action = job.request, job.review.parent, result.decision.action
    if parent and action == "keep":
        return parent.model_id
    line = parent if action == "update" else None
    stored = StoredModel(
        model=result.model,
        model_id=f"{request.name}/{request.run_id}",
        source=request.name,
        run_id=request.run_id,
        kind=request.kind,
        action=action,
        reason=result.decision.reason,
        parent_id=line.model_id if line else None,
        origin=result.outlook.origin,
        retrained_origin=line.retrained_origin if line else result.outlook.origin,
        data_digest=request.data_digest,
        settings=request.source.of_model(),
    )
    save_model(run.db, stored)
    return stored.model_id


def _expired(overrides: pd.DataFrame | None, run: Run) -> list[bool]:
    """The day that an override lapses is news too."""
    return [] if overrides is None else (overrides.expires_on < pd.Timestamp(run.as_of)).tolist()


def _wait_for_data(run: Run, name: str, current: EditionRecord | None) -> None:
    if current and not loads_as_of(run.db, name, run.as_of):
        with transaction(run.db):
            editions.retire_edition(run.db, name)
    if not run.journal.failure_of(name):
        run.tell(name, f"No data yet, as of {run.as_of}.")
