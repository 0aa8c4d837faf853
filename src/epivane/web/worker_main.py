"""The program that does the app's work. It takes one request after another, until the server is gone."""

import contextlib
import gc
import os
import pickle
import shutil
import signal
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

from epivane import EpivaneError

_FAULT = "epivane met a fault of its own, so this could not be done. The window that started it shows the details."


def serve(requests: BinaryIO, replies: BinaryIO, spare: str | None = None) -> None:
    """With a `spare` folder, it first loads all that a report needs, while the user chooses a file."""
    from altair.utils.schemapi import disable_debug_mode

    from epivane.web.work import warm_up

    disable_debug_mode()  # it checks each part of each chart. Only a process of epivane's own may turn that off.

    def reply(kind: str, content: object) -> None:
        pickle.dump((kind, content), replies)
        replies.flush()

    @contextlib.contextmanager
    def progress(description: str, total: int) -> Iterator[Callable[[int], None]]:
        done = 0

        def advance(amount: int) -> None:
            nonlocal done
            done += amount
            reply("progress", (description, done / total if total > 1 else None))

        advance(0)
        yield advance

    if spare:
        with _working_in(spare):
            _attempt(warm_up, None)
    while True:
        folder, work = pickle.load(requests)
        with _working_in(folder):
            reply("progress", ("Working", None))
            outcome = _attempt(work, progress)
        reply("done", outcome)


@contextlib.contextmanager
def _working_in(folder: str) -> Iterator[None]:
    """Messages then name the files as the user does. It is removed here too, in case the server has been killed."""
    tempfile.tempdir = folder  # for the parts of a workbook
    try:
        with contextlib.chdir(folder):
            yield
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _attempt(work: Callable[..., Any], progress: object) -> Any:
    try:
        return work(progress=progress)
    except EpivaneError as error:
        return error
    except BrokenPipeError:
        raise
    except MemoryError:
        return EpivaneError("The computer ran out of memory. Close other programs, or use a smaller file.")
    except OSError as error:
        return EpivaneError(f"The computer could not do the work: {error}")
    except Exception:  # noqa: BLE001
        traceback.print_exc()
        return EpivaneError(_FAULT)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches it too, but it is the server's to stop
    gc.set_threshold(100_000)  # as on the command line
    with contextlib.suppress(EOFError, OSError), os.fdopen(os.dup(1), "wb") as channel:
        os.dup2(2, 1)  # what a library prints must not pass for a reply
        serve(sys.stdin.buffer, channel, *sys.argv[1:])
