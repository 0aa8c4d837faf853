"""Simulated surveillance: groups of related regions, as [groups, regions, periods], drawn with torch's generator.

Time runs in steps of about a week. A group is a sum of trends, seasons and noise on the log scale, a seasonally
forced SIRS epidemic of several strains, or the waves of a new pathogen. Each then passes through a reporting system.
"""

import math

import torch
from draws import chance, log_uniform, uniform, wander
from recipe import Recipe
from torch import Tensor

from epivane.core.holidays import EFFECTS

REGIONS = 16


def shared_wander(memory: Tensor, steps: int, smoothing: Tensor | None = None) -> Tensor:
    """Noise that is partly the group's, partly a cluster's, and partly each region's own; regions lag each other."""
    groups = len(memory)
    common = wander(memory, 4, steps + 16, smoothing)
    delay = (torch.rand(groups, REGIONS, 1) * uniform(0, 16, groups, 1, 1) * chance(0.4, groups, 1, 1)).long()
    when = torch.arange(steps) + delay
    whole = common[:, :1].expand(-1, REGIONS, -1).gather(2, when)
    cluster = common[:, 1 + torch.arange(REGIONS) % 3].gather(2, when)
    shares = torch.rand(3, groups, 1, 1).square() * torch.tensor([1.0, 0.3, 1.0]).view(3, 1, 1, 1) + 0.01
    shares = (shares / shares.sum(0)).sqrt()
    return shares[0] * whole + shares[1] * cluster + shares[2] * wander(memory, REGIONS, steps, smoothing)


def size(low: float, high: float, groups: int, present: float = 1.0) -> Tensor:
    """An effect's size in each region: one draw for the group, varied a little."""
    varied = (0.25 * torch.randn(groups, REGIONS, 1)).exp()
    return log_uniform(low, high, groups, 1, 1) * chance(present, groups, 1, 1) * varied


def season(years: Tensor, groups: int) -> Tensor:
    """A yearly shape of unit variance, whose timing differs by region and from year to year."""
    steps = years.shape[-1]
    late = log_uniform(0.003, 0.09, groups, 1, 1) * shared_wander(
        log_uniform(20, 200, groups, 1, 1), steps, torch.tensor(15.0)
    )
    angle = 2 * math.pi * (years + late + log_uniform(0.005, 0.12, groups, 1, 1) * torch.randn(groups, REGIONS, 1))
    fading, own = uniform(0.15, 0.75, groups, 1, 1), log_uniform(0.05, 0.6, groups, 1, 1)
    shape = torch.zeros(groups, REGIONS, steps)
    for harmonic in range(1, 6):
        sine, cosine = torch.randn(2, groups, 1, 1) + own * torch.randn(2, groups, REGIONS, 1)
        shape += fading**harmonic * (sine * (harmonic * angle).sin() + cosine * (harmonic * angle).cos())
    shape = shape / shape.std(-1, keepdim=True)
    peaked = uniform(0.01, 0.8, groups, 1, 1) * torch.where(chance(0.5, groups, 1, 1), 1, 0.1)
    shape = (peaked * shape).exp()
    return (shape - shape.mean(-1, keepdim=True)) / shape.std(-1, keepdim=True)


def outbreaks(groups: int, steps: int) -> Tensor:
    """Extra cases as a multiple of the usual level: some outbreaks are local, and some reach every region."""
    time, extra = torch.arange(steps), torch.zeros(groups, REGIONS, steps)
    width, height = log_uniform(0.7, 14, groups, 1, 1), log_uniform(0.5, 12, groups, 1, 1)
    prone = chance(0.45, groups, 1, 1)
    for _ in range(4):
        shared = uniform(0, steps, groups, 1, 1) + width * torch.randn(groups, REGIONS, 1)
        peak = torch.where(chance(0.35, groups, 1, 1), shared, uniform(0, steps, groups, REGIONS, 1))
        since = (time - peak) / (width * log_uniform(0.6, 1.6, groups, REGIONS, 1))
        curve = 2 / ((-since).clip(max=40).exp() + (since * uniform(0.4, 1, groups, 1, 1)).clip(max=40).exp())
        extra += curve * height * torch.randn(groups, REGIONS, 1).exp() * prone * chance(0.6, groups, 1, 1)
    return extra


