"""How an option is declared: a type, annotated with what `help`, `--help` and the manual say of it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

Names = str | Sequence[str] | None  # a sequence makes an option repeatable on the command line
FilePath = str | os.PathLike[str]


@dataclass(frozen=True)
class Option:
    help: str
    metavar: str = ""
    short: str = ""  # another spelling on the command line
    python_only: bool = False


def as_tuple(names: Names) -> tuple[str, ...]:
    return () if names is None else (names,) if isinstance(names, str) else tuple(names)
