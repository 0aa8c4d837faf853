"""What all calls in one process share: the threads of BLAS and of polars."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import threadpool_limits

from epivane.core.errors import EpivaneError


class _BlasLimit:
    """BLAS threads would fight the pool's, and their number would change the last digits.

    The limit is the whole process's, so of calls that overlap the first sets it and the last lifts it.
    """

    def __init__(self) -> None:
        self._lock, self._callers, self._limit = threading.Lock(), 0, ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._callers:
                self._limit.enter_context(threadpool_limits(1))
            self._callers += 1
        try:
            yield
        finally:
            with self._lock:
                self._callers -= 1
                if not self._callers:
                    self._limit.close()


one_blas_thread = _BlasLimit()
_first_process = cache(os.getpid)


def refuse_fork() -> None:
    """A fork lacks the threads that polars started in its parent, and would wait for them for ever."""
    if _first_process() != os.getpid():
        raise EpivaneError(
            'epivane cannot run in a fork of a process that has used it. Use multiprocessing.get_context("spawn").'
        )
