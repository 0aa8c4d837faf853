import pytest

from epivane.core.errors import EpivaneError
from epivane.reading.read import read_cases


class ReadResult:
    """What was read, in forms that are easy to compare."""

    def __init__(self, cases):
        self.cases = cases
        self.by = cases.by
        self.rows = [tuple(str(cell) if hasattr(cell, "year") else cell for cell in row) for row in cases.frame.rows()]
        self.dates = [str(day) for day in cases.frame["date"]]
        self.values = cases.frame["value"].to_list()
        self.warned = "\n".join(cases.warnings)
        self.told = "\n".join(cases.facts + cases.warnings)


@pytest.fixture
def read(tmp_path):
    """Reads text or bytes as a file, and anything else as it is."""

    def call(content, **options):
        if isinstance(content, str | bytes):
            path = tmp_path / "cases.csv"
            path.write_bytes(content.encode() if isinstance(content, str) else content)
            content = path
        for name in ("by", "covariate"):
            options[name] = tuple(options.get(name, "").split())
        return ReadResult(read_cases(content, options))

    return call


@pytest.fixture
def refusal(read):
    def call(content, **options):
        with pytest.raises(EpivaneError) as caught:
            read(content, **options)
        return caught.value.command_line

    return call


@pytest.fixture
def workbook(tmp_path):
    import openpyxl

    def make(sheets, hidden=()):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            sheet.sheet_state = "hidden" if name in hidden else "visible"
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "cases.xlsx")
        return tmp_path / "cases.xlsx"

    return make
