"""What a user can say about a table, where it leaves doubt."""

import datetime
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal, TypedDict

from epivane.options.declaring import Names, Option

Blanks = Literal["missing", "zero"]
Weeks = Literal["iso", "mmwr"]
Dates = Literal["day-first", "month-first", "year-first"]
Decimal = Literal["point", "comma"]
Frequencies = Literal["daily", "weekly", "monthly", "quarterly", "yearly"]
Measures = Literal["cases", "cumulative", "occupancy", "rate", "percent"]
Where = str | Sequence[str] | Mapping[str, object] | None


class ReadingOptions(TypedDict, total=False):
    """Reading the file"""

    by: Annotated[Names, Option("A column that names the series, such as region.", "COL")]
    total: Annotated[
        Names, Option("Make the series add up over this column. A missing total is added, named Total.", "COL[=KEY]")
    ]
    date: Annotated[str | None, Option("The column of dates, if several could be meant.", "COL")]
    value: Annotated[str | None, Option("The column of cases, if several could be meant.", "COL")]
    where: Annotated[Where, Option("Keep only such rows. A row must match in each column named.", "COL=VALUE")]
    measure: Annotated[Measures | None, Option("What the numbers are, if the file does not say.")]
    missing: Annotated[Names, Option("A code that stands for a missing value in this file.", "CODE")]
    as_is: Annotated[bool | None, Option("Use every value, even those that look like errors.")]
    until: Annotated[str | datetime.date | None, Option("Use nothing after this day, week, month or year.", "DATE")]
    blanks: Annotated[Blanks | None, Option("What an empty cell means.")]
    weeks: Annotated[Weeks | None, Option("Whether weeks begin on Monday (iso) or on Sunday (mmwr).")]
    dates: Annotated[Dates | None, Option("The order of the parts in a date such as 03/04/20.")]
    decimal: Annotated[Decimal | None, Option("The decimal mark, as in 1.234.")]
    frequency: Annotated[Frequencies | None, Option("Sum the data, or count a line list, by these periods.")]
    year: Annotated[int | None, Option("The year, if the file has only months or weeks.", "YYYY")]
    encoding: Annotated[str | None, Option("A CSV file's encoding, such as gb18030. The default is UTF-8.", "NAME")]
    sheet: Annotated[str | None, Option("The sheet of a workbook. The default is every sheet.", "NAME")]
    population: Annotated[str | float | None, Option("Add rates per 100,000 of this population.", "COL|N")]


class CovariateOptions(TypedDict, total=False):
    """Outside inputs"""

    covariate: Annotated[Names, Option("A column that may help to forecast the cases, such as rainfall.", "COL")]


class VersionOptions(TypedDict, total=False):
    """Revised data"""

    as_of: Annotated[str | None, Option("The column of the dates on which versions were published.", "COL")]
    reported: Annotated[str | None, Option("The column of the days on which cases were reported.", "COL")]
    today: Annotated[str | datetime.date | None, Option("The day of the extract. Later reports are not used.", "DATE")]
    max_delay: Annotated[int | None, Option("A value is final this long after its period's last day.", "DAYS")]


class ReaderOptions(ReadingOptions, CovariateOptions, VersionOptions, total=False):
    """All that the reader takes."""
