"""What the steps of one reading have to tell the user."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice

from epivane.core.errors import list_briefly

FEW = 3
PLACE_STRIDE = 2**32  # the lines of several sheets or files are numbered place * PLACE_STRIDE + line


@dataclass
class ReadLog:
    """Facts and warnings, and the words that point to a place in the source."""

    noun: str = "line"
    part: str = "table"  # what the source has several of: tables, sheets or files
    places: list[str] = field(default_factory=list)  # each sheet or file, as a message names it
    facts: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    failures: dict[int, str] = field(default_factory=dict)  # why a series cannot be read, by its number

    def where(self, lines: Iterable[int]) -> str:
        """`lines 83 and 84`, or `row 3 of sheet '2018'`."""
        places = [self._place(line) for line in dict.fromkeys(lines)]
        return (
            f"{self.noun}{'s' * (len(places) > 1)} {' and '.join(places) if len(places) == 2 else list_briefly(places)}"
        )

    def _place(self, line: int) -> str:
        if len(self.places) < 2:
            return str(line)
        return f"{line % PLACE_STRIDE} of {self.places[line // PLACE_STRIDE]}"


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
