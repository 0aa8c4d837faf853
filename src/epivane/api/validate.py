from pathlib import Path

from epivane.api.command import command
from epivane.core.errors import EpivaneError
from epivane.hubs.config import find_tasks, read_hub
from epivane.hubs.files import FILE_NAME, SUFFIXES, name_faults, read_hub_file
from epivane.hubs.rules import faults, type_faults
from epivane.hubs.tasks import Hub
from epivane.options.declaring import FilePath


@command
def validate(file: FilePath, tasks: FilePath | None = None) -> list[str]:
    """Check a submission, or all those in a folder, against a forecast hub's rules.

    Returns
    -------
    list of str
        The rules that the file breaks, each with an example. It is empty if the file passes. For a folder, each
        begins with its file.

    Examples
    --------
    >>> epivane.validate("2024-01-06-team-model.csv", "hub-config/tasks.json")  # doctest: +SKIP
    []
    """
    path = Path(file)
    if not path.exists():
        raise EpivaneError(f"There is no file {path}. Give the path of a submission, or of a folder of them.")
    if not (tasks := tasks or find_tasks([path, *path.resolve().parents])):
        raise EpivaneError(f"{path} is not inside a hub's folder. Name the hub's configuration with `--tasks`.")
    hub = read_hub(tasks)
    if not path.is_dir():
        return _find_faults(path, hub)
    folder = path / "model-output" if (path / "model-output").is_dir() else path
    if not (files := sorted(one for one in folder.rglob("[!.]*") if one.suffix in SUFFIXES)):
        raise EpivaneError(f"The folder {folder} holds no CSV, Parquet or Arrow file. Name a submission.")
    found = []
    for one in files:
        try:
            own = _find_faults(one, hub)
        except EpivaneError as error:
            own = [str(error)]
        found += [f"{one.relative_to(path)}: {fault}" for fault in own]
    return found


def _find_faults(path: Path, hub: Hub) -> list[str]:
    table = read_hub_file(path)
    in_table = [str(table[one.column][0]) for one in hub.rounds if one.column in table.columns and len(table)]
    in_name = FILE_NAME.fullmatch(path.name)
    name = in_table[0] if in_table else in_name["round"] if in_name else hub.rounds[0].names[0]
    types = type_faults(table, hub.types) if path.suffix in (".parquet", ".arrow") else ()
    return [*name_faults(path, name), *types, *faults(table, hub.round(name))]
