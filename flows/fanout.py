"""Where the training runs: in this process, or on a Dask cluster."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from prefect import State, Task
from prefect.task_runners import TaskRunner

from guestcast.errors import UsageError
from guestcast.settings.workspace import Compute

Work = TypeVar("Work")


def computed(step: Task[..., Any], jobs: Iterable[Work], settings: Compute) -> Iterator[tuple[Work, State]]:
    """Each job with its final state. A job carries all that it needs, so workers share no disk."""
    if settings.runner == "local":
        # One at a time, so that only one source's data is in memory.
        yield from ((job, step(job, return_state=True)) for job in jobs)
    elif waiting := list(jobs):
        with _dask_runner(settings) as runner:
            futures = [runner.submit(step, {"job": job}) for job in waiting]
            for job, future in zip(waiting, futures, strict=True):
                future.wait()
                yield job, future.state


def _dask_runner(settings: Compute) -> TaskRunner[Any]:
    try:
        from prefect_dask import DaskTaskRunner
    except ImportError as error:
        raise UsageError('runner = "dask" needs the optional extra: pip install ".[dask]"') from error
    if settings.address:
        return DaskTaskRunner(address=settings.address)
    return DaskTaskRunner(
        cluster_kwargs={"n_workers": settings.workers, "threads_per_worker": 1, "dashboard_address": None}
    )
