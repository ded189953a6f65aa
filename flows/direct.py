"""Runs from the command line: on the user's Prefect server if there is one, otherwise on a temporary one."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import date
from uuid import UUID

from guestcast.errors import GuestcastError, UsageError
from guestcast.flows.server import answers, temporary_server, use_defaults
from guestcast.sources.inbox import changed_since
from guestcast.workspace import Workspace

RECORDING_SECONDS = 10

log = logging.getLogger(__name__)


@contextmanager
def orchestrated(workspace: Workspace) -> Iterator[None]:
    """Hold the workspace's lock, and give the block a Prefect server to report to."""
    use_defaults(workspace)
    # The summary says what went wrong. Prefect's own account of it belongs in the dashboard.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    os.environ.setdefault("PREFECT_INTERNAL_LOGGING_LEVEL", "CRITICAL")
    logging.raiseExceptions = False  # or each line that cannot be sent to the server prints an error
    # The lock comes first, so that a run that waits its turn holds no server meanwhile.
    with workspace.locked(), ExitStack() as stack:
        if _has_server():
            # With Prefect's five, each of a run's last reports to a server that has gone would take a minute.
            os.environ.setdefault("PREFECT_CLIENT_MAX_RETRIES", "2")
        else:
            # The suites can be imported in what is left of the start, but only new files need them.
            needed = ["guestcast.expectations.runner"] if _has_new_files(workspace) else []
            stack.enter_context(temporary_server(workspace, needed))
            stack.callback(_flush)
        with _explaining_a_lost_server():
            yield


def run_flow(workspace: Workspace, as_of: date | None, retrain: bool = False) -> tuple[bool, str]:
    """Run the flow, inside `orchestrated`. Returns whether it completed, and its summary."""
    from guestcast.flows.scheduled import MISCONFIGURED, forecast

    state = forecast(str(workspace.folder), as_of, retrain, return_state=True)
    _wait_for_records(state.state_details.flow_run_id)
    if state.name == MISCONFIGURED:
        raise UsageError(state.message)
    return state.is_completed(), state.message or ""


@contextmanager
def _explaining_a_lost_server() -> Iterator[None]:
    import httpx

    try:
        yield
    except httpx.HTTPError as error:
        raise GuestcastError(
            f"The Prefect server refused the run or stopped answering ({type(error).__name__}). "
            "`guestcast status` shows what is published, and the next run finishes the rest."
        ) from error


def _has_new_files(workspace: Workspace) -> bool:
    """Return whether a local inbox has changed since the last publication."""
    published = workspace.published_database
    since = published.stat().st_mtime if published.exists() else 0
    sources = workspace.configuration.sources.values()
    return any(
        changed_since(workspace.folder, source.path, since)
        for source in sources
        if source.path and not source.is_remote
    )


def _has_server() -> bool:
    api_url = os.environ.get("PREFECT_API_URL")
    if api_url and not answers(api_url):
        log.warning(
            "The server at PREFECT_API_URL does not answer, so this run will not be on its dashboard."
        )
        return False
    return bool(api_url)


def _wait_for_records(flow_run_id: UUID | None) -> None:
    """Tasks reach the server as events, which are lost if either side stops before they are written."""
    from prefect.client.orchestration import get_client
    from prefect.client.schemas.filters import FlowRunFilter
    from prefect.client.schemas.sorting import TaskRunSort

    from guestcast.tasks.steps import LAST_TITLE

    this_run = FlowRunFilter.model_validate({"id": {"any_": [flow_run_id]}})
    deadline = time.monotonic() + RECORDING_SECONDS
    with get_client(sync_client=True) as client:
        while time.monotonic() < deadline:
            tasks = client.read_task_runs(
                flow_run_filter=this_run, sort=TaskRunSort.EXPECTED_START_TIME_DESC, limit=1
            )
            if tasks and tasks[0].name == LAST_TITLE and tasks[0].end_time:
                return
            time.sleep(0.05)


def _flush() -> None:
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    for worker in (APILogWorker, EventsWorker):
        worker.drain_all(timeout=RECORDING_SECONDS)
