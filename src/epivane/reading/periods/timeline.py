"""The calendar that the dates follow, and each row's step on it."""

import re
from calendar import day_name
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
from numpy.typing import NDArray

from epivane.core.arrays import Days, Ints
from epivane.core.calendar import SATURDAY, SUNDAY, Calendar, weekdays
from epivane.core.errors import EpivaneError
from epivane.core.frequency import DAILY, FREQUENCIES, MONTHLY, QUARTERLY, WEEKLY, YEARLY, Frequency
from epivane.reading import words
from epivane.reading.columns.roles import Roles
from epivane.reading.periods.bounds import find_last_step
from epivane.reading.state import Reading, count_noun
from epivane.reading.table import PeriodTable

_HOLIDAY_SHIFT = {WEEKLY: 3}  # days that a date may be early
_MOST_MOVED = 0.1  # the share of weekly dates that holidays may have moved
_MID_MONTH = (14, 15, 16)
_CHOOSE = "Choose what to count them by: `--frequency weekly`, or daily, monthly, quarterly or yearly."
_LONGEST_PLAIN_GAP, _FEWEST_DATES = timedelta(10 * 365), 8  # for a date to be a stray


@dataclass(frozen=True, eq=False)
class Timeline:
    calendar: Calendar
    own: Calendar  # that of the rows, which is finer if they have yet to be summed
    steps: Ints  # by label code, on `own`
    last: int  # the last step that `until` allows

    def periods_of(self, steps: Ints) -> NDArray[np.int32]:
        """The period of `calendar` that holds each step."""
        return self.calendar.containing(self.own.first_days(steps)).astype(np.int32)


def find_timeline(dated: PeriodTable, days: dict[int, date], roles: Roles, reading: Reading) -> Timeline:
    """`dated` holds the rows that have a say."""
    asked, line_list = reading.options.get("frequency"), not roles.values
    used = np.flatnonzero(np.bincount(dated.cells["label"].to_numpy())).tolist()
    known = {days[code]: code for code in reversed(used)}
    distinct = np.array(sorted(known), dtype="datetime64[D]")
    if not line_list and reading.options.get("blanks") != "zero":
        _refuse_strays(known, dated, reading)
    kinds = {dated.labels[code].kind for code in used}
    by_day = not kinds & {"week", "month", "quarter"}
    in_months = bool(kinds & {"month", "quarter"}) or (by_day and _is_monthly(distinct, asked))
    weekday = int(np.bincount(weekdays(distinct)).argmax())
    # Dates that follow no step are days, if each row adds cases or the user asks for them to be summed.
    irregular = not in_months and np.mean(weekdays(distinct) != weekday) > _MOST_MOVED
    summed = (irregular and (roles.continuous or asked is not None)) or (line_list and asked is not None)
    daily = by_day and (_is_daily(distinct) or summed or (len(distinct) == 1 and asked == DAILY.name))
    if not (asked or reading.lists_by_day) and line_list and (daily or not roles.as_of):
        raise EpivaneError(
            f"No column holds counts, so this is a line list of {count_noun(dated.cells.height, 'case')}. {_CHOOSE} "
            "If a column does hold counts, name it with `--value`.",
            frequency=dict.fromkeys(FREQUENCIES, ""),
        )
    if daily:
        calendar = Calendar(FREQUENCIES[asked or DAILY.name], SATURDAY if reading.options.get("weeks") == "mmwr" else 0)
    elif in_months:
        calendar = _find_month_step(distinct, "quarter" in kinds)
    else:
        _check_weekly(distinct, weekday, known, dated, reading)
        calendar = Calendar(WEEKLY, weekday, ending=_ends_week(weekday, dated, reading) if by_day else None)
    own = Calendar(DAILY) if daily else calendar
    if asked not in (None, calendar.frequency.name):
        calendar = _coarsen(own, FREQUENCIES[asked])
    dates = np.zeros(len(dated.labels), dtype="datetime64[D]")
    dates[list(days)] = list(days.values())
    steps = own.periods(dates + np.timedelta64(_HOLIDAY_SHIFT.get(own.frequency, 0), "D"))
    return Timeline(calendar, own, steps, find_last_step(own, days, reading.options))


def _coarsen(own: Calendar, asked: Frequency) -> Calendar:
    if asked.step != own.frequency.step or asked.length % own.frequency.length:
        raise EpivaneError(
            f"The data are {own.frequency}, and their {own.unit}s would have to be split to make them {asked}. Leave "
            "out `--frequency`, or start from daily data."
        )
    return Calendar(asked)


