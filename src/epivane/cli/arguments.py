"""A declared command as click's: its arguments, its options and its help."""

from collections import defaultdict
from typing import Any

import click

from epivane import Note
from epivane.cli.commands import run_command, say
from epivane.options import COMMANDS, Option, Parameter

_JSON = Parameter("json", "Output", bool, Option("JSON Lines on standard output, one object a series."))


class Subcommand(click.Command):
    def __init__(self, name: str) -> None:
        command = COMMANDS[name]
        self.declared = [one for one in command.parameters.values() if not one.option.python_only]
        self.declared += [_JSON] * ("output" in command.parameters)
        super().__init__(
            name, params=list(map(_declare, self.declared)), help=command.summary, short_help=command.summary
        )

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """As usual the last of a repeated option counts, but --model and --value tempt people to expect more."""
        given = [word.partition("=")[0] for word in args]
        for one in self.declared:
            if one.name in ("model", "value") and not one.item and given.count(one.flag) > 1:
                say(Note(f"{self.name} takes one `{one.flag}`, so only the last is used."))
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> None:
        run_command(str(self.name), **{name: value for name, value in ctx.params.items() if value not in (None, ())})

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Each group under its own heading."""
        groups = defaultdict(list)
        for one, built in zip(self.declared, self.params, strict=True):
            spelling, _ = built.get_help_record(ctx) or (one.option.metavar, "")
            text = Note(one.option.help).command_line.partition(" From Python")[0]
            heading = "Arguments" if one.option.argument else one.group or "Options"
            groups[heading].append((spelling, text + " Repeatable." * bool(one.item)))
        for heading, rows in groups.items():
            with formatter.section(heading):
                formatter.write_dl(rows, col_max=22)


def _declare(parameter: Parameter) -> click.Parameter:
    option, several = parameter.option, bool(parameter.item)
    if option.argument:
        metavar = option.metavar + "..." * several
        return click.Argument([parameter.name], required=True, nargs=-1 if several else 1, metavar=metavar)
    kind: Any = next((one for one in (str, int, float, bool) if parameter.takes(one)), str)
    return click.Option(
        [*filter(None, [option.short]), parameter.flag, parameter.name],
        type=click.Choice(parameter.choices) if parameter.choices else kind,
        is_flag=kind is bool,
        default=None,
        multiple=several,
        metavar=option.metavar or None,
    )
