"""A command's declared parameters as typer's."""

import inspect
from typing import Annotated, Any, Literal

import typer

from epivane import Note
from epivane.options import Command, Parameter

_JSON = typer.Option(
    "--json", metavar="", help="JSON Lines on standard output, one object a series.", rich_help_panel="Output"
)


def declare(command: Command) -> list[inspect.Parameter]:
    shown = [one for one in command.parameters.values() if not one.option.python_only]
    as_json = [_keyword("json", Annotated[bool, _JSON], False)] if "output" in command.parameters else []
    return [_declare(one, one.name in command.arguments) for one in shown] + as_json


def _declare(parameter: Parameter, positional: bool) -> inspect.Parameter:
    option, kind = parameter.option, _plain_type(parameter)
    text = Note(option.help).command_line.partition(" From Python")[0]
    if option.argument:
        argument = typer.Argument(metavar=option.metavar, help=text, show_default=False)
        return _keyword(parameter.name, Annotated[kind, argument])
    spelling = typer.Option(
        *filter(None, [option.short, parameter.flag]),
        metavar="" if kind is bool else option.metavar or None,
        help=text + " Repeatable." * bool(parameter.item),
        rich_help_panel=parameter.group or None,
        show_default=False,
    )
    required = positional and parameter.name != "model" and not parameter.takes(type(None))
    return _keyword(parameter.name, Annotated[kind | None, spelling], inspect.Parameter.empty if required else None)


def _plain_type(parameter: Parameter) -> Any:
    """What the shell's text is turned into."""
    if parameter.choices:
        return Literal[parameter.choices]
    kind = next((one for one in (str, int, float, bool) if parameter.takes(one)), str)
    return list[kind] if parameter.item else kind  # type: ignore[valid-type]


def _keyword(name: str, annotation: Any, default: object = inspect.Parameter.empty) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
