"""The tables of a paper that compares models on a test span. Rows have a `position`, and models keep their order."""

from collections.abc import Mapping, Sequence

import polars as pl

from epivane.evaluation.scores import POINT_MEASURES

OBSERVED = "observed"
_TAKEN = ("position", "period", "origin", "date", "lag", OBSERVED)  # a model of such a name gets an underscore


def tabulate_errors(goodness: pl.DataFrame, scores: pl.DataFrame) -> pl.DataFrame:
    """Each model's one-step errors on the data that it was fitted to, beside those of its forecast of the test span."""
    keys = ["position", "model"]
    fit = goodness.select(*keys, pl.col(POINT_MEASURES).name.prefix("fit_"), fit_periods="n")
    measures = {f"test_{name}": measure for name, measure in POINT_MEASURES.items()}
    test = scores.group_by(keys, maintain_order=True).agg(**measures, test_periods=pl.len())
    table = test.join(fit, on=keys, how="left", maintain_order="left")
    errors = [f"{span}_{name}" for span in ("fit", "test") for name in POINT_MEASURES]
    return table.select(*keys, *errors, "fit_periods", "test_periods")


def side_by_side(
    rows: pl.DataFrame, keys: Sequence[str], headings: Mapping[str, str], models: Sequence[str]
) -> pl.DataFrame:
    """A row for each value of `keys`. Each model gets those of the columns in `headings` that it has values in."""
    table = rows.select("position", *keys).unique().sort(pl.all())
    for model in models:
        own, name = rows.filter(model=pl.lit(model)), f"{model}_" if model in _TAKEN else model
        columns = {f"{name} {heading}".strip(): column for column, heading in headings.items() if own[column].count()}
        named = (pl.col(column).alias(name + "_" * (name in table.columns)) for name, column in columns.items())
        own = own.select("position", keys[0], *named)
        table = table.join(own, on=["position", keys[0]], how="left", maintain_order="left")
    return table


def tabulate_forecasts(scores: pl.DataFrame, models: Sequence[str]) -> pl.DataFrame:
    return side_by_side(scores.rename({"value": OBSERVED}), ["period", OBSERVED], {"mean": ""}, models)


def tabulate_projection(rows: pl.DataFrame, models: Sequence[str]) -> pl.DataFrame:
    return side_by_side(rows, ["period"], {"mean": "", "q0.025": "low95", "q0.975": "high95"}, models)


def tabulate_ljung_box(tests: pl.DataFrame, lags: Sequence[int], models: Sequence[str]) -> pl.DataFrame:
    """Only a model with AR or MA terms has an adjusted p-value of its own."""
    adjusted = pl.when(pl.col("adjusted_df") != pl.col("lag")).then("adjusted_p_value")
    rows = tests.filter(pl.col("lag").is_in(lags)).with_columns(adjusted=adjusted)
    return side_by_side(rows, ["lag"], {"q": "Q", "p_value": "p", "adjusted": "adjusted p"}, models)


def tabulate_arch(tests: pl.DataFrame, observed: pl.DataFrame, models: Sequence[str]) -> pl.DataFrame:
    """`observed` has the tests of the series themselves."""
    headings, keys = {"lm": "LM", "p_value": "p"}, ["position", "lag"]
    first = observed.rename({column: f"{OBSERVED} {heading}" for column, heading in headings.items()})
    return first.join(side_by_side(tests, ["lag"], headings, models), on=keys, how="full", coalesce=True).sort(keys)
