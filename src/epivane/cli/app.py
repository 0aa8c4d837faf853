"""The program: its commands, and the one place that turns errors into messages and an exit status."""

import gc
import inspect
import io
import logging
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from types import FrameType
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from epivane import EpivaneError, Note
from epivane.cli.arguments import declare
from epivane.cli.commands import run_command, say
from epivane.options import COMMANDS

OUTSIDE_FAILURE, REFUSED, INTERRUPTED = 1, 2, 130
_signals_received: list[int] = []


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """As usual the last of a repeated option counts, but --model and --value tempt people to expect more."""
        given = [word.partition("=")[0] for word in args]
        for option in self.params:
            if option.name in ("model", "value") and not option.multiple and given.count(f"--{option.name}") > 1:
                say(Note(f"{self.name} takes one `--{option.name}`, so only the last is used."))
        return super().parse_args(ctx, args)


def _make_callback(name: str) -> Callable[..., None]:
    def callback(**given: Any) -> None:
        run_command(name, **given)

    parameters = declare(COMMANDS[name])
    callback.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    callback.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return callback


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"epivane {version('epivane')}")
        raise typer.Exit


def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, metavar="", help="Show the version.")
    ] = False,
) -> None:
    """Forecast infectious-disease incidence from monthly or weekly case counts."""


def _make_app(arguments: list[str]) -> typer.Typer:
    """Only a command that is named gets its options, as declaring them all would slow the start."""
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
        epilog="Try: epivane forecast example:rotaBB --by age",
        callback=_about,
    )
    for name, command in COMMANDS.items():
        if not command.python_only:
            callback = _make_callback(name) if name in arguments else lambda: None
            app.command(name, cls=_Command, help=command.summary)(callback)
    return app


def _interrupt(number: int, frame: FrameType | None) -> None:
    _signals_received.append(number)
    raise KeyboardInterrupt


def run(arguments: list[str]) -> int:
    """Run a command, and give its exit status."""
    try:
        try:
            _make_app(arguments)(arguments, prog_name="epivane")
        except Exception:
            if _signals_received:  # an import or a compiled library may turn the interrupt into an error of its own
                sys.exit(INTERRUPTED)
            raise
    except SystemExit as done:
        if done.code == INTERRUPTED:
            say(Note("Interrupted. Any earlier output file is unchanged.", "remark"))
        return int(done.code or 0)
    except EpivaneError as error:
        say(Note(f"Error: {error.text}", "remark"))
        return REFUSED
    except (OSError, MemoryError) as error:
        cause = error if isinstance(error, OSError) else "out of memory. Split the file, or use fewer `--jobs`."
        say(Note(f"Error: {cause}", "remark"))
        return OUTSIDE_FAILURE
    return 0


def main() -> None:
    gc.set_threshold(100_000)  # imports and compiling make many lasting objects, which need not be searched so often
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # epivane runs its own threads; BLAS's only slow the start
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # for consoles that cannot show every name
    signal.signal(signal.SIGTERM, _interrupt)  # so that a half-written file is removed
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:  # as it is in a background job
        signal.signal(signal.SIGINT, _interrupt)
    logger = logging.getLogger("epivane")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    status = run(sys.argv[1:])
    if status == OUTSIDE_FAILURE and sys.stdout:
        with suppress(OSError):
            sys.stdout.close()  # or Python would try the failed write again as it exits
    gc.freeze()  # nothing is gained by searching every object once more on the way out
    sys.exit(status)
