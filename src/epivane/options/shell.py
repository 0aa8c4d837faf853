"""A command as the user's shell takes it."""

import re
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from epivane.options.commands import COMMANDS

_BARE = re.compile(r"--?[a-z][a-z-]*|[^\W\d][\w.:=-]*|[1-9]\d{0,8}")  # PowerShell would take 1kb or 010 for a number
_POWERSHELL_QUOTES = "['‘’‚‛]"


def spell_command(name: str, files: Sequence[str], options: Mapping[str, Any]) -> dict[str, str]:
    """The command line, by the name of each shell that this system has. The usual one comes first."""
    words = ["epivane", name, *(f"./{file}" if file.startswith(("-", "~")) and file != "-" else file for file in files)]
    for option, value in options.items():
        flag, values = COMMANDS[name].parameters[option].flag, value if isinstance(value, list) else [value]
        words += [flag] if value is True else [word for one in values for word in (flag, str(one))]
    if sys.platform != "win32":
        return {"a terminal": shlex.join(words)}
    powershell, cmd = _for_powershell(words), " ".join(map(_for_cmd, words))
    if powershell == cmd:
        return {"PowerShell or Command Prompt": cmd}
    return {"PowerShell": powershell, "Command Prompt": cmd}


def _for_powershell(words: Sequence[str]) -> str:
    # Its versions differ in how they pass on a quote or a closing backslash, but all stop parsing at --%.
    if any(re.search(r'"|\\$', word) for word in words):
        return " ".join([words[0], "--%", *map(_for_program, words[1:])])
    return " ".join(
        "'" + re.sub(_POWERSHELL_QUOTES, r"\g<0>\g<0>", word) + "'"
        if re.search("[$`“”„]", word)
        else _for_program(word)
        for word in words
    )


def _for_cmd(word: str) -> str:
    """Quotes do not stop it from filling in %NAME%, and a quote within would end them."""
    quoted = _for_program(word)
    return re.sub(r'[()%!^"<>&|]', r"^\g<0>", quoted) if re.search('[%"]', word) else quoted


def _for_program(word: str) -> str:
    """As Windows programs split their command line. The space makes the library add the quotes."""
    return word if _BARE.fullmatch(word) else '"' + subprocess.list2cmdline([f" {word}"])[2:]
