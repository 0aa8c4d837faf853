"""What the workbook library does not tell of an .xlsx file: its size, its hidden columns and its error cells."""

import io
import re
from pathlib import PurePosixPath
from xml.etree import ElementTree
from zipfile import ZipFile

from epivane.core.errors import EpivaneError
from epivane.reading.limits import MAX_SHEET_CELLS

_MOST_EMPTY_CELLS = 2_000_000  # beyond these, a rectangle may be at most `_SPARSEST` times its filled cells
_SPARSEST = 50


def inspect_workbook(data: bytes) -> tuple[bytes, dict[str, set[int]]]:
    """The workbook with its error cells as text, since the library empties them, and each sheet's hidden columns."""
    archive = ZipFile(io.BytesIO(data))
    hidden, rewritten, cells = {}, {}, 0
    for name, member in _list_sheets(archive).items():
        xml = archive.read(member)
        cells += _count_cells(xml, name, MAX_SHEET_CELLS - cells)
        tags = re.findall(rb'<(?:\w+:)?col [^>]*hidden="(?:1|true)"[^>]*>', xml[: xml.find(b"sheetData")])
        spans = (sorted(map(int, re.findall(rb'\b(?:min|max)="(\d{1,5})"', tag))) for tag in tags)
        hidden[name] = {column for span in spans if span for column in range(span[0] - 1, span[-1])}
        if b' t="e"' in xml:
            rewritten[member] = xml.replace(b' t="e"', b' t="str"')
    if not rewritten:
        return data, hidden
    with ZipFile(copy := io.BytesIO(), "w") as target:
        for member in dict.fromkeys(archive.namelist()):
            target.writestr(member, rewritten.get(member) or archive.read(member))
    return copy.getvalue(), hidden


def _list_sheets(archive: ZipFile) -> dict[str, str]:
    """The member of the archive that holds each sheet, by the sheet's name."""
    members = {PurePosixPath(name).name: name for name in archive.namelist() if "worksheets/" in name}
    try:
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    except (KeyError, ElementTree.ParseError):  # the library will say what is wrong
        return {name: member for name, member in members.items() if name.endswith(".xml")}
    targets = {link.get("Id"): members.get(PurePosixPath(link.get("Target", "")).name) for link in links}
    return {
        sheet.get("name", ""): member
        for sheet in book.findall(".//{*}sheet")
        for attribute, link in sheet.items()
        if attribute.endswith("}id") and (member := targets.get(link))
    }


def _count_cells(xml: bytes, name: str, room: int) -> int:
    """The rectangle up to a sheet's furthest value, all of which the library would hold in memory."""
    columns = re.findall(rb'<(?:\w+:)?c [^>]*?r="([A-Z]+)\d+"[^>]*(?<!/)>', xml)
    last = re.match(rb' r="[A-Z]*(\d+)', xml[xml.rfind(b' r="', 0, max(xml.rfind(b"v>"), xml.rfind(b"is>"))) :])
    widest = max(set(columns), key=lambda letters: (len(letters), letters), default=b"A")
    width = sum((letter - ord("@")) * 26**power for power, letter in enumerate(reversed(widest)))
    height = int(last[1]) if last else 0
    reach = f"Sheet {name!r} reaches column {widest.decode()} and row {height:,}"
    if width * height > max(_MOST_EMPTY_CELLS, _SPARSEST * len(columns)):
        raise EpivaneError(f"{reach}, far beyond its table. Delete the stray cells out there.")
    if width * height > room:
        raise EpivaneError(f"{reach}, past the limit of {MAX_SHEET_CELLS:,} cells a workbook. Save it as CSV.")
    return width * height