def lockdown(groups: int, steps: int) -> Tensor:
    """How far contacts are cut, from 0 to about 1: a sudden start, one to three uneven years, and a return."""
    time = torch.arange(steps)
    start = uniform(0, steps, groups, 1, 1)
    end = start + uniform(15, 165, groups, 1, 1)
    during = torch.sigmoid((time - start) / uniform(0.5, 3, groups, 1, 1))
    during = during * torch.sigmoid((end - time) / log_uniform(2, 25, groups, 1, 1))
    first_wave = uniform(0, 1, groups, 1, 1) * torch.exp(-(time - start).clip(min=0) / log_uniform(4, 20, groups, 1, 1))
    waves = 0.4 * wander(log_uniform(5, 40, groups, 1, 1), 1, steps, torch.tensor(2.0))
    return during * (0.6 * waves.exp() + first_wave)


def pandemic(groups: int, steps: int) -> Tensor:
    """The log effect of a lockdown on one disease, with the rebound that may follow."""
    cut = lockdown(groups, steps)
    time = torch.arange(steps)
    ended = ((cut > 0.15) * time).amax(-1, keepdim=True) + uniform(0, 60, groups, 1, 1)
    rebound = torch.exp(-((time - ended) / uniform(12, 45, groups, 1, 1)).square())
    depth = log_uniform(0.15, 4, groups, 1, 1)
    return depth * -cut + depth.clip(max=1.5) * uniform(-0.4, 0.9, groups, 1, 1).clip(min=0) * rebound


def endemic(years: Tensor, groups: int) -> Tensor:
    """Log incidence as a sum of trend, season, cycles, noise at several speeds, and outbreaks."""
    steps = years.shape[-1]
    wildness = log_uniform(0.25, 2.2, groups, 1, 1)
    slope = shared_wander(log_uniform(60, 1500, groups, 1, 1), steps) * size(0.03, 0.25, groups, 0.85) / 50
    level = slope.cumsum(-1)
    for shortest, longest, low, high in ((1, 6, 0.02, 0.2), (5, 40, 0.04, 0.45), (40, 400, 0.05, 0.5)):
        memory = log_uniform(shortest, longest, groups, 1, 1)
        smoothing = (memory * log_uniform(0.02, 0.8, groups, 1, 1)).clip(max=25)
        level += wildness * size(low, high, groups, 0.9) * shared_wander(memory, steps, smoothing)
    drift = size(0.03, 0.35, groups) * shared_wander(log_uniform(25, 300, groups, 1, 1), steps, torch.tensor(8.0))
    level += wildness * size(0.08, 0.9, groups, 0.9) * season(years, groups) * drift.clip(-1, 0.7).exp()
    period = torch.where(chance(0.4, groups, 1, 1), 2, uniform(2, 6, groups, 1, 1))
    turn = (
        years / period
        + torch.rand(groups, 1, 1)
        + size(0.03, 0.4, groups) * shared_wander(period * 150, steps, period * 10)
    )
    level += wildness * size(0.1, 0.8, groups, 0.3) * (2 * math.pi * turn).sin()
    return level + outbreaks(groups, steps).log1p() + pandemic(groups, steps) * chance(0.3, groups, 1, 1)


