"""Each command's figures."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import polars as pl

from epivane.core.arrays import Columns
from epivane.core.cases import Cases
from epivane.core.measure import Measure
from epivane.core.panel import Panel
from epivane.figures import backtest as backtest_charts
from epivane.figures.comparison import Comparison, shorten_names
from epivane.figures.data import data_figures
from epivane.figures.errors import error_measures, fit_errors
from epivane.figures.forecast import fan
from epivane.figures.gallery import Figures, Gallery
from epivane.figures.model import fitted, model_figures
from epivane.figures.nowcast import plot_nowcast
from epivane.figures.plot import Figure, Plot, share_axis
from epivane.pipeline.forecasting import PanelForecast
from epivane.pipeline.training import TrainingSet
from epivane.summaries.backtest import BacktestSummary, summarise_overall
from epivane.summaries.wording import Wording


def forecast_gallery(cases: Cases, made: PanelForecast) -> Gallery:
    panel, rows = made.training.panel, made.rows()

    def figures(position: int) -> Figures:
        series, findings = panel.series[position], made.training.checked.of_series(position)
        wording = Wording.of(series, cases.value_name, means=bool(panel.parts))
        return {"forecast": [fan(series, findings, rows.filter(position=position), wording)]}

    return Gallery(panel, _positions(rows), figures, ["forecast"])


def nowcast_gallery(cases: Cases, panel: Panel, rows: pl.DataFrame, window: int) -> Gallery:
    def figures(position: int) -> Figures:
        series = panel.series[position]
        wording = Wording.of(series, cases.value_name)
        return {"nowcast": [plot_nowcast(series, rows.filter(position=position), wording, window)]}

    return Gallery(panel, _positions(rows), figures, ["nowcast"])


def fit_gallery(cases: Cases, tables: Mapping[str, pl.DataFrame], made: PanelForecast) -> Gallery:
    panel, rows = made.training.checked.believed, made.rows()

    def figures(position: int) -> Figures:
        series, own = panel.series[position], _own(tables, position)
        wording = Wording.of(series, cases.value_name)
        whole = fitted(own["summary"]["model"][0], series, own.get("fitted"), rows.filter(position=position), wording)
        return {"fitted": [whole], **model_figures(own, wording)}

    return Gallery(panel, _positions(tables["summary"]), figures, ["fitted", "residuals"])


def describe_gallery(cases: Cases, training: TrainingSet, tables: Mapping[str, pl.DataFrame], scale: str) -> Gallery:
    panel = training.panel

    def figures(position: int) -> Figures:
        rates = Wording(panel.calendar, "rate per 100,000", Measure.RATE)
        wording = rates if "population" in cases.frame.columns else Wording.of(panel.series[position], cases.value_name)
        return data_figures(_own(tables, position), wording, scale)

    usual = ["trend", "season", "years", "heat-map", "correlations"]
    return Gallery(panel, training.positions.tolist(), figures, usual)


def backtest_gallery(
    cases: Cases, panel: Panel, scores: pl.DataFrame, models: Sequence[str], later: Mapping[str, pl.DataFrame]
) -> Gallery:
    """`later` has the rows `fitted`, `errors` and any `projection`, which take time to make."""
    short = shorten_names(models)

    def rename(rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(pl.col("model").replace(short))

    def figures(position: int) -> Figures:
        def own(rows: pl.DataFrame) -> pl.DataFrame:
            return rename(rows.filter(position=position))

        series, wording = panel.series[position], Wording.of(panel.series[position], cases.value_name)
        backtest = summarise_overall(own(scores))
        if not models:  # a backtest of nowcasts
            return _scores(backtest, wording, several=False)
        latest = backtest.forecasts.filter(pl.col("origin") == pl.max("origin"))
        names = [name for name in short.values() if name in latest["model"]]

        def whole() -> Comparison:
            return Comparison(
                series, wording, own(later["fitted"]), latest, own(later.get("projection", latest.clear()))
            )

        made: dict[str, Iterable[Plot]] = {"test-span": [backtest_charts.held_out(series, backtest, wording)]}
        made["models"] = _later(lambda: [whole().together()])
        if "projection" in later:
            made["projection"] = _later(lambda: [whole().together(recent=True)])
        made["fitted"] = _later(lambda: whole().one_by_one(names))
        if backtest.forecasts.height > latest.height:
            origins = [backtest_charts.past_forecasts(series, backtest, name, wording) for name in names]
            made["origins"] = share_axis(origins, "value", "high95")
        else:
            made["fit-errors"] = _later(lambda: fit_errors(own(later["errors"]), wording))
        return made | _scores(backtest, wording, several=False)

    positions = _positions(scores)
    wording = Wording.of(panel.series[positions[0]], cases.value_name)
    together = _scores(summarise_overall(rename(scores)), wording, several=True)
    return Gallery(panel, positions, figures, ["test-span", *together], together)


def _later(make: Callable[[], Figure]) -> Iterator[Plot]:
    """A figure that is made only if it is drawn."""
    yield from make()


def _scores(backtest: BacktestSummary, wording: Wording, several: bool) -> dict[str, Figure]:
    return {
        "errors": error_measures(backtest, wording, several),
        "horizons": [backtest_charts.error_by_horizon(backtest, wording, several)],
        "coverage": [backtest_charts.coverage(backtest, wording)],
    }


def _positions(rows: pl.DataFrame) -> list[int]:
    return rows["position"].unique().sort().to_list()


def _own(tables: Mapping[str, pl.DataFrame], position: int) -> dict[str, Columns]:
    own = {name: rows.filter(position=position).drop("position") for name, rows in tables.items()}
    return {name: {column.name: column.to_numpy() for column in rows} for name, rows in own.items() if rows.height}
