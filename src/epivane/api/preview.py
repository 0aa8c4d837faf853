from epivane.core.process import refuse_fork
from epivane.options import COMMANDS
from epivane.options.converting import convert
from epivane.options.shared import Source
from epivane.reading.preview import Preview, preview_source


def preview(data: Source, *, sheet: str | None = None, encoding: str | None = None) -> Preview:
    """Look into a source before reading it: its sheets, and what each column seems to hold.

    Parameters
    ----------
    data, sheet, encoding
        As for `epivane.read`.

    Returns
    -------
    Preview
        The names of the `sheets`, the `columns` of all the tables, and the first `rows` of the longest.

    Examples
    --------
    >>> {name: column.kind for name, column in epivane.preview("example:rotaBB").columns.items()}
    {'age': 'names', 'date': 'periods', 'cases': 'numbers'}
    """
    refuse_fork()
    return preview_source(convert(COMMANDS["read"].parameters["data"], data), sheet, encoding)