def epidemic(years: Tensor, year_end: Tensor, recipe: Recipe) -> Tensor:
    """Log incidence of up to three SIRS strains, over a background of other causes."""
    (groups, steps), strains, settling = year_end.shape, 3, 200
    total = steps + settling
    long_years = years[..., :1] + (years[..., 1] - years[..., 0])[..., None] * torch.arange(-settling, steps)
    contact = size(0.04, 0.3, groups) * season(long_years, groups)
    contact += recipe.restlessness * size(0.015, 0.12, groups) * shared_wander(log_uniform(1, 30, groups, 1, 1), total)
    contact -= lockdown(groups, total) * uniform(0.1, 0.7, groups, 1, 1) * chance(0.3, groups, 1, 1)
    # Schools shut at the year's end, which slows an epidemic until they open again.
    contact[..., settling:] -= (torch.linspace(0, recipe.winter_break, groups)[:, None] * year_end.roll(1, -1))[:, None]
    by_strain = recipe.restlessness * torch.stack(
        [wander(log_uniform(10, 100, groups, 1, 1), 1, total, torch.tensor(4.0)) for _ in range(strains)], -1
    )
    contact = (contact[..., None] + by_strain * log_uniform(0.01, 0.12, groups, 1, 1, 1)).exp().permute(2, 0, 1, 3)
    reproduction = (1 + log_uniform(0.25, 6, groups, 1, 1)) * (0.06 * torch.randn(groups, 1, strains)).exp()
    speed = log_uniform(0.35, 2.2, groups, 1, 1) / reproduction.sqrt().clip(min=1.2) * 1.2
    waning = 1 / (52 * log_uniform(0.35, 5, groups, 1, 1) * reproduction.sqrt())
    imported, mixing = log_uniform(3e-7, 1e-4, groups, 1, 1), log_uniform(0.001, 0.15, groups, 1, 1)
    escapes = chance(1 / 80, total, groups, 1, strains) * uniform(0, 0.25, total, groups, 1, strains) / reproduction
    escapes = escapes * chance(0.6, groups, 1, 1)
    seen = log_uniform(0.25, 1, groups, 1, strains) * (torch.arange(strains) <= torch.randint(strains, (groups, 1, 1)))
    susceptible = uniform(0.85, 1.1, groups, REGIONS, strains) / reproduction
    infected = torch.full_like(susceptible, 1e-3)
    incidence = []
    for step in range(total):
        exposure = infected + mixing * (infected.mean(1, keepdim=True) - infected) + imported
        growth = (reproduction * contact[step] * susceptible).pow(speed)
        infected = susceptible * -torch.expm1(-exposure * growth / susceptible).clip(min=-0.5)
        susceptible = susceptible - infected + (1 - susceptible) * (waning + escapes[step])
        incidence.append((infected * seen).sum(-1))
    cases = torch.stack(incidence[settling:], -1)
    background = size(0.01, 0.8, groups, 0.8) * (0.3 * shared_wander(log_uniform(10, 200, groups, 1, 1), steps)).exp()
    severity = size(0.08, 0.6, groups) * shared_wander(log_uniform(25, 400, groups, 1, 1), steps, torch.tensor(8.0))
    return (cases / cases.mean(-1, keepdim=True) + background + 1e-4).log() * uniform(0.6, 1, groups, 1, 1) + severity


def waves(groups: int, steps: int) -> Tensor:
    """Log incidence of a new pathogen: smooth rises and falls with no season, which the regions mostly share."""
    memory = log_uniform(3, 30, groups, 1, 1)
    smoothing = (memory * uniform(0.25, 1, groups, 1, 1)).clip(max=10)
    own = size(0.1, 0.9, groups) * shared_wander(memory, steps, smoothing)
    level = size(0.5, 2.2, groups) * (wander(memory, 1, steps, smoothing) + own)
    level += size(0.02, 0.15, groups) * shared_wander(log_uniform(1, 4, groups, 1, 1), steps, torch.tensor(0.7))
    return level + outbreaks(groups, steps).log1p()


def smoothed_logs(weekly: Tensor, steps: int) -> Tensor:
    """Real weekly windows up to half a year past their origin, with part of their noise removed."""
    logs = (weekly[..., -steps - 82 : -80] + 1).log()
    # Some of it stays, or the curves would be easier to continue than real ones.
    return logs[..., 1:-1] + uniform(0.1, 0.25, len(logs), 1, 1) * logs.diff(2)


def to_periods(level: Tensor, periods: int) -> Tensor:
    """Logs [groups, regions, steps] as rates in that many periods."""
    if periods > level.shape[-1]:
        return torch.nn.functional.interpolate(level, periods, mode="linear").exp()
    return level.exp().view(*level.shape[:2], periods, -1).mean(-1)


def by_weekday(rate: Tensor, days_off: Tensor) -> Tensor:
    """Daily rates with a weekday pattern that drifts. A holiday is like the slowest day, and often delays reports."""
    groups, _, days = rate.shape
    pattern = torch.randn(groups, 1, 7) + log_uniform(0.05, 0.7, groups, 1, 1) * torch.randn(groups, REGIONS, 7)
    pattern = (pattern + uniform(0, 1, groups, 1, 1) * pattern.roll(1, -1)) * size(0.02, 0.4, groups, 0.8)
    drift = (0.3 * wander(log_uniform(30, 300, groups, 1, 1), 1, days, torch.tensor(10.0))).exp()
    late = days_off.roll(1, -1) * uniform(0, 0.8, groups, 1, 1) * chance(0.35, groups, 1, 1)
    return rate * (pattern[..., torch.arange(days) % 7] * drift - late).exp()


