import numpy as np
import polars as pl
import pytest
from scipy.fft import dct
from scipy.signal import lfilter
from scipy.stats import t

from epivane.evaluation.significance import compare, diebold_mariano

DIFFERENCES = np.random.default_rng(0).normal(0.3, 1, 52)
SERIES = 1000


def test_the_variance_is_that_of_the_slowest_cosines():
    level, *waves = dct(DIFFERENCES, norm="ortho")[:4]
    statistic = level / np.sqrt(np.mean(np.square(waves)))
    assert diebold_mariano(DIFFERENCES, 8) == pytest.approx((statistic, 2 * t.sf(abs(statistic), 3)))


def share_told_apart(origins, step, horizon, spreads, count=SERIES):
    """Two models' forecasts of epidemics, each with errors that last."""
    rng, periods = np.random.default_rng(0), np.arange(origins * step + horizon)
    cases = np.exp(4 + 2 * np.sin(periods / 8 + rng.uniform(0, 7, (count, 1))))
    position, origin, ahead = (axis.ravel() for axis in np.indices((count, origins, horizon)))
    origin, period = origin * step, origin * step + ahead + 1
    rows = pl.DataFrame({"position": position, "origin": origin, "period": period, "horizon": ahead + 1})
    value, models = cases[position, period], []
    for name, spread in zip("ab", spreads, strict=True):
        mean = value * np.exp(lfilter([spread], [1, -0.7], rng.normal(size=cases.shape))[position, period])
        models.append(rows.with_columns(model=pl.lit(name), value=value, mean=mean, wis=np.abs(value - mean)))
    return (compare(pl.concat(models), by_series=True)["p_value"] < 0.05).mean()


@pytest.mark.parametrize(("origins", "step", "horizon"), [(52, 1, 8), (52, 1, 1), (13, 4, 8), (8, 5, 12), (24, 1, 12)])
def test_equal_models_are_told_apart_about_one_time_in_twenty(origins, step, horizon):
    assert 0.03 <= share_told_apart(origins, step, horizon, (0.1, 0.1)) <= 0.07


def test_a_much_better_model_is_found():
    assert share_told_apart(40, 4, 8, (0.05, 0.1), count=100) > 0.8


@pytest.mark.parametrize(("differences", "overlap"), [(DIFFERENCES[:2], 1), (DIFFERENCES[:13], 12), (np.zeros(9), 1)])
def test_gives_no_answer_without_evidence(differences, overlap):
    assert np.isnan(diebold_mariano(differences, overlap)).all()
