"""The way from a run to its user: each note is kept, and becomes a warning unless the caller takes the notes."""

import inspect
import warnings
from collections import defaultdict
from collections.abc import Mapping

from epivane.core.errors import EpivaneWarning, SeriesFailedWarning, in_python_words, list_briefly
from epivane.core.notes import Note, Notify
from epivane.core.panel import Key, name_series


class Notifier:
    def __init__(self, on_note: Notify | None) -> None:
        self.notes: list[Note] = []
        self._pass_on = on_note or _issue_warning

    def notify(self, note: Note) -> None:
        if note.kind != "warning" or note not in self.notes:  # a report's forecast and backtest may say the same
            self.notes.append(note)
            self._pass_on(note)

    def warn(self, *texts: str) -> None:
        for text in texts:
            self.notify(Note(text))

    def note_failures(self, causes: Mapping[Key, str], opening: str = "Could not read these series:") -> None:
        if causes:
            worded = {key: in_python_words(cause) for key, cause in causes.items()}
            self.notify(Note(opening + group_causes(causes, len(causes)), "failure", worded))


def group_causes(causes: Mapping[Key, str], most: int = 5) -> str:
    """A line for each cause, after the names of its series; `most` limits both the lines and the names."""
    names = defaultdict(list)
    for key, cause in causes.items():
        names[cause].append(name_series(key))
    return list_briefly([f"\n  {list_briefly(those, most)}: {cause}" for cause, those in names.items()], most, "")


def _issue_warning(note: Note) -> None:
    """It names the user's line, and not epivane's."""
    frame, depth = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in ("epivane", "functools"):
        frame, depth = frame.f_back, depth + 1
    if note.kind != "remark":
        warnings.warn(str(note), SeriesFailedWarning if note.kind == "failure" else EpivaneWarning, stacklevel=depth)
