"""Real and simulated series, stored so that windows can be cut from them quickly."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import torch
from recipe import Recipe
from simulate import REGIONS, YEARS, simulate
from torch import Tensor

from epivane.core.frequency import Frequency
from epivane.forecasters.pretrained.layout import layout_of


@dataclass(frozen=True)
class Group:
    source: str
    values: Tensor  # [series, periods]
    calendars: Tensor  # [calendars, past + periods + future, effects]
    calendar_of_series: Tensor


def real_groups(corpus: dict[str, np.ndarray], season: int) -> list[Group]:
    names = [
        name.removesuffix("/values") for name in corpus if name.startswith(f"{season}/") and name.endswith("/values")
    ]
    parts = ("values", "calendars", "calendar_of_series")
    return [Group(name.split("/")[1], *(torch.as_tensor(corpus[f"{name}/{part}"]) for part in parts)) for name in names]


def simulated_groups(corpus: dict[str, np.ndarray], recipe: Recipe, count: int) -> list[Group]:
    layout, countries = layout_of(recipe.frequency), torch.as_tensor(corpus[f"calendars/{recipe.season}"])
    span = layout.past + YEARS[recipe.frequency] * recipe.season + layout.future
    start = torch.randint(countries.shape[1] - span, (count, 1))
    calendars = countries[torch.randint(len(countries), (count, 1)), start + torch.arange(span)]
    counts = simulate(recipe, calendars[:, layout.past : -layout.future])
    same = torch.zeros(REGIONS, dtype=torch.long)
    return [Group("simulated", values, one[None], same) for values, one in zip(counts, calendars, strict=True)]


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

    def draw(self, count: int, source_weights: dict[str, float]) -> Tensor:
        """Origins with a value and a next value. Sources and their groups count by the root of their size."""
        weights = [_usefulness(group.values, self.layout.season) for group in self.groups]
        sizes = [float(weight.sum()) + 1e-9 for weight in weights]
        totals, shares = defaultdict(float), defaultdict(float)
        for group, size in zip(self.groups, sizes, strict=True):
            totals[group.source] += size
            shares[group.source] += size**0.5
        for group, size, weight in zip(self.groups, sizes, weights, strict=True):
            source = totals[group.source] ** 0.5 * source_weights.get(group.source, 1.0)
            weight *= source / size**0.5 / shares[group.source]
        cumulative = torch.cat([weight.flatten() for weight in weights]).double().cumsum(0)
        return torch.searchsorted(cumulative, torch.rand(count, dtype=torch.double) * cumulative[-1])


def _starts(sizes: Tensor) -> Tensor:
    return sizes.cumsum(0) - sizes


def _usefulness(values: Tensor, season: int) -> Tensor:
    """Less weight for origins with under two years of history, and for spells with almost no cases."""
    known = values.isfinite()
    usable = known & torch.nn.functional.pad(known[:, 1:], (0, 1))
    total = values.nan_to_num().double().cumsum(1)
    year = (total - torch.nn.functional.pad(total, (2 * season, 0))[:, : -2 * season]).float() / (2 * season)
    return usable * (known.cumsum(1) / (3 * season)).clip(0.1, 1) * (0.03 + year / (year + 2))
