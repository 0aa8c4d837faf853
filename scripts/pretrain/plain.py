"""Windows of the plain kinds that real data seldom shows: very regular series, and outbreaks from nothing."""

import math

import torch
from draws import chance, log_uniform, uniform, wander
from recipe import Recipe
from torch import Tensor

from epivane.forecasters.pretrained.layout import layout_of

ROWS = 4  # the series and its relatives
_OUTBREAK_SHARE = 0.35


def plain_windows(recipe: Recipe, count: int, relatives: int) -> Tensor:
    """Counts [count, 1 + relatives, past + future]."""
    layout, new = layout_of(recipe.frequency), round(count * _OUTBREAK_SHARE)
    time = torch.arange(1.0 - layout.past, layout.future + 1)
    mean = torch.cat([outbreak(recipe, time, new), regular(recipe, time, count - new)])
    missing = torch.full((count, 1 + relatives - ROWS, len(time)), torch.nan)
    return torch.cat([counted(mean), missing], 1)


def one_of(*choices: Tensor) -> Tensor:
    """For each window, one of these [windows, ...], with equal chances."""
    stacked = torch.stack(torch.broadcast_tensors(*choices))
    return stacked[torch.randint(len(choices), (stacked.shape[1],)), torch.arange(stacked.shape[1])]


def regular(recipe: Recipe, time: Tensor, count: int) -> Tensor:
    """A fixed pattern of one cycle or several, on a level that is flat, exponential or straight."""
    frequency, shape = recipe.frequency, (count, 1, 1)
    cycle = torch.where(chance(0.5, *shape), frequency.cycle_length, frequency.cycle)
    turns = time / cycle + uniform(0, 12, *shape)
    rhythm = torch.tensor([1] * 9 + [2] * 4 + [3, 3, 4])[torch.randint(16, shape)]
    angle, flat = 2 * math.pi * turns / rhythm, torch.ones_like(turns)
    second = uniform(0, 0.7, *shape) * chance(0.5, *shape) * (2 * angle + uniform(0, 7, *shape)).sin()
    heights = torch.where(turns.floor() % rhythm == 0, 1, uniform(0, 0.6, *shape) * chance(0.5, *shape))
    bump = (-((turns % 1 - uniform(0.1, 0.9, *shape)) / uniform(0.04, 0.2, *shape)).square() / 2).exp()
    season = one_of(
        flat,
        1 + uniform(0.05, 0.97, *shape) * angle.sin(),
        (log_uniform(0.1, 2.5, *shape) * (angle.sin() + second)).exp(),
        0.3 * (1 + log_uniform(1, 300, *shape) * heights * bump),
    )
    pace = time / -time[0] * torch.where(chance(0.55, *shape), -1, 1)
    trend = one_of(flat, (pace * log_uniform(0.2, 6, *shape)).exp(), 1 + pace * log_uniform(0.2, 12, *shape))
    # The season may also be added to the trend, at a size that stays as it is.
    mean = torch.where(chance(0.2, *shape), trend + season - season.amin(-1, keepdim=True), trend * season)
    drift = wander(log_uniform(1, len(time), *shape), 1, len(time)) * log_uniform(0.005, 0.1, *shape)
    shift = (time > uniform(time[0] / 3, time[-1], *shape)) * 0.4 * torch.randn(shape) * chance(0.12, *shape)
    sizes = log_uniform(5, 1e5, *shape) * torch.randn(count, ROWS, 1).exp()
    return (
        torch.where(mean > 0, mean, torch.where(time > 0, 0, torch.nan))
        * sizes
        * (drift * chance(0.4, *shape) + shift).exp()
    )


def outbreak(recipe: Recipe, time: Tensor, count: int) -> Tensor:
    """Exponential growth from a low level or from nothing, to a peak of any size, and then a fall or a plateau."""
    shape, varied = (count, 1, 1), (0.15 * torch.randn(count, ROWS, 1)).exp()
    usual = log_uniform(0.05, 200, *shape) * chance(0.55, *shape)
    growth = log_uniform(*recipe.outbreak_growth, *shape) * varied
    height = log_uniform(8, 3e5, *shape).log() * varied  # in logs, over the first cases
    since = growth * time - height + (height.mean(1, keepdim=True) + 1) * uniform(-0.05, 1.4, *shape)
    fall, bend = uniform(-0.1, 1, *shape).clip(min=0), log_uniform(0.4, 2, *shape)
    logs = height + since - (1 + fall) * bend * torch.nn.functional.softplus(since / bend)
    wobble = wander(log_uniform(2, 30, *shape), 1, len(time), torch.tensor(1.5)) * log_uniform(0.02, 0.5, *shape)
    mean = usual + (1 + usual) * (logs + wobble * chance(0.7, *shape)).exp()
    weekdays = torch.randn(count, 1, recipe.frequency.weekdays) * uniform(0, 0.4, *shape) * chance(0.6, *shape)
    mean = mean * weekdays[..., time.long() % recipe.frequency.weekdays].exp()
    # A line list begins with its first cases.
    return torch.where((time < 0) & (since < -height - uniform(0, 2, *shape)) & chance(0.4, *shape), torch.nan, mean)


def counted(mean: Tensor) -> Tensor:
    """With counting noise, or noise of a fixed size, or none; and sometimes with noise in proportion too."""
    shape, known = (len(mean), 1, 1), mean.nan_to_num().clip(max=3e6)
    noisy = known * (torch.randn_like(known) * log_uniform(0.005, 0.3, *shape) * chance(0.5, *shape)).exp()
    fixed = torch.randn_like(known) * known.median(-1, keepdim=True).values * log_uniform(0.005, 0.1, *shape)
    counts = torch.poisson(noisy)
    return one_of(counts, counts, counts, counts, noisy, (noisy + fixed).clip(min=0)).round() + 0 * mean
