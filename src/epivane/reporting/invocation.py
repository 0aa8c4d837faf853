"""How a report was asked for, and the command that repeats it."""

import datetime
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from epivane.core.errors import list_briefly
from epivane.options import COMMANDS

_HOW_IT_RAN = ("jobs", "scheduler", "progress", "on_note", "output")  # these change no result


@dataclass(frozen=True)
class Invocation:
    files: tuple[str, ...]  # without their folders, which are no business of the reader's; none for a frame
    options: Mapping[str, Any]

    @classmethod
    def of(cls, source: object, options: Mapping[str, Any]) -> Self:
        given = {name: _spell(value) for name, value in sorted(options.items()) if value is not False and value != ()}
        sources = source if isinstance(source, tuple) else [source]
        files = tuple(Path(one).name for one in sources if isinstance(one, str | Path))
        return cls(files, {name: value for name, value in given.items() if name not in _HOW_IT_RAN})

    @property
    def provenance(self) -> str:
        return f" from {list_briefly(self.files, 3)}" if self.stem else ""

    @property
    def stem(self) -> str:
        return Path(self.files[0].removeprefix("example:")).stem if self.files and self.files[0] != "-" else ""

    @property
    def title(self) -> str:
        return self.options.get("title") or self.stem or "Forecast"

    @property
    def settings(self) -> str:
        return "; ".join(
            f"{name} {', '.join(_words(value))}" for name, value in self.options.items() if name != "title"
        )

    @property
    def command(self) -> str:
        if not self.files:
            return f"epivane.report(cases, {', '.join(f'{name}={value!r}' for name, value in self.options.items())})"
        words = [word for name, value in self.options.items() for word in _flags(name, value)]
        files = [f"./{file}" if file.startswith("-") and file != "-" else file for file in self.files]
        return shlex.join(["epivane", "report", *files, *words])


def _spell(value: Any) -> Any:
    """An option's value in plain types. A model that is an object can only be named."""
    if isinstance(value, Mapping):
        return [f"{name}={one}" for name, own in value.items() for one in _words(_spell(own))]
    if isinstance(value, list | tuple):
        return list(map(_spell, value))
    if isinstance(value, datetime.date):
        return value.isoformat()
    return value if isinstance(value, str | int | float) else type(value).__name__


def _flags(name: str, value: Any) -> list[str]:
    flag = COMMANDS["report"].parameters[name].flag
    return [flag] if value is True else [word for one in _words(value) for word in (flag, one)]


def _words(value: Any) -> list[str]:
    return list(map(str, value if isinstance(value, list) else [value]))
