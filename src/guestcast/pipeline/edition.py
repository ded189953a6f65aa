"""Making an edition in three steps: plan reads the warehouse, compute touches nothing, commit writes."""

import logging
from dataclasses import replace
from datetime import date
from typing import Any

import pandas as pd

from guestcast import __version__
from guestcast.pipeline import monitor
from guestcast.pipeline.digests import digest
from guestcast.pipeline.inputs import SourceFiles
from guestcast.pipeline.job import Job, Request, Result
from guestcast.pipeline.review import review
from guestcast.pipeline.run import Run
from guestcast.pipeline.source_drivers import inputs_with_linked_drivers
from guestcast.pipeline.train import train_and_predict
from guestcast.pipeline.vintages import data_digest, read_data
from guestcast.source_kind import Context, SourceKind
from guestcast.warehouse import editions
from guestcast.warehouse.database import release_memory, transaction
from guestcast.warehouse.editions import EditionRecord
from guestcast.warehouse.loads import loads_as_of
from guestcast.warehouse.models import StoredModel, save_model
from guestcast.warehouse.pins import pinned_model_id
from guestcast.warehouse.retention import prune
from guestcast.warehouse.track_record import last_replay
from guestcast.wording import DECISIONS

log = logging.getLogger(__name__)


def refresh(run: Run, name: str) -> None:
    """Plan, compute and commit the source's next edition, if one is due."""
    if job := plan(run, name):
        commit(run, job, compute(job))


def plan(run: Run, name: str) -> Job | None:
    """Return the work that the source's next edition needs, or None where no edition is due."""
    source, current = run.source(name), editions.current_edition(run.db, name)
    data = data_digest(run.db, name, source.kind, run.as_of)
    if data is None:
        _wait_for_data(run, name, current)
        return None
    inputs = inputs_with_linked_drivers(run, name)
    fingerprint = _inputs_digest(run, name, data, inputs)
    if current and current.inputs_digest == fingerprint and not run.retrain:
        run.tell(name, "Nothing new.")
        return None
    known, looks_back = _known_data(run, name, inputs), run.looks_back(name)
    request = Request(
        name=name,
        run_id=run.run_id,
        kind="replayed" if looks_back else "published",
        as_of=run.as_of,
        horizon=run.horizon(name),
        data=known,
        data_digest=data,
        inputs_digest=fingerprint,
        context=Context() if looks_back else _context(run, name, known, inputs),
    )
    if current and looks_back:
        run.tell(
            name,
            f"The edition as of {current.as_of} stays the current one. The forecast as of {run.as_of} "
            "goes into forecast_history, with kind = 'replayed'.",
        )
    job = Job(request, review(run, request))
    release_memory(run.db)  # training needs it more than DuckDB's cache does
    return job


def _inputs_digest(run: Run, name: str, data: str, inputs: SourceFiles) -> str:
    """A fingerprint of all that an edition rests on, the version of guestcast included."""
    return digest(
        __version__,
        data,
        inputs.source.stated(),
        run.horizon(name),
        inputs.drivers,
        inputs.overrides,
        inputs.budgets,
        _expired(inputs.overrides, run),
        pinned_model_id(run.db, name),
        last_replay(run.db, name),
    )


def _context(run: Run, name: str, known: SourceKind[Any, Any], inputs: SourceFiles) -> Context:
    current = editions.current_edition(run.db, name)
    baseline = editions.official_edition(run.db, name) or current
    return inputs.context(
        run.as_of,
        baseline=editions.read_edition(run.db, baseline, known.baseline_tables) if baseline else None,
        last_tables=editions.read_tables(run.db, known.last_tables, current) if current else {},
    )


def compute(job: Job) -> Result:
    """Return the job's model and outlook. This needs no warehouse, so it can run on a cluster."""
    request, decision = job.request, job.review.decision
    log.info("%s: forecasting (%s the model: %s)", request.name, decision.action, decision.reason)
    result = train_and_predict(job)
    outlook = result.outlook
    if request.kind == "published":
        outlook = request.data.finish(outlook, result.model, request.horizon, job.context)
    return replace(result, outlook=replace(outlook, forecast=outlook.forecast.without_paths()))


def commit(run: Run, job: Job, result: Result) -> None:
    """Store the model, the edition and its alerts in one transaction."""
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


def _known_data(run: Run, name: str, inputs: SourceFiles) -> SourceKind[Any, Any]:
    known = inputs.joined_to(read_data(run.db, name, inputs.source.kind, run.as_of))
    # The drivers' file has no vintages, so a run as of an earlier day takes it as far back as the data.
    latest = max(load.window_end or date.min for load in loads_as_of(run.db, name))
    return known.with_drivers_as_known(latest)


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
    if current and not run.looks_back(name) and not loads_as_of(run.db, name, run.as_of):
        with transaction(run.db):
            editions.retire_edition(run.db, name)
    if not run.journal.failure_of(name):
        run.tell(name, f"No data yet, as of {run.as_of}.")
