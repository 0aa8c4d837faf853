"""Week numbers as days: settles whether they are ISO's or MMWR's."""

import re
from datetime import date

import polars as pl
from epiweeks import Week, Year

from epivane.core.errors import EpivaneError
from epivane.reading import words
from epivane.reading.periods.bounds import find_last_week
from epivane.reading.periods.labels import Label
from epivane.reading.state import Reading
from epivane.reading.table import PeriodTable

_SYSTEMS = {"iso": "iso", "mmwr": "cdc"}
_SYSTEM_NAMES = {
    "iso": "ISO weeks (Monday to Sunday), dated by Monday",
    "mmwr": "MMWR weeks (Sunday to Saturday), dated by Saturday",
}


def week_dates(labels: dict[int, Label], dated: PeriodTable, reading: Reading) -> dict[int, date]:
    weeks = {code: (one.year or 0, one.number) for code, one in labels.items()}
    filled, end = _find_real_53(labels, dated), find_last_week(reading.options.get("until"))
    # Later rows must not change how earlier ones are read, so they give no evidence.
    real = {code: week for code, week in weeks.items() if week <= end and (week[1] < 53 or code in filled)}
    systems: list[str] = [asked] if (asked := reading.options.get("weeks")) else list(_SYSTEMS)
    wrong = {name: [code for code, week in real.items() if not _exists(*week, name)] for name in systems}
    if all(wrong.values()):
        name = min(wrong, key=lambda name: len(wrong[name]))
        everywhere = not any(_exists(*real[wrong[name][0]], other) for other in _SYSTEMS)
        cause = "that year has no such " + ("week, ISO or MMWR" if everywhere else f"{name.upper()} week")
        remedy = "Correct it." if everywhere or not reading.options.get("weeks") else "Correct it, or check `--weeks`."
        raise EpivaneError(f"{dated.example(wrong[name][0], reading)} is not a week: {cause}. {remedy}")
    system = _choose([name for name in systems if not wrong[name]], set(real.values()), dated, reading)
    found = {code: Week(*week, _SYSTEMS[system]) for code, week in weeks.items() if _exists(*week, system)}
    days = {code: week.startdate() if system == "iso" else week.enddate() for code, week in found.items()}
    if not days:
        raise EpivaneError(f"{dated.example(min(labels), reading)} is not a week. Correct it.")
    return days


def _choose(systems: list[str], weeks: set[tuple[int, int]], dated: PeriodTable, reading: Reading) -> str:
    """Of the systems that have all these weeks, the one with the fewest weeks 53 skipped, or that the table names."""
    # A year that goes from week 52 straight to the next year's first.
    short = [year for year, week in weeks if week == 52 and (year, 53) not in weeks and (year + 1, 1) in weeks]
    skipped = {name: sum(_exists(year, 53, name) for year in short) for name in systems}
    systems = [name for name in systems if skipped[name] == min(skipped.values())]
    says = re.sub(r"\d", " ", " ".join([dated.header, *dated.titles, *dated.texts[:3]]))
    named = [name for name, known in (("iso", words.ISO), ("mmwr", words.MMWR)) if known.within(says)]
    if len(systems) == 1:
        reason = "as `--weeks` says" if reading.options.get("weeks") else "as the years with a week 53 show"
    elif len(named) == 1:
        systems, reason = named, "as the table says"
    else:
        reading.warn(f"Weeks are taken as {_SYSTEM_NAMES['iso']}. If they begin on Sunday, use `--weeks mmwr`.")
        return "iso"
    reading.note(f"Weeks are {_SYSTEM_NAMES[systems[0]]}, {reason}.")
    return systems[0]


def _find_real_53(labels: dict[int, Label], dated: PeriodTable) -> set[int]:
    """Tables pad a 52-week year with a blank week 53, and grids even with a zero."""
    rows = dated.cells.filter(pl.col("label").is_in([code for code, one in labels.items() if one.number == 53]))
    columns, figure = (["cell"], "[1-9]") if "cell" in dated.headers else (list(dated.headers), r"\d")
    has_figure = pl.col(columns).cast(pl.String).str.contains(figure)
    return set(rows.filter(pl.any_horizontal(has_figure))["label"] if columns else rows["label"])


def _exists(year: int, week: int, system: str) -> bool:
    return 1 <= week <= 52 or week == 53 == Year(year, _SYSTEMS[system]).totalweeks()
