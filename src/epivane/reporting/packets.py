"""The data inside the page: compressed packets, which the page opens when a series in one is asked for.

A packet holds the `pages` of some series, and the `columns` of their charts, each once.
"""

import base64
import binascii
import json
import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import altair as alt
import numpy as np

from epivane.core.errors import EpivaneError
from epivane.figures.plot import Axes, Plot, as_json

PAGES_A_PACKET = 32  # pages share most of their text, so together they take half the room
_COMPRESSION = 3  # higher levels take twice the time, for a tenth less
_IN_PAGE = re.compile(rb'<script type="text/plain" id="packet-\d+">([^<]*)</script>')

Specs = dict[tuple[Callable[[Axes], alt.LayerChart], Axes], int]  # each kind of chart, numbered


class Packet:
    def __init__(self, specs: Specs) -> None:
        self._specs = specs
        self._columns: dict[tuple[Any, ...], tuple[int, np.ndarray]] = {}  # by content: its number, and itself
        self._plots: list[dict[str, Any]] = []
        self.pages: list[dict[str, Any]] = []

    def place(self, plot: Plot) -> int:
        """Keep a plot's data, and give the number by which the page finds it."""
        table = {name: self._keep(column) for name, column in plot.arrays().items()}
        self._plots.append({"spec": self._specs.setdefault((plot.draw, plot.axes), len(self._specs)), "table": table})
        return len(self._plots) - 1

    def _keep(self, column: np.ndarray) -> int:
        content = tuple(column) if column.dtype.hasobject else (column.dtype, column.tobytes())
        return self._columns.setdefault(content, (len(self._columns), column))[0]

    def pack(self) -> str:
        columns = as_json([column for _, column in self._columns.values()])
        content = {"pages": self.pages, "plots": self._plots, "columns": columns}
        text = json.dumps(content, separators=(",", ":"), check_circular=False)
        return base64.b64encode(zlib.compress(text.encode(), _COMPRESSION)).decode()


def read_report(path: Path) -> tuple[str, set[str]]:
    """The forecasts of an earlier report as CSV, and the names of its series that had an alert."""
    try:
        packets = (json.loads(zlib.decompress(base64.b64decode(one))) for one in _IN_PAGE.findall(path.read_bytes()))
        pages = [(page["name"], page["alert"], page["csv"]) for packet in packets for page in packet["pages"]]
        return pages[0][2][0] + "".join(csv[1] for *_, csv in pages), {name for name, alert, _ in pages if alert}
    except OSError as error:
        raise EpivaneError(f"Cannot read {path}: {error.strerror}. Give the path of a file.") from None
    except (binascii.Error, zlib.error, ValueError, LookupError, TypeError):
        raise EpivaneError(
            f"{path} is not a report of this version of epivane. Give `--previous` the CSV file that it downloads."
        ) from None
