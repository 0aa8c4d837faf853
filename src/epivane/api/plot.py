"""Choosing, drawing and saving figures."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from epivane.api.forecast import make_outlook
from epivane.api.job import Job
from epivane.api.options import Options, Source, several
from epivane.api.results import Result
from epivane.core.errors import EpivaneError, suggest, warn
from epivane.core.model import Model
from epivane.evaluation.rolling import Window
from epivane.writing.files import check_destination, replacing

if TYPE_CHECKING:
    from altair import VConcatChart

    from epivane.figures.plot import Plot

FIGURE_SUFFIXES = (".png", ".svg", ".pdf")
MAX_SERIES_DRAWN, MAX_PANELS = 12, 72

Names = str | Sequence[str] | None
Figures = Mapping[str, Iterable["Plot"]]


@dataclass(frozen=True)
class Plan:
    """What a backtest ran, kept for its figures."""

    models: Mapping[str, Model]
    windows: Mapping[int, Window]  # by origin
    horizon: int


@dataclass(frozen=True, eq=False)
class Gallery:
    job: Job
    positions: Sequence[int]  # of the series that have figures
    figures_of: Callable[[int], Figures]
    usual: Sequence[str]  # what a series gets by default: about a page. Each of several gets the first that it has.
    together: Figures = field(default_factory=dict)  # of all the series at once

    @property
    def figures(self) -> list[str]:
        return list(self.figures_of(self._by_size(self.positions)[0]))

    def plot(self, figure: Names = None, series: Names = None, path: str | Path | None = None) -> "VConcatChart":
        from epivane.figures.sheet import save, sheet

        if path is not None:
            check_destination(Path(path), FIGURE_SUFFIXES, self.job.source)
        names, chosen = several(figure), self._chosen(several(series))
        if len(chosen) == 1:
            one, figures = self.job.panel.series[chosen[0]], self.figures_of(chosen[0])
            chart = sheet(_plots(figures, _named(names, list(figures), self.usual)), one.name if one.key else "")
        elif self.together and series is None and set(names) <= set(self.together):
            chart = sheet(_plots(self.together, names or list(self.together)), f"All {len(chosen):,} series")
        else:
            chart = sheet(self._each(chosen, names), lettered=False)
        if path is not None:
            with replacing(Path(path)) as scratch:
                save(chart, scratch)
        return chart

    def _chosen(self, names: Sequence[str]) -> Sequence[int]:
        known = {self.job.panel.series[position].name: position for position in self.positions}
        for name in names:
            if name not in known:
                raise EpivaneError(f"There is no series {name!r} to draw. {suggest(str(name), known)}")
        return [known[name] for name in dict.fromkeys(names)] or self.positions

    def _by_size(self, positions: Sequence[int]) -> list[int]:
        return sorted(positions, key=lambda position: -self.job.panel.series[position].known.sum())

    def _each(self, chosen: Sequence[int], names: Sequence[str]) -> list["Plot"]:
        each = {position: self.figures_of(position) for position in sorted(self._by_size(chosen)[:MAX_SERIES_DRAWN])}
        wanted = _named(names, list({name: None for figures in each.values() for name in figures}), self.usual)
        plots = []
        for position, figures in each.items():
            own, name = _plots(figures, wanted)[: None if names else 1], self.job.panel.series[position].name
            plots += [replace(plot, title=name if len(own) == 1 else f"{name}: {plot.title}") for plot in own]
        if len(plots) > MAX_PANELS:
            raise EpivaneError(f"That is {len(plots)} panels, and a picture holds {MAX_PANELS}. Name a `--series`.")
        if len(chosen) > len(each):
            warn(f"Drew the {len(each)} largest of {len(chosen):,} series. Choose others with `--series NAME`.")
        return plots


def _named(names: Sequence[str], known: Sequence[str], usual: Sequence[str]) -> Sequence[str]:
    if not known:
        raise EpivaneError("None of these tables has a figure. Ask for all the tables.")
    for name in set(names) - {"all", *known}:
        raise EpivaneError(f"There is no figure {name!r} for this data and model. {suggest(name, known)}")
    return known if "all" in names else names or [name for name in usual if name in known] or known


def _plots(figures: Figures, names: Sequence[str]) -> list["Plot"]:
    return [plot for name in dict.fromkeys(names) for plot in figures.get(name, ())]


class Plotted(Result):
    """A result that has figures."""

    def plot(self, figure: Names = None, series: Names = None, path: str | Path | None = None) -> "VConcatChart":
        """An Altair chart of the named figures and series, also saved if `path` names a .png, .svg or .pdf file.

        By default one series gets a page of the main figures, and several get one each. `figure="all"` draws all.
        """
        return self._kept.plot(figure, series, path)

    @property
    def figures(self) -> list[str]:
        """The names that `plot` takes."""
        return self._kept.figures

    @cached_property
    def _kept(self) -> Gallery:
        return self._gallery()

    def _gallery(self) -> Gallery:
        raise NotImplementedError


def plot(
    data: Source,
    model: str = "auto",
    *,
    horizon: int | None = None,
    transform: str | None = None,
    series: Names = None,
    path: str | Path | None = None,
    **options: Unpack[Options],
) -> "VConcatChart":
    """Forecast, and give the fan chart of each series; it is also saved if `path` names a .png, .svg or .pdf file."""
    from epivane.api.galleries import forecast_gallery

    return forecast_gallery(*make_outlook(data, model, horizon, transform, options)).plot(None, series, path)
