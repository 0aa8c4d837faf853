"""Real and simulated series, stored so that windows can be cut from them quickly."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import torch
from corpus import Matrix
from recipe import Recipe
from simulate import REGIONS, simulate
from torch import Tensor

from epivane.core.calendar import Calendar
from epivane.core.frequency import Frequency
from epivane.core.holidays import calendar_effects
from epivane.forecasters.pretrained.layout import layout_of

SIMULATED_COUNTRIES = [None, "CN", "CN", "VN", "JP", "US", "DE", "GB", "BR", "TH", "KR", "TW", "ID", "AU", "ZA", "TR"]


@dataclass(frozen=True)
class Group:
    source: str
    values: Tensor  # [series, periods]
    calendars: Tensor  # [calendars, past + periods + future, effects]
    calendar_of_series: Tensor


def real_groups(matrices: Iterable[Matrix]) -> list[Group]:
    groups = []
    for source, first, values, calendars in matrices:
        distinct = list(dict.fromkeys(calendars))
        effects = np.stack([_effects_around(calendar, first, values.shape[1]) for calendar in distinct])
        which = [distinct.index(calendar) for calendar in calendars]
        groups.append(Group(source, *map(torch.as_tensor, (values, effects, which))))
    return groups


def simulated_groups(recipe: Recipe, weekly: "Bank | None") -> list[Group]:
    """Daily groups also borrow the curves of real weekly ones, from `weekly`."""
    layout, countries = layout_of(recipe.frequency), _simulated_calendars(recipe.frequency)
    span = layout.past + recipe.periods + layout.future
    start = torch.randint(countries.shape[1] - span, (recipe.groups, 1))
    calendars = countries[torch.randint(len(countries), (recipe.groups, 1)), start + torch.arange(span)]
    borrowed = weekly and weekly.windows(weekly.draw(round(recipe.groups * recipe.borrowed_share)), REGIONS - 1)[0]
    counts = simulate(recipe, calendars[:, layout.past : -layout.future], borrowed)
    same = torch.zeros(REGIONS, dtype=torch.long)
    return [Group("simulated", values, one[None], same) for values, one in zip(counts, calendars, strict=True)]


@cache
def _simulated_calendars(frequency: Frequency) -> Tensor:
    first, length = 35 * frequency.season, max(20 * frequency.season, 120)
    calendars = (Calendar(frequency, 0, code) for code in SIMULATED_COUNTRIES)
    return torch.as_tensor(np.stack([_effects_around(calendar, first, length) for calendar in calendars]))


def _effects_around(calendar: Calendar, first: int, length: int) -> np.ndarray:
    """The effects of every period that a window on these periods can reach."""
    layout = layout_of(calendar.frequency)
    return calendar_effects(calendar, first - layout.past, first + length + layout.future - 1)


class Bank:
    """All groups in flat tensors, so that a batch of windows is one gather."""

    def __init__(self, groups: list[Group], frequency: Frequency) -> None:
        self.groups, self.layout = groups, layout_of(frequency)
        self.values = torch.cat([group.values.flatten() for group in groups])
        self.calendars = torch.cat([group.calendars.flatten(0, 1) for group in groups])
        self.series, self.periods = torch.tensor([group.values.shape for group in groups]).T
        self.starts = _starts(self.series * self.periods)
        self.first_series = _starts(self.series)
        self.span = self.periods + self.layout.past + self.layout.future
        self.calendar_starts = _starts(self.span * torch.tensor([len(group.calendars) for group in groups]))
        self.calendar_of_series = torch.cat([group.calendar_of_series for group in groups])

    def windows(self, origins: Tensor, relatives: int) -> tuple[Tensor, Tensor]:
        """Counts [origins, 1 + relatives, past + future] and the calendar, around positions in `values`."""
        group = torch.searchsorted(self.starts, origins, right=True) - 1
        series, periods, start = self.series[group, None], self.periods[group, None], self.starts[group, None]
        row, origin = (origins[:, None] - start) // periods, (origins[:, None] - start) % periods
        time = origin + torch.arange(1 - self.layout.past, self.layout.future + 1)
        others = (series - 1).clip(min=1)
        turn = (torch.rand(len(origins), 1) * others).long() + torch.arange(relatives)
        rows = torch.cat([row, (row + 1 + turn % others) % series], 1)
        inside = (torch.arange(1 + relatives) < series)[..., None] & ((time >= 0) & (time < periods))[:, None]
        counts = self.values[((start + rows * periods)[..., None] + time[:, None]) * inside]
        which = self.calendar_of_series[self.first_series[group, None] + row]
        calendar = self.calendars[
            self.calendar_starts[group, None] + which * self.span[group, None] + time + self.layout.past
        ]
        return torch.where(inside, counts, torch.nan), calendar

    def draw(self, count: int) -> Tensor:
        """Origins with a value and a next value."""
        return torch.searchsorted(self._chances, torch.rand(count, dtype=torch.double) * self._chances[-1])

    @cached_property
    def _chances(self) -> Tensor:
        """Cumulative. Sources, and the groups within them, count by the root of their size."""
        weights = [_usefulness(group.values, self.layout.sizes.spans[0]) for group in self.groups]
        sizes = [float(weight.sum()) + 1e-9 for weight in weights]
        totals, shares = defaultdict(float), defaultdict(float)
        for group, size in zip(self.groups, sizes, strict=True):
            totals[group.source] += size
            shares[group.source] += size**0.5
        for group, size, weight in zip(self.groups, sizes, weights, strict=True):
            weight *= totals[group.source] ** 0.5 / size**0.5 / shares[group.source]
        return torch.cat([weight.flatten() for weight in weights]).double().cumsum(0)


def _starts(sizes: Tensor) -> Tensor:
    return sizes.cumsum(0) - sizes


def _usefulness(values: Tensor, season: int) -> Tensor:
    """Less weight for origins with little history, and for spells with almost no cases."""
    known = values.isfinite()
    usable = known & torch.nn.functional.pad(known[:, 1:], (0, 1))
    total = values.nan_to_num().double().cumsum(1)
    year = (total - torch.nn.functional.pad(total, (2 * season, 0))[:, : -2 * season]).float() / (2 * season)
    return usable * (known.cumsum(1) / (3 * season)).clip(0.1, 1) * (0.03 + year / (year + 2))
