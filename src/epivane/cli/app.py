"""The program: its commands, and the one place that turns errors into messages and an exit status."""

import gc
import io
import logging
import os
import signal
import sys
from contextlib import suppress
from types import FrameType

import click

from epivane import EpivaneError, Note
from epivane.cli.arguments import Subcommand
from epivane.cli.commands import say
from epivane.options import COMMANDS

OUTSIDE_FAILURE, REFUSED, INTERRUPTED = 1, 2, 130
_signals_received: list[int] = []


class _Program(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order of use, and not that of the alphabet."""
        return list(self.commands)


@click.group(
    cls=_Program,
    commands=[Subcommand(name) for name, command in COMMANDS.items() if not command.python_only],
    epilog="Try: epivane forecast example:rotaBB --by age",
)
@click.version_option(package_name="epivane", message="%(prog)s %(version)s")
def _program() -> None:
    """Forecast infectious-disease incidence from daily, weekly, monthly, quarterly or yearly case counts."""


def _interrupt(number: int, frame: FrameType | None) -> None:
    _signals_received.append(number)
    raise KeyboardInterrupt


def run(arguments: list[str]) -> int:
    """Run a command, and give its exit status."""
    try:
        _program(arguments, "epivane", standalone_mode=False, help_option_names=["-h", "--help"], max_content_width=120)
    except SystemExit as done:
        return int(done.code or 0)
    except click.UsageError as error:
        error.show()
        return REFUSED
    except Exception as error:
        # An import or a compiled library may turn the interrupt into an error of its own.
        if isinstance(error, click.Abort) or _signals_received:
            status, text = INTERRUPTED, "Interrupted. Any earlier output file is unchanged."
        elif isinstance(error, EpivaneError):
            status, text = REFUSED, f"Error: {error.text}"
        elif isinstance(error, OSError):
            status, text = OUTSIDE_FAILURE, f"Error: {error}"
        elif isinstance(error, MemoryError):
            status, text = OUTSIDE_FAILURE, "Error: out of memory. Split the file, or use fewer `--jobs`."
        else:
            raise
        say(Note(text, "remark"))
        return status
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
