"""Errors and notes as plain sentences and choices. A message names its options, and those give the fields."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from epivane import EpivaneError, Note
from epivane.web.answers import PARAMETERS, Answers
from epivane.web.words import WORDS, Phrasing
from epivane.web.work import Account

_SENTENCE = re.compile(r"(?:`[^`]*`|.)+?(?:\.(?= [A-Z`]|$)|$)")
_MENTION = re.compile(r"`(?:--|epivane )[^`]*`")
_PLACEHOLDERS = ("COL", "CODE", "DATE", "NAME", "N")


class Choice(NamedTuple):
    value: str
    words: str
    hint: str = ""
    group: str = ""


@dataclass(frozen=True)
class Field:
    name: str
    phrasing: Phrasing
    control: str  # one, several, text, number, date or span
    choices: list[Choice]
    given: list[str]


class Offer(NamedTuple):
    """What a remark proposes: some answers, or if it has none, the `field` to fill in."""

    words: str
    field: str
    values: list[str]


class Remark(NamedTuple):
    text: str
    offers: list[Offer]


def ask(error: EpivaneError, reading: Account, answers: Answers) -> tuple[list[Field], list[Field]]:
    """The questions that the error has answers for, or else its first; and any others that it names."""
    proposed = _gather(error.options)
    offered = {name: error.choices.get(name) or dict.fromkeys(values, "") for name, values in proposed.items()}
    fields = [make_field(name, reading, answers, own) for name, own in offered.items()]
    fields = [one for one in fields if one.choices or one.control not in ("one", "several")]
    first = [one for one in fields if offered[one.name]] or fields[:1]
    return first, [one for one in fields if one not in first]


def make_field(name: str, reading: Account, answers: Answers, offered: Mapping[str, str] | None = None) -> Field:
    parameter, words, given = PARAMETERS[name], _find_words(name), answers.get(name, [])
    choices = _list_choices(name, reading)
    if choices is None:
        number = parameter.takes(int) or parameter.takes(float)
        return Field(name, words, words.control or ("number" if number else "text"), [], given)
    known, several = {choice.value: choice for choice in choices}, parameter.item and name not in ("model", "series")
    if offered:
        described = (known.get(value, Choice(value, value)) for value in offered)
        first = {one.value: one._replace(hint=offered[one.value] or one.hint) for one in described}
        # Where several can be chosen, the message may have named too few.
        keys = [header for header, column in reading.preview.columns.items() if column.names and header in known]
        known = first | {header: known[header] for header in keys if several and header not in first}
    known |= {value: Choice(value, words.answers.get(value, value)) for value in given if value not in known}
    given = [*given, *offered] if several and offered else given
    return Field(name, words, "several" if several else "one", list(known.values()), given)


def sort_fields(names: Collection[str]) -> list[str]:
    """In the order of their words, which is that of their use."""
    return [name for name in dict.fromkeys([*WORDS, *names]) if name in names]


def explain(message: EpivaneError | Note) -> list[Remark]:
    """A remark for each line. Its first sentence states the case, and later ones that name options become offers."""
    remarks = []
    for line in message.text.splitlines():
        first, *rest = _SENTENCE.findall(re.sub(r" \([^()`]*`[^()]*\)", "", line).strip()) or [""]
        kept = [_MENTION.sub(_name_mention, first), *filter(None, map(_drop_advice, rest))]
        offers = [_make_offer(name, values) for name, values in _gather(Note(line).options).items()]
        remarks.append(Remark(" ".join(map(str.strip, kept)), [offer for own in offers for offer in own]))
    return remarks


def describe_answer(name: str, values: Iterable[str]) -> str:
    words = _find_words(name)
    spelt = [words.answers.get(value) or value.replace("=", " is ", name == "where") for value in values]
    return f"{words.label}: {(' to ' if words.control == 'span' else ', ').join(spelt)}"


def _gather(options: Iterable[tuple[str, str | None]]) -> dict[str, list[str]]:
    """The values proposed for each option that the app has."""
    proposed: dict[str, list[str]] = {}
    for name, value in options:
        if name in PARAMETERS:
            value = "yes" if PARAMETERS[name].takes(bool) else value
            proposed.setdefault(name, []).extend([value] if value and value not in _PLACEHOLDERS else [])
    return proposed


def _make_offer(name: str, values: list[str]) -> list[Offer]:
    if not values:
        return [Offer(f"{_find_words(name).label}…", name, [])]
    groups = [values] if PARAMETERS[name].item else [[value] for value in values]
    return [Offer(describe_answer(name, group), name, group) for group in groups]


def _name_mention(mention: re.Match[str]) -> str:
    return next((f"“{_find_words(name).label}”" for name, _ in Note(mention[0]).options), mention[0].strip("`"))


def _drop_advice(sentence: str) -> str:
    """Of `Correct it, or name it with …`, the part that needs no option stays."""
    if not _MENTION.search(sentence):
        return sentence
    before, joined, _ = sentence.partition(", or ")
    return f"{before}." if joined and not re.search(r"`|^ ?If ", before) else ""


def _find_words(name: str) -> Phrasing:
    label = name.replace("_", " ").capitalize()
    return WORDS.get(name) or Phrasing(label, PARAMETERS[name].option.help if name in PARAMETERS else label)


def _list_choices(name: str, reading: Account) -> list[Choice] | None:
    """None for an option that is typed in."""
    words, columns = _find_words(name), reading.preview.columns
    values = {
        "sheet": reading.preview.sheets,
        "total": reading.by,
        "control": sorted(reading.names) if reading.by else [],
        "series": sorted(reading.names) if reading.by else [],
    }
    if name in values:
        return [Choice(value, value) for value in values[name]]
    if name == "country":
        return _list_countries()
    if name == "where":
        return [Choice(f"{header}={one}", one, group=header) for header, own in columns.items() for one in own.names]
    named = [
        Choice(header, header, ", ".join(column.examples))
        for kind in words.columns
        for header, column in columns.items()
        if column.kind == kind
    ]
    fixed = words.answers or {value: value.capitalize() for value in PARAMETERS[name].choices}
    fixed = fixed or ({"yes": "Yes"} if PARAMETERS[name].takes(bool) else {})
    return [*named, *(Choice(*one) for one in fixed.items())] if words.columns or fixed else None


@cache
def _list_countries() -> list[Choice]:
    from holidays.registry import COUNTRIES

    names = {code: key.replace("_", " ").title() for key, (_, code, *_) in COUNTRIES.items()}
    return [
        Choice(code, re.sub(r" (And|Of|The)\b", lambda word: word[0].lower(), name)) for code, name in names.items()
    ]
