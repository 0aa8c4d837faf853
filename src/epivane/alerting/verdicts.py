"""What an alert method says of the periods that it checks, and the verdicts that follow."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from epivane.core.arrays import Floats, Ints
from epivane.core.nowcast import Nowcast
from epivane.core.panel import Panel, Series
from epivane.core.quantiles import MEDIAN, level_of
from epivane.nowcasting.silence import MOSTLY_IN

ALPHA = 0.01  # the usual chance of a false alarm that a method aims at
ALL_CLEAR = 0.1  # the chance of passing the threshold below which an unfinished period raises no alert
MAY_PASS = "still being reported, and may pass the threshold"
_NOISE = 2  # standard deviations of a count
_DUE = 4  # cases, which chance turns into none once in fifty times
MIN_CASES, _DAYS_COUNTED = 5, 28  # fewer cases in that time raise no alert


@dataclass(frozen=True, eq=False)
class Limits:
    """Arrays [series, periods checked]. Where the threshold is NaN there is a reason, and elsewhere None."""

    expected: Floats
    threshold: Floats
    reasons: NDArray[np.object_]
    notes: list[str] = field(default_factory=list)  # a model's own
    joint: bool = False  # whether a series' limits can depend on other series

    @classmethod
    def unknown(cls, series: int, periods: int) -> Self:
        shape = (series, periods)
        return cls(np.full(shape, np.nan), np.full(shape, np.nan), np.full(shape, None))

    @classmethod
    def join(cls, batches: Sequence[Self]) -> Self:
        expected, threshold, reasons = zip(
            *((one.expected, one.threshold, one.reasons) for one in batches), strict=True
        )
        return cls(np.concatenate(expected), np.concatenate(threshold), np.concatenate(reasons))

    def put(self, rows: Ints, column: int, one_period: Self) -> None:
        self.expected[rows, column] = one_period.expected[:, 0]
        self.threshold[rows, column] = one_period.threshold[:, 0]
        self.reasons[rows, column] = one_period.reasons[:, 0]


def verdicts(panel: Panel, periods: Ints, limits: Limits, complete_until: int) -> pl.DataFrame:
    """A row a series and period. `alert` is null wherever "no alert" would claim more than is known."""
    window, unit = panel.calendar.frequency.periods_in(_DAYS_COUNTED), panel.calendar.unit
    lately = f"{window} {unit}s" if window > 1 else f"the {unit}"
    recent = np.array([series.at(periods[:, None] - np.arange(window)) for series in panel])
    few = (np.nansum(recent, axis=2) < MIN_CASES) & np.array([[series.holds_counts] for series in panel])
    rows = pl.DataFrame(
        {
            "position": np.repeat(np.arange(len(panel)), len(periods)),
            "period": np.tile(periods, len(panel)),
            "value": recent[..., 0].ravel(),
            "expected": limits.expected.ravel(),
            "threshold": limits.threshold.ravel(),
        },
        nan_to_null=True,
    )
    above = pl.col("value") > pl.col("threshold")
    raised = above & ~pl.lit(pl.Series(few.ravel()))
    incomplete = pl.col("period") > complete_until
    return rows.with_columns(
        alert=pl.when(raised | ~incomplete).then(pl.when(above.is_not_null()).then(raised)),
        reason=pl.coalesce(
            pl.lit(pl.Series(limits.reasons.ravel().tolist(), dtype=pl.String)),
            pl.when(pl.col("value").is_null()).then(pl.lit(f"no value for this {unit}")),
            pl.when(incomplete & ~raised).then(pl.lit("still incomplete")),
            pl.when(above & ~raised).then(pl.lit(f"fewer than {MIN_CASES} cases in {lately}")),
        ),
        excess=(pl.col("value") - pl.col("expected")).clip(0),
    )


def nowcast_verdicts(panel: Panel, periods: Ints, limits: Limits, made: Nowcast, end: int) -> pl.DataFrame:
    """Verdicts on the `nowcast` of each period up to `end`, with its `chance` of passing the threshold.

    In a period that is still running, only what is reported so far counts. One without a row is never cleared.
    """
    no_row = (made.reported == 0) & np.isnan(panel.at(made.periods))
    reported, medians = (np.where(no_row, np.nan, values) for values in (made.reported, made.quantiles[..., MEDIAN]))
    judged = np.where(made.periods <= end, medians, np.fmin(medians, reported))
    rows = verdicts(overlay(panel, made.periods, judged), periods, limits, int(periods[-1]))
    columns, open_ = (periods - made.periods[0]).clip(0, len(made.periods) - 1), np.isin(periods, made.periods)
    chances = (
        1 - level_of(made.quantiles[:, columns], limits.threshold) + 0 * (limits.threshold + made.mean[:, columns])
    )

    def column(values: Floats) -> pl.Series:
        return pl.Series(np.where(open_, values, np.nan).ravel(), nan_to_null=True)

    rows = rows.with_columns(
        value=column(reported[:, columns]).fill_null(rows["value"]),
        nowcast=column(made.quantiles[:, columns, MEDIAN]),
        chance=column(chances),
    )
    clear = ~pl.col("alert") & pl.col("reason").is_null()
    # A nowcast leans on earlier periods, so reports that run well ahead of the threshold also bar an all-clear.
    shares, so_far = made.usual_share[:, columns], made.reported[:, columns]
    units = np.array([[one.one_case if len(one) else 1] for one in panel])
    ahead = so_far - _NOISE * np.sqrt(so_far.clip(min=0) * units) > shares * limits.threshold
    early = clear & ((pl.col("chance") >= ALL_CLEAR) | column(ahead * 1.0).eq_missing(1))
    # A period without any of the cases that were due casts doubt on all that are still coming in.
    unreported = open_ & (so_far == 0) & (shares * limits.expected >= _DUE * units)
    stopped = unreported | unreported.any(axis=1, keepdims=True) & (shares < MOSTLY_IN)
    silent = clear & column((np.isnan(made.mean[:, columns]) | stopped) * 1.0).eq(1)
    return rows.with_columns(
        alert=pl.when(early | silent).then(None).otherwise("alert"),
        reason=pl.when(early)
        .then(pl.lit(MAY_PASS))
        .when(silent)
        .then(pl.lit("reports seem to have stopped"))
        .otherwise("reason"),
    )


def overlay(panel: Panel, periods: Ints, values: Floats) -> Panel:
    """The panel with these values [series, periods], wherever they are known."""

    def merge(series: Series, own: Floats) -> Series:
        merged = series.at(np.arange(series.start, max(series.last, periods[-1]) + 1))
        known = ~np.isnan(own) & (periods >= series.start)
        merged[periods[known] - series.start] = own[known]
        return series.with_values(merged)

    return panel.with_series(merge(one, own) if len(one) else one for one, own in zip(panel, values, strict=True))
