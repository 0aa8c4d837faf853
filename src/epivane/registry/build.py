"""From a spec to a model. A model's dataclass fields are the only statement of its settings, types and defaults."""

import math
import re
from contextlib import suppress
from dataclasses import MISSING, Field, fields, replace
from decimal import Decimal
from importlib import import_module
from types import NoneType
from typing import Any, Literal, get_args, get_origin, get_type_hints

from epivane.core.errors import EpivaneError, suggest
from epivane.core.model import Model
from epivane.forecasters.transform import check_transform
from epivane.options.declaring import split_union
from epivane.registry.syntax import Argument, Term, parse
from epivane.registry.table import MODELS

_NUMBER = r"\d{1,9}(?:\.\d{1,12})?"
_RANGE = re.compile(rf"({_NUMBER})\.\.({_NUMBER})(?::({_NUMBER}))?")
_LONGEST_RANGE = 300  # longer than the span of any setting in whole numbers
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}


def build(spec: str, transform: str | None = None) -> Model:
    """The model that `spec` names. `transform` applies if the model has that setting and the spec leaves it out."""
    transform = None if transform is None else str(check_transform(transform))
    term = parse(spec)
    model = _make_model(term)
    stated = any(argument.name == "transform" for group in term.groups for argument in group)
    if transform is None or stated or not model.capabilities.transform:
        return model
    return _make_model(replace(term, groups=(*term.groups, (Argument("transform", Term(transform)),))))


def settings(name: str) -> dict[str, str]:
    """Each setting's default, as a spec would write it; empty where one must be given."""
    kind, term = _resolve(Term(name))
    given = _name_arguments(term, kind, get_type_hints(kind))
    return {field.name: str(given.get(field.name, _default(field))) for field in fields(kind)}


def _default(field: Field[Any]) -> str:
    if field.default in (MISSING, ()):
        return ""
    return "auto" if field.default is None else str(field.default).lower().replace(" ", "")


def _resolve(term: Term) -> tuple[Any, Term]:
    """The class that a term names, and the term with any alias written out."""
    name = term.word.replace("_", "-")
    if name not in MODELS:
        raise EpivaneError(f"There is no model {term.word!r}. {suggest(name, MODELS)}")
    _, source = MODELS[name]
    module, _, class_name = source.partition(":")
    if class_name:
        return getattr(import_module(f"epivane.{module}"), class_name), term
    alias = parse(module)
    return _resolve(alias)[0], Term(name, alias.groups + term.groups)


def _make_model(term: Term) -> Model:
    kind, term = _resolve(term)
    types = get_type_hints(kind)
    given = _name_arguments(term, kind, types)
    _pass_inward(given, term.word, kind, types)
    for field in fields(kind):
        if field.name not in given and field.default is MISSING:
            raise EpivaneError(f"{term.word} needs its setting {field.name!r}; see `epivane models`.")
    values = {}
    for name, value in given.items():
        if (converted := _convert(value, types[name])) is MISSING:
            raise EpivaneError(f"{term.word}: {name} must be {_describe(types[name])}, not {value}.")
        values[name] = converted
    return kind(**values)


def _name_arguments(term: Term, kind: Any, types: dict[str, Any]) -> dict[str, Term]:
    """Each argument under its field's name. A field that holds a list takes all the unnamed values of a group."""
    unfilled = [field.name for field in fields(kind) if not field.kw_only]
    given: dict[str, Term] = {}
    for group in term.groups:
        unnamed = [argument for argument in group if argument.name is None]
        while unnamed:
            if not unfilled:
                raise EpivaneError(f"{term.word} has no place for {unnamed[0].value}; write it as NAME=VALUE.")
            name = unfilled.pop(0)
            if any(get_origin(option) is tuple for option in split_union(types[name])):
                given[name], unnamed = Term("", (tuple(unnamed),)), []
            else:
                given[name] = unnamed.pop(0).value
        given |= {argument.name.replace("-", "_"): argument.value for argument in group if argument.name}
    return given


def _pass_inward(given: dict[str, Term], model: str, kind: Any, types: dict[str, Any]) -> None:
    """Hand each setting that a hybrid lacks to the last of its inner models that has it."""
    homes = {
        setting.name: name
        for name, value in given.items()
        if hasattr(types.get(name), "fit")
        for setting in fields(_resolve(value)[0])
    }
    own = [field.name for field in fields(kind)]
    for name in [name for name in given if name not in own]:
        if name not in homes:
            known = suggest(name, [*own, *homes]) if own else "It takes none."
            raise EpivaneError(f"{model} has no setting {name!r}. {known}")
        inner = given[homes[name]]
        given[homes[name]] = replace(inner, groups=(*inner.groups, (Argument(name, given.pop(name)),)))


def _convert(term: Term, annotation: Any) -> Any:
    """The term as a value of this type, or MISSING."""
    values = (_convert_one(term, option) for option in split_union(annotation))
    return next((value for value in values if value is not MISSING), MISSING)


def _convert_one(term: Term, kind: Any) -> Any:
    if get_origin(kind) is tuple:
        return _convert_list(term, get_args(kind))
    if hasattr(kind, "fit"):
        model = _make_model(term)
        return model if isinstance(model, kind) else MISSING
    if term.groups:
        return MISSING
    if get_origin(kind) is Literal:
        return next((choice for choice in get_args(kind) if str(choice) == term.word), MISSING)
    if kind is NoneType:
        return None if term.word == "auto" else MISSING
    if kind is str:
        return term.word
    if kind is bool:
        return _TRUTH.get(term.word, MISSING)
    with suppress(ValueError, OverflowError):
        if math.isfinite(number := kind(term.word)):
            return number
    return MISSING


def _convert_list(term: Term, kinds: tuple[Any, ...]) -> Any:
    items = [term] if term.word else [argument.value for argument in term.groups[0]]
    if kinds[-1] is Ellipsis:
        items = [value for item in items for value in _expand_range(item)]
        kinds = kinds[:1] * len(items)
    values = tuple(_convert(item, kind) for item, kind in zip(items, kinds, strict=False))
    return MISSING if len(items) != len(kinds) or any(value is MISSING for value in values) else values


def _expand_range(term: Term) -> list[Term]:
    """FROM..TO or FROM..TO:STEP as its values, both ends included. Any other term is left as it is."""
    if term.groups or not (found := _RANGE.fullmatch(term.word)):
        return [term]
    first, last, step = (Decimal(number or 1) for number in found.groups())
    if not step or not 0 <= (last - first) / step < _LONGEST_RANGE or (not found[3] and (first % 1 or last % 1)):
        raise EpivaneError(
            f"{term} is not a range of 1 to {_LONGEST_RANGE} values. Write whole numbers as 10..35, and give others "
            "a step, as in 0.1..2:0.1."
        )
    return [Term(str(first + step * count)) for count in range(int((last - first) / step) + 1)]


def _describe(annotation: Any) -> str:
    def one(kind: Any) -> str:
        if get_origin(kind) is Literal:
            return " or ".join(map(str, get_args(kind)))
        if get_origin(kind) is tuple:
            first, *rest = get_args(kind)
            return f"a list of {'' if Ellipsis in rest else f'{len(rest) + 1} '}values, each {_describe(first)}"
        words = {NoneType: "auto", bool: "true or false", int: "a whole number", float: "a number", str: "a word"}
        return words.get(kind, "a model such as sarima" if kind is Model else "a network such as nar")

    return " or ".join(map(one, split_union(annotation)))
