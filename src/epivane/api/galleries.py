"""Each command's figures."""

from collections.abc import Mapping
from functools import cache

import polars as pl

from epivane.api.job import Job
from epivane.api.options import running
from epivane.api.plot import Figures, Gallery, Plan
from epivane.core.arrays import Columns
from epivane.core.panel import Key
from epivane.figures import backtest as backtest_charts
from epivane.figures.data import data_figures
from epivane.figures.forecast import fan
from epivane.figures.model import fitted, model_figures
from epivane.figures.plot import Figure, Plot
from epivane.pipeline.forecasting import PanelForecast, TrainingSet, outlook
from epivane.summaries.backtest import BacktestSummary, summarise_overall
from epivane.summaries.wording import Wording


def forecast_gallery(job: Job, made: PanelForecast) -> Gallery:
    rows = made.rows()

    def figures(position: int) -> Figures:
        return {"forecast": [fan(job.panel.series[position], rows.filter(position=position), _measure(job, position))]}

    return Gallery(job, _positions(rows), figures, ["forecast"])


def fit_gallery(job: Job, tables: Mapping[str, pl.DataFrame], made: PanelForecast) -> Gallery:
    rows = made.rows()

    def figures(position: int) -> Figures:
        own, ahead, measure = _own(tables, position), rows.filter(position=position), _measure(job, position)
        whole = fitted(own["summary"]["model"][0], job.panel.series[position], own.get("fitted"), ahead, measure)
        return {"fitted": [whole], **model_figures(own, measure)}

    return Gallery(job, _positions(tables["summary"]), figures, ["fitted", "residuals"])


def describe_gallery(job: Job, tables: Mapping[str, pl.DataFrame], scale: str) -> Gallery:
    def figures(position: int) -> Figures:
        rates = Wording(job.panel.calendar, "rate per 100,000", counts=False)
        measure = rates if "population" in job.cases.frame.columns else _measure(job, position)
        return data_figures(_own(tables, position), measure, scale)

    usual = ["trend", "season", "years", "heat-map", "correlations"]
    return Gallery(job, TrainingSet.of(job.panel, job.exclusions).positions.tolist(), figures, usual)


def backtest_gallery(job: Job, scores: pl.DataFrame, plan: Plan) -> Gallery:
    """A backtest keeps no fitted values and makes no projection, so the figure `fitted` fits each model twice more."""

    @cache
    def projection(name: str) -> pl.DataFrame:
        with running(job.options) as run:
            return outlook(plan.models[name], job.panel, plan.horizon, job.exclusions, run).rows()

    fits = cache(lambda name, origin: _one_step(job, plan, name, origin))

    def figures(position: int) -> Figures:
        series, measure = job.panel.series[position], _measure(job, position)
        record = summarise_overall(scores.filter(position=position))
        latest = record.forecasts.filter(pl.col("origin") == pl.max("origin"))
        names = [name for name in plan.models if name in latest["model"]]

        def whole(name: str) -> Plot:
            fit, ahead = fits(name, latest["origin"][0]).get(series.key), projection(name).filter(position=position)
            return fitted(name, series, fit, ahead, measure, latest.filter(model=name))

        rolled = [backtest_charts.past_forecasts(series, record, name, measure) for name in names]
        return {
            "test-span": [backtest_charts.held_out(series, record, measure)],
            "fitted": map(whole, names),  # made only if drawn
            **({"origins": rolled} if record.forecasts.height > latest.height else {}),
            **_scores(record, measure, several=False),
        }

    positions = _positions(scores)
    together = _scores(summarise_overall(scores), _measure(job, positions[0]), several=True)
    return Gallery(job, positions, figures, ["test-span", *together], together)


def _scores(record: BacktestSummary, measure: Wording, several: bool) -> dict[str, Figure]:
    return {
        "errors": backtest_charts.error_measures(record, measure, several),
        "horizons": [backtest_charts.error_by_horizon(record, measure, several)],
        "coverage": [backtest_charts.coverage(record, measure)],
    }


def _one_step(job: Job, plan: Plan, name: str, origin: int) -> dict[Key, Columns]:
    training = TrainingSet.of(plan.windows[origin].known(), job.exclusions)
    with running(job.options) as run:
        model = training.fit(plan.models[name], plan.horizon, run).fitted
        pairs = zip(training.history, model.in_sample(run), strict=True) if model else ()
        return {one.key: {"period": one.periods, "fitted": fit.fitted.clip(min=0)} for one, fit in pairs if fit}


def _measure(job: Job, position: int) -> Wording:
    return Wording.of(job.panel.series[position], job.cases.value_name)


def _positions(rows: pl.DataFrame) -> list[int]:
    return rows["position"].unique().sort().to_list()


def _own(tables: Mapping[str, pl.DataFrame], position: int) -> dict[str, Columns]:
    own = {name: rows.filter(position=position).drop("position") for name, rows in tables.items()}
    return {name: {column.name: column.to_numpy() for column in rows} for name, rows in own.items() if rows.height}
