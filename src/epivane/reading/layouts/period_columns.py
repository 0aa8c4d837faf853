"""Which columns give the period, whole or in pieces."""

import itertools
import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

import numpy as np
import polars as pl

from epivane.reading import words
from epivane.reading.periods.labels import UNITS, Kind, Label, full_year, parse_labels, parse_year
from epivane.reading.table import RawTable
from epivane.reading.values.numbers import is_mark, is_number

_SAMPLE_ROWS = 400
_EDGE_COLUMNS = 30  # in a wider table, periods are looked for this far from each side
_UNIT_WORDS = (words.YEAR, words.SEASON, words.QUARTER, words.MONTH, words.WEEK, words.DAY)
_SERIAL_ZERO = date(1899, 12, 30)


@dataclass(frozen=True)
class PeriodColumn:
    column: str
    header: str
    kind: Kind
    whole: bool  # it needs no column of years
    varies: bool
    evident: bool  # by its header or its spelling; plain numbers may only happen to look like periods


def find_period_columns(table: RawTable, columns: list[str], foreign: bool) -> list[PeriodColumn]:
    if len(columns) > 2 * _EDGE_COLUMNS:
        columns = columns[:_EDGE_COLUMNS] + columns[-_EDGE_COLUMNS:]
    height = table.cells.height
    rows = np.union1d(np.arange(min(height, _SAMPLE_ROWS)), np.linspace(0, height - 1, _SAMPLE_ROWS // 2).astype(int))
    sample = table.cells[columns][rows].cast(pl.String) if columns else pl.DataFrame()
    if sample.width > 1:
        # Notes below a table fill one cell, and may outnumber its rows.
        full = sample.filter(pl.sum_horizontal(pl.all().is_not_null()) > 1)
        sample = full if full.height else sample
    found = (_classify(table.headers[cells.name], cells, foreign) for cells in sample)
    return [one for one in found if one]


def _classify(header: str, cells: pl.Series, foreign: bool) -> PeriodColumn | None:
    texts = [text for cell in cells.drop_nulls() if (text := cell.strip()) and not is_mark(text)]
    texts = [text for text in texts if not words.TOTAL.within(text) and not words.UNKNOWN.within(text)]
    distinct = list(dict.fromkeys(texts))
    distinct = distinct[:60] if foreign else distinct  # each is tried in every language
    labels = [label for label in read_column(distinct, header, foreign) if label.kind not in ("none", "number")]
    forms = [label.form for label in labels]
    if not forms or len(forms) < 0.6 * len(distinct):
        return None
    kind, whole = max(dict.fromkeys(forms), key=forms.count)
    spelt = 2 * sum(map(is_number, distinct[:20])) < len(distinct[:20])
    counts = words.COUNT.within(re.sub(r"(?i)number", "", header))  # a `week number` counts nothing
    named = not (spelt or counts) and _is_named(header, labels, kind)
    if not (spelt or named or (not counts and (whole or _counts_up(labels, kind, fully=True)))):
        return None
    return PeriodColumn(cells.name, header, kind, whole, len(distinct) > 1, named or spelt)


def _is_named(header: str, labels: list[Label], kind: Kind) -> bool:
    """Whether the header says that plain numbers are periods. Counts may stand under `Current week`, `M` or `SE`."""
    parts = [part for part in words.fold(header).split() if part not in words.FILLERS.whole or part == "日"]
    telling = [part for part in parts if words.PERIOD.within(part) and part not in words.DOUBTFUL.whole]
    if re.search(r"\d", header) or not words.PERIOD.within(header):
        return False
    if not labels[0].dated and not any(known.within(header) for known in _UNIT_WORDS):
        return False
    if labels[0].dated or (telling and len(telling) == len(parts)):
        return True
    return _counts_up(labels, kind, fully=False) and (bool(telling) or len(labels) > 5)


def _counts_up(labels: list[Label], kind: Kind, fully: bool) -> bool:
    """Whether distinct numbers run as years, months or weeks do; `fully`, through a whole year."""
    numbers = [label.year or label.number for label in labels]
    steps = [abs(after - before) for before, after in itertools.pairwise(numbers)]
    if not fully:
        return steps.count(1) >= 0.7 * len(steps)
    complete = kind == "year" or (len(numbers) >= 12 and min(numbers) == 1 and max(numbers) in (12, 52, 53))
    return complete and bool(steps) and steps.count(1) >= len(steps) - (kind != "year")


def read_column(texts: list[str], header: str, foreign: bool) -> list[Label]:
    """The labels of a column's distinct cells, with the header and the column as a whole to settle doubts."""
    filled = [text for text in texts if re.search(r"\d", text)]
    seasons = sum(parse_year(text, short=False).season for text in filled)
    if words.SEASON.within(header) or words.YEAR.within(header) or seasons > max(1, 0.8 * len(filled)):
        years = [parse_year(text, short=words.fold(header) in words.YEAR.whole) for text in texts]
        # Under `year-month`, a lone 2011-12 is December and not a season.
        finer = len(filled) == 1 and (words.MONTH.within(header) or words.WEEK.within(header))
        if sum(label.kind == "year" for label in years) > len(filled) / 2 and not finer:
            return years
    if any(known.within(header) for known in (words.DATE, words.MONTH, words.WEEK)):
        texts = _with_centuries([from_serial(text) for text in texts])
    labels = parse_labels(texts, foreign)
    numbered = [label for label in labels if label.kind == "number"]
    unit = _find_unit(numbered, header) if numbered else "number"
    return [label._replace(kind=unit) if label.kind == "number" else label for label in labels]


def from_serial(text: str) -> str:
    """A spreadsheet's day number, from 1954 to 2091, or Unix time in seconds or milliseconds, as a date."""
    if serial := re.fullmatch(r"([2-6]\d{4})(\.\d+)?", text, re.ASCII):
        return str(_SERIAL_ZERO + timedelta(int(serial[1])))
    if unix := re.fullmatch(r"(1?\d{9})(\d{3})?", text, re.ASCII):
        return datetime.fromtimestamp(int(unix[1]), UTC).isoformat()
    return text


def _with_centuries(texts: list[str]) -> list[str]:
    """01/18 is January 2018, if some year of the column cannot be a month."""
    short = [re.fullmatch(r"(0?[1-9]|1[0-2])[-/](\d\d)", text, re.ASCII) for text in texts]
    if not any(found and int(found[2]) > 12 for found in short):
        return texts
    return [f"{full_year(int(one[2]))}-{one[1]}" if one else text for one, text in zip(short, texts, strict=True)]


def _find_unit(labels: list[Label], header: str) -> Kind:
    """What the 03 of a bare 03, of 2018-03 or of 201803 counts."""
    numbers = [label.number for label in labels]
    for unit, known in UNITS.items():
        if known.within(header) and not (unit == "quarter" and max(numbers) > 4):
            return unit
    if words.DAY.within(header) and labels[0].year is None:
        return "day"
    # One 2018-13 among months is a slip, and must not turn them all into weeks.
    return "week" if sum(number > 12 for number in numbers) > 0.25 * len(numbers) else "month"