def _ends_week(weekday: int, dated: PeriodTable, reading: Reading) -> bool | None:
    """Whether dates are the weeks' last days. None leaves it to the custom for their weekday."""
    says = f"{dated.header} {dated.texts[-1]}"
    if any(label.starts for label in dated.labels) or words.WEEK_START.within(says):
        return False
    if words.WEEK_END.within(says):
        return True
    if weekday != SUNDAY:
        return None
    if weeks := reading.options.get("weeks"):
        return weeks == "iso"
    beside = " ".join([says, *dated.spare])
    if words.WEEK_END.within(beside) or words.MMWR.within(beside) or re.search(r"(?i)\bepi|week.of\b|\bw/c\b", beside):
        return False
    reading.note("Each Sunday is taken for the last day of its week. If it is the first, use `--weeks mmwr`.")
    return True


def _is_daily(days: Days) -> bool:
    steps = np.diff(days).astype(np.int64)
    many_weekdays = len(np.unique(weekdays(days))) > 2
    return len(steps) > 0 and bool(np.median(steps) < 6) and (many_weekdays or len(steps) == 1)


def _is_monthly(days: Days, asked: str | None) -> bool:
    months = days.astype("datetime64[M]")
    firsts_or_lasts = (days == months) | ((days + np.timedelta64(1, "D")).astype("datetime64[M]") > months)
    if len(days) == 1:
        return FREQUENCIES[asked].step == MONTHLY.step if asked else bool(firsts_or_lasts[0])
    if firsts_or_lasts.all() or len(np.unique(days - months)) == 1:
        return True
    steps = np.diff(days).astype(np.int64)
    return bool(np.median(steps) >= 28 and np.mean(steps == 28) < 0.9 and np.mean(steps == 7) < 0.1)


def _find_month_step(days: Days, quarters: bool) -> Calendar:
    """Quarters and years are those of the calendar, each dated in its first month or each in its last."""
    months = Calendar(MONTHLY).periods(days)
    if len(days) > 1 and (months % QUARTERLY.length == 1).all() and QUARTERLY.length in np.diff(months):
        # In the middle month, only its middle is sure: other days may begin or end a fiscal quarter.
        quarters |= bool(np.isin((days - days.astype("datetime64[M]")).astype(np.int64) + 1, _MID_MONTH).all())
    for frequency in (QUARTERLY,) if quarters else (YEARLY, QUARTERLY):
        places = set((months % frequency.length).tolist())
        regular = quarters or (frequency.length in np.diff(months) and places in ({0}, {frequency.length - 1}))
        if regular:
            return Calendar(frequency)
    _refuse_sparse(months, {2: "two-monthly", 3: "quarterly", 6: "half-yearly", 12: "yearly"})
    return Calendar(MONTHLY)


def _refuse_sparse(periods: Ints, names: dict[int, str]) -> None:
    """Refuses periods that never follow one another, which would be read as mostly gaps."""
    steps = np.diff(np.unique(periods))
    usual = int(np.bincount(steps).argmax()) if len(steps) else 1
    if usual > 1 and np.mean(steps == 1) < 0.1 and (len(steps) > 1 or usual in names):
        raise EpivaneError(
            f"The data are {names.get(usual, 'at long or uneven intervals')}, and do not follow the calendar's days, "
            "weeks, months, quarters or years. Export them by one of these. If the absent periods had no cases, give "
            "them rows of 0."
        )


def _check_weekly(days: Days, weekday: int, known: dict[date, int], dated: PeriodTable, reading: Reading) -> None:
    if len(off := days[weekdays(days) != weekday]):
        first = dated.example(known[off[0].item()], reading)
        usual = f"{first} is a {day_name[off[0].item().weekday()]}, while most dates are {day_name[weekday]}s"
        # One date moved by a holiday can be put back. A run of them is another calendar.
        if len(off) > _MOST_MOVED * len(days) or np.sum(np.diff(off).astype(int) == 7) > 2:
            raise EpivaneError(
                f"The dates are not a day, a week or a month apart: {usual}. Date all weeks by one weekday, or give "
                "their numbers. If the values are running totals, use `--measure cumulative` and `--frequency weekly`."
            )
        reading.warn(f"{usual}. Moved to the nearest {day_name[weekday]}: {count_noun(len(off), 'date')}.")
    weeks = Calendar(WEEKLY, weekday).periods(days + np.timedelta64(3, "D"))
    _refuse_sparse(weeks, {2: "fortnightly", 4: "four-weekly", 13: "quarterly", 52: "yearly"})


def _refuse_strays(known: dict[date, int], dated: PeriodTable, reading: Reading) -> None:
    """A date or two further from the rest than the rest are long is a mistyped year."""
    ends = [sorted(known), sorted(known, reverse=True)] if len(known) >= _FEWEST_DATES else []
    for stray, near, far in ((days[lone], days[lone + 1], days[-1]) for lone in (0, 1) for days in ends):
        if abs(stray - near) > max(_LONGEST_PLAIN_GAP, abs(near - far)):
            raise EpivaneError(
                f"{dated.example(known[stray], reading)} lies years from the other periods, of which the nearest is "
                f"{near}. Correct its year, or remove the {reading.noun}."
            )
