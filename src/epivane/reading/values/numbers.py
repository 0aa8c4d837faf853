"""Cells as numbers or as marks for a number that is not given."""

import math
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import polars as pl

from epivane.core.arrays import Bools, Floats
from epivane.options.declaring import as_tuple
from epivane.options.reading import ReaderOptions
from epivane.reading.codes import encode, run_parallel
from epivane.reading.limits import LARGEST_VALUE
from epivane.reading.values.decimals import Doubt, ValueCells, settle

_DASHES = re.compile(r"[-‐‑‒–—―−－ー]{1,3}")
_MARKS = re.compile(
    r"[-.…*?:/x†]*|n[./ ]?[acdr]\.?|nan|nat|null|none|missing|suppressed|<na>|#[a-z/0!?]+|(<=?|≤) ?\d+", re.IGNORECASE
)
_NUMBER = re.compile(r"[+-]?(([1-9]\d{0,2}(,\d{2,3})*,\d{3}|\d+)(\.\d*)?|\.\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
ABSENT = "?" * 9  # the mark in a column that a sheet does not have
_SWAP = str.maketrans(".,", ",.")
_EITHER = r"^[+-]?[1-9]\d{0,2}\.\d{3}$"


@dataclass(frozen=True, eq=False)
class Numbers:
    values: Floats  # the columns end to end; NaN where a cell is empty or holds a mark
    dashes: Bools | None = None
    marks: tuple[str, ...] = ()  # other than dashes
    marked: Bools | None = None
    coded: Bools | None = None  # of those, the ones marked by a number


def is_mark(text: str) -> bool:
    """Whether a cell stands in for a number that is not given."""
    return bool(_DASHES.fullmatch(text) or _MARKS.fullmatch(unicodedata.normalize("NFKC", text)))


def is_number(text: str) -> bool:
    return not all(map(math.isnan, _read_both_ways(text)))


@lru_cache(maxsize=1 << 14)
def _read_both_ways(text: str) -> tuple[float, float]:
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
    proved = decimal != "comma" and (head.str.contains(".", literal=True) & ~head.str.contains(_EITHER)).any()
    numbers = run_parallel(cells, pl.first().cast(pl.Float64 if proved else pl.Int64, strict=False).cast(pl.Float64))
    return numbers if numbers.null_count() == cells.null_count() and numbers.is_finite().all() else cells


def parse_numbers(cells: ValueCells, options: ReaderOptions) -> Numbers:
    decimal, codes = options.get("decimal"), [code.strip() for code in as_tuple(options.get("missing"))]
    plain = cast_plain(cells.written, decimal)
    numbers = Numbers(plain.to_numpy()) if plain.dtype == pl.Float64 else _from_text(cells, decimal, codes)
    lowest = np.fmin.reduce(numbers.values, initial=0)
    if codes or lowest < 0:
        numbers = _mark_codes(numbers, [_read_both_ways(code)[decimal == "comma"] for code in codes], cells.are_values)
    if max(np.fmax.reduce(numbers.values, initial=0), -lowest) > LARGEST_VALUE:
        cells.reject(np.flatnonzero(np.abs(numbers.values) > LARGEST_VALUE), f"is past the limit of {LARGEST_VALUE:g}")
    return numbers


def _mark_codes(numbers: Numbers, codes: list[float], nines: bool) -> Numbers:
    """Numbers that stand for none: the user's, and the customary -99, -999 and so on."""
    coded = np.isin(numbers.values, [*codes, *(1 - 10.0**digits for digits in range(2 if nines else 3, 10))])
    marks = (*numbers.marks, *(f"{code:.15g}" for code in np.unique(numbers.values[coded])))
    marked = coded if numbers.marked is None else coded | numbers.marked
    return Numbers(np.where(coded, np.nan, numbers.values), numbers.dashes, marks, marked, coded)


def _from_text(cells: ValueCells, decimal: str | None, missing: list[str]) -> Numbers:
    """polars reads the plain cells, and each distinct `odd` one is read once here."""
    written = cells.written
    plain = written.cast(pl.Float64, strict=False)
    doubtful = written.str.contains(r"\." if decimal == "comma" else _EITHER)
    odd = (written.is_not_null() & (plain.is_null() | plain.is_nan() | doubtful)).arg_true().to_numpy()
    texts, codes = encode(written.gather(odd))

    def where(test: Callable[[str], object]) -> Bools:
        found = np.zeros(len(written), dtype=bool)
        found[odd] = np.array([bool(test(text)) for text in texts], dtype=bool)[codes]
        return found

    values = plain.to_numpy(writable=True)
    point, comma = np.array([_read_both_ways(text) for text in texts]).reshape(-1, 2)[codes].T
    values[odd] = {"point": point, "comma": comma, None: np.where(np.isnan(point), comma, point)}[decimal]
    named = {code.casefold() for code in missing}
    dashes = {text for text in texts if _DASHES.fullmatch(text) and text not in named}
    marks = dict.fromkeys(text for text in texts if text.casefold() in named or (is_mark(text) and text not in dashes))
    marks.pop("", None)
    marked = where(marks.__contains__)
    values[marked] = np.nan
    cells.reject(odd[np.isnan(values[odd]) & ~(marked | where(is_mark))[odd]], "is not a number")
    either = (point != comma) & ~np.isnan(point + comma) & ~marked[odd]
    if decimal is None and either.any():
        proofs = (written.str.contains(".", literal=True) & ~doubtful).fill_null(False).to_numpy().astype(np.int8)
        proofs[odd] = np.isnan(comma).astype(np.int8) - np.isnan(point)
        settle(values, Doubt(odd[either], point[either], comma[either]), proofs, cells)
    return Numbers(values, where(dashes.__contains__), tuple(mark for mark in marks if mark != ABSENT), marked)
