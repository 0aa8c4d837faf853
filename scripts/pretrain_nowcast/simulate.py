"""Made-up reporting systems, laid over real incidence. Every trait is drawn afresh for each panel."""

from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter

from epivane.core.calendar import Calendar
from epivane.core.holidays import EFFECTS, calendar_effects
from epivane.nowcasting.versions import Versions


@dataclass(frozen=True)
class Dice:
    rng: np.random.Generator

    def chance(self, share):
        return self.rng.random() < share

    def between(self, low, high, size=None):
        """Uniform in logs."""
        return np.exp(self.rng.uniform(np.log(low), np.log(high), size))

    def sometimes(self, share, low, high):
        return self.between(low, high) if self.chance(share) else 0.0

    def shocks(self, *shape):
        return self.rng.standard_t(self.rng.choice([3, 5, 30]), shape).clip(-8, 8)

    def drift(self, series, length, half_life):
        """[series, length], of variance 1: a slow wander, or a few sudden changes."""
        keep, often = 0.5 ** (1 / half_life), 1 if self.chance(0.7) else 0.5 / max(half_life, 1)
        steps = self.rng.normal(size=(series, length)) * (self.rng.random((series, length)) < often) / often**0.5
        steps *= np.sqrt(1 - keep**2)
        steps[:, 0] = self.rng.normal(size=series)
        return lfilter([1], [1, -keep], steps).clip(-4, 4)


def simulate(dice: Dice, cases: np.ndarray, first: int, calendar: Calendar, lags: int) -> tuple[Versions, np.ndarray]:
    """Versions of `cases` [series, periods], and the days on which they came out. Reports go on for `lags` periods."""
    rng, (series, length) = dice.rng, cases.shape
    effects = calendar_effects(calendar, first, first + length + lags)
    days_off = effects[:, EFFECTS.index("holiday")] + effects[:, EFFECTS.index("year_end")] * rng.uniform(0, 0.6)
    report = np.arange(length)[:, None] + np.arange(lags)  # the period in which each cell is reported
    cases = rng.binomial(cases, np.exp(-dice.sometimes(0.5, 0.1, 0.8) * days_off[:length]))
    rates = _rates(dice, cases, first, calendar, report, days_off)
    values = _accumulate(dice, cases, rates) + _errors(dice, cases, report, rates)
    values = _hold_back(dice, np.rint(values.clip(min=0)), calendar)
    if series > 2 and dice.chance(0.4):
        values = np.concatenate([values, values.sum(axis=0, keepdims=True)])
    return _publish(dice, values, first, calendar, report)


