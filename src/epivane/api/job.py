"""What every command works with: its options, the cases as read, and the models' runs on them."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import polars as pl

from epivane.api.notes import Notifier, group_causes
from epivane.checking.findings import describe_findings
from epivane.core.calendar import Calendar
from epivane.core.cases import Cases
from epivane.core.countries import country_code
from epivane.core.errors import EpivaneError, require_between
from epivane.core.model import Model
from epivane.core.panel import Key, Panel
from epivane.core.process import one_blas_thread
from epivane.core.run import Run
from epivane.figures.page import Page
from epivane.options.declaring import as_tuple
from epivane.options.reading import ReaderOptions
from epivane.options.shared import FigureOptions
from epivane.pipeline.forecasting import FittedModel, PanelForecast
from epivane.pipeline.paths import Sampler
from epivane.pipeline.totals import describe_loose
from epivane.pipeline.training import Exclusions, TrainingSet
from epivane.reading.files.sources import list_sources
from epivane.reading.groups import add_totals
from epivane.reading.periods.bounds import period_of
from epivane.reading.read import read_cases
from epivane.registry.choose import choose_models
from epivane.writing.files import FIGURE_SUFFIXES, TABLE_SUFFIXES, check_destination
from epivane.writing.frames import label_rows, label_with_rates

_INCOMPLETE_YEARS = 3  # at most, of yearly data; of other data, one year


class Job(Notifier):
    """Output paths are refused at once. The source is read on first use, so that a mistyped model is refused first."""

    def __init__(
        self,
        source: object,
        options: Mapping[str, Any],
        *other_inputs: object,
        formats: Collection[str] = TABLE_SUFFIXES,
        lists_by_day: bool = False,  # whether a line list needs no `--frequency`
        finds_totals: bool = False,  # whether the file's own totals add up without `--total`
    ) -> None:
        super().__init__(options.get("on_note"))
        self.source, self.options, self.inputs = source, options, (*list_sources(source), *other_inputs)
        self._lists_by_day, self._finds_totals = lists_by_day, finds_totals
        for name, suffixes in (("output", formats), ("plot", FIGURE_SUFFIXES)):
            if name in options:
                self.check_output(options[name], suffixes)
        if "plot" not in options and (unused := sorted(options.keys() & FigureOptions.__annotations__)):
            raise EpivaneError(f"`--{unused[0].replace('_', '-')}` is for what `--plot` draws. Add `--plot FILE.png`.")
        Page.of(options)  # refuses a bad width before any work is done

    def check_output(self, path: Path, suffixes: Collection[str]) -> None:
        sources = self.source if isinstance(self.source, tuple) else (self.source,)
        check_destination(path, suffixes, *self.inputs, *sources)

    @cached_property
    def cases(self) -> Cases:
        country = country_code(self.options["country"]) if "country" in self.options else None
        cases = read_cases(self.source, cast(ReaderOptions, self.options), self._lists_by_day)
        if "max_delay" in self.options and cases.versions is None:
            raise EpivaneError(
                "`--max-delay` needs versions or report dates. Name them with `--as-of` or `--reported`."
            )
        if (asked := as_tuple(self.options.get("total"))) or self._finds_totals:
            cases = add_totals(cases, asked or None)
        self.warn(*cases.warnings)
        return replace(cases, calendar=replace(cases.calendar, country=country))

    @property
    def panel(self) -> Panel:
        return self.training.panel

    @cached_property
    def exclusions(self) -> Exclusions:
        calendar, incomplete = self.cases.calendar, self.options.get("incomplete", self.cases.incomplete)
        require_between("`--incomplete`", incomplete, 0, max(calendar.season, _INCOMPLETE_YEARS))
        ignored = tuple(_parse_span(text, calendar) for text in as_tuple(self.options.get("ignore")))
        nowcasts = self.cases.versions is not None and "incomplete" not in self.options
        as_is, max_delay = self.options.get("as_is", False), self.options.get("max_delay")
        known = self.options.get("known_covariates", False)
        return Exclusions(ignored, 0 if nowcasts else incomplete, as_is, nowcasts, max_delay, known)

    @cached_property
    def training(self) -> TrainingSet:
        training = TrainingSet.prepare(self.cases, self.exclusions)
        self.warn(*describe_findings(training.checked.findings, training.panel))
        self.warn(*training.notes, *describe_loose(training))
        return training

    @property
    def horizon(self) -> int:
        return self.options.get("horizon", self.cases.calendar.frequency.default_horizon)

    def models(self, given: object) -> dict[str, Model]:
        """By their names in tables."""
        transform = self.options.get("transform")
        models = choose_models(given, transform)
        names, able = " or ".join(models), [model.capabilities for model in models.values()]
        if transform not in (None, "auto") and not any(one.transform for one in able):
            self.warn(f"`--transform` has no effect on {names}, which chooses its own scale.")
        if self.options.get("covariate") and not any(one.covariates for one in able):
            raise EpivaneError(
                f"`--covariate` is not used by {names}. Choose `--model auto`, `--model sarima` or `--model narx`."
            )
        return models

    def model(self, given: object) -> Model:
        model, *others = self.models(given).values()
        if others:
            raise EpivaneError("Give one model. To combine several, write `--model ensemble(sarima,ets)`.")
        return model

    @contextmanager
    def running(self) -> Iterator[Run]:
        with ExitStack() as stack:
            client = None
            if "scheduler" in self.options:
                from epivane.core.cluster import connect

                client = stack.enter_context(connect(self.options["scheduler"]))
            stack.enter_context(one_blas_thread())
            given = {name: self.options[name] for name in ("seed", "jobs", "progress") if name in self.options}
            yield Run(client=client, **given)

    def fit(self, model: Model, horizon: int) -> FittedModel:
        training = self.training
        with self.running() as run:
            return FittedModel.of(training, model, horizon, run)

    def forecast(self, model: FittedModel, horizon: int, excused: Collection[int] = ()) -> PanelForecast:
        """Series that fail are reported, but for those at the `excused` positions."""
        with self.running() as run:
            made = model.forecast(horizon, run)
        self.warn(*made.forecast.notes)
        self.report_failures({position: cause for position, cause in made.failures.items() if position not in excused})
        return made

    def sampler(self, forecast: PanelForecast) -> Sampler:
        return Sampler(forecast, self.options.get("seed", 0))

    def label_rows(self, rows: pl.DataFrame, rates_of: Sequence[str] | None = None) -> pl.DataFrame:
        if rates_of is None:
            return label_rows(rows, self.panel)
        return label_with_rates(rows, self.panel, self.cases, rates_of)

    def list_causes(self, by_position: Iterable[tuple[int, str]]) -> str:
        return group_causes({self.panel.series[position].key: cause for position, cause in sorted(by_position)})

    def explain(self, failures: Mapping[int, str]) -> dict[Key, str]:
        """Causes by key. A series that could not be read fails for being empty, but the reader knows its real cause."""
        causes = {self.panel.series[position].key: cause for position, cause in sorted(failures.items())}
        return {key: self.cases.failures.get(key, cause) for key, cause in causes.items()}

    def report_failures(
        self, failures: Mapping[int, str], doing: str = "forecast", others_succeeded: bool = False
    ) -> None:
        """Name each failed series with its cause: a note if others succeeded, and an error if none did."""
        causes = self.explain(failures)
        if others_succeeded or len(causes) < len(self.panel):
            self.note_failures(causes, f"Could not {doing} {len(causes):,} of {len(self.panel):,} series:")
        elif len(self.panel) == 1:
            raise EpivaneError(f"Could not {doing} {group_causes(causes).strip()}")
        else:
            raise EpivaneError(f"Could not {doing} any series:{group_causes(causes, len(causes))}")


def _parse_span(text: str, calendar: Calendar) -> tuple[int, int]:
    start, dots, end = text.partition("..")
    remedy = "Write FROM..TO, as in 2020-02..2022-12, 2020..2022 or 2020-W10..2021-W20."
    try:
        first, _ = period_of(start, calendar, "`--ignore`")
        _, last = period_of(end if dots else start, calendar, "`--ignore`")
    except EpivaneError as error:
        raise EpivaneError(f"`--ignore {text or repr(text)}` is not a span of periods. {remedy}") from error
    if first > last:
        raise EpivaneError(f"`--ignore {text}` ends before it begins. {remedy}")
    return first, last
