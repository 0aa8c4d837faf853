"""What the stages of one reading share: the options, and what is found besides the values."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from itertools import islice

import polars as pl

from epivane.core.errors import list_briefly
from epivane.core.measure import Measure
from epivane.options.reading import ReaderOptions

FEW = 3
PLACE_STRIDE = 2**32  # the lines of several sheets or files are numbered place * PLACE_STRIDE + line


@dataclass
class Reading:
    options: ReaderOptions = field(default_factory=ReaderOptions)  # the user's, and then what the table itself settles
    lists_by_day: bool = False  # whether a line list is counted by day if no frequency is given, or refused
    noun: str = "line"
    part: str = "table"  # what the source has several of: tables, sheets or files
    places: list[str] = field(default_factory=list)  # each sheet or file, as a message names it
    sheets: list[str] = field(default_factory=list)  # all that there are, read or not
    facts: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    failures: dict[int, str] = field(default_factory=dict)  # why a series cannot be read, by its number
    keys: pl.DataFrame = field(default_factory=pl.DataFrame)  # a row for each series; empty if the only one has no name
    measures: dict[int, Measure] = field(default_factory=dict)  # of the series for which something says it
    strays: list[tuple[int, date, int]] = field(default_factory=list)  # series, day and cases set aside
    today: date | None = None  # of the versions
    incomplete: int = 0  # closing periods that may be unfinished

    def of(self, series: int) -> str:
        """` of 'north'`, or nothing if there is only the one series."""
        return f" of {quote([' / '.join(self.keys.row(series))])}" if self.keys.width else ""

    def fail(self, series: Iterable[int], cause: str) -> None:
        """A series keeps the first cause that it is given."""
        self.failures |= {one: cause for one in series if one not in self.failures}

    def note(self, text: str) -> None:
        self.facts.append(text)

    def warn(self, text: str) -> None:
        self.warnings.append(text)

    def where(self, lines: Iterable[int]) -> str:
        """`lines 83 and 84`, or `row 3 of sheet '2018'`."""
        found = [divmod(line, PLACE_STRIDE) for line in dict.fromkeys(lines)]
        homes = {place: f" of {self.places[place]}" if self.places[1:] else "" for place, _ in found}
        shared = homes.popitem()[1] if len(homes) == 1 else ""
        named = [f"{line}{homes.get(place, '')}" for place, line in found]
        listed = " and ".join(named) if len(named) == 2 else list_briefly(named)
        return f"{self.noun}{'s' * (len(named) > 1)} {listed}{shared}"


def find_dating(options: ReaderOptions) -> str | None:
    """The header of the report dates or the versions' dates, if the table has either."""
    return options.get("reported") or options.get("as_of")


def quote(texts: Iterable[str], most: int = 5) -> str:
    """Users' text for a message: in quotes, cut short, and with control characters made visible."""
    return list_briefly([repr(text if len(text) <= 50 else text[:47] + "...") for text in texts], most)


def spell_option(option: str, header: str) -> str:
    return f"`--{option} {header}`" if header.isidentifier() else f'`--{option} "{header}"`'


def list_first(named: Iterable[str], total: int) -> str:
    """`a, b, c and 4 more`, for when naming all `total` would be slow."""
    shown = list(islice(named, FEW))
    return ", ".join(shown) + (f" and {total - FEW:,} more" if total > FEW else "")


def count_noun(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
