"""What has changed since an earlier forecast: the alerts, how far the forecast has moved, and why."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from epivane.core.arrays import Floats, Ints
from epivane.core.errors import EpivaneError, list_briefly
from epivane.core.model import Model
from epivane.core.run import Run
from epivane.pipeline.forecasting import forecast_panel
from epivane.pipeline.training import TrainingSet, longest_horizon
from epivane.summaries.wording import Wording


@dataclass(frozen=True)
class Span:
    """Some periods, with their total, or the mean of a rate, as it is now and as it was forecast."""

    first: int
    last: int
    now: float
    before: float


@dataclass(frozen=True, eq=False)
class Change:
    origin: int  # the last period that the earlier forecast had seen
    had_alert: bool
    curve: Floats  # the earlier forecast, for each row of today's; NaN where it has none
    shared: Span | None  # still ahead, and in both forecasts
    elapsed: Span | None  # reported since
    redone: float  # what the earlier forecast of the shared span would have been, on today's figures and settings


@dataclass(frozen=True, eq=False)
class Previous:
    training: TrainingSet
    forecasts: Mapping[int, pl.DataFrame]  # by position
    redone: Mapping[int, pl.DataFrame]  # from the same origins, by today's model on today's figures
    origin: int  # the latest
    alerted: Collection[str] | None  # the series that had an alert, if the earlier file tells

    @classmethod
    def of(
        cls, rows: pl.DataFrame, alerted: Collection[str] | None, training: TrainingSet, model: Model, run: Run
    ) -> Self:
        """`rows` have `position`, `origin`, `period` and `horizon`. Of several forecasts, the latest counts."""
        panel, label = training.panel, training.panel.calendar.label
        rows = rows.filter(pl.col("origin") == pl.max("origin").over("position"), pl.col("horizon") >= 1)
        if rows.is_empty():
            raise EpivaneError("`--previous` holds no forecast. Give a table that `epivane forecast` wrote.")
        if rows.select("position", "period").is_duplicated().any():
            models = list_briefly(rows["model"].unique(maintain_order=True).to_list())
            raise EpivaneError(f"`--previous` holds the forecasts of several models: {models}. Keep one.")
        origins = dict(rows.select("position", "origin").rows())
        if (origin := max(origins.values())) > training.end:
            raise EpivaneError(
                f"`--previous` was made from data up to {label(origin)}, but these cases end in {label(training.end)}. "
                "Give an earlier forecast, or newer cases."
            )
        known = panel.with_series(one.until(origins.get(at, origin)) for at, one in enumerate(panel))
        horizon = min(int(rows["horizon"].to_numpy().max()), longest_horizon(panel.calendar))
        redone = forecast_panel(model, known, horizon, training.exclusions, run).rows()
        return cls(training, split_by_position(rows), split_by_position(redone), origin, alerted)

    def compare(
        self, position: int, rows: pl.DataFrame, wording: Wording, checks: Sequence[Mapping[str, Any]], recent: int
    ) -> Change | None:
        """`rows` are today's forecast. An alert counted if it was in the `recent` periods up to the origin."""
        if (earlier := self.forecasts.get(position)) is None:
            return None
        series, origin = self.training.checked.believed.series[position], earlier["origin"][0]
        periods, before = earlier["period"].to_numpy(), earlier[wording.centre].to_numpy()
        now = _at(rows, wording, periods)
        now = np.where(np.isnan(now), series.at(periods), now)  # an incomplete period counts as its estimate
        is_ahead = periods > self.training.panel.series[position].last

        def span(chosen: Any) -> Span | None:
            chosen = chosen & ~np.isnan(now)
            if not chosen.any():
                return None
            return Span(*periods[chosen][[0, -1]].tolist(), *(_combine(one[chosen], wording) for one in (now, before)))

        redone, shared = np.nan, span(is_ahead)
        if shared and position in self.redone:
            redone = _combine(_at(self.redone[position], wording, np.arange(shared.first, shared.last + 1)), wording)
        had_alert = any(check["alert"] for check in checks if origin - recent < check["period"] <= origin)
        had_alert = had_alert if self.alerted is None else series.name in self.alerted
        curve = _at(earlier, wording, rows["period"].to_numpy())
        return Change(origin, had_alert, curve, shared, span(~is_ahead), redone)


def _at(rows: pl.DataFrame, wording: Wording, periods: Ints) -> Floats:
    values = dict(zip(rows["period"], rows[wording.centre], strict=True))
    return np.array([values.get(period, np.nan) for period in periods.tolist()])


def _combine(values: Floats, wording: Wording) -> float:
    return float(values.sum() if wording.additive else values.mean())


def split_by_position(rows: pl.DataFrame) -> dict[int, pl.DataFrame]:
    return {key[0]: part for key, part in rows.partition_by("position", as_dict=True).items()}
