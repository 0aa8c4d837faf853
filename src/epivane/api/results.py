"""The base of results that hold several tables."""

from collections.abc import Mapping

import polars as pl

from epivane.api.job import Job
from epivane.api.options import Frame
from epivane.core.errors import suggest


class Result:
    """Named tables. Each is an attribute, and an entry of `tables`; the first is the main one."""

    def __init__(self, job: Job, frames: Mapping[str, pl.DataFrame]) -> None:
        self._job = job
        self._frames = frames

    @property
    def by(self) -> tuple[str, ...]:
        """The columns that name a series."""
        return self._job.panel.by

    @property
    def tables(self) -> dict[str, Frame]:
        return {name: self._job.returned(frame) for name, frame in self._frames.items()}

    def __getattr__(self, name: str) -> Frame:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._frames:
            raise AttributeError(f"There is no table {name!r}. {suggest(name, self._frames)}")
        return self._job.returned(self._frames[name])

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._frames]

    def __repr__(self) -> str:
        return f"{type(self).__name__} with the tables {', '.join(self._frames)}\n{next(iter(self._frames.values()))}"
