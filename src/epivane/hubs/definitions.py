"""What a hub defines only in prose: categories of change, seasons, and the file and the weeks of a target."""

import tomllib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import numpy as np

from epivane.core.arrays import Floats, Ints
from epivane.core.calendar import Calendar
from epivane.core.errors import EpivaneError
from epivane.core.panel import PER

CHANGE, PEAK_SIZE, PEAK_TIME = "change", "peak size", "peak time"
_NEEDED = {"": (), CHANGE: ("of", "categories", "limits"), PEAK_SIZE: ("of", "season"), PEAK_TIME: ("of", "season")}


@dataclass(frozen=True)
class Definition:
    kind: str = ""  # none for a target that is a number for each period
    of: str = ""  # the target that this one is worked out from
    file: str = ""  # of the target's data, where that has no column of targets
    lag: int = 0  # periods from horizon 0 to the last that has ended by the round's date
    categories: tuple[str, ...] = ()  # from the largest fall to the largest rise
    least: float = 0  # a change of fewer cases is none
    limits: Mapping[date, Floats] = field(default_factory=dict)  # [horizon, step] per 100,000, from each date on
    season: tuple[str, ...] = ()  # its first and last day, as MM-DD

    def limits_on(self, day: date) -> Floats:
        return self.limits[max((since for since in self.limits if since <= day), default=min(self.limits))]

    def categorise(self, changes: Floats, populations: Floats | float, limits: Floats) -> Ints:
        """The place in `categories` of each change in cases [...], given its limits [..., step]."""
        steps = ((np.abs(changes) / populations * PER)[..., None] >= limits).sum(axis=-1)
        return len(self.categories) // 2 + np.where(changes < 0, -steps, steps) * (np.abs(changes) >= self.least)

    def season_near(self, day: date, calendar: Calendar) -> Ints:
        """The periods that end in the season that holds this day, or lies nearest to it."""
        first, last = self.season
        spans = [
            (date.fromisoformat(f"{year}-{first}"), date.fromisoformat(f"{year + (last <= first)}-{last}"))
            for year in range(day.year - 1, day.year + 2)
        ]
        start, end = min(spans, key=lambda span: max(span[0] - day, day - span[1]))
        return np.arange(calendar.last_ended(start - timedelta(1)) + 1, calendar.last_ended(end) + 1)


def read_definitions(own: Path | None = None) -> defaultdict[str, Definition]:
    """By target: those that come with epivane, and the user's own. Any other target has the plain definition."""
    definitions = defaultdict[str, Definition](Definition)
    for path in filter(None, [Path(__file__).with_suffix(".toml"), own]):
        try:
            definitions |= {name: _parse(one) for name, one in tomllib.loads(path.read_text("utf-8")).items()}
        except (OSError, ValueError, TypeError, AttributeError) as error:
            raise EpivaneError(f"Cannot use `--definitions {path}`: {error}. See the manual on hubs.") from None
    return definitions


def _parse(entry: dict[str, Any]) -> Definition:
    if unknown := entry.keys() - Definition.__annotations__.keys():
        raise ValueError(f"there is no field {min(unknown)!r}")
    if (kind := entry.get("kind", "")) not in _NEEDED:
        raise ValueError(f"the kind {kind!r} is none of {CHANGE!r}, {PEAK_SIZE!r} and {PEAK_TIME!r}")
    if absent := [name for name in _NEEDED[kind] if not entry.get(name)]:
        raise ValueError(f"a target of the kind {kind!r} needs {absent[0]!r}")
    limits = {date.fromisoformat(since): np.array(rows, float) for since, rows in entry.get("limits", {}).items()}
    categories, season = (tuple(map(str, entry.get(name, ()))) for name in ("categories", "season"))
    if any(rows.ndim != 2 or 2 * rows.shape[1] + 1 != len(categories) for rows in limits.values()):
        raise ValueError("each horizon needs a limit for each category above the middle one")
    if season and len([date.fromisoformat(f"2001-{day}") for day in season]) != 2:
        raise ValueError("a season is its first and last day")
    of, file = (str(entry.get(name, "")) for name in ("of", "file"))
    return Definition(
        kind, of, file, int(entry.get("lag", 0)), categories, float(entry.get("least", 0)), limits, season
    )
