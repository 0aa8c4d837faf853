"""The distribution of the final value of each period that is still being reported."""

from dataclasses import replace
from datetime import date

import numpy as np

from epivane.core.arrays import Bools, Floats
from epivane.core.errors import EpivaneError, require_between
from epivane.core.nowcast import Nowcast
from epivane.core.panel import Panel
from epivane.core.process import one_blas_thread
from epivane.core.quantiles import LEVELS, MEDIAN, expectation
from epivane.nowcasting.families import in_families
from epivane.nowcasting.features import Inputs, describe
from epivane.nowcasting.network import predict_errors
from epivane.nowcasting.triangle import MAX_LAGS, PACES, Triangle
from epivane.nowcasting.versions import Versions

MAX_WINDOW = 60  # periods
_EPOCH = date(1970, 1, 1)


def explain_no_nowcast(versions: Versions) -> tuple[str, ...]:
    """A note for the user, if these versions can have none."""
    if not len(versions.days) or len(versions.release_days) < 2:
        return ("One version shows no delays, so there is no nowcast. Add versions, or use `--incomplete N`.",)
    if (frequency := versions.calendar.frequency) not in PACES:
        return (f"There is no nowcast of {frequency} data. For unfinished periods, use `--incomplete N`.",)
    return ()


def nowcast_panel(versions: Versions, panel: Panel, today: date, max_delay: int | None, window: int = 1) -> Nowcast:
    """As each series' measure says: never above its ceiling, and over a window a total of cases or else a mean."""
    made, day = nowcast(versions, today, max_delay, window), (today - _EPOCH).days
    summed = made.periods[:, None] - np.arange(window)
    additive = np.array([[series.measure.additive] for series in panel])
    # A mean is over the periods that have a value, or are still to get one.
    present = ~np.isnan(versions.known(summed, day)) | versions.continuous
    so_far, in_the_end = (
        np.where(additive, 1, has.sum(axis=2).clip(min=1)) for has in (present, present | (summed >= made.periods[0]))
    )
    most = np.array([[series.ceiling] for series in panel]) * np.where(additive, window, 1)
    mean = np.minimum(made.mean / in_the_end, most)
    quantiles = np.minimum(made.quantiles / in_the_end[..., None], most[..., None])
    return replace(made, reported=made.reported / so_far, mean=mean, quantiles=quantiles)


def nowcast(versions: Versions, today: date, max_delay: int | None = None, window: int = 1) -> Nowcast:
    """From what was reported by `today`. Each figure is for the sum of the `window` periods that end with its own."""
    day = (today - _EPOCH).days
    if np.count_nonzero(versions.release_days <= day) < 2:
        raise EpivaneError(
            f"A nowcast learns the delays from reports of at least two different days, and by {today} there are fewer. "
            "Add earlier versions, or mark the last periods with `--incomplete N`."
        )
    if (frequency := versions.calendar.frequency) not in PACES:
        raise EpivaneError(f"There is no nowcast of {frequency} data. Give days, weeks or months.")
    max_delay = versions.choose_max_delay(day) if max_delay is None else max_delay
    require_between("`--max-delay`", max_delay, 1, int(MAX_LAGS * versions.calendar.frequency.days))
    require_between("`--window`", window, 1, MAX_WINDOW)
    whole = Triangle.of(versions, day, max_delay)
    periods = whole.last + np.arange(1 - whole.lags, 1)
    to_come = np.full((len(versions.keys), whole.lags, len(LEVELS)), np.nan)
    usual_share, only_adds = np.zeros(to_come.shape[:2]), np.zeros(len(versions.keys), bool)
    with one_blas_thread():
        for triangle in in_families(whole, versions.keys):
            inputs = describe(triangle, window)
            to_come[triangle.positions] = _still_to_come(triangle, inputs)[:, ::-1]
            usual_share[triangle.positions] = inputs.usual_share[:, ::-1]
            only_adds[triangle.positions] = _only_adds(triangle)

    known = np.nan_to_num(versions.known(np.arange(periods[0] - window + 1, periods[-1] + 1), day))
    reported = np.lib.stride_tricks.sliding_window_view(known, window, axis=1).sum(axis=2)
    failed = np.isnan(to_come).any(axis=(1, 2))
    reported[failed] = np.nan
    lowest = np.where(only_adds[:, None], reported, 0)[..., None]
    quantiles = np.maximum(reported[..., None] + to_come, lowest)
    mean = expectation(quantiles, lambda values: np.maximum(values, lowest))
    counts = versions.holds_counts(day)
    quantiles[counts] = np.rint(quantiles[counts])
    failures = dict.fromkeys(np.flatnonzero(failed).tolist(), "it has no recent report to make a nowcast from.")
    made = Nowcast(versions.keys, periods, reported, mean, quantiles, usual_share, max_delay, failures)
    return made.only(periods >= min(versions.periods[versions.days <= day].min(), whole.last))


def _still_to_come(triangle: Triangle, inputs: Inputs) -> Floats:
    """[series, lag, 23], on the data's scale; NaN for a series that has not begun, or has ended."""
    errors = predict_errors(inputs.features)
    # The networks take a missing release for a backlog, and overshoot. Then only their spread is used.
    errors[inputs.skipped] -= errors[inputs.skipped][..., MEDIAN, None]
    to_come = (inputs.center[..., None] + inputs.scale[..., None] * errors).astype(np.float64)
    to_come[np.abs(to_come) < 0.5] = 0  # a series moves by a whole unit or not at all
    to_come[np.isnan(triangle.latest[:, -triangle.lags - triangle.pace.warm_up :]).all(axis=1)] = np.nan
    return to_come * triangle.units[:, None, None]


def _only_adds(triangle: Triangle) -> Bools:
    """For each series, whether no value of its family has lately been revised downwards."""
    return triangle.pool(np.count_nonzero(triangle.values[:, 1:, 1:] < triangle.values[:, :-1, :-1], axis=(1, 2))) == 0
