"""How the maps colour each region: by its status, and by its forecast."""

from bisect import bisect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from epivane.reporting.evidence import Evidence
from epivane.reporting.findings import Findings, Status
from epivane.reporting.geojson import Regions
from epivane.reporting.sentences import has_percentage
from epivane.summaries.wording import capital, number, signed

_COLOURED = (Status.ALERT, Status.GROWING, Status.FALLING, Status.ABOVE, Status.STOPPED)  # the first that holds
_SHADES = 5
_CHANGES = (-1 / 3, -0.1, 0.1, 0.5)  # on last year


@dataclass(frozen=True)
class Map:
    title: str
    key: Mapping[str, str]  # by CSS class
    places: Mapping[int, tuple[str, str, str]]  # by outline: the series' name, its class, and what it shows


def colour_maps(regions: Regions, evidence: Evidence) -> Iterator[tuple[str, list[Map]]]:
    """The maps of each disease, or whatever else the series differ in, with its name."""
    by_position = {found.position: found for found in evidence.findings}
    for key, positions in regions.maps.items():
        if shown := {outline: by_position[at] for outline, at in positions.items() if at in by_position}:
            yield " / ".join(key), [_by_status(shown), *filter(None, [_by_forecast(shown)])]


def name_class(status: Status) -> str:
    return status.replace(" ", "-")


def _by_status(shown: Mapping[int, Findings]) -> Map:
    places, setting = {}, next(iter(shown.values())).setting
    for outline, found in shown.items():
        colour = next((name_class(one) for one in _COLOURED if one in found.statuses), "calm")
        places[outline] = found.series.name, colour, ", ".join(found.labels.values()) or "nothing to note"
    key = {name_class(one): capital(setting.name_status(one)) for one in _COLOURED} | {"calm": "Nothing to note"}
    used = {colour for _, colour, _ in places.values()}
    return Map("Status", {colour: text for colour, text in key.items() if colour in used}, places)


def _by_forecast(shown: Mapping[int, Findings]) -> Map | None:
    """Rates, where there are any, or else the change. A map of plain counts would only show where people live."""
    first = next(iter(shown.values()))
    wording, ahead = first.wording, f"Next {first.wording.periods(first.setting.horizon)}"
    current = [found for found in shown.values() if not found.stopped]
    if rates := {one: one.rate(one.expected) for one in current if one.population}:
        return _shade(f"{ahead}, per 100,000", shown, rates, "level", _split_evenly(rates.values()), number)
    if rates := {one: one.expected for one in current if not one.wording.measure.counts_people}:
        return _shade(f"{ahead}, on average", shown, rates, "level", _split_evenly(rates.values()), wording.exact)
    comparable = [one for one in current if has_percentage(one.ahead.earlier_total, one.wording)]
    changes = {one: one.expected / one.ahead.earlier_total - 1 for one in comparable}
    title = f"{ahead}, against {first.setting.earlier}"
    return _shade(title, shown, changes, "change", _CHANGES, signed) if changes else None


def _split_evenly(values: Iterable[float]) -> list[float]:
    """Round bounds, with about as many regions between each two."""
    return sorted({float(f"{one:.2g}") for one in np.quantile(list(values), np.arange(1, _SHADES) / _SHADES)})


def _shade(
    title: str,
    shown: Mapping[int, Findings],
    values: Mapping[Findings, float],
    palette: str,
    bounds: Sequence[float],
    spell: Callable[[float], str],
) -> Map:
    ranges = (f"{spell(low)} to {spell(high)}" for low, high in pairwise(bounds))
    texts = [f"Below {spell(bounds[0])}", *ranges, f"{spell(bounds[-1])} or more"]
    places = {
        outline: (found.series.name, f"{palette}-{bisect(bounds, values[found])}", spell(values[found]))
        for outline, found in shown.items()
        if found in values
    }
    return Map(title, {f"{palette}-{index}": text for index, text in enumerate(texts)}, places)
