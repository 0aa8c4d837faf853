"""Each command's arguments and options."""

import datetime
import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, TypedDict, get_args

from epivane.options.declaring import FilePath, Names, Option, Parameter
from epivane.options.reading import CovariateOptions, ReadingOptions, VersionOptions
from epivane.options.shared import (
    Country,
    Data,
    FigureOptions,
    HistoryOptions,
    Horizon,
    Incomplete,
    LookOptions,
    ModelChoice,
    ModelOptions,
    Models,
    NoteOptions,
    OneModel,
    OneSource,
    Origins,
    OutputOptions,
    Residuals,
    RunOptions,
    SeriesNames,
    TableOptions,
    Threshold,
    Window,
)

Tasks = Annotated[FilePath | None, Option("The hub's tasks.json: its levels, horizons, locations and rules.", "PATH")]
ReferenceDate = Annotated[str | datetime.date | None, Option("The round's date; horizons count from it.", "DATE")]
Definitions = Annotated[FilePath | None, Option("A TOML file of targets that a hub defines only in prose.", "PATH")]


class HubOptions(TypedDict, total=False):
    """Forecast hubs"""

    format: Annotated[Literal["table", "hubverse"] | None, Option("hubverse gives a submission to a forecast hub.")]
    target: Annotated[str | None, Option('The hub\'s name for these cases, such as "wk inc flu hosp".', "NAME")]
    reference_date: ReferenceDate
    tasks: Tasks
    samples: Annotated[int | None, Option("Add N sample paths for each location.", "N")]
    location: Annotated[str | None, Option("The location of a file that holds one series.", "CODE")]


class AnalysisOptions(ReadingOptions, VersionOptions, HistoryOptions, RunOptions, total=False):
    """Of every command that works on the cases."""


class ModellingOptions(AnalysisOptions, ModelOptions, CovariateOptions, total=False):
    """Of every command that runs a model."""


class ReadOptions(ReadingOptions, VersionOptions, CovariateOptions, NoteOptions, OutputOptions, total=False):
    incomplete: Incomplete


class CheckOptions(ReadingOptions, VersionOptions, HistoryOptions, NoteOptions, OutputOptions, total=False):
    pass


class NowcastOptions(ReadingOptions, VersionOptions, RunOptions, OutputOptions, FigureOptions, total=False):
    window: Window
    country: Country


class ForecastOptions(ModellingOptions, HubOptions, OutputOptions, FigureOptions, total=False):
    horizon: Horizon


class SubmitOptions(HistoryOptions, ModelOptions, RunOptions, OutputOptions, total=False):
    reference_date: ReferenceDate
    model_id: Annotated[str | None, Option("Write the file under the hub's model-output, by this name.", "TEAM-MODEL")]
    target: Annotated[Names, Option("Only this target. The default is all that the hub has data for.", "NAME")]
    samples: Annotated[int | None, Option("Paths for each series; 0 gives none. The default is about 100.", "N")]
    covariate: Annotated[Names, Option("Another target that may lead. By default, auto tries them all.", "NAME")]
    today: Annotated[str | datetime.date | None, Option("Use what was known then, and not at the deadline.", "DATE")]
    tasks: Tasks
    definitions: Definitions


class PathsOptions(ModellingOptions, OutputOptions, total=False):
    horizon: Horizon
    count: Annotated[int | None, Option("The number of paths for each series. The default is 1,000.", "N")]


class PlotOptions(ModellingOptions, LookOptions, total=False):
    horizon: Horizon
    series: SeriesNames
    path: Annotated[FilePath | None, Option("Also save the chart in this .png, .tiff, .svg or .pdf file.", "PATH")]


class FitOptions(ModellingOptions, TableOptions, FigureOptions, total=False):
    horizon: Horizon
    residuals: Residuals


