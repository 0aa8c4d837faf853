"""How an option is declared: a type, annotated with what `help`, `--help` and the manual say of it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

from epivane.core.errors import FLAGS

Names = str | Sequence[str] | None  # a sequence makes an option repeatable on the command line
FilePath = str | os.PathLike[str]


@dataclass(frozen=True)
class Option:
    help: str
    metavar: str = ""
    short: str = ""  # another spelling on the command line
    python_only: bool = False
    argument: bool = False  # whether the command line takes it by its place, without a flag


def as_tuple(names: Names) -> tuple[str, ...]:
    return () if names is None else (names,) if isinstance(names, str) else tuple(names)


def split_union(kind: Any) -> tuple[Any, ...]:
    return get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)


@dataclass(frozen=True)
class Parameter:
    name: str
    group: str  # the heading that it is listed under, if several commands share it
    kind: Any  # the type
    option: Option

    @property
    def flag(self) -> str:
        return f"--{FLAGS.get(self.name, self.name).replace('_', '-')}"

    @property
    def choices(self) -> tuple[str, ...]:
        return tuple(word for kind in split_union(self.kind) if get_origin(kind) is Literal for word in get_args(kind))

    @property
    def item(self) -> Any:
        """The type of each item, if a list is taken, and otherwise None."""
        return next((get_args(kind)[0] for kind in split_union(self.kind) if get_origin(kind) is Sequence), None)

    def takes(self, kind: type) -> bool:
        return any((get_origin(one) or one) is kind for one in split_union(self.kind))
