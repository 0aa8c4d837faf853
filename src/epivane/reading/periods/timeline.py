"""The calendar that the dates follow, and each row's step on it."""

import re
from calendar import day_name
from dataclasses import dataclass
from datetime import date

import numpy as np

from epivane.core.arrays import Days, Ints
from epivane.core.calendar import SATURDAY, SUNDAY, Calendar
from epivane.core.errors import EpivaneError
from epivane.core.frequency import DAILY, FREQUENCIES, MONTHLY, WEEKLY, ByFrequency
from epivane.options.reading import ReaderOptions
from epivane.reading import words
from epivane.reading.columns.roles import Roles
from epivane.reading.layouts.pieces import PeriodTable
from epivane.reading.log import ReadLog, count_noun
from epivane.reading.periods.bounds import days_of, find_today, period_of
from epivane.reading.table import RawTable
from epivane.reading.values.wording import says_cumulative

_HOLIDAY_SHIFT = ByFrequency("The reader", {DAILY: 0, WEEKLY: 3, MONTHLY: 0})  # days that a date may be early
_MOST_MOVED = 0.1  # the share of weekly dates that holidays may have moved
_DAYS = Calendar(DAILY)
_LONGEST_PLAIN_GAP = 10 * 365


@dataclass(frozen=True, eq=False)
class Timeline:
    calendar: Calendar
    own: Calendar  # that of the rows, which is daily if they have yet to be summed
    steps: Ints  # by label code, on `own`
    last: int  # the last step that `until` allows

    @property
    def in_days(self) -> bool:
        return self.own == _DAYS


def find_cutoff(days: dict[int, date], options: ReaderOptions) -> date:
    """The last day to read, as far as can be told before the frequency is known."""
    today = _find_end_of_table(options)
    if (until := options.get("until")) is None:
        return today
    weekend = all(day.weekday() >= SATURDAY for day in days.values())
    mmwr = (options.get("weeks") or ("mmwr" if weekend else "iso")) == "mmwr"
    return min(days_of(until, mmwr, "`--until`")[1], today)


def _find_end_of_table(options: ReaderOptions) -> date:
    """Without versions, `--today` can only cut the periods."""
    return date.max if options.get("as_of") or options.get("reported") else find_today(options) or date.max


def find_timeline(
    dated: PeriodTable, days: dict[int, date], roles: Roles, keep_daily: bool, options: ReaderOptions, log: ReadLog
) -> Timeline:
    """`dated` holds the rows that have a say."""
    asked, line_list = options.get("frequency"), not roles.values
    known = {code: days[code] for code in np.flatnonzero(np.bincount(dated.table.cells["label"].to_numpy())).tolist()}
    distinct = np.unique(np.array(list(known.values()), dtype="datetime64[D]"))
    if not line_list:
        _refuse_strays(distinct, known, dated, options, log)
    kinds = {dated.labels[code].kind for code in known}
    by_day = not kinds & {"week", "month"}
    monthly = "month" in kinds or (by_day and _is_monthly(distinct, asked))
    weekday = int(np.bincount(weekdays(distinct)).argmax())
    # Cases, reports and running totals may come on any day. New cases in a table need periods of one length.
    any_day = roles.continuous or options.get("measure") not in (None, "cases") or says_cumulative(roles.subject)
    irregular = not monthly and np.mean(weekdays(distinct) != weekday) > _MOST_MOVED
    daily = by_day and (_is_daily(distinct) or (any_day and irregular) or (line_list and asked is not None))
    if not keep_daily and (asked == DAILY.name or (asked is None and (daily or line_list))):
        cases = count_noun(dated.table.cells.height, "case")
        what = f"No column holds counts, so this is a line list of {cases}" if line_list else "The data are daily"
        what = "Only `epivane nowcast` takes daily data" if asked else what
        otherwise = " If a column does hold counts, name it with `--value`." if line_list else ""
        raise EpivaneError(f"{what}. Choose `--frequency weekly` or `--frequency monthly` to sum to.{otherwise}")
    if daily:
        calendar = Calendar(FREQUENCIES[asked or DAILY.name], SATURDAY if options.get("weeks") == "mmwr" else 0)
    elif monthly:
        calendar = Calendar(MONTHLY)
        _refuse_sparse(calendar.periods(distinct), {2: "two-monthly", 3: "quarterly", 6: "half-yearly", 12: "yearly"})
    else:
        _check_weekly(distinct, weekday, known, dated, log)
        calendar = Calendar(WEEKLY, weekday, ending=_ends_week(weekday, dated, options, log) if by_day else None)
    if asked not in (None, calendar.frequency.name):
        raise EpivaneError(
            f"The data are {calendar.frequency}, and their {calendar.unit}s would have to be split to make them "
            f"{asked}. Leave out `--frequency`, or start from daily data."
        )
    own = _DAYS if daily else calendar
    dates = np.zeros(len(dated.labels), dtype="datetime64[D]")
    dates[list(days)] = list(days.values())
    steps = own.periods(dates + _HOLIDAY_SHIFT[own.frequency])
    return Timeline(calendar, own, steps, _find_last(own, days, options))