def _rates(dice, cases, first, calendar, report, days_off):
    """[series, period, lag]: the rate at which the cases that are still missing are reported."""
    rng, (series, length), lags = dice.rng, cases.shape, report.shape[1]
    span, daily = length + lags, calendar.frequency.days == 1
    at_once = rng.choice(
        [rng.uniform(0.85, 0.999), rng.uniform(0.4, 0.95), dice.between(0.01, 0.5), 0], p=[0.2, 0.25, 0.25, 0.3]
    )
    steps = np.arange(1, lags + 1) - rng.uniform(0, 0.9) * (not daily)
    typical = dice.between(0.03, 0.4) * lags
    missing = 1 / (1 + (steps / typical) ** rng.uniform(1, 4))
    tail = dice.sometimes(0.6, 0.01, 0.4)
    missing = (1 - at_once) * ((1 - tail) * missing + tail * np.exp(-steps / (lags * dice.between(0.2, 2))))
    rates = -np.diff(np.log(missing), prepend=0)
    rates = np.roll(rates, wait := rng.choice([0, 1, 2], p=[0.65, 0.3, 0.05])) * (np.arange(lags) >= wait)

    pace = 4 if daily else 1
    early = 1 / (1 + np.arange(lags) / (typical * dice.between(0.5, 20)))
    logs = dice.between(0.03, 0.6) * rng.normal(size=(series, 1, 1))
    logs = logs + dice.between(0.02, 0.4) * rng.normal(size=(series, 1, 1)) * np.log1p(np.arange(lags)) / 2
    calm = dice.between(0.4, 1.6) * np.exp(rng.uniform(0, 0.5) * rng.normal(size=(series, 1, 1)))
    for members, share in ((1, 0.8), (series, 0.7)):
        for cells in (report, np.arange(length)[:, None]):
            wander = dice.drift(members, span, pace * dice.between(2, 50))[:, cells]
            logs = logs + dice.sometimes(share, 0.03, 0.55 if members == 1 else 0.4) * wander * (
                early if dice.chance(0.5) else 1
            )
            logs = logs + calm * dice.sometimes(share, 0.02, 0.3) * dice.shocks(members, span)[:, cells]
        logs = logs + calm * dice.sometimes(share, 0.03, 0.4) * dice.shocks(members, length, lags)
        batches = dice.sometimes(0.3, 0.2, 1.2) * rng.normal(size=(members, span))[:, report]
        logs = logs + batches * (np.arange(lags) > wait)
    if dice.chance(0.15):  # a new reporting system, or an emergency
        changes = (rng.random((series if dice.chance(0.3) else 1, span)) < 0.05 / pace).cumsum(axis=1)
        logs = logs + rng.normal(0, 0.6, span + 1)[changes][:, report if dice.chance(0.6) else report[:, :1]]
    load = np.log(lfilter([0.3 / pace], [1, 0.3 / pace - 1], cases.sum(axis=0)) + 10)
    logs = logs - rng.normal(0.03, 0.12) * dice.chance(0.6) * (load - load.mean())[:, None]
    rest = dice.sometimes(0.85, 0.2, 3)
    logs = logs - rest * dice.sometimes(0.85, 0.5, 1.5) * days_off[report]
    if daily:
        week = dice.between(0.03, 0.4) * rng.normal(size=7)
        week[rng.integers(2, 4) + np.arange(2)] -= rest
        weekday = (first + report) % 7  # Saturday is 2
        logs = logs + (week * np.exp(dice.between(0.05, 0.6) * rng.normal(size=(series, 1))))[:, weekday]
        logs = logs + dice.sometimes(0.5, 0.03, 0.3) * rng.normal(size=7)[weekday[:, :1]] * early
    return rates * np.exp(logs.clip(-6, 3))


def _accumulate(dice, cases, rates):
    """[series, period, lag]: the cases reported so far. They may come in clumps, such as a hospital's whole week."""
    rng, shares = dice.rng, -np.expm1(-rates)
    if dice.chance(0.5):
        senders = dice.between(3, 200) * (cases.mean(axis=1) / (cases.mean() + 1e-9) + 0.01)[:, None, None] ** 0.7 + 1
        shares = rng.beta(senders * shares + 1e-9, senders * (1 - shares) + 1e-9)
    values, missing = np.empty(rates.shape), cases
    for lag in range(rates.shape[2]):
        missing = missing - rng.binomial(missing, shares[..., lag])
        values[..., lag] = cases - missing
    return values


