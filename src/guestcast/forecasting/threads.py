"""The models' matrices are small: on a busy machine, threads that wait for each other only slow them."""

from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits


@contextmanager
def on_one_thread() -> Iterator[None]:
    """Also a decorator. Unlike threadpoolctl's own, it restores the limit when one use is inside another."""
    with threadpool_limits(1, "blas"):
        yield
