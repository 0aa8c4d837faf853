"""What every command starts from: the cases as read, their panel, and what to keep from models."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from epivane.api.options import Frame, Source, read_options, several
from epivane.core.calendar import Calendar
from epivane.core.cases import Cases, to_panel
from epivane.core.countries import country_code
from epivane.core.errors import EpivaneError, SeriesFailedWarning, list_briefly, require_between, warn
from epivane.core.model import Model
from epivane.core.panel import Panel
from epivane.pipeline.forecasting import Exclusions
from epivane.reading.read import period_of, read_cases
from epivane.registry.choose import choose_models
from epivane.writing.frames import labelled, like


@dataclass(frozen=True, eq=False)
class Job:
    source: Source
    options: Mapping[str, Any]
    cases: Cases
    panel: Panel
    exclusions: Exclusions

    @classmethod
    def open(cls, source: Source, options: Mapping[str, Any], as_of: str | None = None) -> "Job":
        """Read the source, and pass on the reader's warnings."""
        country = None if options.get("country") is None else country_code(options["country"])
        cases = read_cases(source, read_options(options, as_of))
        cases = replace(cases, calendar=replace(cases.calendar, country=country))
        exclusions = _exclusions(options, cases.calendar)
        for message in cases.warnings:
            warn(message)
        return cls(source, options, cases, to_panel(cases), exclusions)

    def horizon(self, asked: int | None) -> int:
        return self.panel.calendar.frequency.default_horizon if asked is None else asked

    def labelled(self, rows: pl.DataFrame) -> pl.DataFrame:
        return labelled(rows, self.panel)

    def returned(self, table: pl.DataFrame) -> Frame:
        """The table as the kind of frame that the user gave."""
        return like(self.source, table)

    def causes(self, by_position: Iterable[tuple[int, str]], most: int = 5) -> str:
        """A line for each cause, after the names of its series; `most` limits both the lines and the names."""
        names = defaultdict(list)
        for position, cause in by_position:
            names[cause].append(self.panel.series[position].name)
        return list_briefly([f"\n  {list_briefly(those, most)}: {cause}" for cause, those in names.items()], most, "")

    def report_failures(
        self, failures: Mapping[int, str], doing: str = "forecast", others_succeeded: bool = False
    ) -> None:
        """Name each failed series with its cause: a warning if others succeeded, and an error if none did."""
        if not failures:
            return
        lines = self.causes(sorted(failures.items()), len(failures))
        if others_succeeded or len(failures) < len(self.panel):
            warn(f"Could not {doing} {len(failures):,} of {len(self.panel):,} series:{lines}", SeriesFailedWarning)
        elif len(self.panel) == 1:
            raise EpivaneError(f"Could not {doing} {lines.strip()}")
        else:
            raise EpivaneError(f"Could not {doing} any series:{lines}")


def build_models(specs: object, transform: str | None, options: Mapping[str, Any]) -> dict[str, Model]:
    """Models by their tidied specs. Done before reading, so that a mistyped one is refused at once."""
    models = choose_models(specs, transform)
    names = " or ".join(models)
    if transform not in (None, "auto") and not any(model.capabilities.transform for model in models.values()):
        warn(f"`--transform` has no effect on {names}, which chooses its own scale.")
    if options.get("covariate") and not any(model.capabilities.covariates for model in models.values()):
        raise EpivaneError(f"`--covariate` is not used by {names}. Choose `--model sarima` or `--model narx`.")
    return models


def build_model(spec: object, transform: str | None, options: Mapping[str, Any]) -> Model:
    model, *others = build_models(spec, transform, options).values()
    if others:
        raise EpivaneError('Give one model. To combine several, write "ensemble(sarima,ets)".')
    return model


def _exclusions(options: Mapping[str, Any], calendar: Calendar) -> Exclusions:
    incomplete = options.get("incomplete") or 0
    require_between("`--incomplete`", incomplete, 0, calendar.season)
    return Exclusions(tuple(_span(text, calendar) for text in several(options.get("ignore"))), incomplete)


def _span(text: str, calendar: Calendar) -> tuple[int, int]:
    start, dots, end = str(text).partition("..")
    remedy = "Write FROM..TO, as in 2020-02..2022-12, 2020..2022 or 2020-W10..2021-W20."
    try:
        first, _ = period_of(start, calendar, "`--ignore`")
        _, last = period_of(end if dots else start, calendar, "`--ignore`")
    except EpivaneError as error:
        raise EpivaneError(f"`--ignore {text}` is not a span of periods. {remedy}") from error
    if first > last:
        raise EpivaneError(f"`--ignore {text}` ends before it begins. {remedy}")
    return first, last
