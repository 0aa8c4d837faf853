"""Forecasts of infectious-disease incidence. Names are imported on first use, so that start-up stays quick."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from epivane.api.alert import Thresholds as Thresholds
    from epivane.api.alert import alert as alert
    from epivane.api.alert import thresholds as thresholds
    from epivane.api.backtest import Backtest as Backtest
    from epivane.api.backtest import backtest as backtest
    from epivane.api.describe import Description as Description
    from epivane.api.describe import describe as describe
    from epivane.api.fit import Fit as Fit
    from epivane.api.fit import fit as fit
    from epivane.api.forecast import forecast as forecast
    from epivane.api.hub import validate as validate
    from epivane.api.models import models as models
    from epivane.api.paths import paths as paths
    from epivane.api.plot import plot as plot
    from epivane.api.read import read as read
    from epivane.api.report import Report as Report
    from epivane.api.report import report as report
    from epivane.api.score import score as score
    from epivane.core.errors import EpivaneError as EpivaneError
    from epivane.core.errors import EpivaneWarning as EpivaneWarning
    from epivane.core.errors import SeriesFailedWarning as SeriesFailedWarning
    from epivane.core.model import Capabilities as Capabilities
    from epivane.core.model import Model as Model
    from epivane.core.own_model import Forecaster as Forecaster
    from epivane.core.own_model import History as History
    from epivane.core.quantiles import LEVELS as LEVELS
    from epivane.registry.compose import ensemble as ensemble
    from epivane.registry.compose import regressor as regressor
    from epivane.registry.compose import residual as residual
    from epivane.registry.compose import stack as stack

_HOMES = {
    "Backtest": "api.backtest",
    "Capabilities": "core.model",
    "Description": "api.describe",
    "EpivaneError": "core.errors",
    "EpivaneWarning": "core.errors",
    "Fit": "api.fit",
    "Forecaster": "core.own_model",
    "History": "core.own_model",
    "LEVELS": "core.quantiles",
    "Model": "core.model",
    "Report": "api.report",
    "SeriesFailedWarning": "core.errors",
    "Thresholds": "api.alert",
    "alert": "api.alert",
    "backtest": "api.backtest",
    "describe": "api.describe",
    "ensemble": "registry.compose",
    "fit": "api.fit",
    "forecast": "api.forecast",
    "models": "api.models",
    "paths": "api.paths",
    "plot": "api.plot",
    "read": "api.read",
    "regressor": "registry.compose",
    "report": "api.report",
    "residual": "registry.compose",
    "score": "api.score",
    "stack": "registry.compose",
    "thresholds": "api.alert",
    "validate": "api.hub",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'epivane' has no attribute {name!r}")
    return getattr(import_module(f"epivane.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
