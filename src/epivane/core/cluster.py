"""Running batches on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from threadpoolctl import threadpool_limits

from epivane.core.errors import EpivaneError

try:
    from distributed import Client, KilledWorker
    from distributed.client import ClosedClientError
    from distributed.comm.core import CommClosedError
except ImportError:
    raise EpivaneError('A cluster needs Dask. In the epivane checkout, run: pip install ".[cluster]"') from None

_SECONDS_TO_CONNECT = 10
_SECONDS_FOR_A_WORKER = 60


@contextmanager
def connect(scheduler: "str | Client") -> Iterator[Client]:
    """A client for the scheduler. One that the caller made is left open."""
    if not isinstance(scheduler, str):
        if scheduler.status != "running":
            raise EpivaneError("`--scheduler` is a Dask client that has been closed. Keep it open until the last call.")
        yield scheduler
        return
    try:
        client = Client(scheduler, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except ValueError as error:
        raise EpivaneError(f"`--scheduler {scheduler!r}` is not an address like tcp://HOST:8786 ({error}).") from None
    with client:
        yield client


def map_on_cluster(client: Client, function: Callable[[Any], Any], batches: Sequence[Any]) -> Iterator[Any]:
    """Results in order. Batches travel inside their tasks, so Dask can run again what a lost worker held."""
    futures = []
    try:
        client.wait_for_workers(1, timeout=_SECONDS_FOR_A_WORKER)
        futures = [client.submit(_on_one_thread, function, _Opaque(batch), pure=False) for batch in batches]
        for future in futures:
            yield future.result()
    except KilledWorker as error:
        raise OSError(f"Workers died again and again on one task; give them more memory. {error}") from None
    except (CancelledError, ClosedClientError, CommClosedError):
        raise OSError("The connection to the Dask scheduler was lost. Start it again, and repeat the run.") from None
    finally:
        for future in futures:
            future.release()


class _Opaque:
    """Keeps Dask from searching a batch for tasks, and from rebuilding the dataclasses in it."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _on_one_thread(function: Callable[[Any], Any], batch: _Opaque) -> Any:
    threadpool_limits(1)  # not undone, since the worker's other threads may be in the middle of a batch
    return function(batch.content)
