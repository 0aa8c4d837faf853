"""The commands, and the one place that turns errors and warnings into messages and an exit status."""

import gc
import io
import logging
import os
import signal
import sys
import warnings
from contextlib import suppress
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from epivane.cli.alert import alert, thresholds
from epivane.cli.backtest import backtest
from epivane.cli.describe import describe
from epivane.cli.fit import fit
from epivane.cli.forecast import forecast
from epivane.cli.hub import validate
from epivane.cli.messages import note
from epivane.cli.models import models
from epivane.cli.read import read
from epivane.cli.report import report
from epivane.cli.score import score
from epivane.core.errors import EpivaneError, EpivaneWarning, SeriesFailedWarning, warn

OUTSIDE_FAILURE, REFUSED, SOME_FAILED, INTERRUPTED = 1, 2, 3, 130


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """As usual the last of a repeated option counts, but --model and --value tempt people to expect more."""
        given = [word.partition("=")[0] for word in args]
        for option in self.params:
            if option.name in ("model", "value") and not option.multiple and given.count(f"--{option.name}") > 1:
                warn(f"{self.name} takes one --{option.name}, so only the last is used.")
        return super().parse_args(ctx, args)


app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Try: epivane forecast example:rotaBB --by age",
)
for command in (
    read,
    forecast,
    fit,
    backtest,
    score,
    describe,
    report,
    alert,
    thresholds,
    validate,
    models,
):
    app.command(cls=_Command)(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"epivane {version('epivane')}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, metavar="", help="Show the version.")
    ] = False,
) -> None:
    """Forecast infectious-disease incidence from monthly or weekly case counts."""


def run(arguments: list[str]) -> int:
    """Run a command, and give its exit status."""
    failed = False

    def show_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
        nonlocal failed
        failed |= issubclass(category, SeriesFailedWarning)
        note(f"Warning: {message}")

    with warnings.catch_warnings():
        warnings.simplefilter("always", EpivaneWarning)
        warnings.showwarning = show_warning
        try:
            app(arguments, prog_name="epivane")
        except SystemExit as done:
            if done.code == INTERRUPTED:
                note("Interrupted. Any earlier output file is unchanged.")
            if done.code:
                return int(done.code)
        except EpivaneError as error:
            note(f"Error: {error.command_line}")
            return REFUSED
        except (OSError, MemoryError) as error:
            cause = error if isinstance(error, OSError) else "out of memory. Split the file, or use fewer --jobs."
            note(f"Error: {cause}")
            return OUTSIDE_FAILURE
    return SOME_FAILED if failed else 0


def main() -> None:
    gc.set_threshold(100_000)  # imports and compiling make many lasting objects, which need not be searched so often
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # epivane runs its own threads; BLAS's only slow the start
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # for consoles that cannot show every name
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a half-written file is removed
    logger = logging.getLogger("epivane")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    status = run(sys.argv[1:])
    if status == OUTSIDE_FAILURE and sys.stdout:
        with suppress(OSError):
            sys.stdout.close()  # or Python would try the failed write again as it exits
    sys.exit(status)
