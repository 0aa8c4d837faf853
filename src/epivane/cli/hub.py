from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from epivane.cli.messages import note
from epivane.core.errors import EpivaneError, warn

if TYPE_CHECKING:
    from epivane.cli.output import Destination
    from epivane.hubs.plan import Request


def _option(help: str, metavar: str | None = None) -> Any:
    return typer.Option(help=help, metavar=metavar, rich_help_panel="Forecast hubs", show_default=False)


Format = Annotated[Literal["table", "hubverse"], _option("hubverse writes a submission to a forecast hub.")]
Target = Annotated[str | None, _option('The hub\'s name for these cases, such as "wk inc flu hosp".', "NAME")]
ReferenceDate = Annotated[str | None, _option("The round's date, from which horizons are counted.", "DATE")]
Tasks = Annotated[Path | None, _option("The hub's tasks.json: its levels, horizons, locations and rules.", "PATH")]
Samples = Annotated[int | None, _option("Add N sample paths for each location.", "N")]
Location = Annotated[str | None, _option("The location of a file that holds one series.", "CODE")]


def submit(
    file: str, model: str, transform: str | None, request: "Request", to: "Destination", options: Mapping[str, Any]
) -> None:
    import polars as pl

    from epivane.api.hub import hub_table
    from epivane.hubs.files import name_faults

    suffix = to.path.suffix.lower() if to.path else ".csv"
    if suffix == ".xlsx":
        raise EpivaneError("A hub takes .csv or .parquet files. Change the name after -o.")
    _, table = hub_table(file, model, transform, request, options)
    if suffix == ".csv" and (table["value"] % 1 == 0).all():
        table = table.cast({"value": pl.Int64})  # 12, not 12.0; Parquet must keep the hub's type
    to.send({"submission": table}, ["location"])
    if to.path and request.hub:
        hub_round = request.hub.round(day := str(request.reference_date))
        for fault in name_faults(to.path, day if day in hub_round.names else hub_round.names[0]):
            warn(f"Before you submit: {fault}.")


def validate(
    file: Annotated[Path, typer.Argument(metavar="SUBMISSION", help="A hubverse file, CSV or Parquet.")],
    tasks: Annotated[Path, typer.Option(metavar="PATH", help="The hub's tasks.json.", show_default=False)],
) -> None:
    """Check a submission against a forecast hub's rules."""
    from epivane.api import hub

    if faults := hub.validate(file, tasks):
        raise EpivaneError(f"The hub would reject {file}:" + "".join(f"\n  {fault}" for fault in faults))
    note(f"{file} passes.")
