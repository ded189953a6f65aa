"""What a Dask worker runs."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any
from uuid import uuid4

from guestcast.pipeline.edition import compute
from guestcast.pipeline.job import Job, Result


def compute_on_worker(job: Job) -> Result:
    """Return the job's result, with each block of its series or properties as a task of its own."""
    context = replace(job.request.context, map_blocks=_map_on_cluster)
    return compute(replace(job, request=replace(job.request, context=context)))


def _map_on_cluster(function: Callable[[Any], Any], blocks: Iterable[Any]) -> list[Any]:
    """The worker that has the job gives up its thread while it waits, and so takes blocks too."""
    from distributed import worker_client

    with worker_client() as client:
        return client.gather([client.submit(function, block, key=f"block-{uuid4()}") for block in blocks])
