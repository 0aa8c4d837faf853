"""Running a command: its notes go to standard error, and its result to standard output."""

import json
import sys
from typing import Any

import epivane
from epivane.cli.progress import progress_bar
from epivane.options import COMMANDS

SOME_FAILED = 3
_SHOWN_OF_A_DESCRIPTION = ["summary", "annual", "annual_change", "season", "seasonality", "weekdays", "adf"]


def run_command(name: str, /, **options: Any) -> None:
    if name == "validate":
        _validate(**options)
        return
    if name == "app":
        epivane.app(**options)
        return
    as_json, parameters = options.pop("json", False), COMMANDS[name].parameters
    options |= {key: value for key, value in (("on_note", say), ("progress", progress_bar)) if key in parameters}
    writes_workbook = options.get("output", "").lower().endswith(".xlsx")
    if name == "describe" and not (as_json or writes_workbook or options.keys() & {"table", "plot"}):
        options["tables"] = _SHOWN_OF_A_DESCRIPTION + ["comparison"] * ("compare" in options)
    result = epivane.result_of(getattr(epivane, name), **options)
    piped = result.path is None and not sys.stdout.isatty()
    for note in result.account if name == "read" else ():
        print(note.command_line, file=sys.stderr if as_json or piped else sys.stdout)
    if as_json:
        for record in result.records():
            print(json.dumps(record, default=str, allow_nan=False))
    elif piped:
        result.write(sys.stdout.buffer)
    elif result.path is None:
        result.show()
    print(end="", flush=True)  # so that a closed pipe or a full disk is met while it can still be reported
    if any(note.kind == "failure" for note in result.notes):
        sys.exit(SOME_FAILED)


def say(note: epivane.Note) -> None:
    print("Warning: " * (note.kind != "remark") + note.command_line, file=sys.stderr)


def _validate(file: str, tasks: str | None = None) -> None:
    if faults := epivane.validate(file, tasks):
        raise epivane.EpivaneError(f"The hub would reject {file}:" + "".join(f"\n  {fault}" for fault in faults))
    say(epivane.Note(f"{file} passes.", "remark"))
