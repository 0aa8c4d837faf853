"""The last step: numbered series and steps become keys and dates."""

import numpy as np
import polars as pl

from epivane.core.calendar import Calendar
from epivane.core.cases import Cases, StrayDate
from epivane.core.errors import EpivaneError
from epivane.options.declaring import as_tuple
from epivane.reading.columns.roles import Roles, is_reserved
from epivane.reading.state import Reading


def assemble_cases(
    latest: pl.DataFrame, versions: pl.DataFrame | None, name: str, roles: Roles, calendar: Calendar, reading: Reading
) -> Cases:
    for old in filter(is_reserved, reading.keys.columns):
        reading.keys = reading.keys.rename({old: f"{old}_"})
        reading.warn(f"The key {old!r} is called {old + '_'!r} in results.")
    keys: list[tuple[str, ...]] = reading.keys.rows() or [()]
    cases = Cases(
        frame=_name_rows(latest, roles, calendar, reading),
        by=tuple(reading.keys.columns),
        calendar=calendar,
        value_name=name,
        covariates=tuple(dict.fromkeys(as_tuple(reading.options.get("covariate")))),
        facts=tuple(dict.fromkeys(reading.facts)),
        warnings=tuple(dict.fromkeys(reading.warnings)),
        measures={keys[series]: measure for series, measure in reading.measures.items()},
        failures={keys[series]: cause for series, cause in sorted(reading.failures.items())},
        stray_dates=tuple(StrayDate(keys[series], day, count) for series, day, count in reading.strays),
        incomplete=reading.incomplete,
        versions=None if versions is None else _name_rows(versions, roles, calendar, reading),
        continuous=roles.continuous and versions is not None,
    )
    if reading.today and (cases := cases.known_on(reading.today)).frame["value"].count() == 0:
        summed = reading.options.get("frequency") not in (None, "daily")
        remedy = "Leave out `--frequency` to keep days in `epivane nowcast`, or give" if summed else "Give"
        raise EpivaneError(f"No {calendar.unit} with a value had ended by {reading.today}. {remedy} a later `--today`.")
    return cases


def _name_rows(rows: pl.DataFrame, roles: Roles, calendar: Calendar, reading: Reading) -> pl.DataFrame:
    if reading.failures:  # each keeps one empty row, so that it can fail by name
        failed = pl.DataFrame({"series": list(reading.failures)}, {"series": rows["series"].dtype})
        empty = failed.join(rows.select(pl.col("^(step|as_of)$").min()), how="cross")
        rows = pl.concat([rows, empty], how="diagonal").sort("series", maintain_order=True)
    steps = rows["step"].to_numpy()
    days = calendar.dates(np.arange(steps.min(), steps.max() + 1)).astype(np.int32)
    keys = reading.keys[rows["series"]].get_columns() if reading.keys.width else []
    extras = (rows[f"extra{index}"].alias(name) for index, name in enumerate(roles.extras))
    dates = pl.Series("date", days.take(steps - steps.min())).cast(pl.Date)
    frame = pl.DataFrame([*keys, dates, rows["value"], *extras, *rows.select("^as_of$")])
    if isinstance(population := reading.options.get("population"), float | int):
        return frame.with_columns(population=pl.lit(population, pl.Float64))
    return frame.with_columns(pl.when(pl.col("population") > 0).then("population")) if population else frame
