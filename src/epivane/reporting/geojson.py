"""A GeoJSON file as outlines to draw, and the series that belong to each."""

import json
import math
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from epivane.core.arrays import Floats
from epivane.core.errors import EpivaneError, list_briefly
from epivane.core.panel import Key, Panel

SIZE = 700  # of a map's longer side, in steps of its grid. Finer detail is dropped, which keeps the page small.
_BLEED = SIZE  # steps beyond the frame, where nothing is seen and so no detail is kept
_REMEDY = "Give a GeoJSON file with a polygon for each region."
_DISTINCT = 1.5  # series for each place, from which another key column is a map of its own, as a disease is


@dataclass(frozen=True, eq=False)
class Regions:
    width: int
    height: int
    outlines: Sequence[str]  # SVG paths
    maps: Mapping[Key, Mapping[int, int]]  # by the rest of the key, such as the disease: each outline's series
    unmatched: Sequence[str]  # places that have series but no outline

    @classmethod
    def read(cls, path: Path, panel: Panel) -> Self:
        try:
            content = json.loads(path.read_bytes())
            features = content.get("features", [content])
            shapes = [(one, rings) for one in features if (rings := list(_rings(one["geometry"])))]
            names = [{"id": one.get("id"), **(one.get("properties") or {})} for one, _ in shapes]
        except OSError as error:
            raise EpivaneError(f"Cannot read the `--map` {path}: {error.strerror}. {_REMEDY}") from None
        except (ValueError, KeyError, TypeError, AttributeError, IndexError, RecursionError):
            raise EpivaneError(f"The `--map` {path} is not GeoJSON. {_REMEDY}") from None
        if not shapes:
            raise EpivaneError(f"The `--map` {path} holds no polygon. {_REMEDY}")
        if len(panel) < 2:
            raise EpivaneError("`--map` needs a series for each region. Name the column of regions with `--by`.")
        maps, unmatched = _match(names, panel)
        shown = {outline for own in maps.values() for outline in own} or range(len(shapes))
        return cls(*_draw([rings for _, rings in shapes], shown), maps, unmatched)


def _rings(geometry: Mapping[str, Any] | None) -> Iterator[Floats]:
    """Points and lines have none."""
    kind, geometry = geometry and geometry["type"], geometry or {}
    for part in geometry.get("geometries", ()):
        yield from _rings(part)
    if kind in ("Polygon", "MultiPolygon"):
        for polygon in [geometry["coordinates"]] if kind == "Polygon" else geometry["coordinates"]:
            yield from (
                np.asarray_chkfinite([point[:2] for point in ring], float)[:, [0, 1]] for ring in polygon if ring
            )


def _draw(shapes: Sequence[Sequence[Floats]], shown: Collection[int]) -> tuple[int, int, list[str]]:
    """The frame fits the shapes that are `shown`, so that far islands without figures do not shrink them.

    Degrees keep their true proportions at the middle latitude; other coordinates are taken as projected.
    """
    x, y = np.concatenate([ring for at in shown for ring in shapes[at]]).T
    in_degrees = np.abs(x).max() <= 360 and np.abs(y).max() <= 90
    wraps = in_degrees and np.ptp(x % 360) < 0.9 * np.ptp(x)  # a country that lies across the 180th meridian
    stretch = math.cos(math.radians((y.min() + y.max()) / 2)) if in_degrees else 1.0

    def project(points: Floats) -> Floats:
        return np.column_stack([stretch * (points[:, 0] % 360 if wraps else points[:, 0]), -points[:, 1]])

    every = project(np.column_stack([x, y]))
    corner, scale = every.min(axis=0), SIZE / (np.ptp(every, axis=0).max() or 1.0)
    size = np.ceil(np.ptp(every, axis=0) * scale)
    outlines = [
        "".join(_trace(((project(ring) - corner) * scale).clip(-_BLEED, size + _BLEED)) for ring in rings)
        for rings in shapes
    ]
    width, height = size.astype(int).tolist()
    return width, height, outlines


def _trace(points: Floats) -> str:
    """A ring smaller than a step of the grid becomes a speck, so that a city is not lost."""
    grid = np.rint(points).astype(np.int64)
    steps = np.diff(grid, axis=0)
    moves = " ".join(map(str, steps[steps.any(axis=1)].ravel().tolist())).replace(" -", "-")
    return f"M{grid[0, 0]} {grid[0, 1]}l{moves or '1 0 0 1-1 0'}z"


def _plain(name: object) -> str:
    """Without case, accents, punctuation and leading zeros, in which a map and a table often differ."""
    text = str(int(name)) if isinstance(name, float) and name.is_integer() else str(name)
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold())).lstrip("0") or text


def _match(names: Sequence[Mapping[str, Any]], panel: Panel) -> tuple[dict[Key, dict[int, int]], list[str]]:
    """Each key column goes with the property that holds most of its keys, and the best of them names the places."""
    fields = dict.fromkeys(field for own in names for field in own)
    values = [[_plain(own[field]) if own.get(field) is not None else "" for own in names] for field in fields]
    columns = [list(map(_plain, keys)) for keys in zip(*(one.key for one in panel), strict=True)]
    best = [max(values, key=lambda own: len({*own} & {*keys})) for keys in columns]
    shared = [len({*own} & {*keys} - {""}) for own, keys in zip(best, columns, strict=True)]
    if not shared[main := int(np.argmax(shared))]:
        examples = list_briefly([f"{field}={value!r}" for field, value in names[0].items() if value is not None], 4)
        raise EpivaneError(
            f"No region of the `--map` is named as a series is, such as {panel.series[0].name!r}. Its first region has "
            f"{examples or 'no properties'}. Give a map with the same names or codes."
        )
    # Districts of one name are told apart by their provinces, where the map has those too.
    apart = [len({*zip(own, best[main], strict=True)}) > len({*best[main]}) for own in best]
    naming = [at for at in range(len(best)) if at == main or (shared[at] > 1 and apart[at])]
    outlines, places = defaultdict(list), list(zip(*(columns[at] for at in naming), strict=True))
    for index, place in enumerate(zip(*(best[at] for at in naming), strict=True)):
        outlines[place].append(index)
    rest = [
        at for at, keys in enumerate(columns) if len({*zip(places, keys, strict=True)}) >= _DISTINCT * len({*places})
    ]
    found = defaultdict[Key, dict[Key, list[int]]](lambda: defaultdict(list))
    for position, (series, place) in enumerate(zip(panel, places, strict=True)):
        found[tuple(series.key[at] for at in rest)][place].append(position)
    maps = {
        key: {index: own[0] for place, own in by_place.items() if len(own) == 1 for index in outlines.get(place, ())}
        for key, by_place in found.items()
    }
    # A map of provinces shows their totals, and needs no map for each district.
    maps = {key: own for key, own in maps.items() if len({*own.values()}) >= min(2, shared[main])}
    drawn = {places[position] for own in maps.values() for position in own.values()}
    missed = [one.key[main] for at, one in enumerate(panel) if places[at] not in drawn and at not in panel.parts]
    return maps, list(dict.fromkeys(missed))
