"""What the user has chosen. It stands in each page's address, so that Back, reload and a second tab all work."""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from werkzeug.datastructures import MultiDict

from epivane import EpivaneError
from epivane.options import COMMANDS, Parameter
from epivane.web.words import MODELS

Answers = dict[str, list[str]]  # by option

_SETTINGS = ("horizon", "country", "total", "incomplete", "ignore", "title", "threshold", "model")
_OF_IMPACT = ("start", "end", "control", "series")
# No address can name a path or a cluster: only these options are taken from it.
READING = [
    name
    for name, one in COMMANDS["read"].parameters.items()
    if not (one.option.python_only or one.takes(os.PathLike) or name in (*_SETTINGS, "covariate"))
]
PARAMETERS = {name: COMMANDS["report"].parameters[name] for name in (*READING, *_SETTINGS)}
PARAMETERS |= {name: COMMANDS["impact"].parameters[name] for name in _OF_IMPACT}


def parse_answers(query: "MultiDict[str, str]") -> Answers:
    """`models` are those to compare. A span keeps an empty end, so that it is known which one is missing."""
    given = {name: query.getlist(name) for name in (*PARAMETERS, "models")}
    given |= {name: [one for one in given[name] if one in MODELS] for name in ("model", "models")}
    return {
        name: values if name == "ignore" else list(dict.fromkeys(filter(None, values)))
        for name, values in given.items()
        if any(values)
    }


def as_options(answers: Mapping[str, list[str]], names: Collection[str]) -> dict[str, Any]:
    """The answers that have these names, as the keywords of a command."""
    options = {name: _convert(PARAMETERS[name], values) for name, values in answers.items() if name in names}
    if "ignore" in options:
        if len(ends := answers["ignore"]) != 2 or not all(ends):
            raise EpivaneError("An unusual span needs both its first day and its last. Correct `--ignore`.")
        options["ignore"] = "..".join(ends)
    return options


def _convert(parameter: Parameter, values: list[str]) -> Any:
    if parameter.takes(bool):
        return True
    if not parameter.takes(str) and not parameter.choices:
        with suppress(ValueError):  # the command says what is wrong with any other text
            return int(values[-1]) if parameter.takes(int) else float(values[-1])
    return values if parameter.item and len(values) > 1 else values[-1]