def without_reports(counts: Tensor, days_off: Tensor) -> Tensor:
    """Some offices report nothing on their days off: a zero or a gap, whose cases may come with the next report."""
    groups, _, days = counts.shape
    since = torch.arange(days) > uniform(-2 * days, days, groups, 1, 1)
    shut = (days_off > 0) & since & chance(0.14, groups, 1, 1) & chance(0.8, groups, REGIONS, 1)
    total = counts.cumsum(-1)
    caught_up = (total * ~shut).cummax(-1).values.diff(prepend=0 * total[..., :1])
    counts = torch.where(chance(0.6, groups, 1, 1), caught_up, counts * ~shut)
    return torch.where(shut & chance(0.45, groups, 1, 1), torch.nan, counts)


def reported(rate: Tensor, calendar: Tensor, recipe: Recipe) -> Tensor:
    """Counts as a reporting system gives them, from relative rates and the calendar's effects."""
    groups, _, periods = rate.shape
    time = torch.arange(periods)
    length, weekend, holiday, festival, after, year_end = calendar[:, None, :, :6].unbind(-1)
    closed = uniform(0, 1.1, groups, 1, 1) * chance(0.7, groups, 1, 1) * log_uniform(0.7, 1.3, groups, REGIONS, 1)
    lost = closed * (
        holiday + weekend * uniform(0.3, 1, groups, 1, 1) + (festival - 0.3 * after) * uniform(0, 0.4, groups, 1, 1)
    )
    lost = lost + year_end * size(0.1, 0.8, groups, 0.6) * torch.where(chance(0.25, groups, 1, 1), -0.5, 1)
    effect = length - lost + uniform(0, 0.4, groups, 1, 1) * lost.roll(1, -1)
    for regions in (1, REGIONS, REGIONS):  # a new case definition, and local changes in who reports
        changed = time > uniform(0, periods, groups, regions, 1)
        effect = effect + changed * size(0.1, 0.9, groups, 0.2) * torch.randn(groups, regions, 1)
    rate, has_weekdays = rate * effect.exp(), recipe.frequency.weekdays > 1
    rate = by_weekday(rate, weekend + holiday) if has_weekdays else rate
    typical = (
        log_uniform(1, 5000, groups, 1, 1)
        * recipe.steps_a_period**0.5
        * (uniform(0.3, 1.4, groups, 1, 1) * torch.randn(groups, REGIONS, 1)).exp()
    )
    usual = (rate.mean(-1, keepdim=True) * rate.median(-1, keepdim=True).values).sqrt()
    noise = (
        size(0.015, 0.25, groups)
        * recipe.noise
        * (torch.randn_like(rate) + uniform(0, 0.7, groups, 1, 1) * torch.randn(groups, 1, periods))
    )
    noise = noise * torch.where(torch.rand_like(rate) < log_uniform(0.002, 0.08, groups, 1, 1), 3.5, 1)
    cluster = 0.001 + size(0.1, 4, groups, 0.6)
    mean = (typical * rate / usual * noise.exp()).clip(1e-6, 3e6)
    counts = torch.poisson(torch.distributions.Gamma(mean / cluster, 1 / cluster).sample())
    held = (torch.rand_like(rate) < log_uniform(0.002, 0.04, groups, 1, 1) * chance(0.15, groups, 1, 1)) * counts
    held = (held * uniform(0.4, 1.4, *rate.shape).clip(max=1)).round()
    counts = counts - held + held.roll(1, -1) * chance(0.6, groups, 1, 1)
    return without_reports(counts, weekend + holiday) if has_weekdays else counts


def simulate(recipe: Recipe, calendar: Tensor, borrowed: Tensor | None) -> Tensor:
    """Counts [groups, REGIONS, periods] for the groups' calendars [groups, periods, effects]."""
    groups, periods, _ = calendar.shape
    steps = round(periods * recipe.steps_a_period)
    years = (torch.arange(steps) / (recipe.steps_a_period * recipe.frequency.year_length)).view(1, 1, -1)
    epidemics, new = round(groups * recipe.epidemic_share), round(groups * recipe.waves_share)
    year_end = calendar[:epidemics, torch.arange(steps) * periods // steps, EFFECTS.index("year_end")]
    levels = [epidemic(years, year_end, recipe), waves(new, steps)]
    if borrowed is not None:
        levels.append(smoothed_logs(borrowed, steps))
    level = torch.cat([*levels, endemic(years, groups - sum(map(len, levels)))])
    rate = to_periods((level - level.nanmean(-1, keepdim=True)).clip(-12, 9), periods)
    return reported(rate.nan_to_num(1.0), calendar, recipe) + 0 * rate
