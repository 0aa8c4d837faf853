"""The cells of the value columns as one row for each series and step."""

import re

import numpy as np
import polars as pl

from epivane.core.arrays import Bools, Floats
from epivane.options.declaring import as_tuple
from epivane.reading.codes import encode
from epivane.reading.columns.roles import Roles
from epivane.reading.limits import LARGEST_VALUE
from epivane.reading.state import Reading, count_noun, quote
from epivane.reading.table import RawTable, concatenate
from epivane.reading.values.blanks import lacks_zeros
from epivane.reading.values.decimals import ValueCells, settle_decimals
from epivane.reading.values.numbers import ABSENT, DASHES, EITHER, cast_plain, is_mark, read_both_ways
from epivane.reading.words import COUNTED

_HIGHEST_GRADE, _FEW_GRADES = 5, 10  # on a scale of intensity or spread, counts would soon go higher
_LOGICALS = {"true": "1", "false": "0"}  # of a covariate, such as whether schools are open


def read_values(table: RawTable, roles: Roles, last: int, reading: Reading) -> pl.DataFrame:
    """With several value columns, series `s` of column `c` becomes series `s * columns + c`."""

    def parse(columns: list[str]) -> pl.DataFrame:
        cells = ValueCells(concatenate(table.cells, columns), table, columns, reading, columns == roles.values)
        return _parse(cells, counted=bool(re.search(COUNTED, roles.subject.lower())))

    rows = table.cells.select("series", "step", *([pl.col(roles.as_of).alias("as_of")] if roles.as_of else []))
    rows = rows.hstack([parse([one])["value"].alias(f"extra{n}") for n, one in enumerate(roles.extras.values())])
    if not roles.values:
        return rows.filter(pl.col("step") <= last)
    if rows["step"].to_numpy().max() > last:
        table = table.with_cells(pl.when(pl.col("step") <= last).then(pl.col(roles.values)))
    values = parse(roles.values)
    if len(roles.values) == 1:
        return rows.hstack(values)
    columns, own = np.divmod(np.arange(values.height, dtype=np.int32), np.int32(rows.height))
    rows = rows[own].with_columns(series=pl.col("series") * len(roles.values) + pl.Series(columns)).hstack(values)
    return rows.sort("series", maintain_order=True) if roles.keys else rows


def _parse(cells: ValueCells, counted: bool) -> pl.DataFrame:
    """Each `value`, and whether it is `marked` as not given, which is never a zero, or even `coded` so by a number."""
    reading, decimal = cells.reading, cells.reading.options.get("decimal")
    missing = [code.strip() for code in as_tuple(reading.options.get("missing"))]
    if (plain := cast_plain(cells.written, decimal)).dtype == pl.Float64:
        values, (marked, dashes) = plain.to_numpy(), np.zeros((2, len(plain)), dtype=bool)
    else:
        values, marked, dashes = _from_text(cells, missing)
    columns, lowest = {}, np.fmin.reduce(values, initial=0)
    if missing or lowest < 0:  # -99, -999 and so on are customary, but a covariate may well be -99
        nines = (1 - 10.0**digits for digits in range(2 if cells.are_values else 3, 10))
        columns["coded"] = np.isin(values, [*(read_both_ways(code)[decimal == "comma"] for code in missing), *nines])
        values, marked = np.where(columns["coded"], np.nan, values), marked | columns["coded"]
    if max(np.fmax.reduce(values, initial=0), -lowest) > LARGEST_VALUE:
        cells.reject(np.flatnonzero(np.abs(values) > LARGEST_VALUE), f"is past the limit of {LARGEST_VALUE:g}")
    if cells.are_values and marked.any():
        texts = cells.written.filter(marked).unique(maintain_order=True).cast(pl.String).str.strip_chars()
        if marks := [text.removesuffix(".0") for text in texts if text != ABSENT]:
            reading.warn(f"Cells with {quote(marks)} are read as missing.")
    if cells.are_values and dashes.any():
        values = _read_dashes(values, dashes, counted, reading)
    return pl.DataFrame({"value": values, "marked": marked, **columns}, nan_to_null=True)


def _read_dashes(values: Floats, dashes: Bools, counted: bool, reading: Reading) -> Floats:
    blanks, count = reading.options.get("blanks"), count_noun(int(dashes.sum()), "cell")
    may_be_grades = np.sum(~dashes) > max(dashes.sum(), _FEW_GRADES) and np.fmax.reduce(values) <= _HIGHEST_GRADE
    if blanks == "zero" or (blanks is None and lacks_zeros(values) and (counted or not may_be_grades)):
        reason = "" if blanks else ", since no cell is 0 and the smallest counts are 1 (see `--blanks`)"
        reading.warn(f"A dash is read as 0{reason}: {count}.")
        return np.where(dashes, 0.0, values)
    reading.warn(f"A dash is read as missing: {count}. If it means 0, use `--blanks zero`.")
    return values


def _from_text(cells: ValueCells, missing: list[str]) -> tuple[Floats, Bools, Bools]:
    """The values, marks and dashes. polars reads the plain cells, and each distinct `odd` one is read once here."""
    written, decimal = cells.written, cells.reading.options.get("decimal")
    plain = written.cast(pl.Float64, strict=False)
    doubtful = written.str.contains(r"\." if decimal == "comma" else EITHER)
    odd = (written.is_not_null() & (plain.is_null() | plain.is_nan() | doubtful)).arg_true().to_numpy()
    texts, codes = encode(written.gather(odd))
    named = {code.casefold() for code in missing}
    kinds = [(text.casefold() in named, is_mark(text), bool(DASHES.fullmatch(text)), not text) for text in texts]
    is_named, customary, dash, empty = np.array(kinds, dtype=bool).reshape(-1, 4)[codes].T
    marked, dashes = np.zeros((2, len(written)), dtype=bool)
    marked[odd], dashes[odd] = (is_named | (customary & ~dash)) & ~empty, dash & ~is_named
    values = plain.to_numpy(writable=True)
    numbers = texts if cells.are_values else [_LOGICALS.get(text.lower(), text) for text in texts]
    point, comma = np.array([read_both_ways(text) for text in numbers]).reshape(-1, 2)[codes].T
    values[odd] = {"point": point, "comma": comma, None: np.where(np.isnan(point), comma, point)}[decimal]
    values[marked] = np.nan
    cells.reject(odd[np.isnan(values[odd]) & ~is_named & ~customary], "is not a number")
    either = (point != comma) & ~np.isnan(point + comma) & ~is_named
    if decimal is None and either.any():
        proofs = (written.str.contains(".", literal=True) & ~doubtful).fill_null(False).to_numpy().astype(np.int8)
        proofs[odd] = np.isnan(comma).astype(np.int8) - np.isnan(point)
        settle_decimals(values, odd[either], point[either], comma[either], proofs, cells)
    return values, marked, dashes
