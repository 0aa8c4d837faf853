"""The size of a picture, and the titles of its axes. Options are checked here before Altair is imported."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from epivane.core.errors import EpivaneError, require_between

PIXELS_AN_INCH = 96  # of a chart, whose text then has about 9 points
_AN_INCH = {"mm": 25.4, "cm": 2.54, "in": 1.0}
_NARROWEST, _WIDEST = 60, 600  # in millimetres


@dataclass(frozen=True)
class Page:
    inches: float = 180 / _AN_INCH["mm"]  # two columns of a journal
    dpi: int = 300
    x_title: str | None = None
    y_title: str | None = None

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        require_between("`--dpi`", dpi := options.get("dpi", cls.dpi), 72, 1200)
        inches = _read_width(str(options["width"])) if "width" in options else cls.inches
        return cls(inches, dpi, options.get("x_title"), options.get("y_title"))


USUAL_PAGE = Page()


def _read_width(text: str) -> float:
    """A number without a unit is in inches."""
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?(mm|cm|in|)", text.strip().lower())
    inches = float(found[1]) / _AN_INCH[found[2] or "in"] if found else 0.0
    if not _NARROWEST <= round(inches * _AN_INCH["mm"]) <= _WIDEST:
        raise EpivaneError(
            f"`--width` must be from {_NARROWEST}mm to {_WIDEST}mm, not {text}. Write it as 85mm, 17cm or 7in."
        )
    return inches
