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

    by: Annotated[Names, Option("A column that names the series.", "COL")]
    total: Annotated[
        Names, Option("The series add up over this key column. Their total is found, or added as Total.", "COL[=KEY]")
    ]
    date: Annotated[str | None, Option("The column of periods, where the file leaves doubt.", "COL")]
    value: Annotated[str | None, Option("The column of cases, where the file leaves doubt.", "COL")]
    where: Annotated[Where, Option("Keep these rows: any value of one column, and all the columns.", "COL=VALUE")]
    measure: Annotated[Measures | None, Option("What the numbers are, where the file leaves doubt.")]
    missing: Annotated[Names, Option("Another mark for a missing value.", "CODE")]
    as_is: Annotated[bool | None, Option("Believe every value: set nothing aside.")]
    until: Annotated[str | datetime.date | None, Option("Use nothing after this day, week, month or year.", "DATE")]
    blanks: Annotated[Blanks | None, Option("What an empty cell means.")]
    weeks: Annotated[Weeks | None, Option("Whose week numbers these are.")]
    dates: Annotated[Dates | None, Option("How to read 03/04/20.")]
    decimal: Annotated[Decimal | None, Option("The decimal mark, as in 1.234.")]
    frequency: Annotated[Frequencies | None, Option("Sum shorter periods, or count a line list, to this.")]
    year: Annotated[int | None, Option("The year, if the file has only months or weeks.", "YYYY")]
    encoding: Annotated[str | None, Option("Such as gb18030 or cp1252. The default is UTF-8.", "NAME")]
    sheet: Annotated[str | None, Option("The sheet of a workbook. The default is every sheet.", "NAME")]
    population: Annotated[str | float | None, Option("A column or a number. It adds rates per 100,000.", "COL|N")]


class CovariateOptions(TypedDict, total=False):
    """Outside inputs"""

    covariate: Annotated[
        Names, Option("An outside input, for models that take one. Its future is in rows with no count.", "COL")
    ]


class VersionOptions(TypedDict, total=False):
    """Revised data"""

    as_of: Annotated[str | None, Option("The column of the dates on which versions were published.", "COL")]
    reported: Annotated[str | None, Option("The column of the days on which cases were reported.", "COL")]
    today: Annotated[str | datetime.date | None, Option("The day of the extract. Later reports are not used.", "DATE")]
    max_delay: Annotated[int | None, Option("A value is final this long after its period's last day.", "DAYS")]


class ReaderOptions(ReadingOptions, CovariateOptions, VersionOptions, total=False):
    """All that the reader takes."""
