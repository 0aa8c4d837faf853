"""A model written as the spec that builds it again."""

import re
from dataclasses import fields
from typing import Any


def spec_name(model: object) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "-", type(model).__name__).lower()


def spell(model: Any, **settings: object) -> str:
    """With each setting that is not at its default. `settings` take the place of the model's own.

    A model whose fields are not its settings, such as the wrapper of a user's object, has a `spelling` of its own.
    """
    if hasattr(model, "spelling"):
        return model.spelling
    if not type(model).__module__.startswith("epivane."):
        return spec_name(model)
    orders, arguments, in_place = "", [], True
    for field in fields(model):
        value = settings.get(field.name, getattr(model, field.name))
        parts = value if isinstance(value, tuple) else (value,)
        if value == field.default:
            in_place &= bool(field.kw_only)  # after a skipped place, settings need their names
        elif field.kw_only or not in_place or isinstance(value, bool):
            arguments.append(f"{field.name}={_spell_value(value)}")
        elif all(isinstance(part, int) for part in parts):
            orders += f"({','.join(map(str, parts))})"
        else:
            arguments += map(_spell_value, parts)
    return spec_name(model) + orders + (f"({','.join(arguments)})" if arguments else "")


def add_setting(spec: str, name: str, value: object) -> str:
    """It joins the spec's last brackets, unless those hold orders."""
    setting = f"{name}={_spell_value(value)}"
    return f"{spec}({setting})" if re.search(r"(\([\d,]+\)|[^)])$", spec) else f"{spec[:-1]},{setting})"


def _spell_value(value: object) -> str:
    if isinstance(value, tuple):
        return f"[{','.join(map(_spell_value, value))}]"
    if isinstance(value, str | int | float):
        return str(value).lower().removesuffix(".0")
    return spell(value)
