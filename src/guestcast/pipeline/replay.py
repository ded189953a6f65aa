"""Past months run through the same review, training and alerts as a real run, and marked as replayed."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import dropwhile
from typing import Any

import pandas as pd

from guestcast.pipeline import edition
from guestcast.pipeline.digests import digest
from guestcast.pipeline.job import Job, Request, Result
from guestcast.pipeline.load import load_source
from guestcast.pipeline.review import review
from guestcast.pipeline.run import Run
from guestcast.pipeline.source_drivers import inputs_with_linked_drivers
from guestcast.pipeline.vintages import data_digest, read_data
from guestcast.source_kind import SourceKind
from guestcast.warehouse import alerts, track_record
from guestcast.warehouse.database import transaction
from guestcast.warehouse.editions import current_edition
from guestcast.warehouse.loads import loads_as_of
from guestcast.wording import counted

Training = Callable[[Iterable[Job]], Iterable[tuple[Job, Result]]]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Replay:
    """One source's data, and the months of it that are still to be replayed."""

    name: str
    data: SourceKind[Any, Any]
    data_digest: str
    inputs_digest: str
    months: list[date]


def replay_in_turn(run: Run, names: Sequence[str], first_month: date, last_month: date) -> bool:
    """As `replay_sources`, in this process and with one source's data in memory at a time."""

    def train(jobs: Iterable[Job]) -> Iterator[tuple[Job, Result]]:
        for job in jobs:
            with run.noting_failure(job.request.name):
                yield job, edition.compute(job)

    found = [replay_sources(run, [name], first_month, last_month, train) for name in names]
    return any(found)


def replay_sources(
    run: Run, names: Sequence[str], first_month: date, last_month: date, train: Training
) -> bool:
    """Make the edition that would have followed each month. Returns whether any of the months has data.

    A month builds on the one before it, so only the sources can be trained side by side.
    """
    replays = []
    for name in names:
        with run.noting_failure(name):
            if replay := _begin(run, name, first_month, last_month):
                replays.append(replay)
    for month in sorted({month for replay in replays for month in replay.months}):
        for job, result in train(_jobs(run, replays, month)):
            with run.noting_failure(job.request.name):
                edition.commit(run, job, result)
    for replay in replays:
        if not run.journal.failure_of(replay.name):
            run.tell(replay.name, _summary(replay.months))
    return bool(replays)


def _begin(run: Run, name: str, first_month: date, last_month: date) -> Replay | None:
    source = run.source(name)
    for needed in (name, *(link.source for link in source.driver_sources)):
        if not loads_as_of(run.db, needed, run.as_of):
            load_source(run, needed)
    fingerprint = data_digest(run.db, name, source.kind, run.as_of)
    if fingerprint is None:
        run.tell(name, "No data yet.")
        return None
    files = inputs_with_linked_drivers(run, name)
    data = files.joined_to(read_data(run.db, name, source.kind, run.as_of))
    actuals = data.cut(run.as_of).actuals
    known = pd.DatetimeIndex(actuals.month[actuals.value.notna()].unique()).sort_values()
    months = [month.date() for month in known if first_month <= month.date() <= last_month]
    if not months:
        span = f" Its data runs from {known[0]:%Y-%m} to {known[-1]:%Y-%m}." if len(known) else ""
        run.tell(name, f"No data for these months.{span}")
        return None
    inputs = digest(fingerprint, source.stated(), run.horizon(name), files.drivers)
    # An interrupted replay goes on where it stopped.
    due = list(dropwhile(lambda month: _is_replayed(run, name, data, month, inputs), months))
    if due:
        _make_way(run, name, due, actuals)
    return Replay(name, data, fingerprint, inputs, due)


def _make_way(run: Run, name: str, months: Sequence[date], actuals: pd.DataFrame) -> None:
    with transaction(run.db):
        alerts.clear_replayed(run.db, name, months[0], months[-1])
        if not current_edition(run.db, name):
            track_record.store_actuals(run.db, name, actuals)


def _jobs(run: Run, replays: Sequence[Replay], month: date) -> Iterator[Job]:
    for replay in replays:
        if month in replay.months and not run.journal.failure_of(replay.name):
            with run.noting_failure(replay.name):
                yield _job(run, replay, month)


def _job(run: Run, replay: Replay, month: date) -> Job:
    number = replay.months.index(month) + 1
    log.info("%s: replaying %s (%d of %d)", replay.name, f"{month:%Y-%m}", number, len(replay.months))
    request = Request(
        name=replay.name,
        run_id=f"{run.run_id}-{month:%Y-%m}",
        kind="replayed",
        as_of=_morning_after(month),
        horizon=run.horizon(replay.name),
        data=replay.data.cut(_morning_after(month)),
        data_digest=digest(replay.data_digest, month),
        inputs_digest=replay.inputs_digest,
    )
    return Job(request, review(run, request))


def _summary(months: Sequence[date]) -> str:
    if not months:
        return "These months have been replayed already."
    return (
        f"Replayed {counted(len(months), 'month')}, {months[0]:%Y-%m} to {months[-1]:%Y-%m}, from today's "
        "revised data. The next run uses this track record."
    )


def _is_replayed(run: Run, name: str, data: SourceKind[Any, Any], month: date, inputs: str) -> bool:
    origin = data.origin_after(month)
    last = track_record.replayed_edition(run.db, name, origin)
    return last is not None and (last.origin, last.inputs_digest) == (origin, inputs)


def _morning_after(month: date) -> date:
    return (pd.Timestamp(month) + pd.DateOffset(months=1)).date()
