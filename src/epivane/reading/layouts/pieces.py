"""Joins the pieces of a period, such as a year and a week, into one label for each row."""

import functools
import re
from dataclasses import replace

import numpy as np
import polars as pl

from epivane.core.errors import EpivaneError
from epivane.reading import words
from epivane.reading.codes import Codes, combine, encode, run_parallel
from epivane.reading.layouts.period_columns import PeriodColumn, read_column
from epivane.reading.limits import FIRST_YEAR, LAST_YEAR
from epivane.reading.periods.labels import Label
from epivane.reading.state import Reading
from epivane.reading.table import PeriodTable, RawTable
from epivane.reading.values.numbers import is_number

Piece = tuple[list[Label], list[str], Codes]  # distinct labels, their texts, and each row's place among them

_TIME_OF_DAY = r"[T ,]+\d\d?:\d\d.*"


def join_pieces(table: RawTable, pieces: list[PeriodColumn], foreign: bool, reading: Reading) -> PeriodTable:
    header = " and ".join(repr(one.header) for one in pieces if table.headers[one.column])
    yearly = pieces[-1].kind == "year"
    if any(is_number(one.header) for one in pieces):
        raise EpivaneError("The table has no header. Add a first line that names the columns.")
    cells = table.cells
    if pieces[0].kind == "year" and not yearly:  # people type a year once, or merge its cells
        year, finer = pl.col(pieces[0].column), pl.col(pieces[1].column)
        cells = cells.with_columns(pl.when(finer.is_not_null()).then(year.forward_fill()).otherwise(year))
    parts = [read_piece(cells[one.column], one.header, foreign) for one in pieces]
    labels, texts, codes = functools.reduce(_join_columns, parts)
    if yearly:
        labels = [Label("month", one.year, 1) if one.kind == "year" and not one.season else Label() for one in labels]
    yearless = pieces[0].kind != "year" and not pieces[0].whole
    if yearless:
        only = Label("year", _find_year(table, pieces[0], reading), season=True)
        labels = [_join(only, label) for label in labels]
    elif reading.options.get("year") is not None:
        raise EpivaneError("`--year` is for tables that give no year, and this one does. Leave it out.")
    if yearless or "across" in cells or any(label.season for label in labels):
        labels = _turn_years(labels, parts[-1], yearless and reading.options.get("year") is None)
    rest = replace(table, cells=cells.with_columns(label=codes)).without([one.column for one in pieces])
    return PeriodTable(**vars(rest), labels=labels, texts=texts, header=header or "the headers", yearly=yearly)


def _join_columns(coarse: Piece, fine: Piece) -> Piece:
    (labels, texts, codes), (more_labels, more_texts, more_codes) = coarse, fine
    firsts, seconds, codes = combine(codes, more_codes, len(more_texts))
    pairs = list(zip(firsts.tolist(), seconds.tolist(), strict=True))
    joined = [_join(labels[first], more_labels[second]) for first, second in pairs]
    return joined, [f"{texts[first]} {more_texts[second]}".strip() for first, second in pairs], codes


def read_piece(cells: pl.Series, header: str, foreign: bool) -> Piece:
    """Times of day that vary are dropped first, or every cell of a line list would be distinct, and slow to read."""
    if cells.head(1000).cast(pl.String).str.extract(_TIME_OF_DAY, 0).n_unique() > 10:
        cells = run_parallel(cells, pl.first().cast(pl.String).str.replace(_TIME_OF_DAY, ""))
    texts, codes = encode(cells)
    return read_column(texts, header, foreign), texts, codes


def _join(coarse: Label, fine: Label) -> Label:
    if coarse.kind == "year" and fine.year is None and fine.kind in ("month", "week", "quarter"):
        return fine._replace(year=coarse.year, season=coarse.season)
    if coarse.kind == "month" and fine.kind == "day":
        return coarse._replace(kind="day", day=fine.number)
    return Label()


def _turn_years(labels: list[Label], piece: Piece, guessed: bool) -> list[Label]:
    """Where the weeks run 40 ... 52, 1 ... 39 under one season, those after the turn fall in its second year."""
    own, _, codes = piece
    order = [own[code] for code in pl.Series(codes).unique(maintain_order=True)]
    numbers = [label.number for label in order if label.year is None and label.kind in ("week", "month")]
    falls = np.flatnonzero(np.diff(numbers) < 0)
    passes_new_year = any(numbers[fall] in (12, 52, 53) and numbers[fall + 1] == 1 for fall in falls)
    turns = passes_new_year and len(falls) <= 2 and len(numbers) > 2 and numbers[0] > 1
    if not turns and len({label.year for label in labels if label.season}) > 1:
        raise EpivaneError("The table does not show where its seasons begin. Give the calendar year of each period.")
    if turns and (guessed or not all(label.season for label in labels if label.dated)):
        raise EpivaneError(
            "The periods run past the end of a year, so each year of the table spans two. Write it as 2019/20, or, if "
            "there is only one, give the first with `--year`."
        )
    later = {number for number in numbers if turns and number < numbers[0]}
    return [one._replace(year=one.year + (one.season and one.number in later)) if one.year else one for one in labels]


def _find_year(table: RawTable, piece: PeriodColumn, reading: Reading) -> int:
    if (given := reading.options.get("year")) is not None:
        if not FIRST_YEAR <= given <= LAST_YEAR:
            raise EpivaneError(f"`--year` must be between {FIRST_YEAR} and {LAST_YEAR}, not {given}.")
        return given
    titles = [title for title in table.titles if not words.EXPORT.within(title)]
    for texts in ([table.name], titles):
        # A year that is part of a date is most likely that of the export.
        years = {year for text in texts for year in re.findall(r"(?<![\d./-])(?:19|20)\d\d(?![./-]?\d|年\d)", text)}
        if len(years) == 1:
            year = years.pop()
            if not table.name or year not in table.name:
                reading.warn(f"The year is taken to be {year}, from the title. If it is not, use `--year`.")
            return int(year)
    header = table.headers[piece.column] or (table.titles[-1] if table.titles else "")
    subject = f"Column {header!r} holds" if piece.column != "across" else "The headers are"
    raise EpivaneError(f"{subject} {piece.kind} numbers with no year. Give the year with `--year`.")
