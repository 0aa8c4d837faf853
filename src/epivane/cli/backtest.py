from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

import epivane
from epivane.cli.messages import note
from epivane.cli.options import (
    Drawing,
    File,
    History,
    Horizon,
    Json,
    Modelling,
    Output,
    Reading,
    Running,
    Specs,
    TableName,
    Transform,
    with_options,
)

if TYPE_CHECKING:
    import polars as pl

    from epivane.cli.output import Tables

HEADLINE = ["model", "wis", "relative_wis", "cover50", "cover95", "mae", "rmse", "mape"]


@with_options(Reading, History, Modelling, Running, Drawing)
def backtest(
    file: File,
    model: Specs = None,
    horizon: Horizon = None,
    test: Annotated[int | None, typer.Option(metavar="N", help="Hold out the last N periods: one origin.")] = None,
    origins: Annotated[
        int | None, typer.Option(metavar="K", help="Origins to roll over. The default is 8 (monthly) or 13 (weekly).")
    ] = None,
    step: Annotated[
        int | None, typer.Option(metavar="N", help="Periods between origins. The default is 5 months or 4 weeks.")
    ] = None,
    as_of: Annotated[
        str | None, typer.Option(metavar="COL", help="The publication dates of revised data; each is an origin.")
    ] = None,
    transform: Transform = None,
    output: Output = None,
    json: Json = False,
    table: TableName = None,
    **options: Any,
) -> None:
    """Score models from past origins, beside the seasonal naive."""
    from epivane.cli.output import Destination, by_series
    from epivane.cli.plot import Picture

    destination = Destination([file], output, json, table)
    picture = Picture.take(options, file)
    plan: dict[str, Any] = {"horizon": horizon, "test": test, "origins": origins, "step": step, "as_of": as_of}
    result = epivane.backtest(file, model or "auto", transform=transform, **plan, **options)
    tables = result.tables
    note_zeros(tables["overall"], ())
    records = partial(
        by_series, {"scores": tables["by_series"], "comparisons": tables["comparisons_by_series"]}, result.by
    )
    destination.send(tables, result.by, partial(_show, tables, result.by), records, partial(picture.draw, result))


def note_zeros(scores: "pl.DataFrame", by: Sequence[str]) -> None:
    from epivane.writing.frames import own_name

    first = scores.filter(model=scores["model"][0])
    if zeros := first[own_name("zeros", by)].sum():
        periods = first[own_name("forecasts", by)].sum()
        note(f"Warning: mape and rmspe leave out {zeros:,} of {periods:,} periods, which had no cases.")


def _show(tables: "Tables", by: tuple[str, ...]) -> None:
    from epivane.cli.display import show

    origins = tables["scores"].to_series(len(by) + 1).unique().sort()  # by place, as a key may be called `origin`
    horizons = tables["by_horizon"]
    span = f"{len(origins)} origins, {origins[0]} to {origins[-1]}" if len(origins) > 1 else f"the origin {origins[0]}"
    show(tables["overall"], f"Scores from {span} (relative_wis below 1 beats the seasonal naive)", HEADLINE)
    show(horizons.pivot("model", index="horizon", values="relative_wis").sort("horizon"), "Relative WIS by horizon")
    if tables["comparisons"]["p_value"].is_not_null().any():
        title = "Diebold-Mariano tests (a negative statistic favours the first model)"
        show(tables["comparisons"], title, ["model", "against", "origins", "statistic", "p_value"])
    elif not tables["comparisons"].is_empty():
        print("There are too few origins to test whether the models really differ: roll over more, with --origins.")
    print(f"More with --table NAME, or all with -o backtest.xlsx: {', '.join(tables)}.")
