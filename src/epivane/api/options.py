"""The keyword options that the public functions share. Each is the command line's option of the same name."""

import datetime
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from epivane.core.errors import EpivaneError, suggest
from epivane.core.run import Progress, Run, one_blas_thread
from epivane.options.reading import ReaderOptions

if TYPE_CHECKING:
    from distributed import Client

Source = Any  # a path, `example:NAME`, `-` for standard input, or a pandas or polars frame
Frame = Any  # pandas if the source was, and otherwise polars


class Reading(TypedDict, total=False):
    date: str | None
    value: str | None
    by: str | Sequence[str] | None
    covariate: str | Sequence[str] | None
    population: str | float | None
    blanks: Literal["missing", "zero"] | None
    weeks: Literal["iso", "mmwr"] | None
    dates: Literal["day-first", "month-first", "year-first"] | None
    decimal: Literal["point", "comma"] | None
    frequency: Literal["monthly", "weekly"] | None
    year: int | None
    until: str | datetime.date | None
    encoding: str | None
    sheet: str | None


class Options(Reading, total=False):
    country: str | None
    ignore: str | Sequence[str] | None
    incomplete: int | None
    seed: int | None
    jobs: int | None
    scheduler: "str | Client | None"
    progress: Progress | None


def read_options(options: Mapping[str, Any], as_of: str | None = None) -> ReaderOptions:
    for name in options.keys() - Options.__optional_keys__:
        raise EpivaneError(f"There is no option {name!r}. {suggest(name, sorted(Options.__optional_keys__))}")
    given: Any = {**options, "as_of": as_of}
    return given


@contextmanager
def running(options: Mapping[str, Any]) -> Iterator[Run]:
    with ExitStack() as stack:
        client = None
        if (scheduler := options.get("scheduler")) is not None:
            from epivane.core.cluster import connected

            client = stack.enter_context(connected(scheduler))
        stack.enter_context(one_blas_thread())
        yield Run(client=client, **_given(options, ["seed", "jobs", "progress"]))


def several(value: str | Sequence[str] | None) -> tuple[str, ...]:
    if value is None:
        return ()
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (str(value),)


def _given(options: Mapping[str, Any], names: Sequence[str]) -> dict[str, Any]:
    return {name: options[name] for name in names if options.get(name) is not None}
