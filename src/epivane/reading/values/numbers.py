"""Text as a number, or as a mark for a number that is not given."""

import math
import re
import unicodedata
from functools import lru_cache

import polars as pl

from epivane.reading.codes import run_parallel

DASHES = re.compile(r"[-‐‑‒–—―−－ー]{1,3}")
_MARKS = re.compile(
    r"[-.…*?:/x†]*|n[./ ]?[acdr]\.?|nan|nat|null|none|missing|suppressed|<na>|#[\w/¡¿!?]+|(<=?|≤) ?\d+", re.IGNORECASE
)
_NUMBER = re.compile(r"[+-]?(([1-9]\d{0,2}(,\d{2,3})*,\d{3}|\d+)(\.\d*)?|\.\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
ABSENT = "?" * 9  # the mark in a column that a sheet does not have
_SWAP = str.maketrans(".,", ",.")
EITHER = r"^[+-]?[1-9]\d{0,2}\.\d{3}$"


def is_mark(text: str) -> bool:
    """Whether a cell stands in for a number that is not given."""
    return bool(DASHES.fullmatch(text) or _MARKS.fullmatch(unicodedata.normalize("NFKC", text)))


def is_number(text: str) -> bool:
    return not all(map(math.isnan, read_both_ways(text)))


@lru_cache(maxsize=1 << 14)
def read_both_ways(text: str) -> tuple[float, float]:
    """The number with a decimal point and with a decimal comma, NaN for a reading that is impossible."""
    text = unicodedata.normalize("NFKC", re.sub(r"[ *†‡%¹²³]+$", "", text)).replace("−", "-")
    text = re.sub(r"^\((.+)\)$|^(.+)-$", r"-\1\2", text)
    text = re.sub(r"(?<=\d)[ '’](?=\d{3}(\D|$))", "", text)
    point, comma = (
        float(form.replace(",", "")) if _NUMBER.fullmatch(form) else math.nan for form in (text, text.translate(_SWAP))
    )
    return point, comma


def cast_plain(cells: pl.Series, decimal: str | None) -> pl.Series:
    """The cells as floats if they all are plain numbers, and otherwise as they are."""
    if cells.dtype != pl.String:
        return cells.cast(pl.Float64) if cells.dtype.is_numeric() else cells.cast(pl.String)
    head = cells.head(1000)
    proved = decimal != "comma" and (head.str.contains(".", literal=True) & ~head.str.contains(EITHER)).any()
    numbers = run_parallel(cells, pl.first().cast(pl.Float64 if proved else pl.Int64, strict=False).cast(pl.Float64))
    return numbers if numbers.null_count() == cells.null_count() and numbers.is_finite().all() else cells
