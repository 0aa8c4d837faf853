"""The arguments and options that several commands share. A group's docstring is its heading in `--help`."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Protocol, TypedDict, runtime_checkable

from epivane.core.notes import Notify, Progress
from epivane.options.declaring import FilePath, Names, Option


@runtime_checkable
class DataFrame(Protocol):
    """A pandas or polars frame, or a pandas series."""

    def head(self, *args: Any, **kwargs: Any) -> Any: ...


class SupportsFit(Protocol):
    """A regressor, a statsforecast model, or a model that epivane has combined."""

    def fit(self, *args: Any, **kwargs: Any) -> Any: ...


class SupportsForecast(Protocol):
    """An `epivane.Forecaster`."""

    def forecast(self, *args: Any, **kwargs: Any) -> Any: ...


@runtime_checkable
class DaskClient(Protocol):
    def wait_for_workers(self, *args: Any, **kwargs: Any) -> Any: ...


OneSource = FilePath | DataFrame
Source = OneSource | Sequence[OneSource]
ModelLike = str | SupportsFit | SupportsForecast
# Type checkers take a dict or a list that mixes specs and objects as one of `object`.
ModelChoice = ModelLike | Mapping[str, object]
ModelChoices = ModelChoice | Sequence[object]

_FILE = "CSV, Excel, Parquet or zip files, or a folder; - for standard input; or an example, such as example:rotaBB."
Data = Annotated[Source, Option(f"{_FILE} From Python, also pandas or polars frames.", "FILE", argument=True)]
_OBJECTS = "NAME=SPEC gives it a name. From Python, also an object, or a dict from names to specs or objects."
OneModel = Annotated[ModelChoice, Option(f"One of `epivane models`; the default is auto. {_OBJECTS}", "SPEC")]
Models = Annotated[ModelChoices, Option(f"Any of `epivane models`; the default is auto. {_OBJECTS}", "SPEC")]
Horizon = Annotated[
    int | None,
    Option("How many periods to forecast. The default is 14 days, 8 weeks, 12 months, 8 quarters or 5 years.", "H"),
]
Origins = Annotated[
    int | None, Option("How many past dates to test. The default is 13 for days or weeks, else 8.", "K")
]
Threshold = Annotated[
    float | Sequence[float] | None, Option("Give the chance of passing this value, in the file's units.", "X")
]
Incomplete = Annotated[
    int | None, Option("The last N periods are not yet fully reported. This turns off the nowcast.", "N")
]
Window = Annotated[int | None, Option("Nowcast the sum of the N periods that end at each date. The default is 1.", "N")]
Country = Annotated[str | None, Option("Allow for the holidays of this place, such as CN or DE-BY.", "CODE")]
Residuals = Annotated[
    Literal["scaled", "unscaled", "data"] | None,
    Option("The errors to test: scaled to one variance, as in R (the default); as in SPSS; or in the data's unit."),
]
SeriesNames = Annotated[Names, Option("Draw only this series.", "NAME")]
Output = Annotated[
    FilePath | None,
    Option(
        "Write a .csv, .parquet or .xlsx file. A workbook gets all tables; the others get the main one.", "PATH", "-o"
    ),
]


class HistoryOptions(TypedDict, total=False):
    """The history"""

    ignore: Annotated[Names, Option("Treat an unusual span, such as 2020-02..2022-12, as unknown.", "FROM..TO")]
    incomplete: Incomplete


class ModelOptions(TypedDict, total=False):
    """Modelling"""

    transform: Annotated[
        str | None, Option("A single model's scale: auto, none, log, sqrt, fourth-root, box-cox or its lambda.", "NAME")
    ]
    country: Country


class NoteOptions(TypedDict, total=False):
    """Running"""

    on_note: Annotated[
        Notify | None, Option("Called with each `Note` as it arises. No warning is then issued.", python_only=True)
    ]


class RunOptions(NoteOptions, total=False):
    """Running"""

    seed: Annotated[int | None, Option("The same input and seed give the same output. The default is 0.", "N")]
    jobs: Annotated[int | None, Option("The cores to use. The default is all. It changes no result.", "N")]
    scheduler: Annotated[str | DaskClient | None, Option("Run on the Dask cluster at this address.", "ADDRESS")]
    progress: Annotated[
        Progress | None,
        Option(
            "A function of (description, total). Its context manager yields a function that gets each amount done.",
            python_only=True,
        ),
    ]


class OutputOptions(TypedDict, total=False):
    """Output"""

    output: Output


class TableOptions(OutputOptions, total=False):
    """Output"""

    table: Annotated[str | None, Option("Give this table alone, in place of the main one.", "NAME")]


class _DrawnOptions(TypedDict, total=False):
    plot: Annotated[FilePath | None, Option("Draw the figures in a .png, .tiff, .svg or .pdf file.", "PATH")]
    figure: Annotated[Names, Option("Draw this figure, or all.", "NAME")]
    series: SeriesNames


class LookOptions(TypedDict, total=False):
    width: Annotated[str | float | None, Option("The width, such as 85mm or 7in. The default is 180mm.", "WIDTH")]
    dpi: Annotated[int | None, Option("Dots per inch in a PNG or TIFF. The default is 300.", "N")]
    x_title: Annotated[str | None, Option("The title of the time axis.", "TEXT")]
    y_title: Annotated[str | None, Option("The title of the axis of values.", "TEXT")]


class FigureOptions(_DrawnOptions, LookOptions, total=False):
    """Figures"""
