from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from made_reports import end_of, history_of, reports, versions_of, waves

from epivane.core.quantiles import MEDIAN
from epivane.core.run import Run
from epivane.nowcasting.nowcast import nowcast
from epivane.pipeline.late import carry_nowcast
from epivane.pipeline.nowcasts import complete_history
from epivane.registry.build import build

COUNTS = waves(5, 90)
FRAME = reports(COUNTS, [0.15, 0.45, 0.3, 0.1])
TODAY, RUN, MODEL = end_of(70), Run(jobs=1), build("naive")


def forecasts(frame, today):
    """With the nowcast's doubt and without it."""
    versions = versions_of(frame)
    history, made = history_of(versions, today), nowcast(versions, today, 21)
    plain = MODEL.fit(complete_history(history, made), 3, RUN).forecast(3, RUN).finished()
    return carry_nowcast(plain, history, made), plain


def test_only_periods_that_are_not_final_are_completed_and_gaps_stay():
    versions = versions_of(FRAME)
    history, made = history_of(versions, TODAY), nowcast(versions, TODAY, 21)
    series = history.series[3]
    (completed,) = complete_history(history.with_series([series.without(series.last - 1, series.last - 1)]), made)
    means = made.mean[3].round()
    np.testing.assert_array_equal(completed.values, [*COUNTS[3, :68], means[0], np.nan, means[2]])


def test_the_forecast_starts_from_the_nowcast_and_is_wider_for_its_doubt():
    carried, plain = forecasts(FRAME, TODAY)
    assert np.abs(carried.quantiles[:, 0, MEDIAN] / COUNTS[:, 70] - 1).mean() < 0.15
    np.testing.assert_allclose(carried.quantiles[..., MEDIAN], plain.quantiles[..., MEDIAN])
    assert (np.ptp(carried.quantiles, axis=2) > 1.02 * np.ptp(plain.quantiles, axis=2)).all()


def test_a_final_history_is_forecast_as_it_would_be_without_a_nowcast():
    carried, plain = forecasts(FRAME.filter(pl.col("period") <= FRAME["period"].min() + 66), TODAY)
    np.testing.assert_allclose(carried.quantiles, plain.quantiles)
    np.testing.assert_allclose(carried.mean, plain.mean)


def test_reports_for_the_period_under_way_are_a_floor_and_lift_later_periods():
    counts = COUNTS.copy()
    counts[0, 70] *= 8
    early = reports(counts, [0.3, 0.4, 0.2, 0.1]).with_columns(pl.col("as_of") - timedelta(2))
    carried, plain = forecasts(early, TODAY - timedelta(2))
    reported = early.filter(position=0, as_of=TODAY - timedelta(2))["value"][-1]
    assert plain.quantiles[0, 0, -1] < reported <= carried.quantiles[0, 0, 0] + 1e-6
    assert carried.quantiles[0, 2, MEDIAN] > 1.5 * plain.quantiles[0, 2, MEDIAN]
    assert carried.mean[0, 0] == pytest.approx(carried.quantiles[0, 0, MEDIAN], rel=0.2)
