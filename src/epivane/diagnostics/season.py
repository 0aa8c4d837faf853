"""When in the year the cases come, and whether that is more than chance."""

import numpy as np
from scipy.special import fdtrc

from epivane.core.arrays import Bools, Columns, one_row
from epivane.core.calendar import MONTHS
from epivane.core.errors import EpivaneError
from epivane.core.panel import Series
from epivane.diagnostics.attempts import ROUNDING, require_values, require_variation
from epivane.diagnostics.decomposition import Classical
from epivane.diagnostics.groups import means_by, ratio, totals_by
from epivane.diagnostics.places import Places

_LEVEL = 0.001  # X-12's
_METHOD = "X-12's F test, approximated with a one-year moving average"


def month_plot(series: Series, places: Places) -> Columns:
    return {"period": series.periods, "year": places.year, "number": places.position + 1, "value": series.values}


def season_profile(series: Series, places: Places, classical: Classical | None) -> Columns:
    """A row for each position in the cycle. The indices need a decomposition; the rest needs only one cycle."""
    require_values(series.values, places.require_cycle())
    season = len(places.labels)
    totals, counts = totals_by(places.position, series.values, season)
    return {
        "number": np.arange(1, season + 1),
        "label": places.labels,
        "mean": ratio(totals, counts),
        "share": ratio(totals, totals.sum()),
        "index": classical.index if classical else np.full(season, np.nan),
        "ratio": classical.ratio if classical else np.full(season, np.nan),
    }


def seasonality(classical: Classical) -> Columns:
    """One-way ANOVA of value / trend by calendar month, or by quarter.

    Shorter periods are averaged by month: neighbours are so alike that any epidemic would pass for a season.
    """
    series, places = classical.series, classical.places
    require_variation(series.values, 2)
    parts = min(len(places.labels), 12)
    part = places.month * parts // 12
    ratios = means_by(parts * (places.year - places.year[0]) + part, ratio(series.values, classical.trend))
    months = np.arange(len(ratios)) % parts
    sums, counts = totals_by(months, ratios, parts)
    if counts.min() < 2:
        raise EpivaneError("needs three years with cases, to see each time of year twice against the trend")
    means, freedom = sums / counts, int(counts.sum()) - parts
    within = np.nansum((ratios - means[months]) ** 2) / freedom
    if within <= ROUNDING**2:
        raise EpivaneError("every year is exactly alike, so there is no noise to test against")
    overall = sums.sum() / counts.sum()
    f = np.sum(counts * (means - overall) ** 2) / (parts - 1) / within
    p_value, high = float(fdtrc(parts - 1, freedom, f)), means > overall
    share = np.nansum(series.values[high[part]]) / np.nansum(series.values)
    profile = classical.index if np.isnan(classical.ratio).any() else classical.ratio
    return one_row(
        f=f,
        df1=parts - 1,
        df2=freedom,
        p_value=p_value,
        seasonal=p_value < _LEVEL,
        high_season=_month_runs(high.repeat(12 // parts)),
        high_share=share if series.measure.has_yearly_total else np.nan,
        peak=places.labels[np.argmax(profile)],
        method=_METHOD,
    )


def _month_runs(chosen: Bools) -> str:
    """`Apr-Jun, Nov-Jan`."""
    starts = np.flatnonzero(chosen & ~np.roll(chosen, 1))
    ends = [(start + np.argmin(np.roll(chosen, -start)) - 1) % 12 for start in starts]
    runs = zip(starts, ends, strict=True)
    return ", ".join(MONTHS[start] if start == end else f"{MONTHS[start]}-{MONTHS[end]}" for start, end in runs)
