"""Writes docs/options.md from the declarations in `epivane.options`."""

from collections import defaultdict
from pathlib import Path

from epivane.options import COMMANDS

PAGE = Path(__file__).parent.parent / "docs" / "options.md"
OPENING = """# Options

<!-- Written by scripts/reference.py. Change the declarations in src/epivane/options, and run that. -->

In Python, each option is a keyword: `--as-of COL` is `as_of="COL"`. An option marked … can be repeated, and takes a
list in Python. `paths` and `plot` are functions only.
"""


def spell(parameter):
    option = parameter.option
    if option.python_only:
        return f"`{parameter.name}=`"
    value = "\\|".join(parameter.choices) or option.metavar.replace("|", "\\|")
    words = [option.metavar] if option.argument else [parameter.flag, value]
    return f"`{option.short}`, " * bool(option.short) + f"`{' '.join(words).strip()}`" + " …" * bool(parameter.item)


def name_users(users):
    others = [name for name in COMMANDS if name not in users]
    return ", ".join(users) if len(users) <= len(others) else f"all but {', '.join(others)}"


def make_page():
    groups = defaultdict(lambda: defaultdict(list))
    for name, command in COMMANDS.items():
        for parameter in command.parameters.values():
            groups[parameter.group or "Commands' own"][spell(parameter), parameter.option.help].append(name)
    lines = [OPENING]
    for group, rows in groups.items():
        lines += [f"## {group}\n", "| Option | Meaning | Commands |", "|---|---|---|"]
        lines += [f"| {option} | {meaning} | {name_users(users)} |" for (option, meaning), users in rows.items()]
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(make_page(), "utf-8")
