import numpy as np
import pytest

from epivane.evaluation.significance import diebold_mariano

OURS = np.array([3, 5, 2, 8, 7, 4, 6, 9, 1, 5, 7, 3.0])
THEIRS = np.array([4, 4, 5, 9, 9, 7, 5, 12, 3, 4, 10, 6.0])


# From R's forecast 8.20: dm.test(OURS, THEIRS, h = overlap, power = 1, varestimator = "bartlett")
@pytest.mark.parametrize(
    ("overlap", "expected"), [(1, (-3.0952617274, 0.0101899315)), (3, (-4.4268243915, 0.0010169528))]
)
def test_matches_r(overlap, expected):
    assert diebold_mariano(OURS - THEIRS, overlap) == pytest.approx(expected)


def test_equal_models_are_told_apart_about_one_time_in_twenty():
    rng = np.random.default_rng(0)
    p_values = [diebold_mariano(rng.standard_normal(8), 1)[1] for _ in range(2000)]
    assert np.mean(np.array(p_values) < 0.05) == pytest.approx(0.05, abs=0.015)


@pytest.mark.parametrize(("differences", "overlap"), [(OURS[:2], 1), (OURS[:4], 4), (np.zeros(9), 1)])
def test_gives_no_answer_without_evidence(differences, overlap):
    assert np.isnan(diebold_mariano(differences, overlap)).all()
