"""The last step: numbered series and steps become keys and dates."""

import numpy as np
import polars as pl

from epivane.core.calendar import Calendar
from epivane.core.cases import Cases, StrayDate
from epivane.core.errors import EpivaneError
from epivane.options.declaring import as_tuple
from epivane.options.reading import ReaderOptions
from epivane.reading.columns.roles import Roles, is_reserved
from epivane.reading.log import ReadLog
from epivane.reading.periods.timeline import Timeline
from epivane.reading.values.complete import Values


def assemble_cases(
    values: Values,
    keys: pl.DataFrame,
    name: str,
    roles: Roles,
    timeline: Timeline,
    options: ReaderOptions,
    log: ReadLog,
) -> Cases:
    renamed = {old: f"{old}_" for old in keys.columns if is_reserved(old)}
    log.warnings.extend(f"The key {old!r} is called {new!r} in results." for old, new in renamed.items())
    keys, calendar = keys.rename(renamed), timeline.calendar
    named = keys.rows() if keys.width else [()]

    def tidy(rows: pl.DataFrame) -> pl.DataFrame:
        return _name_rows(_add_failed(rows, log), keys, roles, calendar, options)

    cases = Cases(
        tidy(values.latest),
        tuple(keys.columns),
        calendar,
        name or "cases",
        tuple(dict.fromkeys(as_tuple(options.get("covariate")))),
        tuple(dict.fromkeys(log.facts)),
        tuple(dict.fromkeys(log.warnings)),
        {named[series]: measure for series, measure in values.measures.items()},
        {named[series]: cause for series, cause in sorted(log.failures.items())},
        tuple(StrayDate(named[one], timeline.own.date_of(step), int(n)) for one, step, n in values.strays),
        values.incomplete,
        None if values.versions is None else tidy(values.versions),
        continuous=roles.continuous and values.versions is not None,
    )
    if values.today is None:
        return cases
    known = cases.known_on(values.today)
    if known.frame["value"].count() == 0:
        raise EpivaneError(f"No {calendar.unit} with a value had ended by {values.today}. Give a later `--today`.")
    return known


def _add_failed(rows: pl.DataFrame, log: ReadLog) -> pl.DataFrame:
    """A series that cannot be read keeps one empty row, so that it can fail by name."""
    if not log.failures:
        return rows
    first = rows.select(pl.col("^(step|as_of)$").min())
    empty = pl.DataFrame({"series": list(log.failures)}, {"series": rows["series"].dtype}).join(first, how="cross")
    return pl.concat([rows, empty], how="diagonal").sort("series", maintain_order=True)


def _name_rows(
    rows: pl.DataFrame, keys: pl.DataFrame, roles: Roles, calendar: Calendar, options: ReaderOptions
) -> pl.DataFrame:
    steps = rows["step"].to_numpy()
    days = calendar.dates(np.arange(steps.min(), steps.max() + 1)).astype(np.int32)
    frame = pl.DataFrame(
        [
            *(keys[rows["series"]] if keys.width else []),
            pl.Series("date", days.take(steps - steps.min())).cast(pl.Date),
            rows["value"],
            *(rows[f"extra{index}"].alias(name) for index, name in enumerate(roles.extras)),
            *([rows["as_of"]] if "as_of" in rows.columns else []),
        ]
    )
    if isinstance(population := options.get("population"), float | int):
        return frame.with_columns(population=pl.lit(population, pl.Float64))
    if "population" in frame.columns:
        return frame.with_columns(population=pl.when(pl.col("population") > 0).then("population"))
    return frame
