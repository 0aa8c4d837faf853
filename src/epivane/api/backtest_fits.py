"""What a backtest shows beyond its scores: each model's fit before the last origin, and its projection."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import polars as pl

from epivane.api.job import Job
from epivane.core.arrays import Columns
from epivane.core.model import Model
from epivane.diagnostics import comparison
from epivane.diagnostics.attempts import Attempts
from epivane.diagnostics.lag_tests import USUAL_LAGS, arch_lm
from epivane.diagnostics.residuals import fit_tables
from epivane.evaluation.origins import Window
from epivane.evaluation.rolling import Fits
from epivane.evaluation.scores import POINT_MEASURES
from epivane.pipeline.forecasting import FittedModel
from epivane.writing.frames import stack_tables

# The columns that are needed of a fit's tables, so that a table which no model could make is merely empty.
_COLUMNS: dict[str, dict[str, Any]] = {
    "summary": {"spec": pl.String},
    "coefficients": {"term": pl.String, "estimate": pl.Float64},
    "fitted": {"period": pl.Int64, "fitted": pl.Float64},
    "goodness": {"n": pl.Int64, **dict.fromkeys(POINT_MEASURES, pl.Float64)},
    "ljung_box": {"lag": pl.Int64, **dict.fromkeys(["q", "p_value", "adjusted_df", "adjusted_p_value"], pl.Float64)},
    "arch": {"lag": pl.Int64, "lm": pl.Float64, "p_value": pl.Float64},
}


@dataclass(frozen=True, eq=False)
class BacktestFits:
    """Each part is made when it is first asked for, since fitted values can cost more than the backtest did."""

    job: Job
    scores: pl.DataFrame
    models: Mapping[str, Model]
    windows: Sequence[Window]
    kept: Fits  # any other model is fitted again

    @property
    def horizon(self) -> int:
        """Of the projection; 0 for a test span that is given none."""
        return self.job.options.get("horizon", 0) if "test" in self.job.options else self.job.horizon

    def list_tables(self) -> dict[str, Callable[[], pl.DataFrame]]:
        """The makers of a paper's tables."""
        names, label, calendar = list(self.models), self.job.label_rows, self.job.panel.calendar

        def with_rates(rows: pl.DataFrame) -> pl.DataFrame:
            return label(rows, [name for name in rows.columns[2:] if rows[name].dtype.is_float()])

        makers = {
            "errors": lambda: label(self.errors),
            "forecasts": lambda: with_rates(comparison.tabulate_forecasts(self.scores, names)),
            "projection": lambda: with_rates(comparison.tabulate_projection(self.projection, names)),
            "ljung_box": lambda: label(
                comparison.tabulate_ljung_box(self.tables["ljung_box"], USUAL_LAGS[calendar.frequency], names)
            ),
            "arch": lambda: label(comparison.tabulate_arch(self.tables["arch"], self._test_observed(), names)),
            "coefficients": lambda: label(self.tables["coefficients"]),
            "models": lambda: label(self.tables["summary"]),
        }
        return {name: make for name, make in makers.items() if name != "projection" or self.horizon}

    def list_drawn(self) -> dict[str, Callable[[], pl.DataFrame]]:
        """The makers of the rows that figures need."""
        makers = {"fitted": lambda: self.tables["fitted"], "errors": lambda: self.errors}
        return makers | ({"projection": lambda: self.projection} if self.horizon else {})

    @cached_property
    def errors(self) -> pl.DataFrame:
        return comparison.tabulate_errors(self.tables["goodness"], self.scores)

    @cached_property
    def projection(self) -> pl.DataFrame:
        """Each model's forecast past the data, to all of which it is fitted again."""
        job, frames = self.job, []
        for name, model in self.models.items():
            with job.running() as run:
                made = FittedModel.of(job.training, model, self.horizon, run).forecast(self.horizon, run)
            job.warn(*made.forecast.notes)
            if causes := [(at, why) for at, why in made.failures.items() if (at, name) in self._scored]:
                job.warn(f"{name} has no projection for:{job.list_causes(causes)}")
            frames.append(made.rows().with_columns(model=pl.lit(name)))
        return pl.concat(frames)

    @cached_property
    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables of `fit`, with each row's `position` and `model`."""
        made = stack_tables(sorted(self._each_fit(), key=lambda pair: pair[0]))
        frames = {}
        for name, columns in _COLUMNS.items():
            empty = pl.DataFrame(schema={"position": pl.Int64, "model": pl.String, **columns})
            frames[name] = pl.concat([empty, made.get(name, empty)], how="diagonal_relaxed")
        return frames

    @cached_property
    def _scored(self) -> set[tuple[int, str]]:
        return set(self.scores.select("position", "model").unique().rows())

    @cached_property
    def _last_origins(self) -> dict[int, int]:
        return dict(self.scores.group_by("position").agg(pl.max("origin")).sort("position").rows())

    def _each_fit(self) -> Iterator[tuple[int, Mapping[str, Columns]]]:
        job, positions = self.job, {series.key: position for position, series in enumerate(self.job.panel)}
        for window in [one for one in self.windows if one.origin in set(self._last_origins.values())]:
            for name, model in self.models.items():
                with job.running() as run:
                    fitted = self.kept.get((name, window.origin)) or FittedModel.of(
                        window.prepare(job.exclusions), model, job.options.get("test") or job.horizon, run
                    )
                    made = list(fit_tables(fitted, run, job.options.get("residuals") or "scaled"))
                for index, tables in made:
                    position = positions[fitted.training.panel.series[index].key]
                    if self._last_origins.get(position) == window.origin:
                        yield position, _name_rows(name, tables)

    def _test_observed(self) -> pl.DataFrame:
        """ARCH-LM of each series up to its origin."""
        tested = []
        for position, origin in self._last_origins.items():
            series, attempts = self.job.training.checked.believed.series[position].until(origin), Attempts()
            attempts.add("arch", partial(arch_lm, series.values, series.calendar))
            tested.append((position, attempts.tables))
        return stack_tables(tested).get("arch", self.tables["arch"].clear().drop("model"))


def _name_rows(model: str, tables: Mapping[str, Columns]) -> dict[str, Columns]:
    summary = tables["summary"]
    own = {**tables, "summary": {"spec": summary.get("fitted_model", summary["model"])}}
    wanted = {name: own[name] for name in _COLUMNS if name in own}
    return {name: {"model": [model] * len(next(iter(one.values()))), **one} for name, one in wanted.items()}
