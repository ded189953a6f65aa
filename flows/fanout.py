"""Where editions are computed: in this process, or on a Dask cluster."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial
from importlib.util import find_spec
from typing import Any
from uuid import uuid4

from guestcast.errors import GuestcastError, UsageError
from guestcast.pipeline.edition import compute
from guestcast.pipeline.job import Job, Result
from guestcast.pipeline.remote import compute_on_worker
from guestcast.pipeline.run import Run
from guestcast.tasks import steps

# Long enough for a worker that died to be started again.
SECONDS_WITHOUT_WORKERS = 120

log = logging.getLogger(__name__)


class JobRunner:
    """Computes a run's jobs. A job carries all that it needs, so a cluster's workers share no disk.

    Each job's Prefect task stays in this process and waits for the cluster, so workers need no server.
    """

    def __init__(self, run: Run, stack: ExitStack) -> None:
        self._run, self._stack, self._settings = run, stack, run.workspace.configuration.compute
        self.has_cluster = self._settings.runner == "dask"
        if self.has_cluster and not find_spec("distributed"):
            raise UsageError('runner = "dask" needs the optional extra: pip install ".[dask]"')

    def results(self, jobs: Iterable[Job]) -> Iterator[tuple[Job, Result]]:
        """Yield each job with its result, in order. One that fails is noted in the run's journal instead."""
        for job, finish in [(job, self._start(job)) for job in jobs]:
            state = steps.compute(job, finish, return_state=True)
            if result := steps.outcome(self._run, job.request.name, state):
                yield job, result

    def _start(self, job: Job) -> Callable[[Job], Result]:
        """Send the job to the cluster, if there is one. Returns the function that gives its result."""
        if self.has_cluster:
            with self._giving_up_on_failure():
                future = self._client.submit(compute_on_worker, job, key=f"edition-{uuid4()}")
                return partial(self._collect, future)
        return compute

    def _collect(self, future: Any, job: Job) -> Result:
        if self.has_cluster:
            with self._giving_up_on_failure():
                while not future.done():  # a plain wait never ends on a cluster with no workers
                    self._client.wait_for_workers(1, timeout=SECONDS_WITHOUT_WORKERS)
                    with suppress(TimeoutError):
                        future.exception(timeout=1)
                return future.result()
        return compute(job)

    @contextmanager
    def _giving_up_on_failure(self) -> Iterator[None]:
        try:
            yield
        except GuestcastError:
            raise  # the source's own failure, which would only happen again here
        except Exception as error:  # Dask has no common class for a lost scheduler, worker or task
            log.warning("The Dask cluster failed, so the rest is computed here. It said: %r", error)
            self.has_cluster = False

    @cached_property
    def _client(self) -> Any:
        """Connects, or starts a local cluster, only when the first job comes."""
        from distributed import Client

        if self._settings.address:
            return self._stack.enter_context(Client(self._settings.address))
        # By default each worker gets an equal share of the memory, and is killed if it needs more.
        local = {"threads_per_worker": 1, "memory_limit": None, "dashboard_address": None}
        return self._stack.enter_context(Client(n_workers=self._settings.workers, **local))


@contextmanager
def job_runner(run: Run) -> Iterator[JobRunner]:
    """Give the runner that the workspace's `compute` settings ask for, and close its cluster afterwards."""
    with ExitStack() as stack:
        yield JobRunner(run, stack)
