from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from epivane.cli.options import (
    File,
    History,
    Horizon,
    Json,
    Modelling,
    Output,
    Reading,
    Running,
    Spec,
    TableName,
    Transform,
    with_options,
)

if TYPE_CHECKING:
    import polars as pl

    from epivane.cli.output import Tables


@with_options(Reading, History, Modelling, Running)
def alert(
    file: File,
    last: Annotated[
        int | None, typer.Option(metavar="N", help="Check the last N periods. The default is 4 weeks or 3 months.")
    ] = None,
    method: Annotated[
        Literal["farrington", "forecast"],
        typer.Option(help="Compare with this time of the last four years, or with a forecast made before."),
    ] = "farrington",
    model: Annotated[
        str | None, typer.Option(metavar="SPEC", help="For --method forecast. The default is auto.")
    ] = None,
    transform: Transform = None,
    output: Output = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Flag periods with more cases than expected."""
    from epivane.api.alert import alert_table
    from epivane.cli.output import Destination

    destination = Destination([file], output, json)
    job, table = alert_table(file, last, method, model, transform, options)
    destination.send({"alerts": table}, job.panel.by, partial(_show_alerts, table, job.panel.by))


def _show_alerts(table: "pl.DataFrame", by: Sequence[str]) -> None:
    from epivane.cli.display import MAX_ROWS, show
    from epivane.writing.frames import own_name

    alerts, reasons = (table[own_name(name, by)] for name in ("alert", "reason"))
    shown = table if reasons.is_not_null().any() else table.drop(reasons.name)
    if table.height <= MAX_ROWS:
        show(shown)
    elif alerts.any():
        show(table.filter(alerts).drop(alerts.name, reasons.name).sort("date", descending=True, maintain_order=True))
    unjudged = f"; {alerts.null_count():,} could not be judged" if alerts.has_nulls() else ""
    print(f"Alerts in {alerts.sum():,} of {table.height:,} periods checked{unjudged}.")


@with_options(Reading, History, Modelling, Running)
def thresholds(
    file: File,
    threshold: Annotated[
        list[float] | None, typer.Option(metavar="X", help="A threshold of your own, in the file's units. Repeatable.")
    ] = None,
    season_start: Annotated[
        int | None, typer.Option(metavar="MONTH", help="From 1 to 12. The default is each series' quietest month.")
    ] = None,
    model: Spec = "auto",
    horizon: Horizon = None,
    transform: Transform = None,
    output: Output = None,
    json: Json = False,
    table: TableName = None,
    **options: Any,
) -> None:
    """Seasonal onset and intensity thresholds, and the chance of passing them."""
    from epivane.api import alert
    from epivane.cli.output import Destination

    destination = Destination([file], output, json, table)
    own: dict[str, Any] = {"threshold": threshold, "season_start": season_start, "horizon": horizon}
    result = alert.thresholds(file, model, transform=transform, **own, **options)
    destination.send(result.tables, result.by, partial(_show_thresholds, result.tables, result.by))


def _show_thresholds(tables: "Tables", by: Sequence[str]) -> None:
    import polars as pl

    from epivane.cli.display import show
    from epivane.writing.frames import own_name

    def column(name: str) -> pl.Expr:
        return pl.col(own_name(name, by))

    show(tables["levels"], "Now", [*by, "date", "value", "rate_value", "intensity"])
    chance, by_then = column("probability"), column("cumulative")
    summary = (
        tables["chances"]
        .filter(column("name") != "end")
        .group_by(*by, column("name"), column("threshold"), maintain_order=True)
        .agg(
            chance.first().alias("next period"),
            by_then.last().alias("at any time"),
            pl.col("date").filter(by_then >= 0.5).first().alias("likely by"),
        )
    )
    show(summary, f"The chance of passing each threshold, up to {tables['chances']['date'].max()!s}")
    print("Each period's chances: --table chances. The end threshold and the seasons used: --table levels.")
