"""Runs whose process was killed. They cannot tell Prefect, which would show them as running for ever."""

from collections.abc import Iterable
from contextlib import suppress
from uuid import UUID

from prefect import State
from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import FlowRunFilter, TaskRunFilter, WorkPoolFilter
from prefect.exceptions import ObjectNotFound

UNFINISHED = {"state": {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}}}


def unfinished_runs(work_pool: str) -> list[UUID]:
    """The flow runs that the pool's worker has started and not ended."""
    with get_client(sync_client=True) as client:
        runs = client.read_flow_runs(
            flow_run_filter=FlowRunFilter.model_validate(UNFINISHED),
            work_pool_filter=WorkPoolFilter.model_validate({"name": {"any_": [work_pool]}}),
        )
    return [run.id for run in runs]


def end_runs(flow_run_ids: Iterable[UUID], state: State) -> None:
    """Give the state to each of these flow runs that has not ended, and to its unfinished tasks."""
    for flow_run_id in flow_run_ids:
        with get_client(sync_client=True) as client, suppress(ObjectNotFound):
            for task in client.read_task_runs(
                flow_run_filter=FlowRunFilter.model_validate({"id": {"any_": [flow_run_id]}}),
                task_run_filter=TaskRunFilter.model_validate(UNFINISHED),
            ):
                client.set_task_run_state(task.id, state.fresh_copy(), force=True)
            if client.read_flow_run(flow_run_id).end_time is None:
                client.set_flow_run_state(flow_run_id, state.fresh_copy(), force=True)
