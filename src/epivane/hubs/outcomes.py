"""The scores of targets that are worked out from a series: categories of change, and the season's peak."""

from functools import cache

import numpy as np
import polars as pl

from epivane.core.arrays import Floats
from epivane.core.errors import EpivaneError
from epivane.evaluation.rolling import values_at
from epivane.evaluation.scores import category_scores, with_scores
from epivane.hubs.definitions import CHANGE, PEAK_SIZE, Definition
from epivane.hubs.files import parse_column
from epivane.hubs.keys import periods_of
from epivane.hubs.scoring import FORECAST, list_outputs, pivot_quantiles, to_matrix
from epivane.pipeline.training import TrainingSet


def score_derived(
    rows: pl.DataFrame, definition: Definition, truth: TrainingSet, populations: dict[int, float]
) -> pl.DataFrame:
    """The forecasts whose outcome is known. A peak is known once its season is over."""
    calendar, outcomes = truth.panel.calendar, cache(truth.outcomes)

    @cache
    def find_peak(position: int, first: int, last: int) -> tuple[float, float]:
        values = outcomes(position).at(np.arange(first, last + 1))
        unknown = outcomes(position).last < last or np.isnan(values).all()
        return (np.nan, np.nan) if unknown else (float(np.nanargmax(values)), float(np.nanmax(values)))

    if definition.kind == PEAK_SIZE:
        rows = pivot_quantiles(rows)
        firsts = {end: definition.season_near(calendar.date_of(end), calendar)[0] for end in rows["period"].unique()}
        sizes = pl.Series([find_peak(at, firsts[end], end)[1] for at, end in rows["position", "period"].rows()])
        return with_scores(rows.with_columns(value=sizes).filter(sizes.is_not_nan()))
    forecasts, long = rows.select(FORECAST).unique(maintain_order=True), list_outputs(rows)
    if definition.kind == CHANGE:
        places = long["output_type_id"].cast(pl.Enum(definition.categories), strict=False).to_physical()
        if places.has_nulls():
            model, category = long.filter(places.is_null())["model_id", "output_type_id"].row(0)
            raise EpivaneError(f"{model} has the category {category!r}. Use: {', '.join(definition.categories)}.")
        chances = to_matrix(long, places.to_numpy().astype(np.int64), len(definition.categories))
        observed = _find_changes(forecasts, definition, truth, populations)
        names = np.array(definition.categories)[np.nan_to_num(observed).astype(int)]
    else:
        periods = periods_of(parse_column(long, "output_type_id", pl.Date).to_numpy(), calendar, "The peak's date")
        # The peak is the highest of the periods that any model lists for the round.
        origins, period = forecasts["origin"].gather(long["forecast"]), pl.col("period")
        listed = pl.DataFrame([origins, pl.Series("period", periods)]).group_by("origin")
        spans = forecasts.join(listed.agg(first=period.min(), last=period.max()), "origin", maintain_order="left")
        columns = periods - spans["first"].gather(long["forecast"]).to_numpy()
        chances = to_matrix(long, columns, int(columns.max()) + 1)
        observed = np.array([find_peak(*row)[0] for row in spans["position", "first", "last"].rows()])
        names = calendar.last_days(spans["first"].to_numpy() + np.nan_to_num(observed).astype(int)).astype(str)
    known = ~np.isnan(observed)
    scores = category_scores(np.nan_to_num(chances[known]), observed[known].astype(np.int64))
    return forecasts.with_columns(value=pl.Series(names)).filter(known).with_columns(**scores)


def _find_changes(
    forecasts: pl.DataFrame, definition: Definition, truth: TrainingSet, populations: dict[int, float]
) -> Floats:
    """The place of each forecast's outcome among the categories, or NaN."""
    if not populations:
        raise EpivaneError("Categories of change are rates. Give the hub's folder as the cases, or `--population`.")
    observed, calendar = np.full(len(forecasts), np.nan), truth.panel.calendar
    positions, periods, horizons = (forecasts[name].to_numpy() for name in ("position", "period", "horizon"))
    changes = values_at(truth, positions, periods) - values_at(truth, positions, periods - horizons - 1)
    people = np.array([populations.get(position, np.nan) for position in positions.tolist()])
    references = periods - horizons
    for reference in np.unique(references).tolist():
        limits = definition.limits_on(calendar.date_of(reference))
        own = (references == reference) & (horizons < len(limits)) & ~np.isnan(changes + people)
        observed[own] = definition.categorise(changes[own], people[own], limits[horizons[own]])
    return observed
