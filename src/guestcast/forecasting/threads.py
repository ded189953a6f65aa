"""The models' matrices are small: on a busy machine, threads that wait for each other only slow them."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController


@contextmanager
def on_one_thread() -> Iterator[None]:
    """Limit BLAS to one thread, as a context or a decorator. Unlike threadpoolctl's own, it can be nested."""
    with _thread_pools().limit(limits=1, user_api="blas"):
        yield


@cache
def _thread_pools() -> ThreadpoolController:
    """The loaded libraries, NumPy's BLAS among them. Listing them takes longer than a small forecast."""
    return ThreadpoolController()
