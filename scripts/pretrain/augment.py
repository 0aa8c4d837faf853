"""Variations on training windows [examples, 1 + relatives, past + future], so that none is seen twice."""

import torch
from draws import chance, log_uniform, uniform, wander
from recipe import Recipe
from simulate import pandemic, to_periods
from torch import Tensor

from epivane.core.holidays import EFFECTS
from epivane.forecasters.pretrained.layout import Layout, layout_of

NATIONAL = torch.tensor([name in ("holiday", "lunar_new_year", "after_lunar_new_year", "known") for name in EFFECTS])
TIME_OF_YEAR = torch.tensor([name in ("sin", "cos") for name in EFFECTS])


def disturbances(recipe: Recipe, count: int) -> Tensor:
    """Log effects to lay over real windows: lockdowns, and slow changes in reporting."""
    layout = layout_of(recipe.frequency)
    steps = round((layout.past + layout.future) * recipe.steps_a_period)
    drift = wander(log_uniform(200, 1000, count, 1, 1), 1, steps, log_uniform(10, 100, count, 1, 1))
    effect = pandemic(count, steps) * chance(0.6, count, 1, 1) + drift * uniform(0, 0.6, count, 1, 1)
    return to_periods(effect, layout.past + layout.future)[:, 0].log()


def warped(layout: Layout, counts: Tensor, calendar: Tensor, recipe: Recipe) -> tuple[Tensor, Tensor]:
    """Seasons that come earlier or later from year to year. Days off move with them, and the time of year does not."""
    batch, rows, length = counts.shape
    shift = wander(torch.full((batch, 1, 1), 0.7 * layout.season), 1, length, torch.tensor(0.5 * layout.season))
    shift = shift * uniform(0, 0.1 * layout.season, batch, 1, 1) * chance(recipe.warped_share, batch, 1, 1)
    when = (torch.arange(length) + shift - shift[..., layout.past - 1, None]).round().long().clip(0, length - 1)
    moved = calendar.gather(1, when.mT.expand_as(calendar))
    return counts.gather(2, when.expand(-1, rows, -1)), torch.where(TIME_OF_YEAR, calendar, moved)


def reshaped(counts: Tensor, effects: Tensor, recipe: Recipe) -> Tensor:
    """Other plausible series made from these: merged regions, another amplitude, a disturbance, fewer cases."""
    (batch, rows, _), share = counts.shape, recipe.reshaped_share
    own, relatives = counts[:, :1], counts[:, 1:]
    merged = chance(share, batch, 1, 1) & (torch.arange(rows - 1)[:, None] < log_uniform(1, rows, batch, 1, 1).long())
    merged = merged & (relatives.isfinite() | own.isnan()).all(-1, keepdim=True)
    own = own + torch.where(merged, relatives, 0).sum(1, keepdim=True)
    counts = torch.cat([own, torch.where(merged, torch.nan, relatives)], 1)
    mean = counts.nanmean(-1, keepdim=True) + 1e-3
    power = log_uniform(0.7, recipe.most_power, batch, 1, 1) ** chance(share, batch, 1, 1)
    angle = torch.zeros(())
    if recipe.crossed_share:  # with the next example: an epidemic that never was, with real movements in it
        angle = uniform(0.2, 0.8, batch, 1, 1) * chance(recipe.crossed_share, batch, 1, 1)
    other = ((counts + 3) / (mean + 3)).roll(1, 0).nan_to_num(1.0)
    counts = (mean * (counts / mean) ** (power * angle.cos()) * other ** angle.sin()).round()
    effect = effects[torch.randint(len(effects), (batch,))][:, None] * chance(share, batch, 1, 1)
    factor = effect.exp() * log_uniform(0.03, 1, batch, 1, 1) ** chance(share, batch, 1, 1)
    own = counts[:, :1] * factor.clip(min=1)
    own = torch.binomial(own.nan_to_num().round(), factor.clip(max=1)) + 0 * own
    return torch.cat([own, counts[:, 1:] * factor], 1)


def degraded(layout: Layout, counts: Tensor, calendar: Tensor, recipe: Recipe) -> tuple[Tensor, Tensor]:
    """The same series as users may have them: shorter, gapped, alone or among strangers, late, with no country."""
    (batch, rows, _), short = counts.shape, layout.sizes.spans[0]
    lag = layout.past - 1 - torch.arange(layout.past + layout.future)
    length = torch.where(
        chance(0.15, batch, 1, 1),
        log_uniform(1.5, short, batch, 1, 1),
        uniform(1, 6, batch, 1, 1) * short,
    )
    lost = (lag >= length) & chance(0.3, batch, 1, 1)
    gap = log_uniform(1, layout.past, batch, 1, 1)
    lost = lost | (lag >= gap) & (lag < gap + log_uniform(1, min(3.5 * short, layout.past / 2), batch, 1, 1)) & chance(
        0.1, batch, 1, 1
    )
    lost = lost | (lag > 0) & (
        torch.rand(batch, 1, len(lag)) < log_uniform(0.01, 0.4, batch, 1, 1) * chance(0.05, batch, 1, 1)
    )
    row = torch.arange(rows)[:, None]
    lost = lost & ((row == 0) | chance(0.85, batch, 1, 1))
    kept = torch.where(chance(0.25, batch, 1, 1), log_uniform(1, rows, batch, 1, 1), rows) * chance(0.78, batch, 1, 1)
    strangers = (row > 0) & (torch.rand(batch, rows, 1) < uniform(0.5, 1.5, batch, 1, 1) * chance(0.1, batch, 1, 1))
    mixed = counts[(torch.arange(batch)[:, None] + torch.arange(rows)) % batch, 0]
    counts = torch.where(lost | (row > kept), torch.nan, torch.where(strangers, mixed, counts))
    # One relative may end on a typo, or on an outbreak of its own.
    onset = (log_uniform(1, 7, batch, 1, 1).floor() - lag).clip(min=0) * (lag >= 0)
    wild = onset / onset.amax(-1, keepdim=True) * uniform(-3, 6, batch, 1, 1) * chance(0.08, batch, 1, 1)
    counts[:, 1:2] = (counts[:, 1:2] * wild.exp()).round()
    late = uniform(0, 0.2, batch, 1, 1) * chance(recipe.late_share, batch, 1, 1) * torch.rand(batch, rows, 1)
    latest = counts[..., layout.past - 3 : layout.past]
    latest.mul_(1 - late * torch.tensor([0.16, 0.4, 1])).round_()
    # Hiding the time of year keeps the network from leaning on one hemisphere's seasons.
    return counts, calendar * ~(NATIONAL & chance(0.15, batch, 1, 1) | TIME_OF_YEAR & chance(0.3, batch, 1, 1))
