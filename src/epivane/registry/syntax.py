"""The grammar of a model spec: a word, then bracketed groups of values, as in `sarima(0,1,1)(0,1,1)(drift=true)`."""

import re
from dataclasses import dataclass

from epivane.core.errors import EpivaneError

_TOKEN = re.compile(r"[()\[\],=]|[^\s()\[\],=]+")
_PUNCTUATION = frozenset("()[],=")
_MAX_CHARACTERS = 2000
_DEEPEST = 8


@dataclass(frozen=True)
class Argument:
    name: str | None
    value: "Term"


@dataclass(frozen=True)
class Term:
    """A word, with any groups after it. A list such as `[1,2]` or `(1,2)` has no word and one group."""

    word: str
    groups: tuple[tuple[Argument, ...], ...] = ()

    def __str__(self) -> str:
        return self.word + "".join(
            "(" + ",".join(f"{one.name}={one.value}" if one.name else str(one.value) for one in group) + ")"
            for group in self.groups
        )


def parse(spec: str) -> Term:
    if len(spec) > _MAX_CHARACTERS:
        raise EpivaneError(f"A model spec may have at most {_MAX_CHARACTERS:,} characters.")
    parser = _Parser(spec)
    term = parser.term(depth=0)
    parser.expect("")
    return term


class _Parser:
    def __init__(self, spec: str) -> None:
        self.spec = spec
        self.tokens = [*_TOKEN.findall(spec.lower()), "", ""]

    def term(self, depth: int) -> Term:
        if depth > _DEEPEST:
            raise EpivaneError(f"The model {self.spec!r} nests more than {_DEEPEST} brackets deep.")
        if depth and self.tokens[0] in ("[", "("):
            return Term("", (self.group(depth),))
        if not self.tokens[0] or self.tokens[0] in _PUNCTUATION:
            raise self.surprise("a name or a value")
        word, groups = self.tokens.pop(0), []
        while self.tokens[0] == "(":
            groups.append(self.group(depth))
        return Term(word, tuple(groups))

    def group(self, depth: int) -> tuple[Argument, ...]:
        closing = ")" if self.tokens.pop(0) == "(" else "]"
        arguments: list[Argument] = []
        while self.tokens[0] not in (closing, ""):
            if arguments:
                self.expect(",")
            name = None
            if self.tokens[1] == "=":
                name, _ = self.tokens.pop(0), self.tokens.pop(0)
            arguments.append(Argument(name, self.term(depth + 1)))
        self.expect(closing)
        return tuple(arguments)

    def expect(self, token: str) -> None:
        if self.tokens[0] != token:
            raise self.surprise(repr(token) if token else "the end")
        self.tokens.pop(0)

    def surprise(self, wanted: str) -> EpivaneError:
        found = repr(self.tokens[0]) if self.tokens[0] else "the end"
        return EpivaneError(
            f"Cannot read the model {self.spec!r}: expected {wanted} but found {found}. "
            "Write it like sarima(0,1,1)(0,1,1) or nar(lags=5,hidden=14)."
        )
