"""A negative-binomial autoregression with a season, after the endemic-epidemic models of Held and others (2005)."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from epivane.core.arrays import Columns, Floats
from epivane.core.calendar import Calendar
from epivane.core.errors import EpivaneError, require_between
from epivane.core.forecast import Prediction
from epivane.core.model import InSample
from epivane.core.panel import Series
from epivane.core.quantiles import LEVELS
from epivane.forecasters.harmonics import harmonic_names, harmonics, supported_harmonics
from epivane.forecasters.per_series import PerSeries, require_observations
from epivane.forecasters.transform import Transform, TransformName
from epivane.forecasters.weekdays import day_effects, day_names
from epivane.kernels import count
from epivane.kernels.lanes import WIDTH

MIN_OBSERVATIONS = 6
PATHS = 2000
_RANKS = np.rint(LEVELS * (PATHS - 1)).astype(np.int64)
_HARMONICS = 5
_MEMORY_PRIORS = [(0.8, 0.3), (0.0, 0.5), (-0.5, 0.5), (0.3, 0.5)]  # mean and deviation
_LEVEL_DEVIATION = 0.8
_FIRST_SIZE = 2.0
_WAVE_DEVIATION, _WAVE_DECAY = 0.4, 1.5  # a higher harmonic needs more evidence
_DAY_DEVIATION = 1.0  # wide enough for a weekday on which almost nothing is reported
_MAX_CASES = 1e12  # larger counts overflow the simulation
_HEADROOM = 20.0  # a simulated mean stops at this many times the largest count


@dataclass(frozen=True)
class Count(PerSeries):
    """Whole numbers are taken as cases. Rates are first divided by an estimate of what one case is worth."""

    fourier: int | None = field(default=None, kw_only=True)
    transform: TransformName = field(default="none", kw_only=True)

    def __post_init__(self) -> None:
        require_between("fourier", self.fourier or 0, 0, 25)
        if self.transform not in ("none", "auto"):
            raise EpivaneError(f"count models the cases themselves, so it takes no transform={self.transform}.")

    def scale_for(self, series: Series) -> Transform:
        return Transform()

    def estimate(self, series: Series, horizon: int, rng: np.random.Generator) -> "FittedCount":
        require_observations(series, MIN_OBSERVATIONS, "count")
        if series.known.min() < 0:
            raise EpivaneError("count needs values of 0 or more, but is given negative ones. Try sarima or ets.")
        fourier = min(_HARMONICS, supported_harmonics(series)) if self.fourier is None else self.fourier
        one_case = max(series.one_case, series.known.max() / _MAX_CASES)
        cases = series.known / one_case
        priors = _priors(series.calendar, fourier, math.log((cases.sum() + 0.5) / len(cases)))
        first_cycle = cases[: series.calendar.cycle]
        settings = np.array([(first_cycle.sum() + 0.5) / len(first_cycle), _FIRST_SIZE])
        parameters = priors[:, 0].copy()
        problem = _data(series, one_case, fourier, empty_rows=len(priors)), priors, settings
        loglik = count.fit(problem, parameters, np.arange(len(priors)))
        first_level, size = settings.tolist()
        return FittedCount(series, one_case, fourier, parameters, first_level, size, loglik, int(rng.integers(2**63)))


@dataclass(frozen=True, eq=False)
class FittedCount:
    series: Series
    one_case: float
    fourier: int
    parameters: Floats
    first_level: float
    size: float
    loglik: float
    seed: int

    @property
    def label(self) -> str:
        return f"count(fourier={self.fourier})"

    def forecast(self, horizon: int) -> Prediction:
        paths = self._simulate(horizon)
        paths.sort(axis=1)
        return Prediction(self.one_case * paths[:, _RANKS], self.one_case * self._predict(horizon)[0][-horizon:])

    def in_sample(self) -> InSample:
        fitted = self.one_case * self._predict(0)[0]
        return InSample(fitted, self.series.values - fitted, len(self.parameters))

    def tables(self) -> Mapping[str, Columns]:
        terms = ["endemic", "short_share", "long_share", "short_decay", "long_decay", *harmonic_names(self.fourier)]
        terms += day_names(self.series.calendar)
        estimates = [self.one_case * self._endemic, *self._weights, *self.parameters[count.FIRST_WAVE :]]
        summary = {"loglik": self.loglik, "size": self.size, "one_case": self.one_case, "n": len(self.series.known)}
        return {
            "summary": {name: [value] for name, value in summary.items()},
            "coefficients": {"term": terms, "estimate": np.array(estimates)},
        }

    @property
    def _weights(self) -> Floats:
        return np.array(count.weights(self.parameters.repeat(WIDTH)))[:, 0]

    @property
    def _endemic(self) -> float:
        return float(1 - self._weights[:2].sum()) * math.exp(self.parameters[count.ENDEMIC])

    def _predict(self, horizon: int) -> tuple[Floats, Floats]:
        """The means, which stay exact over the horizon as they are linear in past counts; and the memories."""
        data = _data(self.series, self.one_case, self.fourier, horizon)
        means, memories = count.run_means(data, self.first_level, self.parameters.repeat(WIDTH))
        return means[::WIDTH], memories[::WIDTH]

    def _simulate(self, horizon: int) -> Floats:
        """Counts [horizon, path], each fed back into the memories."""
        series, rng, endemic = self.series, np.random.default_rng(self.seed), self._endemic
        shares, keeps = self._weights.reshape(2, 2, 1)
        cases, seasons = self._predict(0)[1].reshape(2, 2, 1).transpose(1, 0, 2)
        waves = _waves(series.calendar, series.last + 1, horizon, self.fourier)
        most = _HEADROOM * (series.known.max() / self.one_case + 1)
        paths = np.empty((horizon, PATHS))
        for step, season in enumerate(np.exp(waves @ self.parameters[count.FIRST_WAVE :])):
            means = np.minimum(season * (endemic + (shares / seasons * cases).sum(axis=0)), most)
            paths[step] = rng.poisson(means * rng.gamma(self.size, 1 / self.size, PATHS))
            cases, seasons = keeps * cases + paths[step], keeps * seasons + season
        return paths


def _priors(calendar: Calendar, fourier: int, log_level: float) -> Floats:
    """Weak enough to leave a long, busy series alone; they keep a sparse one's estimates finite."""
    waves = [(0.0, _WAVE_DEVIATION / (1 + wave // 2) ** _WAVE_DECAY) for wave in range(2 * fourier)]
    days = [(0.0, _DAY_DEVIATION)] * len(day_names(calendar))
    return np.array([*_MEMORY_PRIORS, (log_level, _LEVEL_DEVIATION), *waves, *days])


def _data(series: Series, one_case: float, fourier: int, empty_rows: int) -> Floats:
    cases = np.append(series.values / one_case, np.full(empty_rows, np.nan))
    return np.column_stack([cases, _waves(series.calendar, series.start, len(cases), fourier)])


def _waves(calendar: Calendar, start: int, length: int, fourier: int) -> Floats:
    return np.hstack([harmonics(calendar, start, length, fourier), day_effects(calendar, start, length)])
