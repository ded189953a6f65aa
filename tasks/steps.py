"""The pipeline's steps as Prefect tasks."""

import logging
from collections.abc import Callable
from functools import wraps
from typing import Any

from prefect import State, Task, task
from prefect.cache_policies import NO_CACHE
from prefect.states import Failed

from guestcast.errors import GuestcastError, explain
from guestcast.pipeline import edition, monitor
from guestcast.pipeline.job import Job, Result
from guestcast.pipeline.load import fetch_files, store_loads, validate_files
from guestcast.pipeline.notify import notify
from guestcast.pipeline.run import Run, back_up_after, conclude, report_on
from guestcast.tasks.dashboard import show_run
from guestcast.warehouse.database import storage_faults

LAST_TITLE = "Show the run"

log = logging.getLogger(__name__)


def step(function: Callable[..., Any], title: str) -> Task[..., Any]:
    """Return `function` as a task named `title`, whose failure reads as a sentence.

    Only a fault of guestcast's own logs a traceback.
    """

    @wraps(function)
    def explained(*args: Any, **kwargs: Any) -> Any:
        try:
            with storage_faults("The warehouse"):
                return function(*args, **kwargs)
        except Exception as error:
            if not isinstance(error, GuestcastError | OSError):
                log.exception("%s failed", function.__name__)
            return Failed(message=explain(error))

    # The default cache policy would hash every frame, and results hold users' data.
    return task(task_run_name=title, cache_policy=NO_CACHE, persist_result=False)(explained)


def outcome(run: Run, name: str | None, state: State) -> Any:
    """Return a task's result, or None once its failure is noted in the journal under the source `name`."""
    if state.is_completed():
        return state.result()
    run.journal.failures.append((name, state.message or "It failed."))
    return None


def train_and_forecast(job: Job, result_of: Callable[[Job], Result]) -> Result:
    """Return the job's result, from a function that computes it here or waits for a cluster to."""
    return result_of(job)


fetch = step(fetch_files, "Fetch {name}")
validate = step(validate_files, "Validate {name}")
store = step(store_loads, "Audit and store {name}")
plan = step(edition.plan, "Review {name}")
compute = step(train_and_forecast, "Train and forecast {job.request.name}")
commit = step(edition.commit, "Store the edition of {job.request.name}")
watch = step(monitor.watch_source, "Check that {name} delivers")
send = step(notify, "Send notifications")
publish = step(conclude, "Publish")
report = step(report_on, "Write the report")
back_up = step(back_up_after, "Back up")
show = step(show_run, LAST_TITLE)
