"""A value given from Python, checked against its option's type and made plain."""

import datetime
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, get_origin

from epivane.core.errors import EpivaneError, suggest
from epivane.options.declaring import Parameter
from epivane.options.shared import DaskClient, DataFrame, SupportsFit

_WORDS = {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "True or False",
    datetime.date: "a date",
    os.PathLike: "a path",
    Mapping: "a dict",
    Callable: "a function",
    DataFrame: "a pandas or polars frame",
    DaskClient: "a Dask client",
}
_LONGEST_SHOWN = 60


def convert(parameter: Parameter, value: object) -> Any:
    """Numbers of numpy and R are taken, a list becomes a tuple, and a path has its `~` resolved."""
    if parameter.takes(SupportsFit):
        return value  # the registry knows what a model is
    if (converted := _convert_one(parameter, value)) is not None:
        return converted
    if parameter.item and isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping):
        items = tuple(_convert_one(parameter, item) for item in value)
        if all(item is not None for item in items) and (items or not parameter.option.argument):
            return items
    shown = repr(value) if len(repr(value)) <= _LONGEST_SHOWN else f"this {type(value).__name__}"
    if parameter.choices:
        raise EpivaneError(f"`{parameter.flag}` cannot be {shown}. {suggest(str(value), parameter.choices)}")
    kinds = [_WORDS[plain] for kind in parameter.alternatives if (plain := get_origin(kind) or kind) in _WORDS]
    raise EpivaneError(
        f"`{parameter.flag}` must be {' or '.join(kinds)}{', or a list' * bool(parameter.item)}, not {shown}."
    )


def _convert_one(parameter: Parameter, value: Any) -> Any:
    """None if the option does not take this value."""
    value, takes = _from_numpy(value), parameter.takes
    if isinstance(value, bool):
        return value if takes(bool) else None
    if takes(os.PathLike) and isinstance(value, str | os.PathLike):
        # A source stays text, since it may also be `-` or an example.
        expanded = os.path.expanduser(value)  # noqa: PTH111
        return expanded if takes(DataFrame) else Path(expanded)
    if isinstance(value, str):
        return value if takes(str) or value in parameter.choices else None
    if isinstance(value, int | float):
        if value % 1 != 0:
            return value if takes(float) else None
        if takes(int) or takes(float):
            return int(value)
        # A year or a code is the same as its text, as it is on the command line.
        return str(int(value)) if takes(str) and not takes(os.PathLike) else None
    others: tuple[Any, ...] = (datetime.date, Mapping, Callable, DataFrame, DaskClient)
    return value if any(takes(kind) and isinstance(value, kind) for kind in others) else None


def _from_numpy(value: Any) -> Any:
    if getattr(value, "shape", None) != ():
        return value
    return value.astype("datetime64[D]").item() if value.dtype.kind == "M" else value.item()
