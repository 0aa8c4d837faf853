"""A series' covariates at their lags, with seasonal normals where their future is unknown."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from epivane.core.arrays import Floats, interpolate_gaps
from epivane.core.errors import EpivaneError, suggest
from epivane.core.panel import Panel, Series
from epivane.forecasters.season import Season

_LAG = re.compile(r"(?:(.+):)?(\d+)(?:\.\.(\d+))?")
_LONGEST_LAG = 366
_LAGGED = " (lag "
_YEARS_OF_NORMAL = 3  # whose mean is the normal level, so that it keeps up with a trend
_SWITCHES = 2  # a covariate that has changed no more often than this, such as a vaccine's start, stays as it is
_FUTURES = 32  # that are tried, to see how far a covariate's unknown future moves a forecast


def parse_lags(items: Sequence[str]) -> list[tuple[str, range]]:
    """`2`, `1..3` or `rain:2` as a name, which is empty for all covariates, and its lags."""
    parsed = []
    for item in items:
        found = _LAG.fullmatch(item)
        if not found or not int(found[2]) <= int(found[3] or found[2]) <= _LONGEST_LAG:
            raise EpivaneError(
                f"covariate_lags takes lags from 0 to {_LONGEST_LAG}, as in [0,2] or [rain:1..3,heat:0], not {item}."
            )
        parsed.append((_fold(found[1] or ""), range(int(found[2]), int(found[3] or found[2]) + 1)))
    return parsed


def _fold(name: str) -> str:
    """A spec has no capitals, spaces or brackets."""
    return re.sub(r"[\W_]", "", name.lower())


def with_lags(series: Series, items: Sequence[str]) -> Series:
    """With a covariate for each lag that is named. Any other covariate has the lags that name none, or else lag 0."""
    if not items:
        return series
    parsed, names = parse_lags(items), list(map(_fold, series.covariates))
    if not names:
        raise EpivaneError("covariate_lags needs a `--covariate`.")
    for name in {name for name, _ in parsed} - {"", *names}:
        raise EpivaneError(f"covariate_lags names {name!r}, which is no `--covariate`. {suggest(name, names)}")

    def lags_of(name: str) -> list[int]:
        return sorted({lag for named, lags in parsed if named == name for lag in lags})

    shifted = {
        f"{name}{_LAGGED}{lag})" if lag else name: np.append(np.full(lag, np.nan), column)
        for name, column in series.covariates.items()
        for lag in lags_of(_fold(name)) or lags_of("") or [0]
    }
    return replace(series, covariates=shifted)


def take_covariate(series: Series, name: str, length: int) -> Floats:
    """Its first `length` periods. A gap is NaN, but what follows its last value is normal for the season."""
    given = _as_far_as_known(series, name)
    if len(given) >= length:
        return given[:length]
    return np.append(given, _Normals.of(given, series).ahead(np.zeros(length - len(given))))


def draw_futures(series: Series, horizon: int) -> list[Series]:
    """The series with each of many futures that its covariates may have; none if their future is known."""
    length, drawn = len(series) + horizon, {}
    for name in series.covariates:
        if len(given := _as_far_as_known(series, name)) < length:
            # The lags of one covariate share their shocks, as they share its future.
            rng = np.random.default_rng(zlib.crc32(name.partition(_LAGGED)[0].encode()))
            shocks = rng.standard_normal((length - len(given), _FUTURES // 2)).T
            shocks /= np.sqrt(np.mean(shocks**2, axis=0))
            normals = _Normals.of(given, series)
            drawn[name] = [np.append(given, normals.ahead(one)) for one in (*shocks, *-shocks)]
    futures = [dict(zip(drawn, columns, strict=True)) for columns in zip(*drawn.values(), strict=True)]
    return [replace(series, covariates={**series.covariates, **future}) for future in futures]


def describe_unknown(history: Panel, horizon: int) -> tuple[str, ...]:
    """A note on the covariates that end before the forecast does."""
    ends = ((one.covariates, len(one) + horizon - 1) for one in history)
    names = dict.fromkeys(name for columns, end in ends for name in columns if np.isnan(columns[name][end:]).all())
    remedy = "Rows without a count give its future, which a backtest uses only with `--known-covariates`."
    return tuple(f"Where the covariate {name!r} is unknown, it takes seasonal normals. {remedy}" for name in names)


def _as_far_as_known(series: Series, name: str) -> Floats:
    column = series.covariates[name]
    if np.isnan(column[: len(series)]).all():
        raise EpivaneError(
            f"the covariate {name!r} has no values up to {series.calendar.label(series.last)}. Leave it out, or drop "
            "the rows before it begins."
        )
    return column[: np.flatnonzero(~np.isnan(column))[-1] + 1]


@dataclass(frozen=True, eq=False)
class _Normals:
    """A covariate's usual level and season, from which its last departure fades as departures have in the past."""

    given: Floats
    start: int  # the first period that is unknown
    season: Season
    level: float
    departure: float
    persistence: float
    shock: float  # the standard deviation of what each period adds to the departure

    @classmethod
    def of(cls, given: Floats, series: Series) -> Self:
        calendar, start = series.calendar, series.start + len(given)
        if np.count_nonzero(np.diff(given[~np.isnan(given)])) <= _SWITCHES:
            return cls(given, start, Season.estimate(given[:0], start, calendar), given[-1], 0, 0, 0)
        season = Season.estimate(given, series.start, calendar)
        adjusted = given - season.over(series.start, len(given))
        level = float(np.nanmean(adjusted[-_YEARS_OF_NORMAL * max(calendar.season, 4) :]))
        before, after = adjusted[:-1] - level, interpolate_gaps(adjusted)[1:] - level
        persistence = float(np.clip(np.nansum(before * after) / (np.nansum(before**2) or 1.0), 0, 1))
        shock = float(np.sqrt(np.nanmean((after - persistence * before) ** 2)))
        return cls(given, start, season, level, adjusted[-1] - level, persistence, shock)

    def ahead(self, shocks: Floats) -> Floats:
        """A value for each of these standard shocks; not negative, if none has been."""
        echoes = self.persistence ** np.arange(len(shocks) + 1)
        departures = self.departure * echoes[1:] + self.shock * np.convolve(shocks, echoes)[: len(shocks)]
        values = self.level + self.season.over(self.start, len(shocks)) + departures
        return values.clip(min=0) if np.nanmin(self.given) >= 0 else values


def extend(column: Floats, length: int) -> Floats:
    return np.concatenate([column, np.full(length, np.nan)])[:length]


def carry_forward(values: Floats) -> Floats:
    """A line across a gap would show a model, among its lags, the very value that ends the gap."""
    latest = np.maximum.accumulate(np.where(np.isnan(values), 0, np.arange(values.shape[-1])), axis=-1)
    return np.take_along_axis(values, latest, axis=-1)
