"""From what a user gives as `model` to models by name. Text is only ever parsed, and never imported or run."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from epivane.combine.naming import Named
from epivane.core.errors import EpivaneError
from epivane.core.model import Capabilities, Model
from epivane.core.own_model import Forecaster
from epivane.forecasters.foreign.forecasters import Own, Statsforecast
from epivane.forecasters.foreign.regressor import Regressor
from epivane.forecasters.per_series import PerSeries
from epivane.forecasters.transform import check_transform
from epivane.registry.build import build
from epivane.registry.syntax import parse

BASELINE = "seasonal-naive"
_NAME_AND_SPEC = re.compile(r"((?:[^()=]|\([^()=]*\))+)=(.*)", re.DOTALL)  # at an = outside brackets


def choose_models(given: object, transform: str | None) -> dict[str, Model]:
    """Models by their names in tables. Objects that would share a name are numbered."""
    if isinstance(given, Mapping):
        choices = [_rename(name, choose_model(one, transform)) for name, one in given.items()]
    else:
        several = isinstance(given, Sequence) and not isinstance(given, str)
        choices = [choose_model(one, transform) for one in (given if several else [given])]  # type: ignore[attr-defined]
    if not choices:
        raise EpivaneError("Name at least one model; see `epivane models`.")
    models: dict[str, Named] = {}
    for choice in choices:
        name, number = choice.name, 1
        while name in models and models[name].model != choice.model:
            if choice.chosen or models[name].chosen:
                raise EpivaneError(f"Two models are named {name!r}. Give each a name of its own.")
            name = f"{choice.name}-{(number := number + 1)}"
        if name == BASELINE and choice.chosen and choice.model != build(BASELINE, transform):
            raise EpivaneError(f"{BASELINE!r} is the name of the baseline. Choose another name.")
        models[name] = choice
    return {name: one if one.chosen else one.model for name, one in models.items()}


def choose_model(given: object, transform: str | None = None) -> Named:
    """`transform` applies to a model that takes one and has not named its own."""
    if isinstance(given, str):
        if named := _NAME_AND_SPEC.fullmatch(given):
            return _rename(named[1], Named("", build(named[2], transform)))
        return Named(str(parse(given)), build(given, transform))
    choice = given if isinstance(given, Named) else _adapt(given)
    model = choice.model
    if transform and isinstance(model, PerSeries) and model.capabilities.transform:
        is_open = model.transform == "auto" or choice is not given
        return replace(choice, model=replace(model, transform=check_transform(transform))) if is_open else choice
    return choice


def _adapt(given: Any) -> Named:
    name = type(given).__name__
    if isinstance(given, type):
        raise EpivaneError(f"`--model` is the class {given.__name__}. Give an instance, as in {given.__name__}().")
    if isinstance(given, Forecaster | Model) and not isinstance(given.capabilities, Capabilities):
        raise EpivaneError(f"{name}.capabilities must be an epivane.Capabilities.")
    if isinstance(given, Forecaster):
        return Named(name, Own(given, name, transform="auto" if given.capabilities.transform else "none"))
    if isinstance(given, Model):
        return Named(name.lower(), given)
    if hasattr(given, "uses_exog"):
        return Named(str(given), Statsforecast(given, str(given)))  # its alias
    if hasattr(given, "fit") and hasattr(given, "predict"):
        name = type(given.steps[-1][1]).__name__ if hasattr(given, "steps") else name  # a pipeline's last step
        return Named(name, Regressor(given, name))
    raise EpivaneError(
        '`--model` must be a spec such as "sarima", an instance of a subclass of epivane.Forecaster, a scikit-learn '
        f"regressor or a statsforecast model, not {name}."
    )


def _rename(name: object, choice: Named) -> Named:
    if not isinstance(name, str) or not name.strip():
        raise EpivaneError(f"A model's name must be some text, not {name!r}.")
    return Named(name.strip(), choice.model, chosen=True)
