"""`--plot`, and the options that choose what it draws."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from epivane.api.plot import FIGURE_SUFFIXES, Gallery, Plotted
from epivane.cli.messages import note
from epivane.core.errors import EpivaneError
from epivane.writing.files import check_destination


@dataclass(frozen=True)
class Picture:
    path: Path | None
    figures: list[str] | None
    series: list[str] | None

    @classmethod
    def take(cls, options: dict[str, Any], file: str) -> Self:
        """Remove these options from the rest, and refuse at once a path that cannot be written."""
        taken = cls(*(options.pop(name, None) for name in ("plot", "figure", "series")))
        if taken.path is not None:
            check_destination(taken.path, FIGURE_SUFFIXES, file)
        elif taken.figures or taken.series:
            raise EpivaneError("--figure and --series choose what --plot draws. Add --plot FILE.png.")
        return taken

    def draw(self, source: Plotted | Gallery) -> None:
        if self.path is None:
            return
        source.plot(self.figures, self.series, self.path)
        if not self.figures and len(names := source.figures) > 1:
            note(f"Drew the main figures. Choose with --figure NAME: {', '.join(names)} or all.")
