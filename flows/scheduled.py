"""The scheduled run."""

import logging
import os
from contextlib import suppress
from datetime import date
from typing import Any
from uuid import UUID

from prefect import State, Task, flow, get_run_logger
from prefect.exceptions import FailedRun
from prefect.runtime import flow_run
from prefect.states import Completed, Crashed, Failed

from guestcast.errors import GuestcastError, UsageError, explain
from guestcast.flows.fanout import JobRunner, job_runner
from guestcast.flows.interrupted import end_runs
from guestcast.pipeline.failures import notify_of_failure
from guestcast.pipeline.run import Run, critical_alerts, started
from guestcast.tasks import steps
from guestcast.workspace import Workspace

MISCONFIGURED = "Misconfigured"
CRITICAL = "CriticalAlert"


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """Prefect follows a failed state, which has said it all, with an empty traceback or one of its own."""
    if record.exc_info and record.exc_info[1] is None:
        record.exc_info = None
    return not (record.exc_info and isinstance(record.exc_info[1], FailedRun))


for logger in ("prefect.flow_runs", "prefect.task_runs"):
    logging.getLogger(logger).addFilter(_is_worth_logging)
# On a worker nothing else asks for progress messages, which belong in the run's log.
logging.getLogger("guestcast").setLevel(logging.INFO)


def _title() -> str:
    parameters = flow_run.parameters
    day = parameters["as_of"]
    with suppress(UsageError):  # the flow itself reports a workspace that cannot be opened
        day = day or _workspace(parameters["workspace"]).today()
    return f"{'Retrain' if parameters['retrain'] else 'Forecast'} {day or ''}".strip()


def _workspace(folder: str | None) -> Workspace:
    return Workspace.at(folder or os.environ.get(Workspace.VARIABLE, "."))


@flow(name="guestcast", flow_run_name=_title, persist_result=False)
def forecast(workspace: str | None = None, as_of: date | None = None, retrain: bool = False) -> State:
    """Fetch, validate and store every source, update its model, and publish forecasts and alerts.

    Args:
        workspace: The folder that holds guestcast.toml. By default, the worker's GUESTCAST_WORKSPACE.
        as_of: Use only what was known on this day. By default, today.
        retrain: Train every model in full, even with nothing new.
    """
    place = None
    try:
        place = _workspace(workspace)
        place.refuse_if_empty()
        with started(place, "run", as_of, retrain, flow_run.id) as run:
            critical = _run_steps(run)
    except Exception as error:
        if place:
            notify_of_failure(place, explain(error))
        if not isinstance(error, GuestcastError | OSError):
            raise
        return Failed(
            message=explain(error), name=MISCONFIGURED if isinstance(error, UsageError) else "Failed"
        )
    return _final_state(run, critical)


def _final_state(run: Run, critical: list[str]) -> State:
    """A list of runs shows the state's name and the start of its message, so what is wrong comes first."""
    message = "\n".join([*critical, run.journal.summary()])
    if run.journal.failures:
        return Failed(message=message)
    return Completed(message=message, name=CRITICAL if critical else "Completed")


def _run_steps(run: Run) -> list[str]:
    """Returns a line for each critical alert that is open."""
    end_runs(map(UUID, run.crashed_flow_runs), Crashed(message="Its process was killed."))
    names = list(run.workspace.configuration.sources)
    for name in names:
        if delivery := _attempt(run, name, steps.fetch, name):
            _attempt(run, name, steps.validate, name, delivery)
            _attempt(run, name, steps.store, name, delivery)  # a refused file holds up no other
    with job_runner(run) as runner:
        # Without a cluster, sources take turns, so that only one's data is in memory.
        for together in [names] if runner.has_cluster else [[name] for name in names]:
            _make_editions(run, runner, together)
    for name in names:
        _attempt(run, name, steps.watch, name)
    _publish(run)
    failures = len(run.journal.failures)
    _attempt(run, None, steps.report)
    _attempt(run, None, steps.back_up)
    if len(run.journal.failures) > failures:
        _publish(run)  # both come after publishing, so the published copy has yet to hear of it
    for line in (critical := critical_alerts(run)):
        get_run_logger().critical("%s", line)
    # The forecasts are out, so a dashboard that cannot be reached fails its own task and no more.
    steps.show(run, return_state=True)
    return critical


def _make_editions(run: Run, runner: JobRunner, names: list[str]) -> None:
    jobs = [job for name in names if (job := _attempt(run, name, steps.plan, name))]
    for job, result in runner.results(jobs):
        _attempt(run, job.request.name, steps.commit, job, result)


def _publish(run: Run) -> None:
    _attempt(run, None, steps.send)
    published = steps.publish(run, return_state=True)
    if not published.is_completed():
        raise GuestcastError(f"Nothing was published: {published.message}")


def _attempt(run: Run, name: str | None, step: Task[..., Any], *arguments: object) -> Any:
    return steps.outcome(run, name, step(run, *arguments, return_state=True))
