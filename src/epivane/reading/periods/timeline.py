"""The calendar that the dates follow, and each row's step on it."""

from calendar import day_name
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from epivane.core.arrays import Days, Ints
from epivane.core.calendar import Calendar
from epivane.core.errors import EpivaneError
from epivane.core.frequency import FREQUENCIES, MONTHLY, WEEKLY, ByFrequency
from epivane.options.reading import ReaderOptions
from epivane.reading.layouts.pieces import PeriodTable
from epivane.reading.log import ReadLog, count_noun
from epivane.reading.periods.bounds import days_of

SATURDAY = 5
_HOLIDAY_SHIFT = ByFrequency("The reader", {WEEKLY: 3, MONTHLY: 0})  # days by which a date may come before its period's
_LONGEST_PLAIN_GAP = 10 * 365


@dataclass(frozen=True, eq=False)
class Timeline:
    calendar: Calendar
    daily: bool  # if so, steps are days since 1970; otherwise they are the calendar's periods
    steps: Ints  # by label code
    last: int  # the last step that `until` allows

    def label(self, step: int) -> str:
        return str(np.datetime64(int(step), "D")) if self.daily else self.calendar.label(step)


def find_cutoff(days: dict[int, date], options: ReaderOptions) -> date:
    """The last day to read, as far as can be told before the frequency is known."""
    if (until := options.get("until")) is None:
        return date.max
    weekend = all(day.weekday() >= SATURDAY for day in days.values())
    return days_of(until, (options.get("weeks") or ("mmwr" if weekend else "iso")) == "mmwr", "`--until`")[1]


def find_timeline(
    dated: PeriodTable, days: dict[int, date], line_list: bool, options: ReaderOptions, log: ReadLog
) -> Timeline:
    end, asked = find_cutoff(days, options), options.get("frequency")
    known = {code: day for code, day in days.items() if day <= end}
    distinct = np.unique(np.array(list(known.values()), dtype="datetime64[D]"))
    _refuse_strays(distinct, known, dated, options, log)
    kinds = {dated.labels[code].kind for code in known}
    dated_by_day = not kinds & {"week", "month"}
    daily = dated_by_day and (line_list or _is_daily(distinct))
    if asked is None and (daily or line_list):
        cases = count_noun(dated.table.cells.height, "case")
        what = f"No column holds counts, so this is a line list of {cases}" if line_list else "The data are daily"
        otherwise = " If a column does hold counts, name it with `--value`." if line_list else ""
        raise EpivaneError(f"{what}. Choose `--frequency weekly` or `--frequency monthly` to sum to.{otherwise}")
    if daily and asked:
        calendar = Calendar(FREQUENCIES[asked], SATURDAY if options.get("weeks") == "mmwr" else 0)
    elif "month" in kinds or (dated_by_day and _is_monthly(distinct, asked)):
        calendar = Calendar(MONTHLY)
        _refuse_sparse(calendar.periods(distinct), {3: "quarterly", 6: "half-yearly", 12: "yearly"})
    else:
        calendar = Calendar(WEEKLY, int(np.bincount(weekdays(distinct)).argmax()))
        _check_weekly(distinct, calendar.weekday, known, dated, log)
    if asked not in (None, calendar.frequency.name):
        raise EpivaneError(
            f"The data are {calendar.frequency}, and weeks do not fit into months, so they cannot be made "
            f"{asked}. Leave out `--frequency`, or start from daily data."
        )
    dates = np.zeros(len(dated.labels), dtype="datetime64[D]")
    dates[list(days)] = list(days.values())
    if daily:
        return Timeline(calendar, True, dates.astype(np.int64), int(np.datetime64(end).astype(np.int64)))
    nearest = dates + _HOLIDAY_SHIFT[calendar.frequency]
    return Timeline(calendar, False, calendar.periods(nearest), int(calendar.periods(np.datetime64(end))))


def with_steps(dated: PeriodTable, timeline: Timeline) -> PeriodTable:
    cells = dated.table.cells
    steps = timeline.steps.astype(np.int32).take(cells["label"].to_numpy())
    return replace(dated, table=replace(dated.table, cells=cells.with_columns(step=steps)))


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
        if len(off) > 0.1 * len(days) or np.sum(np.diff(off) == 7) > 2:
            raise EpivaneError(
                f"The dates are not a day, a week or a month apart: {usual}. Date all weeks by one weekday, or give "
                "their numbers, and keep weekly and monthly series in separate files."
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
