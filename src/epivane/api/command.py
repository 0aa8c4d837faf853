"""What makes a function a command: checked arguments, a full signature and docstring, and its output files."""

import inspect
import textwrap
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from epivane.api.results import Frame, Result, write_outputs
from epivane.core.errors import EpivaneError, in_python_words, list_briefly, suggest
from epivane.core.process import refuse_fork
from epivane.options import COMMANDS, Parameter
from epivane.options.converting import convert

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

_WITH_RESULT: dict[Callable[..., Any], Callable[..., Any]] = {}  # of the commands that give only their table


def command(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """The function gets the options that `COMMANDS` declares under its name, converted, and without those left None."""
    name, own = function.__name__, inspect.signature(function)
    parameters = COMMANDS[name].parameters
    keywords = {key: inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=None) for key in parameters}
    declared = [own.parameters.get(key, keywords[key]).replace(annotation=one.kind) for key, one in parameters.items()]
    signature = own.replace(parameters=declared)

    @wraps(function)
    def run(*arguments: Any, **options: Any) -> Any:
        refuse_fork()
        if unknown := min(options.keys() - parameters.keys(), default=None):
            raise EpivaneError(f"{name} has no option {unknown!r}. {_advise(unknown, parameters)}")
        try:
            given = signature.bind(*arguments, **options).arguments
        except TypeError as error:
            raise EpivaneError(f"{name}: {error}. See help(epivane.{name}).") from None
        needed = {key for key in given if signature.parameters[key].default is inspect.Parameter.empty}
        checked = {key: convert(parameters[key], one) for key, one in given.items() if one is not None or key in needed}
        result = function(**checked)  # type: ignore[call-arg]
        if isinstance(result, Result):
            write_outputs(result)
        return result

    run.__signature__ = signature  # type: ignore[attr-defined]
    run.__doc__ = inspect.cleandoc(function.__doc__ or "").replace("Returns\n", f"{_document(parameters)}Returns\n", 1)
    return run


def table_command(function: Callable[Arguments, Result]) -> Callable[Arguments, Frame]:
    """A command that gives its result's main table. `result_of` gives the result itself."""
    with_result = command(function)

    @wraps(with_result)
    def run(*arguments: Arguments.args, **options: Arguments.kwargs) -> Frame:
        return with_result(*arguments, **options).table

    run.__signature__ = inspect.signature(with_result).replace(return_annotation="DataFrame")  # type: ignore[attr-defined]
    _WITH_RESULT[run] = with_result
    return run


def result_of(function: Callable[Arguments, Any], /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
    """Run a command and give its whole `Result`, where the command itself gives only a table.

    Parameters
    ----------
    function
        A command, such as `epivane.forecast`.
    *args, **kwargs
        That command's arguments and options.

    Returns
    -------
    Result
        Its tables and notes. It can write them, and show them in a terminal.

    Examples
    --------
    >>> result = epivane.result_of(epivane.forecast, "example:rotaBB", by="age")
    >>> result.by, result.notes
    (('age',), [])
    """
    result = _WITH_RESULT.get(function, function)(*args, **kwargs) if callable(function) else None
    if not isinstance(result, Result):
        raise EpivaneError(f"result_of takes a function that makes tables, such as epivane.forecast, not {function!r}.")
    return result


def _advise(unknown: str, known: Mapping[str, Parameter]) -> str:
    users = [name for name, other in COMMANDS.items() if unknown in other.parameters]
    return f"It is for {list_briefly(users)}. Leave it out." if users else suggest(unknown, known)


def _document(parameters: Mapping[str, Parameter]) -> str:
    entries = []
    for name, parameter in parameters.items():
        choices = f" : {{{', '.join(map(repr, parameter.choices))}}}" if parameter.choices else ""
        text = in_python_words(parameter.option.help) + " A list gives several." * bool(parameter.item)
        entries.append(f"{name}{choices}\n{textwrap.indent(textwrap.fill(text, 100), '    ')}\n")
    return f"Parameters\n----------\n{''.join(entries)}\n"
