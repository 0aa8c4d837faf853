"""What a run has to tell its user, as data. Only the outermost layer turns a note into a warning or a printed line."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Literal

from epivane.core.errors import Message


@dataclass(frozen=True)
class Note(Message):
    """Something to know about the data or the run. `str(note)` is its message.

    Attributes
    ----------
    kind
        `warning`: something was assumed or left out. `failure`: some series have no result. `remark`: only a hint.
    failures
        For a failure, each failed series' cause, by the series' keys.
    """

    text: str
    kind: Literal["warning", "failure", "remark"] = "warning"
    failures: Mapping[tuple[str, ...], str] = field(default_factory=dict)


Notify = Callable[[Note], object]
Warn = Callable[[str], object]
# Given a description and a total, gives a function to call with each amount done.
Progress = Callable[[str, int], AbstractContextManager[Callable[[int], object]]]