def with_steps(table: RawTable, timeline: Timeline) -> RawTable:
    return table.with_cells(step=timeline.steps.astype(np.int32).take(table.cells["label"].to_numpy()))


def _find_last(own: Calendar, days: dict[int, date], options: ReaderOptions) -> int:
    """A day cuts off the period that it falls within, unless it is that period's own date."""
    last = own.last_ended(find_cutoff(days, options))
    if (until := options.get("until")) is not None and own != _DAYS:
        start, end = days_of(until, False, "`--until`")
        if start < end or end in days.values() or own.date_of(int(own.periods(np.datetime64(end)))) == end:
            last = period_of(until, own, "`--until`")[1]
    return min(last, own.last_ended(_find_end_of_table(options)))


def _ends_week(weekday: int, dated: PeriodTable, options: ReaderOptions, log: ReadLog) -> bool | None:
    """Whether dates are the weeks' last days. None leaves it to the custom for their weekday."""
    says = f"{dated.header} {dated.texts[-1]}"
    if weekday == SUNDAY and options.get("weeks"):
        return options.get("weeks") == "iso"
    if any(label.starts for label in dated.labels) or words.WEEK_START.within(says):
        return False
    if words.WEEK_END.within(says):
        return True
    if weekday != SUNDAY:
        return None
    if options.get("ends_saturday"):
        return False
    beside = " ".join([says, *dated.spare])
    if words.WEEK_END.within(beside) or words.MMWR.within(beside) or re.search(r"(?i)\bepi|week.of\b", beside):
        return False
    log.facts.append("Each Sunday is taken for the last day of its week. If it is the first, use `--weeks mmwr`.")
    return True


def weekdays(days: Days | Ints) -> Ints:
    """Monday is 0."""
    return (days.astype(np.int64) + 3) % 7


def _is_daily(days: Days) -> bool:
    steps = np.diff(days).astype(np.int64)
    many_weekdays = len(np.unique(weekdays(days))) > 2
    return len(steps) > 0 and bool(np.median(steps) < 6) and (many_weekdays or len(steps) == 1)


def _is_monthly(days: Days, asked: str | None) -> bool:
    months = days.astype("datetime64[M]")
    firsts_or_lasts = (days == months) | ((days + 1).astype("datetime64[M]") > months)
    if len(days) == 1:
        return asked == "monthly" if asked else bool(firsts_or_lasts[0])
    if firsts_or_lasts.all() or len(np.unique(days - months)) == 1:
        return True
    steps = np.diff(days).astype(np.int64)
    return bool(np.median(steps) >= 28 and np.mean(steps == 28) < 0.9 and np.mean(steps == 7) < 0.1)


def _refuse_sparse(periods: Ints, names: dict[int, str]) -> None:
    """Refuses periods that never follow one another, which would be read as mostly gaps."""
    steps = np.diff(np.unique(periods))
    usual = int(np.bincount(steps).argmax()) if len(steps) else 1
    if usual > 1 and np.mean(steps == 1) < 0.1 and (len(steps) > 1 or usual in names):
        raise EpivaneError(
            f"The data are {names.get(usual, 'at long or uneven intervals')}, and epivane forecasts monthly or weekly "
            "data. Export them by month or week. If the absent periods had no cases, give them rows of 0."
        )


def _check_weekly(days: Days, weekday: int, known: dict[int, date], dated: PeriodTable, log: ReadLog) -> None:
    off = days[weekdays(days) != weekday]
    if len(off):
        first = dated.example(next(code for code, day in known.items() if day == off[0].item()), log)
        usual = f"{first} is a {day_name[off[0].item().weekday()]}, while most dates are {day_name[weekday]}s"
        # One date moved by a holiday can be put back. A run of them is another calendar.
        if len(off) > _MOST_MOVED * len(days) or np.sum(np.diff(off) == 7) > 2:
            raise EpivaneError(
                f"The dates are not a day, a week or a month apart: {usual}. Date all weeks by one weekday, or give "
                "their numbers. If the values are running totals, use `--measure cumulative` and `--frequency weekly`."
            )
        log.warnings.append(f"{usual}. Moved to the nearest {day_name[weekday]}: {count_noun(len(off), 'date')}.")
    weeks = Calendar(WEEKLY, weekday).periods(days + 3)
    _refuse_sparse(weeks, {2: "fortnightly", 4: "four-weekly", 13: "quarterly", 52: "yearly"})


def _refuse_strays(
    days: Days, known: dict[int, date], dated: PeriodTable, options: ReaderOptions, log: ReadLog
) -> None:
    """A date or two further from the rest than the rest are long is a mistyped year."""
    if len(days) < 8 or options.get("blanks") == "zero":
        return
    for lone in (1, 2):
        for stray, near, far in ((days[lone - 1], days[lone], days[-1]), (days[-lone], days[-lone - 1], days[0])):
            if abs(stray - near).astype(np.int64) > max(_LONGEST_PLAIN_GAP, abs(near - far).astype(np.int64)):
                code = next(code for code, day in known.items() if day == stray.item())
                raise EpivaneError(
                    f"{dated.example(code, log)} lies years from the other periods, of which the nearest is "
                    f"{near}. Correct its year, or remove the {log.noun}."
                )
