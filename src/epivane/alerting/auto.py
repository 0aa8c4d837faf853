"""The default thresholds: a margin over what the season and the recent level lead one to expect.

A second, wider threshold rests on what was known much earlier, so that a slow or lasting outbreak cannot hide itself.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import ndtri

from epivane.alerting.baseline import Baseline, poisson_variance, shift, smooth
from epivane.alerting.verdicts import ALPHA, Limits
from epivane.core.arrays import Floats, Ints
from epivane.core.frequency import DAILY, MONTHLY, QUARTERLY, WEEKLY, YEARLY, ByFrequency
from epivane.core.panel import Panel, Series
from epivane.core.run import Run

_CELLS_A_BATCH = 20_000  # few enough for the arrays to stay in the processor's cache
_STEEP_RISE = 0.45  # in logs; what a rise has beyond this is followed in full
_LASTING_MARGIN = 0.45  # in logs, beyond the quantile
_WEEKS_REMEMBERED = 8  # the half-life of a weekday's share
_LEAST_SHARE = 0.25  # of an average day's cases; a weekday with fewer says nothing of the level


@dataclass(frozen=True)
class _Design:
    """The weights were chosen on real series with outbreaks added, for the most found with the fewest false alarms."""

    least: int  # earlier values
    half_lives: tuple[float, float, float]  # of the fast, middle and slow levels, in periods
    leads: tuple[int, int]  # of the main forecast, and of the early one
    margin: float  # the least, in logs
    # The shares that are followed: of a rise or a fall since the main forecast, and of the way to the slow level.
    rise: float = 0.0
    fall: float = 0.0
    revert: float = 0.0
    # The weights of what widens the margin:
    main: float = 0.0  # the main forecast's deviation
    latest: float = 0.0  # that of the forecast from the period before
    noise: float = 0.0  # that of a count
    years: float = 0.0  # the disagreement between earlier years
    season: float = 0.0  # the change in season, whose timing varies


_DESIGNS = ByFrequency(
    "An alert",
    {
        DAILY: _Design(14, (3, 14, 182), (7, 91), 0.3, rise=0.2, fall=0.5, main=0.5, latest=0.8, season=0.4),
        WEEKLY: _Design(12, (1.5, 6, 52), (4, 26), 0.3, rise=0.35, fall=0.55, latest=0.66, noise=0.33, season=0.38),
        MONTHLY: _Design(12, (1, 4, 18), (4, 9), 0.247, rise=0.1, revert=0.25, main=0.12, years=1.3),
        QUARTERLY: _Design(8, (0.7, 2, 8), (2, 4), 0.15, rise=0.4, revert=0.15, main=0.5, years=1.2),
        YEARLY: _Design(6, (0.5, 1.5, 5), (1, 3), 0.1, main=1.8),
    },
)


def auto_limits(history: Panel, periods: Ints, run: Run, alpha: float = ALPHA) -> Limits:
    first = min(min((one.start for one in history if len(one)), default=periods[0]), periods[0])
    span = np.arange(first, periods[-1] + 1)
    size = max(_CELLS_A_BATCH // len(span), 1)
    batches = [history.series[start : start + size] for start in range(0, len(history), size)]
    return Limits.join(run.map(partial(_batch_limits, span, periods - first, alpha), batches, "Checking"))


def _batch_limits(span: Ints, columns: Ints, alpha: float, batch: Sequence[Series]) -> Limits:
    calendar = batch[0].calendar
    design = _DESIGNS[calendar.frequency]
    units = np.array([[_find_unit(one, int(span[columns[0]]), design.least)] for one in batch])
    cases = np.array([one.at(span) for one in batch]) / units
    shares = _find_weekday_shares(cases, calendar.frequency.weekdays)
    adjusted = np.where(shares < _LEAST_SHARE, np.nan, cases / shares.clip(_LEAST_SHARE))
    usual, base, highest = _find_limits(Baseline.of(adjusted, calendar, design.half_lives), columns, design, alpha)
    expected, threshold = usual * shares[:, columns], highest * shares[:, columns].clip(_LEAST_SHARE)
    by_chance = (np.sqrt(base * shares[:, columns]) + ndtri(1 - alpha) / 2) ** 2
    threshold = np.maximum(threshold, by_chance)
    threshold = np.where([[one.holds_counts] for one in batch], np.floor(threshold), threshold * units)

    earlier = (np.cumsum(~np.isnan(cases), axis=1) - ~np.isnan(cases))[:, columns]
    lacking = (earlier < design.least) | np.isnan(threshold)
    expected[lacking] = threshold[lacking] = np.nan
    reasons = np.full(lacking.shape, None)
    reasons[lacking] = f"too little history: needs {design.least} earlier values"
    return Limits(expected * units, np.minimum(threshold, [[one.ceiling] for one in batch]), reasons)


def _find_unit(series: Series, first_checked: int, least: int) -> float:
    """What one case amounts to, going by values that precede every period that gets a threshold."""
    if series.holds_counts:
        return 1.0
    earliest = series.periods[~np.isnan(series.values)][:least]
    return series.until(max(first_checked - 1, int(earliest[-1]))).one_case


def _find_limits(baseline: Baseline, columns: Ints, design: _Design, alpha: float) -> Floats:
    """In cases: what is expected, the level on which the threshold rests, and the threshold."""
    lead, early_lead = design.leads
    latest, latest_deviation = baseline.forecast(columns, 1, lead)
    main, deviation = baseline.forecast(columns, lead, lead)
    early, early_deviation = baseline.forecast(columns, early_lead, early_lead)
    early = np.fmax(early, baseline.in_recent_years(columns))  # a return to what was usual is no lasting outbreak
    slow = (shift(baseline.levels[-1], early_lead) + baseline.season)[:, columns]
    rise, fall = (latest - main).clip(min=0), (latest - main).clip(max=0)
    centre = main + design.rise * rise + (1 - design.rise) * (rise - _STEEP_RISE).clip(min=0) + design.fall * fall
    centre += design.revert * np.nan_to_num(slow - main)
    lowest, highest = (shift(bound.accumulate(baseline.logs, axis=1), 1)[:, columns] for bound in (np.fmin, np.fmax))

    doubt = design.years * baseline.disagreement(columns, deviation)
    margin = design.margin + doubt + design.main * deviation + design.latest * latest_deviation
    margin += design.noise * np.sqrt(poisson_variance(main))
    margin += design.season * np.nan_to_num(np.abs(baseline.season - shift(baseline.season, lead))[:, columns])
    strictness = ndtri(1 - alpha) / ndtri(1 - ALPHA)
    limit = centre + strictness * margin
    early_limit = early + strictness * (_LASTING_MARGIN + doubt) + ndtri(1 - alpha) * early_deviation
    lasting = early_limit < limit
    base, limit = np.where(lasting, early, centre), np.where(lasting, early_limit, limit)
    limit += (lowest - base).clip(min=0)
    # A value below the threshold is set against the recent level, which says why it raises no alert.
    expected = np.where(np.maximum(baseline.logs[:, columns], centre) < limit, centre, base)
    return np.expm1([expected.clip(lowest, highest), base.clip(lowest, highest), limit])


def _find_weekday_shares(cases: Floats, week: int) -> Floats:
    """Each day's usual cases over an average day's, from the same weekday of earlier weeks."""
    shares = np.ones_like(cases)
    if week > 1:
        days = np.array([shift(cases, lag) for lag in range(week)])
        means = np.nansum(days, axis=0) / (~np.isnan(days)).sum(axis=0).clip(min=1)
        # The week that is centred on a day is known three days later. A case is added, lest small counts decide.
        centred = np.roll(means, -(week // 2), axis=1)
        ratios, weights = (cases + 1) / (centred + 1), np.sqrt(centred + 1) + 0 * cases
        for day in range(min(week, cases.shape[1])):
            sums = (smooth(one[:, day::week], _WEEKS_REMEMBERED) for one in (ratios * weights, weights))
            shares[:, day::week] = shift(np.divide(*sums), 1)
    return np.nan_to_num(shares, nan=1.0)
