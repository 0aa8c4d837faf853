"""A value given from Python, checked against its option's type and made plain."""

import datetime
import io
import math
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, get_origin

from epivane.core.errors import EpivaneError, list_choices, suggest
from epivane.options.declaring import Parameter, split_union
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


def convert(parameter: Parameter, value: Any) -> Any:
    """Numbers of numpy and R are taken, a list becomes a tuple, and a path has its `~` resolved."""
    is_list = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | io.IOBase)
    if parameter.takes(SupportsFit):  # the registry knows what a model is
        return tuple(value) if is_list and not {"fit", "forecast"} & set(dir(value)) else value
    if (converted := _convert_one(parameter, value)) is not None:
        return converted
    if parameter.item and is_list:
        items = tuple(None if isinstance(item, Mapping) else _convert_one(parameter, item) for item in value)
        if all(item is not None for item in items) and (items or not parameter.option.argument):
            return items
    shown = repr(value) if len(repr(value)) <= _LONGEST_SHOWN else f"this {type(value).__name__}"
    if parameter.choices:
        raise EpivaneError(f"`{parameter.flag}` cannot be {shown}. {suggest(str(value), parameter.choices)}")
    kinds = [_WORDS[plain] for kind in split_union(parameter.kind) if (plain := get_origin(kind) or kind) in _WORDS]
    wanted = list_choices(kinds) + ", or a list" * bool(parameter.item)
    raise EpivaneError(f"`{parameter.flag}` must be {wanted}, not {shown}.")


def _convert_one(parameter: Parameter, value: Any) -> Any:
    """None if the option does not take this value."""
    value, takes = _from_numpy(value), parameter.takes
    if isinstance(value, bool):
        return value if takes(bool) else None
    if takes(os.PathLike) and isinstance(value, str | os.PathLike):
        # A source stays text, since it may also be `-` or an example.
        expanded = os.path.expanduser(value)  # noqa: PTH111
        if isinstance(expanded, bytes) or "\0" in expanded:
            return None
        return expanded if takes(DataFrame) else Path(expanded)
    if isinstance(value, str):
        return value if takes(str) or value in parameter.choices else None
    if isinstance(value, float) or (isinstance(value, int) and value.bit_length() <= 64):
        number = value if value % 1 else int(value)
        if takes(float) or (takes(int) and isinstance(number, int)):
            return number
        # A year or a code is the same as its text, as it is on the command line.
        return str(number) if takes(str) and not takes(os.PathLike) and abs(number) < math.inf else None
    if isinstance(value, Mapping) and takes(Mapping):
        return {str(key): one for key, one in value.items()}
    others: tuple[Any, ...] = (datetime.date, Callable, DataFrame, DaskClient)
    return value if any(takes(kind) and isinstance(value, kind) for kind in others) else None


def _from_numpy(value: Any) -> Any:
    if getattr(value, "shape", None) != ():
        return value
    return value.astype("datetime64[D]").item() if value.dtype.kind == "M" else value.item()
