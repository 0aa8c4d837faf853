"""What epivane tells its user when something is wrong.

A message names an option in backticks, as the command line spells it: `--horizon`, or with a value `--blanks zero`.
It is put into the words of Python or of the command line where it leaves the library.
"""

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence

_OPTION = re.compile(r"`--([a-z][a-z-]*)(?: ([^`]+))?`")
_COMMAND = re.compile(r"`epivane ([a-z]+)`")
SWITCHES = ("as-is", "known-covariates", "no-browser", "nowcast", "stl-robust")  # options that take no value
FLAGS = {"start": "from", "end": "to"}  # the keywords that the command line spells otherwise
_QUOTED = re.compile(r"""^(["'])(.*)\1$""")
_NEEDS_NO_QUOTES = re.compile(rf"[1-9]\d*|0|COL|CODE|DATE|NAME|N|{_QUOTED.pattern}")


class Message:
    """Text that may name options."""

    text: str

    def __str__(self) -> str:
        return in_python_words(self.text)

    @property
    def command_line(self) -> str:
        """The message as a user of the command line should read it."""
        return printable(in_command_line_words(self.text))

    @property
    def options(self) -> list[tuple[str, str | None]]:
        """Each keyword that the message names, with the value that it proposes, if any."""
        return [(_keyword(key), _QUOTED.sub(r"\2", value) or None) for key, value in _OPTION.findall(self.text)]


class EpivaneError(Message, ValueError):
    """A mistake in the input or the options. The message names the place and the remedy.

    Attributes
    ----------
    options
        Each keyword that the message names, with the value that it proposes, if any.
    choices
        For some of those keywords, the values that the data allows, each with an example of what it would give.
    """

    def __init__(self, text: str, **choices: Mapping[str, str]) -> None:
        super().__init__(text)
        self.text, self.choices = text, choices

    def within(self, place: str) -> "EpivaneError":
        """The same, said of one of several files or sheets."""
        return EpivaneError(f"In {place}: {self.text}", **self.choices)


class EpivaneWarning(UserWarning):
    """Something about the data or the run that the user should know."""


class SeriesFailedWarning(EpivaneWarning):
    """Some series have no result; all the others do."""


def _keyword(flag: str) -> str:
    return next((name for name, spelled in FLAGS.items() if spelled == flag), flag.replace("-", "_"))


def in_python_words(text: str) -> str:
    def keyword(match: re.Match[str]) -> str:
        name, value = _keyword(match[1]), match[2]
        if value:
            return f"{name}={value if _NEEDS_NO_QUOTES.fullmatch(value) else repr(value)}"
        if match[1] in SWITCHES:
            return f"{name}=True"
        return name if text.startswith((":", " ("), match.end()) else f"{name}="

    return _COMMAND.sub(r"epivane.\1()", _OPTION.sub(keyword, text))


def in_command_line_words(text: str) -> str:
    return _OPTION.sub(lambda match: match[0][1:-1], text)


def printable(text: str) -> str:
    """Without control characters, which in a user's file could drive a terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)


def list_briefly(items: Sequence[object], most: int = 5, separator: str = ", ") -> str:
    """`a, b, c and 4 more`."""
    shown = separator.join(map(str, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def list_choices(words: Iterable[str]) -> str:
    """`a, b or c`."""
    return " or ".join(", ".join(words).rsplit(", ", 1))


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that suggests the known word most like `word`, or lists them all."""
    options = list(known)
    close = difflib.get_close_matches(word, options, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"Choose from: {list_briefly(options, 30)}."


def require_between(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise EpivaneError(f"{name} must be between {low:,} and {high:,}, not {value:,}.")