def _errors(dice, cases, report, rates):
    """What is reported and later taken back or changed: false cases, slips, estimates and restatements."""
    rng, (series, length), lags = dice.rng, cases.shape, report.shape[1]
    errors, arrived = np.zeros(rates.shape), -np.expm1(-np.cumsum(rates, axis=2))
    if dice.chance(0.4):
        return errors
    sizes = cases[..., None] * arrived
    if dice.chance(0.6):
        share = dice.between(0.001, 0.08) if dice.chance(0.8) else dice.between(0.05, 0.6)
        false = rng.poisson(
            cases * share * np.exp(0.4 * dice.drift(series, length, 8) + 0.4 * rng.normal(size=(series, 1)))
        )
        removal = dice.between(1, 10) / lags * np.exp(dice.between(0.1, 1) * rng.normal(size=(series, length + lags)))
        errors += np.rint(
            false[..., None] * arrived - _accumulate(dice, false, removal[:, report] * (np.arange(lags) > 0) * arrived)
        )
    if dice.chance(0.5):
        slips = (rng.random((series, length, 1)) < dice.between(0.005, 0.2)) * dice.shocks(series, length, 1)
        lasts = np.arange(lags) < np.argmax(arrived > 0, axis=2)[..., None] + rng.geometric(0.5, (series, length, 1))
        errors += slips * lasts * dice.between(0.01, 0.15) * (sizes + 3 * np.sqrt(sizes))
    if dice.chance(0.35):
        changes = rng.normal(size=rates.shape) * (rng.random(rates.shape) < dice.between(0.05, 1))
        changes = changes + dice.sometimes(0.5, 0.2, 1) * rng.normal(size=(1, length + lags))[:, report]
        changes *= dice.between(0.002, 0.05) / (1 + np.arange(lags)) ** rng.uniform(0.3, 1.5)
        errors += np.cumsum(changes[..., ::-1], axis=2)[..., ::-1] * sizes ** rng.uniform(0.7, 1)
    if dice.chance(0.35):
        members = series if dice.chance(0.7) else 1
        jumps = (rng.random((members, length + lags)) < dice.between(0.003, 0.04)) * dice.shocks(series, length + lags)
        errors += np.expm1(np.cumsum(jumps * dice.between(0.01, 0.12), axis=1).clip(-1, 1))[:, report] * sizes
    return errors


def _hold_back(dice, values, calendar):
    """Outages, in which part of the news waits for a later release."""
    rng, (series, length, lags) = dice.rng, values.shape
    passed = np.ones((series, length + lags))
    for members in (1, series):
        if dice.chance(0.4):
            out = rng.random((members, length + lags)) < dice.between(0.005, 0.08)
            for _ in range(rng.integers(0, 4)):
                out |= np.roll(out, 1, axis=1) & (rng.random(out.shape) < 0.5)
            passed *= np.where(out, rng.uniform(-0.3, 1, out.shape).clip(0, 1), 1)
    for lag in range(lags):
        before = values[..., lag - 1] if lag else 0
        values[..., lag] = np.rint(before + passed[:, lag : lag + length] * (values[..., lag] - before))
    return values


def _publish(dice, values, first, calendar, report):
    rng, (series, length, lags), days_long = dice.rng, values.shape, calendar.frequency.days
    periods = first + np.arange(length + lags)
    days = calendar.first_days(periods).view(np.int64) + rng.integers(0, min(days_long, 28))
    continuous = dice.chance(0.3)
    released = np.ones(len(days), bool)
    if not continuous:
        released &= rng.random(len(days)) >= dice.sometimes(0.55, 0.02, 0.25)
        if days_long == 1 and dice.chance(0.4):
            released &= np.isin(
                (days + 3) % 7, [[0, 1, 2, 3, 4], [1, 2, 3, 4, 5], [1, 4], [rng.integers(5)]][rng.integers(4)]
            )
        elif dice.chance(0.06):
            released &= periods % rng.integers(2, 5) == 0
    # Each cell waits for the next release, and is dropped if the period has a newer cell by then.
    following = np.minimum.accumulate(np.where(released, days, days[-1] + 1)[::-1])[::-1]
    as_of = np.broadcast_to(following[report], values.shape)
    kept = as_of != np.concatenate([as_of[..., 1:], np.full((series, length, 1), -(10**6))], axis=2)
    begun = np.cumsum(values, axis=2) > 0
    if continuous or dice.chance(0.15):
        kept &= begun
    else:
        kept &= begun | (np.arange(lags) >= np.argmax(begun.any(axis=(0, 1))))
        kept &= ~(~begun & (values[..., -1:] > 20) & dice.chance(0.6))
    positions, rows, _ = np.nonzero(kept)
    keys = [(str(position),) for position in range(series)]
    return Versions(positions, first + rows, as_of[kept], values[kept], keys, calendar, continuous), days[released]
