import numpy as np
import pytest
from made import MONTHLY, series

from epivane.core.calendar import Calendar
from epivane.core.forecast import Prediction
from epivane.core.frequency import DAILY
from epivane.core.measure import Measure
from epivane.core.quantiles import COLUMNS, gaussian
from epivane.summaries.horizon import find_peak
from epivane.summaries.wording import Wording

WEEKDAYS = np.array([0.5, 1.4, 1.3, 1.2, 1.1, 1.0, 0.5] * 4)


def peak_after(latest, medians, calendar=MONTHLY, spread=0.2):
    logs = np.log(medians)
    spread = np.broadcast_to(spread, logs.shape)
    future = Prediction(np.exp(gaussian(logs, spread)), np.exp(logs + spread**2 / 2))
    paths = np.exp(np.random.default_rng(0).normal(logs, spread, (4000, len(logs))))
    return (
        find_peak(
            series([latest] * 9, calendar), future, paths, 0, Wording(calendar, "cases", Measure.CASES, whole=True)
        ),
        future,
        paths,
    )


@pytest.mark.parametrize(
    ("latest", "medians", "shape"),
    [
        (100, [150, 300, 200, 100], "peak"),
        (900, [500, 100, 600, 200], "peak"),
        (100, [150, 300, 400, 390], "rising"),
        (900, [700, 500, 300, 200], "falling"),
        (900, [500, 600, 400, 200], "falling"),
        (100, [100, 105, 98, 101], "flat"),
        (1, [1, 2, 1, 1], "flat"),
    ],
)
def test_only_a_clear_rise_and_fall_is_a_peak(latest, medians, shape):
    assert peak_after(latest, medians)[0].shape == shape


def test_a_busy_weekday_is_no_peak():
    assert peak_after(1000, 900 * 0.97 ** np.arange(28) * WEEKDAYS, Calendar(DAILY))[0].shape == "falling"


def test_the_date_and_size_are_those_of_the_tables_highest_row_and_the_span_holds_what_it_states():
    # The last period is so uncertain that it is the highest in more paths than any other.
    peak, future, paths = peak_after(100, [100, 295, 300, 295, 280], spread=[0.1, 0.1, 0.1, 0.1, 1.0])
    row = dict(zip(COLUMNS, np.rint(future.quantiles[2]), strict=True))
    assert (peak.period, peak.height.low, peak.height.middle, peak.height.high) == (
        2,
        row["q0.025"],
        300,
        row["q0.975"],
    )
    held = np.isin(paths.argmax(axis=1), range(peak.first, peak.last + 1)).mean()
    assert peak.run_chance == pytest.approx(0.92 * held + 0.08 * (peak.last - peak.first + 1) / 5)  # and surprises
    assert peak.run_chance >= 0.8