class BacktestOptions(ModellingOptions, TableOptions, FigureOptions, total=False):
    horizon: Horizon
    test: Annotated[int | None, Option("Hold out the last N periods. `--horizon` then projects past the data.", "N")]
    residuals: Residuals
    origins: Origins
    step: Annotated[int | None, Option("The periods between origins, such as 4 weeks or 5 months.", "N")]
    known_covariates: Annotated[bool | None, Option("Treat covariates after each origin as known.")]
    nowcast: Annotated[bool | None, Option("Score nowcasts, beside the uncorrected count, in place of forecasts.")]
    window: Window


class ImpactOptions(ModellingOptions, TableOptions, FigureOptions, total=False):
    start: Annotated[str | datetime.date, Option("The first period that may be affected.", "PERIOD")]
    end: Annotated[str | datetime.date | None, Option("The last period to count. The default is the latest.", "PERIOD")]
    control: Annotated[Names, Option("A series that was not affected, or a key that such series share.", "NAME")]
    placebos: Annotated[int | None, Option("How many earlier dates test the model. The default is 8 or 13.", "N")]


class ScoreOptions(AnalysisOptions, TableOptions, total=False):
    per: Annotated[
        Literal["series", "horizon", "model", "forecast"] | None,
        Option("What to give a row for. The default is each series."),
    ]
    target: Annotated[str | None, Option("One of the targets of a hubverse file.", "NAME")]
    baseline: Annotated[str | None, Option("The model whose pairwise relative skill is 1.", "MODEL")]
    definitions: Definitions


class DescribeOptions(AnalysisOptions, TableOptions, FigureOptions, total=False):
    tables: Annotated[Names, Option("Make only these tables.", python_only=True)]
    years: Annotated[Names, Option("Years that get their own annual change, such as 2011..2017.", "FROM..TO")]
    compare: Annotated[str | None, Option("Test the groups of this column, such as sex, against each other.", "COL")]
    transform: Annotated[str | None, Option("The scale of STL, ADF, ACF and ARCH-LM. The default is none.", "NAME")]
    hp_lambda: Annotated[float | None, Option("Hodrick-Prescott smoothing. The default for months is 14,400.", "X")]
    stl_seasonal: Annotated[int | None, Option("STL's seasonal window, in cycles; odd. The default is 7.", "N")]
    stl_trend: Annotated[int | None, Option("STL's trend window, in periods; odd.", "N")]
    stl_robust: Annotated[bool | None, Option("Keep outbreaks out of STL's season.")]


class TrendOptions(AnalysisOptions, OutputOptions, FigureOptions, total=False):
    generation_time: Annotated[
        float | None, Option("The mean time from one infection to the next. It adds Rt.", "DAYS")
    ]
    generation_sd: Annotated[
        float | None, Option("That time's standard deviation. The default is half the mean.", "DAYS")
    ]
    country: Country


class ReportOptions(ModellingOptions, total=False):
    output: Annotated[
        FilePath | None,
        Option("The .html or .xlsx file. For cases.xlsx the default is cases-report.html.", "PATH", "-o"),
    ]
    title: Annotated[str | None, Option("The heading. The default is the file's name.", "TEXT")]
    horizon: Horizon
    origins: Origins
    threshold: Threshold
    previous: Annotated[OneSource | None, Option("An earlier forecast or report, to say what has changed.", "FILE")]
    map: Annotated[FilePath | None, Option("A GeoJSON file of the regions, to draw them.", "FILE")]


class AlertOptions(ModellingOptions, OutputOptions, total=False):
    last: Annotated[int | None, Option("Check the last N periods. The default is 7 days, 4 weeks or 3 months.", "N")]
    method: Annotated[
        Literal["auto", "farrington", "forecast"] | None, Option("How thresholds are set. The default is auto.")
    ]
    alpha: Annotated[
        float | None, Option("The sensitivity: a higher one raises more alerts. The default is 0.01.", "P")
    ]
    baseline_years: Annotated[int | None, Option("The years that Farrington's method uses. The default is 4.", "N")]
    model: Annotated[ModelChoice | None, Option("The model for `--method forecast`. The default is auto.", "SPEC")]


