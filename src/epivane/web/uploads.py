"""The user's files. They are kept in memory, so that they end with the app however it ends."""

import re
import secrets
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from epivane.reading.limits import MAX_BYTES

PASTED = "pasted-cells.tsv"
_MAX_KEPT, _MAX_BYTES_KEPT = 100, 2 * MAX_BYTES
# What Windows forbids, and a ~ that would stand for a home folder.
_ILLEGAL = r'[\x00-\x1f\x7f<>:"|?*]|^~|(?i:^(?=(con|prn|aux|nul|com\d|lpt\d) *(\.|$)))'
_LONGEST_NAME = 200  # bytes; a report's name is a little longer


@dataclass(frozen=True)
class Example:
    title: str
    about: str
    answers: dict[str, str]


EXAMPLES = {
    "campyDE": Example("Campylobacteriosis", "Germany, by week", {"value": "cases", "country": "DE"}),
    "rotaBB": Example("Rotavirus", "Brandenburg, by month and age group", {"by": "age", "total": "age"}),
    "salmAllOnset": Example("Salmonellosis", "Germany, with late reports", {"date": "date", "reported": "reported"}),
}


@dataclass(frozen=True, eq=False)
class Upload:
    sources: list[str]  # as a command names them
    files: dict[str, bytes] = field(default_factory=dict, repr=False)
    key: str = field(default_factory=lambda: secrets.token_urlsafe(16))  # other users of the computer cannot guess it

    @classmethod
    def of(cls, given: Iterable[tuple[str, bytes]]) -> "Upload":
        files: dict[str, bytes] = {}
        for name, content in given:
            files[_choose_name(name, {known.casefold() for known in files})] = content
        return cls([f"./{name}" if name.startswith("-") else name for name in files], files)

    @property
    def title(self) -> str:
        first = next(iter(self.files), self.sources[0].removeprefix("example:"))
        return first + f" and {len(self.files) - 1} more" * (len(self.files) > 1)

    @property
    def stem(self) -> str:
        return PurePosixPath(self.sources[0].removeprefix("example:")).stem.lstrip("-")

    @property
    def size(self) -> int:
        return sum(map(len, self.files.values()))


class Uploads:
    """The ones that were used last, by their keys."""

    def __init__(self) -> None:
        self._kept: dict[str, Upload] = {}
        self._lock = threading.Lock()

    def add(self, upload: Upload) -> None:
        with self._lock:
            kept = self._kept
            kept[upload.key] = upload
            while len(kept) > _MAX_KEPT or sum(one.size for one in kept.values()) > _MAX_BYTES_KEPT:
                del kept[next(iter(kept))]

    def find(self, key: str) -> Upload | None:
        with self._lock:
            if key in self._kept:
                self._kept[key] = self._kept.pop(key)
            return self._kept.get(key)


def _choose_name(given: str, taken: set[str]) -> str:
    """As near to the file's own name as is safe on any system, since names may date versions or name series."""
    name = re.split(r"[/\\]", given)[-1].encode(errors="replace")[-_LONGEST_NAME:].decode(errors="ignore")
    first = path = PurePosixPath(re.sub(_ILLEGAL, "_", name).rstrip(". ") or "data")
    for copy in range(2, len(taken) + 2):
        if path.name.casefold() in taken:
            path = first.with_stem(f"{first.stem} ({copy})")
    return path.name
