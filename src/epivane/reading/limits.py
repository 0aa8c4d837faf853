"""The most that the reader takes. Each is checked before the memory is spent."""

from epivane.core.errors import EpivaneError

MAX_BYTES = 1_000_000_000  # a file, packed or unpacked
MAX_CELLS = 200_000_000  # rows times columns of CSV or Parquet
MAX_COLUMNS = 200_000
MAX_SHEET_CELLS = 20_000_000  # the rectangles around all the sheets' cells, which the workbook library holds
MAX_SERIES = 1_000_000
MAX_PERIODS = 100_000_000  # over all series, gaps included
LARGEST_VALUE = 1e15
FIRST_YEAR, LAST_YEAR = 1800, 2199


def require_at_most(count: int, most: int, what: str) -> None:
    if count > most:
        raise EpivaneError(f"There are over {most:,} {what}, which is the limit. Split the data into smaller files.")