class ThresholdsOptions(ModellingOptions, TableOptions, total=False):
    threshold: Threshold
    season_start: Annotated[
        int | None, Option("The month, from 1 to 12, that begins a season. The default is the quietest.", "MONTH")
    ]
    season_weeks: Annotated[str | None, Option("Use only these weeks of each season, such as 40..20.", "FROM..TO")]
    horizon: Horizon


class AppOptions(TypedDict, total=False):
    port: Annotated[int | None, Option("The port on this computer. The default is any that is free.", "N")]
    no_browser: Annotated[bool | None, Option("Only print the address.")]


Forecasts = Annotated[
    OneSource,
    Option(
        "A table of forecasts or nowcasts, a hubverse file, or a folder of hubverse files.", "FORECASTS", argument=True
    ),
]
SubmissionFile = Annotated[FilePath, Option("A hubverse file, or a folder of them.", "SUBMISSION", argument=True)]

_GROUPS = (
    *(ReadingOptions, VersionOptions, HistoryOptions, ModelOptions, CovariateOptions),
    *(RunOptions, TableOptions, FigureOptions, HubOptions),
)


@dataclass(frozen=True)
class Command:
    summary: str
    arguments: Mapping[str, Any]  # those that Python takes by position
    options: type = object  # a TypedDict, if it has any
    python_only: bool = False

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        """The arguments, the command's own options, and then the shared ones by group."""
        declared = {**self.arguments, **inspect.get_annotations(self.options)}
        groups = {
            name: group.__doc__ or ""
            for group in _GROUPS
            for name, kind in group.__annotations__.items()
            if declared.get(name) == kind
        }
        order = [*(name for name in declared if name not in groups), *groups]
        return {name: Parameter(name, groups.get(name, ""), *get_args(declared[name])) for name in order}


_MODEL, _MODELS = {"data": Data, "model": OneModel}, {"data": Data, "model": Models}
COMMANDS = {
    "app": Command("Make a briefing in the browser, with no more commands.", {}, AppOptions),
    "read": Command("Show how a file is read, and write it as a tidy table.", {"data": Data}, ReadOptions),
    "check": Command("List the values that cannot be true, or are doubtful.", {"data": Data}, CheckOptions),
    "nowcast": Command("Estimate the periods that are still being reported.", {"data": Data}, NowcastOptions),
    "forecast": Command("Forecast every series: the mean and 23 quantiles.", _MODEL, ForecastOptions),
    "fit": Command("Show a fitted model: orders, coefficients, criteria and residual tests.", _MODEL, FitOptions),
    "backtest": Command("Test how models would have done in the past.", _MODELS, BacktestOptions),
    "score": Command(
        "Score earlier forecasts or nowcasts on the data that has come in since.",
        {"forecasts": Forecasts, "data": Data},
        ScoreOptions,
    ),
    "impact": Command("Compare observed with expected cases from a date on: cases averted.", _MODEL, ImpactOptions),
    "describe": Command("Describe each series: trend, season and stationarity.", {"data": Data}, DescribeOptions),
    "trend": Command("Say whether each series is growing now, and how fast.", {"data": Data}, TrendOptions),
    "report": Command("Write the briefing, as one HTML file or a workbook.", _MODELS, ReportOptions),
    "alert": Command("Flag periods with more cases than expected.", {"data": Data}, AlertOptions),
    "thresholds": Command("Give seasonal thresholds, and the chance of passing them.", _MODEL, ThresholdsOptions),
    "submit": Command(
        "Forecast every target of a hub's round, from a clone of the hub.",
        {"hub": Annotated[FilePath, Option("A clone of a hubverse hub.", "HUB", argument=True)], "model": OneModel},
        SubmitOptions,
    ),
    "validate": Command("Check a submission against a forecast hub's rules.", {"file": SubmissionFile, "tasks": Tasks}),
    "models": Command("List the models and their settings.", {}, OutputOptions),
    "paths": Command("Draw equally likely futures of each series.", _MODEL, PathsOptions, python_only=True),
    "plot": Command("Draw each series' forecast as a fan chart.", _MODEL, PlotOptions, python_only=True),
}
