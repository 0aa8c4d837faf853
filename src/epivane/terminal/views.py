"""The short forms of the results that are tables."""

from collections.abc import Sequence

import polars as pl

from epivane.core.cases import Cases
from epivane.core.errors import printable
from epivane.core.panel import Panel
from epivane.evaluation.summary import find_baseline
from epivane.summaries.wording import Wording, percent
from epivane.terminal.tables import MAX_ROWS, Tables, show_table
from epivane.writing.frames import label_rows, own_name

_HEADLINE = ["model", "wis", "relative_wis", "cover50", "cover95", "mae", "rmse", "mape"]
_LONGEST_SHOWN = 16
_DETAIL = {"arch", "candidates", "ljung_box", "training"}  # `goodness` has the Ljung-Box test that is usually quoted


def show_fit(tables: Tables, by: Sequence[str]) -> list[str]:
    """Gives the names of the tables that it showed."""
    if tables["summary"].height > 1:
        show_table(tables["summary"], "Models", [*by, "model", "transform", "loglik", "aicc", "bic"])
        if "covariates" not in tables:
            return ["summary"]
        show_table(tables["covariates"], "Covariates")
        return ["summary", "covariates"]
    shown = [name for name, table in tables.items() if 0 < table.height <= _LONGEST_SHOWN and name not in _DETAIL]
    for name in shown:
        show_table(tables[name].drop(by), name.replace("_", " ").capitalize())
    return shown


def show_backtest(tables: Tables, by: Sequence[str]) -> None:
    origins = tables["scores"][own_name("origin", by)].unique().sort()
    span = f"{len(origins)} origins, {origins[0]} to {origins[-1]}" if len(origins) > 1 else f"the origin {origins[0]}"
    baseline = find_baseline(tables["by_horizon"])
    show_table(tables["overall"], f"Scores from {span} (relative_wis below 1 beats {baseline})", _HEADLINE)
    if "errors" in tables and tables["overall"]["series_scored"].max() == 1:
        errors = [f"{span}_{name}" for name in ("mae", "rmse", "mape") for span in ("fit", "test")]
        show_table(tables["errors"], "Fitting and test errors", [own_name("model", by), *errors])
        show_table(tables["forecasts"].drop(by), "The test span: mean forecasts")
        if "projection" in tables:
            show_table(tables["projection"], "The projection: mean forecasts", tables["forecasts"].drop(by).columns)
        return
    horizon = own_name("horizon", tables["overall"]["model"].to_list())
    by_horizon = tables["by_horizon"].select("model", "relative_wis", pl.col("horizon").alias(horizon))
    show_table(by_horizon.pivot("model", index=horizon).sort(horizon), "Relative WIS by horizon")
    show_comparisons(tables["comparisons"])


def show_comparisons(table: pl.DataFrame) -> None:
    if table["p_value"].is_not_null().any():
        title = "Diebold-Mariano tests (a negative statistic favours the first model)"
        show_table(table, title, ["model", "against", "origins", "statistic", "p_value"])


def show_nowcast(cases: Cases, panel: Panel, rows: pl.DataFrame, window: int) -> None:
    """One series' periods, or the last that has ended of each of several."""
    if len(panel) > 1:
        ended = rows.filter(pl.col("period") <= panel.lasts.max())
        rows = rows.filter(period=ended["period"].max() or rows["period"][0])
    wording = Wording.of(panel.series[rows["position"][0]], cases.value_name)
    rows = rows.tail(MAX_ROWS) if len(panel) == 1 else rows
    ranges = pl.Series("95% range", map(wording.between, rows["q0.025"], rows["q0.975"]))
    complete = pl.Series("complete", map(percent, rows["complete"]))
    shown = rows.select("position", "period", "reported", complete, pl.col("q0.5").alias("median"), ranges)
    title = f"{wording.axis if window == 1 else wording.over(window)}, as known on {cases.today}"
    show_table(label_rows(shown, panel), printable(title))


def show_scores(table: pl.DataFrame, by: Sequence[str]) -> None:
    ranks = ["model", "relative_skill", "share"] if "relative_skill" in table.columns else []
    columns = [*by, "date", "horizon", "value", "mean", *ranks, *_HEADLINE, "rps", "log_score"]
    show_table(table, columns=columns, most=max(MAX_ROWS, table["model"].n_unique()))


def show_alerts(table: pl.DataFrame, by: Sequence[str]) -> None:
    alerts, reasons = (table[own_name(name, by)] for name in ("alert", "reason"))
    if table.height <= MAX_ROWS:
        show_table(table if reasons.is_not_null().any() else table.drop(reasons.name))
    elif alerts.any():
        raised = table.filter(alerts).drop(alerts.name, reasons.name)
        show_table(
            raised.sort(own_name("excess", by), descending=True, maintain_order=True), "By excess over the expected"
        )
    unjudged = f"; {alerts.null_count():,} could not be judged" if alerts.has_nulls() else ""
    print(f"Alerts in {alerts.sum():,} of {table.height:,} periods checked{unjudged}.")


def show_thresholds(tables: Tables, by: Sequence[str]) -> None:
    name, threshold, chance, by_then = (
        pl.col(own_name(column, by)) for column in ("name", "threshold", "probability", "cumulative")
    )
    show_table(tables["levels"], "Now", [*by, "date", "value", "rate_value", "intensity"])
    summary = (
        tables["chances"]
        .filter(name != "end")
        .group_by(*by, name, threshold, maintain_order=True)
        .agg(
            chance.first().alias("next period"),
            by_then.last().alias("at any time"),
            pl.col("date").filter(by_then >= 0.5).first().alias("likely by"),
        )
    )
    show_table(summary, f"The chance of passing each threshold, up to {tables['chances']['date'].max()!s}")
