"""Starting and stopping the app."""

import socket
import threading
import webbrowser
from contextlib import closing, suppress
from typing import Unpack

from werkzeug.serving import WSGIRequestHandler, make_server

from epivane import EpivaneError
from epivane.api.command import command
from epivane.options import AppOptions
from epivane.web.pages import make_site
from epivane.web.workers import Workers

_LOOPBACK = "127.0.0.1"


class _Unlogged(WSGIRequestHandler):
    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """An address holds names from the user's file, and is the key to it."""


@command
def app(**options: Unpack[AppOptions]) -> None:
    """Open a page in the browser that turns a file of counts into a briefing. Only this computer can reach it.

    Returns
    -------
    None
        It prints its address, and serves until it is interrupted.

    Examples
    --------
    >>> epivane.app(port=8765, no_browser=True)  # doctest: +SKIP
    """
    with _listen(options.get("port") or 0) as listener, closing(Workers()) as workers, suppress(KeyboardInterrupt):
        port = listener.getsockname()[1]
        site = make_site(workers, port)
        with make_server(_LOOPBACK, port, site, True, request_handler=_Unlogged, fd=listener.fileno()) as server:
            address = f"http://{_LOOPBACK}:{port}/"
            print(f"epivane is at {address}\nKeep this window open while you work. Ctrl+C stops it.", flush=True)
            if not options.get("no_browser"):  # some browsers return only when they are closed
                threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
            server.serve_forever()


def _listen(port: int) -> socket.socket:
    """The server could open it, but would end the whole program if the port were taken."""
    if not 0 <= port <= 65535:
        raise EpivaneError(f"`--port` must be between 1 and 65535, not {port}.")
    try:
        return socket.create_server((_LOOPBACK, port))
    except OSError:
        raise EpivaneError(
            f"Port {port} is in use, or is not allowed. Give another `--port`, or leave it out."
        ) from None
