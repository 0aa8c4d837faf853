"""The seed, and the one place where work is spread over cores or machines."""

import os
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from epivane.core.errors import EpivaneError, require_between
from epivane.core.notes import Progress

if TYPE_CHECKING:
    from distributed import Client

Item = TypeVar("Item")
Result = TypeVar("Result")


MAX_JOBS = 1024
_BATCHES_A_WORKER = 16  # enough that no worker waits long for the last one
_MAX_BATCH = 64


def _silent(description: str, total: int) -> AbstractContextManager[Callable[[int], Any]]:
    return nullcontext(lambda done: None)


@dataclass(frozen=True)
class Run:
    seed: int = 0
    jobs: int = field(default_factory=lambda: os.cpu_count() or 1)
    client: "Client | None" = None
    progress: Progress = _silent

    def __post_init__(self) -> None:
        require_between("`--seed`", self.seed, 0, 2**63 - 1)
        require_between("`--jobs`", self.jobs, 1, MAX_JOBS)

    @property
    def serial(self) -> "Run":
        """What a task is given if it needs a Run of its own, so that pools never nest."""
        return Run(self.seed, jobs=1)

    @property
    def quiet(self) -> "Run":
        """For work within a step that shows its own progress."""
        return replace(self, progress=_silent)

    def rng(self) -> np.random.Generator:
        """A fresh generator. Every series gets the same stream, so no result depends on a name or a position."""
        return np.random.default_rng([self.seed, 0])

    def map(self, function: Callable[[Item], Result], items: Sequence[Item], description: str) -> list[Result]:
        """`function` of each item, in order. For a cluster's sake, both must pickle."""
        size = min(max(len(items) // (self.jobs * _BATCHES_A_WORKER), 1), _MAX_BATCH)
        batches = [items[first : first + size] for first in range(0, len(items), size)]
        results: list[Result] = []
        if not isinstance(progress := self.progress(description, len(items)), AbstractContextManager):
            raise EpivaneError("`--progress` must return a context manager, whose value is a function.")
        with progress as advance, closing(self._each(function, batches)) as done:
            for batch in done:
                results += batch
                advance(len(batch))
        return results

    def _each(self, function: Callable[[Item], Result], batches: Sequence[Sequence[Item]]) -> Generator[list[Result]]:
        if self.client is not None:
            from epivane.core.cluster import map_on_cluster

            yield from map_on_cluster(self.client, partial(_apply, function, []), batches)
        elif self.jobs == 1 or len(batches) <= 1:
            yield from map(partial(_apply, function, []), batches)
        else:
            stopped: list[bool] = []
            with ThreadPoolExecutor(self.jobs) as pool:
                try:
                    yield from pool.map(partial(_apply, function, stopped), batches)
                finally:
                    stopped.append(True)  # after Ctrl-C or an error, running batches end with their current item


def _apply(function: Callable[[Item], Result], stopped: list[bool], batch: Sequence[Item]) -> list[Result]:
    return [function(item) for item in batch if not stopped]
