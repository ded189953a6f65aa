"""The models' matrices are small: on a busy machine, threads that wait for each other only slow them."""

from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits


@contextmanager
def on_one_thread() -> Iterator[None]:
    """Limit BLAS to one thread, as a context or a decorator. Unlike threadpoolctl's own, it can be nested."""
    with threadpool_limits(1, "blas"):
        yield
