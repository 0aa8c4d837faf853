"""A series cut into the seasons that have ended, with their gaps filled as R's `mem` fills them."""

from dataclasses import dataclass

import numpy as np

from epivane.core.arrays import Floats, Ints, interpolate_gaps
from epivane.core.calendar import Calendar
from epivane.core.errors import EpivaneError, require_between
from epivane.core.frequency import MONTHLY, WEEKLY
from epivane.core.panel import Series

SMOOTHED = {MONTHLY: False, WEEKLY: True}  # 12 points are too few
_MIN_KNOWN = 0.85  # of the periods known in the usual season
_FEWEST_WEEKS = 10  # in a season, or it cannot have weeks before, in and after an epidemic
_PAUSE = 3  # periods without reports at the end of the usual season, which show that surveillance pauses
_DEGREES_OF_FREEDOM = 6  # of the curve that fills gaps
_WIDTHS, _HALVINGS = (0.5, 20.0), 14  # of its kernel, in the search for those


@dataclass(frozen=True)
class SeasonSpan:
    """What the user says of when seasons run. By default they begin in each series' quietest month."""

    month: int | None = None
    weeks: tuple[int, int] | None = None  # the first and the last, by number

    @classmethod
    def parse(cls, month: int | None, weeks: str | None, calendar: Calendar) -> "SeasonSpan":
        if month is not None:
            require_between("`--season-start` (a month)", month, 1, 12)
        if weeks is None:
            return cls(month)
        if month is not None or not calendar.dated_by_weekday:
            raise EpivaneError("`--season-weeks` is for weekly data, in place of `--season-start`. Give one of them.")
        first, _, last = weeks.partition("..")
        if not all(text.isdecimal() and 1 <= int(text) <= 53 for text in (first, last)) or int(first) == 53:
            raise EpivaneError(f"`--season-weeks` takes a first and a last week, as in 40..20, not {weeks!r}.")
        if (int(last) - int(first)) % 53 < _FEWEST_WEEKS:
            raise EpivaneError(f"`--season-weeks {weeks}` is too short. Give over {_FEWEST_WEEKS} weeks.")
        return cls(weeks=(int(first), int(last)))


def quietest_month(series: Series) -> int:
    """The middle of the three months with the fewest cases. A month that is never reported counts as empty."""
    known = ~np.isnan(series.values)
    month = _months(series.calendar, series.periods[known]) % 12
    # Roots keep one great epidemic from deciding alone.
    profile = np.bincount(month, np.sqrt(series.values[known]), 12) / np.maximum(np.bincount(month, minlength=12), 1)
    return int(np.argmin(np.roll(profile, 1) + profile + np.roll(profile, -1))) + 1


def _months(calendar: Calendar, periods: Ints) -> Ints:
    return calendar.dates(periods).astype("datetime64[M]").astype(np.int64)


def cut_seasons(series: Series, span: SeasonSpan) -> tuple[int, dict[int, Floats]]:
    """The month that begins a season, and by its first year each ended one that was watched about as long as others."""
    calendar = series.calendar
    if (smoothed := SMOOTHED.get(calendar.frequency)) is None:
        remedy = ", so sum the days with `--frequency weekly`" * (calendar.frequency.weekdays > 1)
        raise EpivaneError(f"seasonal thresholds need weekly or monthly data{remedy}")
    periods = np.arange(series.start - calendar.season - 1, series.last + calendar.season + 2)
    if span.weeks:
        first, last = span.weeks
        middles = calendar.first_days(periods) + np.timedelta64(3, "D")  # which number ISO and MMWR weeks alike
        years = middles.astype("datetime64[Y]")
        numbers = (middles - years).astype(int) // 7 + 1
        inside = (numbers - first) % 53 <= (last - first) % 53
        periods, years = periods[inside], (years.astype(int) + 1970 - (numbers < first))[inside]
        month = int(middles[numbers == first][0].astype("datetime64[M]").astype(int)) % 12 + 1
    else:
        month = span.month or quietest_month(series)
        years = (_months(calendar, periods) - month + 1) // 12 + 1970
    labels, firsts = np.unique(years, return_index=True)
    values, ends = np.split(series.at(periods), firsts[1:]), periods[np.append(firsts[1:], len(periods)) - 1]
    known = [np.flatnonzero(~np.isnan(own)) for own in values]
    ended = [at for at, places in enumerate(known) if ends[at] <= series.last and ends[at] >= series.start]
    usual = np.quantile([len(known[at]) for at in ended] or [0], 0.75)
    # Where surveillance pauses, the newest season has ended once it has run as long as the others, give or take a week.
    stops = [known[at][-1] for at in ended if len(known[at])]
    newest = ended[-1] + 1 if ended else 0
    if stops and len(known[newest]) and np.median(stops) - smoothed <= known[newest][-1]:
        ended += [newest] * int(np.median(stops) + _PAUSE < len(values[newest]))
    fill = _fill_gaps if smoothed else interpolate_gaps
    return month, {
        int(labels[at]): fill(values[at][known[at][0] : known[at][-1] + 1])
        for at in ended
        if len(known[at]) >= max(_MIN_KNOWN * usual, _FEWEST_WEEKS if span.weeks else calendar.season / 3)
    }


def _fill_gaps(values: Floats) -> Floats:
    gaps, known = np.flatnonzero(np.isnan(values)), np.flatnonzero(~np.isnan(values))
    if not len(gaps):
        return values
    narrow, wide = _WIDTHS
    for _ in range(_HALVINGS):
        width = np.sqrt(narrow * wide)
        narrow, wide = (width, wide) if np.trace(smooth(known, known, width)) > _DEGREES_OF_FREEDOM else (narrow, width)
    filled = values.copy()
    filled[gaps] = (smooth(gaps, known, width) @ values[known]).clip(min=0)
    return filled


def smooth(at: Ints, known: Ints, width: float) -> Floats:
    """The weights [at, known] of a local linear regression with a normal kernel."""
    distance = known - at[:, None]
    kernel = np.exp(-0.5 * (distance / width) ** 2)
    first, second = ((kernel * distance**power).sum(axis=1, keepdims=True) for power in (1, 2))
    weights = kernel * (second - first * distance)
    return weights / weights.sum(axis=1, keepdims=True)
