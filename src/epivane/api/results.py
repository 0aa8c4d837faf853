"""What commands give: tables and notes, with the ways to write, show and draw them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache, cached_property
from io import TextIOBase
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TypeAlias, Unpack, cast

import polars as pl

from epivane.api.job import Job
from epivane.core.errors import EpivaneError, suggest
from epivane.core.notes import Note
from epivane.core.process import refuse_fork
from epivane.figures.page import Page
from epivane.options import COMMANDS
from epivane.options.converting import convert
from epivane.options.declaring import FilePath, Names, as_tuple
from epivane.options.shared import LookOptions
from epivane.writing import files
from epivane.writing.frames import as_input_type, records_by_series

if TYPE_CHECKING:
    from altair import VConcatChart

    from epivane.figures.gallery import Gallery

Frame = Any  # pandas if the source was, and otherwise polars
# Named in text, since Altair is imported only when something is drawn.
Chart: TypeAlias = "VConcatChart"
ResultGallery: TypeAlias = "Gallery"


class LazyTables(Mapping[str, pl.DataFrame]):
    """Tables of which the `later` ones are made only if they are read."""

    def __init__(self, ready: Mapping[str, pl.DataFrame], later: Mapping[str, Callable[[], pl.DataFrame]]) -> None:
        self._ready, self._later = ready, {name: cache(make) for name, make in later.items()}

    def __getitem__(self, name: str) -> pl.DataFrame:
        return self._ready[name] if name in self._ready else self._later[name]()

    def __contains__(self, name: object) -> bool:
        return name in self._ready or name in self._later

    def __iter__(self) -> Iterator[str]:
        return iter([*self._ready, *self._later])

    def __len__(self) -> int:
        return len(self._ready) + len(self._later)


class Result:
    """A command's named tables, and its notes. Each table is an attribute, and an entry of `tables`."""

    def __init__(self, job: Job, frames: Mapping[str, pl.DataFrame]) -> None:
        self._job, self._frames = job, frames
        self._only: str | None = job.options.get("table")
        if self._only is not None and self._only not in frames:
            raise EpivaneError(f"There is no table {self._only!r}. {suggest(self._only, frames)}")

    @property
    def by(self) -> tuple[str, ...]:
        """The columns that name a series."""
        return self._job.cases.by

    @property
    def tables(self) -> dict[str, Frame]:
        """Every table, by name."""
        return {name: as_input_type(self._job.inputs, frame) for name, frame in self._frames.items()}

    @property
    def table(self) -> Frame:
        """The main table: the first, unless `table=` named another."""
        return as_input_type(self._job.inputs, next(iter(self._chosen.values())))

    @property
    def notes(self) -> list[Note]:
        """What was assumed or left out, and which series failed."""
        return list(self._job.notes)

    @property
    def path(self) -> Path | None:
        """The file that `output=` had written, if any."""
        return self._job.options.get("output")

    def write(self, path: FilePath | BinaryIO) -> None:
        """Write a .xlsx file with every table, or a .csv or .parquet file with the main one. An open file gets CSV."""
        if hasattr(path, "write") and not isinstance(path, TextIOBase):
            files.write_csv(next(iter(self._tables_for(".csv").values())), cast(BinaryIO, path))
        else:
            path = self._check_path(path, files.TABLE_SUFFIXES)
            files.write_tables(self._tables_for(path.suffix.lower()), path)

    def records(self) -> list[dict[str, Any]]:
        """A dict for each series, with its keys and its rows of each table. The command line's `--json` gives these."""
        return self._records() if self._only is None else records_by_series(self._chosen, self.by)

    def show(self) -> None:
        """Print a short form of the result, as the command line does in a terminal."""
        self._show() if self._only is None else Result._show(self)

    @property
    def _chosen(self) -> Mapping[str, pl.DataFrame]:
        return self._frames if self._only is None else {self._only: self._frames[self._only]}

    def _check_path(self, given: object, suffixes: Collection[str]) -> Path:
        path = check_argument("path", given) or Path()
        self._job.check_output(path, suffixes)
        return path

    def _tables_for(self, suffix: str) -> Mapping[str, pl.DataFrame]:
        return self._chosen

    def _records(self) -> list[dict[str, Any]]:
        return records_by_series(self._frames, self.by)

    def _show(self) -> None:
        from epivane.terminal.tables import show_table

        show_table(next(iter(self._chosen.values())))

    def _remark(self, text: str) -> None:
        self._job.notify(Note(text, "remark"))

    def _offer(self, tables: Iterable[str], workbook: str) -> None:
        self._remark(f"More with `--table NAME`, or all with `--output {workbook}`: {', '.join(tables)}.")

    def __getattr__(self, name: str) -> Frame:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._frames:
            raise AttributeError(f"There is no table {name!r}. {suggest(name, self._frames)}")
        return as_input_type(self._job.inputs, self._frames[name])

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._frames]

    def __repr__(self) -> str:
        return f"{type(self).__name__} with the tables {', '.join(self._frames)}\n{next(iter(self._frames.values()))}"


class ResultWithFigures(Result):
    def plot(
        self, figure: Names = None, series: Names = None, path: FilePath | None = None, **look: Unpack[LookOptions]
    ) -> Chart:
        """An Altair chart of the named figures and series, also saved if `path` names a .png, .tiff, .svg or .pdf file.

        By default one series gets a page of the main figures, and several get one each. `figure="all"` draws all.
        `width`, `dpi`, `x_title` and `y_title` are as for the commands.
        """
        if unknown := min(look.keys() - LookOptions.__annotations__.keys(), default=None):
            raise EpivaneError(f"plot has no option {unknown!r}. {suggest(unknown, LookOptions.__annotations__)}")
        page = Page.of({name: check_argument(name, value) for name, value in look.items() if value is not None})
        path = None if path is None else self._check_path(path, files.FIGURE_SUFFIXES)
        names = as_tuple(check_argument("figure", figure)), as_tuple(check_argument("series", series))
        chart = self._gallery.draw(*names, self._job.notify, page)
        if path is not None:
            _save(_render(chart, path, page), path)
        return chart

    @property
    def figures(self) -> list[str]:
        """The names that `plot` takes."""
        return self._gallery.names

    @cached_property
    def _gallery(self) -> ResultGallery:
        return self._make_gallery()

    def _make_gallery(self) -> ResultGallery:
        raise NotImplementedError


def check_argument(name: str, value: object) -> Any:
    """An argument of a result's method, converted as the option of that name is."""
    refuse_fork()
    parameters = COMMANDS["fit"].parameters | COMMANDS["plot"].parameters
    return None if value is None else convert(parameters[name], value)


def write_outputs(result: Result) -> None:
    """The files that `output=` and `plot=` ask for. Either can be refused, and then neither is written."""
    options, drawn = result._job.options, None
    if isinstance(result, ResultWithFigures) and "plot" in options:
        look = {name: options[name] for name in LookOptions.__annotations__ if name in options}
        chart = result.plot(options.get("figure"), options.get("series"), **look)
        drawn = _render(chart, options["plot"], Page.of(look))
    if result.path is not None:
        result.write(result.path)
    if drawn is not None:
        _save(drawn, options["plot"])
        if "figure" not in options and len(names := result.figures) > 1:
            result._remark(f"Drew the main figures. Choose with `--figure NAME`: {', '.join(names)} or all.")


def _render(chart: Chart, path: Path, page: Page) -> bytes:
    from epivane.figures.export import render

    return render(chart, path.suffix.lower(), page)


def _save(picture: bytes, path: Path) -> None:
    with files.replacing(path) as scratch:
        scratch.write_bytes(picture)
