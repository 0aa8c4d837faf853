"""Columns as small integers, at the speed that files of millions of rows need."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

Codes = NDArray[np.integer]
_LONG = 10_000
_VACANT = 2**32 - 1


def encode(column: pl.Series) -> tuple[list[str], Codes]:
    """A column's distinct cells as trimmed text, and each row's place among them. An empty cell is ''.

    Periods and keys repeat, so the slow and careful work is done once for each spelling, not for each row.
    """
    if len(column) > _LONG and column.head(_LONG).rle_id()[-1] < _LONG / 20:
        # Long runs of one cell, as sorted tables have, are quicker to compare than to look up.
        starts = run_parallel(column, pl.first().ne_missing(pl.first().shift())).to_numpy(writable=True)
        starts[0] = True
        if len(firsts := np.flatnonzero(starts)) < len(column) / 2:
            texts, codes = _look_up(column.gather(firsts))
            return texts, np.repeat(codes, np.diff(firsts, append=len(column)))
    return _look_up(column)


def _look_up(column: pl.Series) -> tuple[list[str], Codes]:
    distinct = run_parallel(column, pl.first().unique()).sort(nulls_last=True)
    texts = [(text or "").strip(" \t\r\n\0\xa0\u3000\u200b\ufeff") for text in distinct.cast(pl.String)]
    if column.dtype == pl.String:
        places = pl.first().cast(pl.Enum(distinct.drop_nulls())).to_physical()
    else:
        places = pl.first().replace_strict(distinct, pl.int_range(len(distinct), dtype=pl.Int32, eager=True))
    codes = run_parallel(column, places.fill_null(len(texts) - 1) if column.has_nulls() else places)
    return texts, codes.to_numpy()


def run_parallel(column: pl.Series, expression: pl.Expr) -> pl.Series:
    """A Series' own methods use one core, and the streaming engine all."""
    return column.to_frame().lazy().select(expression).collect(engine="streaming").to_series()


def pair_codes(first: Codes, second: Codes, choices: int) -> Codes:
    """One number for each pair, which sorts as the pair does. Narrow numbers are twice as quick."""
    narrow = (int(first.max()) + 1) * choices < 2**31
    pairs = np.multiply(first, choices, dtype=np.int32 if narrow else np.int64, casting="unsafe")
    return np.add(pairs, second, out=pairs, casting="unsafe")


def combine(first: Codes, second: Codes, choices: int) -> tuple[Codes, Codes, Codes]:
    """The distinct pairs of two columns of codes, in order, as (firsts, seconds, each row's place among them)."""
    pairs = pair_codes(first, second, choices)
    places: Codes
    if (most := pairs.max(initial=0)) > 4 * len(pairs):
        distinct, places = np.unique(pairs, return_inverse=True)
    else:  # ticking them off is quicker than sorting
        present = np.zeros(most + 1, dtype=bool)
        present[pairs] = True
        distinct = np.flatnonzero(present)
        places = pairs if present.all() else (np.cumsum(present, dtype=np.int32) - 1).take(pairs)
    return distinct // choices, distinct % choices, places.astype(np.int32, copy=False)


def sorting_order(places: Codes) -> Codes:
    """A stable argsort. If the places are dense and distinct, each row can be put straight in its own."""
    if (most := places.max()) < 2 * len(places):
        slots = np.full(most + 1, _VACANT, dtype=np.uint32)
        slots[places] = np.arange(len(places), dtype=np.uint32)
        if len(order := slots[slots != _VACANT]) == len(places):
            return order
    return np.argsort(places, kind="stable")
