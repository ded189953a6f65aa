"""Where the training runs: in this process, or on a Dask cluster."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from prefect import State

from guestcast.errors import UsageError
from guestcast.pipeline.job import Job, Result
from guestcast.pipeline.run import Run
from guestcast.settings.workspace import Compute
from guestcast.tasks import steps

# Long enough for a worker that died to be started again.
SECONDS_WITHOUT_WORKERS = 120

log = logging.getLogger(__name__)


@dataclass
class JobRunner:
    """Computes a run's jobs, here or on a cluster. A job carries all it needs, so workers share no disk."""

    run: Run
    cluster: Any = None  # a DaskTaskRunner, for as long as its cluster works

    def results(self, jobs: Iterable[Job]) -> Iterator[tuple[Job, Result]]:
        """Yield each job with its result, in order. One that fails is noted in the run's journal instead."""
        for job, state in self._on_cluster(deque(jobs)) if self.cluster else _here(jobs):
            if result := steps.outcome(self.run, job.request.name, state):
                yield job, result

    def _on_cluster(self, waiting: deque[Job]) -> Iterator[tuple[Job, State]]:
        try:
            for future in [
                self.cluster.submit(steps.compute, {"job": job.mapping_with(_map_on_cluster)})
                for job in waiting
            ]:
                state = self._final_state(future)
                yield waiting.popleft(), state
        except Exception as error:  # Dask has no common class for a lost scheduler, worker or task
            log.warning("The Dask cluster failed, so the rest is computed here. It said: %r", error)
            self.cluster = None
        yield from _here(waiting)

    def _final_state(self, future: Any) -> State:
        """Prefect's own wait never ends on a cluster with no workers, and hides a task that Dask gave up."""
        while not future.wrapped_future.done():
            self.cluster.client.wait_for_workers(1, timeout=SECONDS_WITHOUT_WORKERS)
            future.wait(timeout=1)
        return future.wrapped_future.result()


@contextmanager
def job_runner(run: Run) -> Iterator[JobRunner]:
    """Give the runner that the workspace's `compute` settings ask for."""
    settings = run.workspace.configuration.compute
    if settings.runner == "local":
        yield JobRunner(run)
    else:
        with _dask_runner(settings) as runner:
            yield JobRunner(run, runner)


def _map_on_cluster(function: Callable[[Any], Any], blocks: Iterable[Any]) -> list[Any]:
    """Called on the worker that has the job. It gives up its thread meanwhile, and so takes blocks too."""
    from distributed import worker_client

    with worker_client() as client:
        return client.gather([client.submit(function, block, pure=False) for block in blocks])


def _here(jobs: Iterable[Job]) -> Iterator[tuple[Job, State]]:
    """One at a time, so that only one source's data need be in memory."""
    return ((job, steps.compute(job, return_state=True)) for job in jobs)


def _dask_runner(settings: Compute) -> Any:
    """It connects, or starts its local cluster, only when the first job comes."""
    try:
        from prefect_dask import DaskTaskRunner
    except ImportError as error:
        raise UsageError('runner = "dask" needs the optional extra: pip install ".[dask]"') from error
    if settings.address:
        return DaskTaskRunner(address=settings.address)
    # By default each worker gets an equal share of the memory, and is killed for a source that needs more.
    local = {"threads_per_worker": 1, "memory_limit": None, "dashboard_address": None}
    return DaskTaskRunner(cluster_kwargs={"n_workers": settings.workers, **local})
