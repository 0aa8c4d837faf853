"""A result's figures, and the choice of those to draw."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from altair import VConcatChart

from epivane.core.errors import EpivaneError, suggest
from epivane.core.notes import Note, Notify
from epivane.core.panel import Panel
from epivane.figures.page import Page
from epivane.figures.plot import Plot
from epivane.figures.sheet import sheet

MAX_SERIES_DRAWN, MAX_PANELS = 12, 72
Figures = Mapping[str, Iterable[Plot]]


@dataclass(frozen=True, eq=False)
class Gallery:
    panel: Panel
    positions: Sequence[int]  # of the series that have figures
    figures_of: Callable[[int], Figures]
    usual: Sequence[str]  # what a series gets by default: about a page. Each of several gets the first that it has.
    together: Figures = field(default_factory=dict)  # of all the series at once

    @property
    def names(self) -> list[str]:
        return list(self.figures_of(self._by_size(self.positions)[0]))

    def draw(self, names: Sequence[str], series: Sequence[str], notify: Notify, page: Page) -> VConcatChart:
        chosen = self._chosen(series)
        if len(chosen) == 1:
            one, figures = self.panel.series[chosen[0]], self.figures_of(chosen[0])
            return sheet(
                _plots(figures, _named(names, list(figures), self.usual)), one.name if one.key else "", page=page
            )
        if self.together and not series and set(names) <= set(self.together):
            return sheet(_plots(self.together, names or list(self.together)), f"All {len(chosen):,} series", page=page)
        chart = sheet(*self._each(chosen, names), lettered=False, page=page)
        if len(chosen) > MAX_SERIES_DRAWN:
            notify(Note(f"Drew the {MAX_SERIES_DRAWN} largest of {len(chosen):,} series. Choose with `--series NAME`."))
        return chart

    def _chosen(self, names: Sequence[str]) -> Sequence[int]:
        known = {self.panel.series[position].name: position for position in self.positions}
        for name in names:
            if name not in known:
                raise EpivaneError(f"There is no series {name!r} to draw. {suggest(str(name), known)}")
        return [known[name] for name in dict.fromkeys(names)] or self.positions

    def _by_size(self, positions: Sequence[int]) -> list[int]:
        return sorted(positions, key=lambda position: -self.panel.series[position].known.sum())

    def _each(self, chosen: Sequence[int], names: Sequence[str]) -> tuple[list[Plot], str]:
        """The panels, and the title that they gave up for their series' names, if they had the same."""
        each = {position: self.figures_of(position) for position in sorted(self._by_size(chosen)[:MAX_SERIES_DRAWN])}
        wanted = _named(names, list({name: None for figures in each.values() for name in figures}), self.usual)
        plots, titles = [], set[str]()
        for position, figures in each.items():
            own, name = _plots(figures, wanted)[: None if names else 1], self.panel.series[position].name
            plots += [replace(plot, title=name if len(own) == 1 else f"{name}: {plot.title}") for plot in own]
            titles |= {plot.title if len(own) == 1 else "" for plot in own}
        if len(plots) > MAX_PANELS:
            raise EpivaneError(f"That is {len(plots)} panels, and a picture holds {MAX_PANELS}. Name a `--series`.")
        return plots, titles.pop() if len(titles) == 1 else ""


def _named(names: Sequence[str], known: Sequence[str], usual: Sequence[str]) -> Sequence[str]:
    if not known:
        raise EpivaneError("None of these tables has a figure. Ask for all the tables.")
    for name in set(names) - {"all", *known}:
        raise EpivaneError(f"There is no figure {name!r} for this data and model. {suggest(name, known)}")
    return known if "all" in names else names or [name for name in usual if name in known] or known


def _plots(figures: Figures, names: Sequence[str]) -> list[Plot]:
    return [plot for name in dict.fromkeys(names) for plot in figures.get(name, ())]
