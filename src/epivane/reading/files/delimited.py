"""Separated text as a grid of cells, each row with its line number."""

import codecs
import contextlib
import csv
import io
import itertools
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import polars as pl

from epivane.core.errors import EpivaneError
from epivane.reading.limits import MAX_CELLS, MAX_COLUMNS, require_at_most

ChooseColumns = Callable[[pl.DataFrame], list[str] | None]  # of a large file, from its first lines; None for all

HEAD_BYTES = 1 << 20
_LARGE_BYTES = 50 * HEAD_BYTES
_SAMPLE_LINES = 20_000
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_ASK_ENCODING = "Name its encoding with `--encoding`, such as cp1252 (Western Europe), gb18030, big5 or cp932 (Japan)."
_USUAL_ENCODINGS = ("cp1252", "gb18030", "big5", "cp932", "cp949", "cp874", *(f"cp125{last}" for last in "01346"))
_FIGURES = re.compile(r"\s*[-+]?\d[\d\s.,/:TW-]*")
_END = "\x1a"  # a last row of our own; if it does not come back, an open quote swallowed it


def read_grid(
    content: Path | bytes, head: bytes, encoding: str | None, choose: ChooseColumns
) -> tuple[pl.DataFrame, str]:
    """The cells and their separator. `head` is the content's first HEAD_BYTES."""
    encoding = next((name for mark, name in _MARKS.items() if head.startswith(mark)), encoding or "utf-8")
    if len(head) == HEAD_BYTES:
        if encoding != "utf-8":
            content, encoding = _decode(content, encoding).encode(), "utf-8"
            head = content[:HEAD_BYTES]
        with contextlib.suppress(pl.exceptions.PolarsError):
            if regular := _read_regular(content, head.decode(errors="ignore"), choose):
                return regular
    text = _decode(content, encoding)
    separator = _find_separator(text[:HEAD_BYTES])
    return _read_forgivingly(text, separator), separator


def _decode(content: Path | bytes, encoding: str) -> str:
    data = content.read_bytes() if isinstance(content, Path) else content
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise EpivaneError(f"There is no encoding called {encoding!r}. {_ASK_ENCODING}") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, at := getattr(error, "start", 0)) + 1
        text = f"Line {line} is not {encoding} text, so its letters were saved in another way. {_ASK_ENCODING}"
        raise EpivaneError(text, encoding=_try_encodings(data, at)) from None
    if text.count("\0", 0, 1000) > len(text[:1000]) / 4:
        raise EpivaneError(f"The file is not {encoding} text. If it is UTF-16, use `--encoding utf-16-le`.")
    return text


def _try_encodings(data: bytes, at: int) -> dict[str, str]:
    """The usual encodings that can read the lines from this byte on, each with some words as it spells them."""
    start = max(data.rfind(b"\n", 0, at), 0)
    lines, examples = (
        data[start : start + HEAD_BYTES].rsplit(b"\n", len(data) - start > HEAD_BYTES)[0],
        dict[str, str](),
    )
    for encoding in _USUAL_ENCODINGS:
        with contextlib.suppress(UnicodeError):
            words = dict.fromkeys(re.split(r'[\s,;"]+', lines.decode(encoding)))
            examples.setdefault(", ".join(word for word in words if not word.isascii()), encoding)
    return {encoding: text[:60] for text, encoding in examples.items()}


def _split_rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error:
        raise EpivaneError(f"A cell on line {line} never ends. Close the quote that opens it.") from None


def _find_separator(head: str) -> str:
    """The separator that cuts out the most clean figures, and then the most rows."""
    lines = re.split(r"\r\n?|\n", head, maxsplit=80)[:80]
    tops = [line[:2000] for line in lines]

    def score(separator: str) -> tuple[int, int]:
        rows = [row for line in tops for _, row in _split_rows(line, separator) if len(row) > 1]
        return sum(bool(_FIGURES.fullmatch(cell)) for row in rows for cell in row), len(rows)

    best = max("\t;|,", key=score)
    spaced = not score(best)[1] and len({len(line.split()) for line in tops if line.strip()}) == 1
    return " " if spaced else best


def _read_regular(content: Path | bytes, head: str, choose: ChooseColumns) -> tuple[pl.DataFrame, str] | None:
    """polars' reading of a large file, unless it begins with habits that only the csv module forgives."""
    start = "\n".join(head.split("\n", 200)[:200])
    separator = _find_separator(start)
    top = list(itertools.islice(_split_rows(start, separator), 200))
    cells_span_lines = len(top) < 2 or top[-1][0] != len(top)
    if separator == " " or cells_span_lines or re.search(f'[{separator}] +"|\r[^\n]', start):
        return None
    width = max(1, *(len(row) for _, row in top))
    require_at_most(width, MAX_COLUMNS, "columns")
    size = content.stat().st_size if isinstance(content, Path) else len(content)
    if size / HEAD_BYTES * head.count("\n") * width > MAX_CELLS / 2:  # near enough to be worth counting first
        lines = pl.scan_csv(content, has_header=False, infer_schema=False, glob=False).select(pl.len()).collect().item()
        require_at_most(lines * width, MAX_CELLS, "cells")
    schema = {f"c{index}": pl.String for index in range(width)}
    # polars wants its first line to be as wide as the schema, so the lines above that are added by hand.
    skipped = next((index for index, (_, row) in enumerate(top) if len(row) == width), 0)
    above = [[cell or None for cell in row] + [None] * (width - len(row)) for _, row in top[:skipped]]
    scan = pl.scan_csv(content, has_header=False, separator=separator, schema=schema, skip_lines=skipped, glob=False)
    lines = pl.concat([pl.LazyFrame(above, schema, orient="row"), scan])
    columns = choose(lines.head(_SAMPLE_LINES).collect().with_row_index("line", 1)) if size > _LARGE_BYTES else None
    grid = lines.select(columns or pl.all()).head(MAX_CELLS // width + 1).collect()
    require_at_most(grid.height * width, MAX_CELLS, "cells")
    return grid.with_row_index("line", 1), separator


def _read_forgivingly(text: str, separator: str) -> pl.DataFrame:
    rows = ((line, row) for line, row in _split_rows(f"{text}\n{_END}", separator) if row)
    batches, height, width, last = [], 0, 0, (0, [""])
    while batch := list(itertools.islice(rows, 100_000)):
        height, width, last = height + len(batch), max(width, *(len(row) for _, row in batch)), batch[-1]
        require_at_most(width, MAX_COLUMNS, "columns")
        require_at_most(height * width, MAX_CELLS, "cells")
        columns = itertools.zip_longest(*(row for _, row in batch), fillvalue="")
        cells = {f"c{index}": [cell.strip() or None for cell in column] for index, column in enumerate(columns)}
        schema = {"line": pl.UInt32, **dict.fromkeys(cells, pl.String)}
        batches.append(pl.DataFrame({"line": [line for line, _ in batch], **cells}, schema))
    if last[1] != [_END]:
        raise EpivaneError(f"A cell on line {last[0]} never ends. Close the quote that opens it.")
    return pl.concat(batches, how="diagonal").head(-1)
