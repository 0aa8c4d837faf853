"""How a report was asked for, and the command that repeats it."""

import datetime
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from epivane.core.errors import list_briefly
from epivane.options.shell import spell_command
from epivane.reading.files.where import parse_where

_HOW_IT_RAN = ("jobs", "scheduler", "progress", "on_note", "output")  # these change no result
_FILES = {"previous", "map"}
_VARIABLES = {"data": "cases", "model": "models", "previous": "earlier"}  # what stands in a call for the user's objects


@dataclass(frozen=True)
class Invocation:
    files: tuple[str, ...]  # without the folder that they share, which is no business of the reader's
    options: Mapping[str, Any]
    objects: frozenset[str] = frozenset()  # those that hold what only Python can give

    @classmethod
    def of(cls, source: object, options: Mapping[str, Any]) -> Self:
        model, sources = options.get("model", ""), source if isinstance(source, tuple) else [source]
        models = model.values() if isinstance(model, Mapping) else model if isinstance(model, tuple) else [model]
        inputs = {"data": sources, "model": models, "previous": [options.get("previous", "")]}
        objects = frozenset(name for name, own in inputs.items() if not all(isinstance(one, str) for one in own))
        options = {**options, "where": parse_where(options.get("where"))}
        for name in _FILES & options.keys():
            options[name] = Path(options[name]).name if isinstance(options[name], str | Path) else "a table"
        given = {name: _spell(value) for name, value in sorted(options.items()) if name not in _HOW_IT_RAN}
        given = {name: value for name, value in given.items() if value is not False and value != []}
        return cls(_shorten([one for one in sources if isinstance(one, str)]), given, objects)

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
        if self.objects:
            given = {"data": self.files[0] if len(self.files) == 1 else list(self.files), **self.options}
            spelt = {name: _VARIABLES[name] if name in self.objects else repr(one) for name, one in given.items()}
            return f"epivane.report({spelt.pop('data')}, {', '.join(map('='.join, spelt.items()))})"
        return next(iter(spell_command("report", self.files, self.options).values()))


def _shorten(names: Sequence[str]) -> tuple[str, ...]:
    paths = {name: Path(name).absolute() for name in names if name != "-" and not name.startswith("example:")}
    shared = os.path.commonprefix([path.parent.parts for path in paths.values()])  # noqa: RUF071 (whole parts)
    return tuple(str(Path(*paths[name].parts[len(shared) :])) if name in paths else name for name in names)


def _spell(value: Any) -> Any:
    """An option's value in plain types. A model that is an object can only be named."""
    if isinstance(value, Mapping):
        return [f"{name}={one}" for name, own in value.items() for one in _words(_spell(own))]
    if isinstance(value, list | tuple):
        return list(map(_spell, value))
    if isinstance(value, datetime.date):
        return value.isoformat()
    return value if isinstance(value, str | int | float) else getattr(value, "name", type(value).__name__)


def _words(value: Any) -> list[str]:
    return list(map(str, value if isinstance(value, list) else [value]))
