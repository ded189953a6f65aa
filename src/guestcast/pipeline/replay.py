"""Past months run through the same review, training and alerts as a real run, and marked as replayed."""

import logging
from datetime import date
from itertools import dropwhile

import pandas as pd

from guestcast import engine
from guestcast.contracts import Book, Panel
from guestcast.monitoring.wording import counted
from guestcast.pipeline import edition, monitor
from guestcast.pipeline.digests import digest
from guestcast.pipeline.inputs import drivers_of, prepared
from guestcast.pipeline.job import Job, Request
from guestcast.pipeline.load import load_source
from guestcast.pipeline.run import Run
from guestcast.pipeline.vintages import data_digest, read_data
from guestcast.warehouse import alerts, track_record
from guestcast.warehouse.database import transaction
from guestcast.warehouse.editions import current_edition
from guestcast.warehouse.loads import loads_as_of

log = logging.getLogger(__name__)


def replay_source(run: Run, name: str, first_month: date, last_month: date) -> int:
    """Make the edition that would have followed each month. Returns how many of the months have data."""
    source = run.source(name)
    if not loads_as_of(run.db, name, run.as_of):
        load_source(run, name)
    fingerprint = data_digest(run.db, name, source.kind, run.as_of)
    if fingerprint is None:
        run.tell(name, "No data yet.")
        return 0
    data = prepared(read_data(run.db, name, source.kind, run.as_of), source, run.workspace.folder)
    actuals = engine.actuals(engine.cut(data, run.as_of), source)
    known = pd.DatetimeIndex(actuals.month[actuals.value.notna()].unique()).sort_values()
    months = [month.date() for month in known if first_month <= month.date() <= last_month]
    if not months:
        span = f" Its data runs from {known[0]:%Y-%m} to {known[-1]:%Y-%m}." if len(known) else ""
        run.tell(name, f"No data for these months.{span}")
        return 0
    horizon = run.workspace.configuration.horizon
    inputs = digest(fingerprint, source.stated(), horizon, drivers_of(source, run.workspace.folder))
    # An interrupted replay goes on where it stopped.
    due = list(dropwhile(lambda month: _is_replayed(run, name, data, month, inputs), months))
    if not due:
        run.tell(name, "These months have been replayed already.")
        return len(months)
    with transaction(run.db):
        alerts.clear_replayed(run.db, name, due[0], due[-1])
        if not current_edition(run.db, name):
            track_record.store_actuals(run.db, name, actuals)
    for number, month in enumerate(due, 1):
        log.info("%s: replaying %s (%d of %d)", name, f"{month:%Y-%m}", number, len(due))
        request = Request(
            name=name,
            source=source,
            run_id=f"{run.run_id}-{month:%Y-%m}",
            kind="replayed",
            as_of=_morning_after(month),
            horizon=horizon,
            data=engine.cut(data, _morning_after(month)),
            data_digest=digest(fingerprint, month),
            inputs_digest=inputs,
        )
        job = Job(request, monitor.review(run, request))
        edition.commit(run, job, edition.compute(job))
    run.tell(
        name,
        f"Replayed {counted(len(due), 'month')}, {due[0]:%Y-%m} to {due[-1]:%Y-%m}, from today's revised "
        "data. The next run uses this track record.",
    )
    return len(months)


def _is_replayed(run: Run, name: str, data: Panel | Book, month: date, inputs: str) -> bool:
    origin = _morning_after(month) if isinstance(data, Book) else month
    last = track_record.replayed_edition(run.db, name, origin)
    return last is not None and (last.origin, last.inputs_digest) == (origin, inputs)


def _morning_after(month: date) -> date:
    return (pd.Timestamp(month) + pd.DateOffset(months=1)).date()
