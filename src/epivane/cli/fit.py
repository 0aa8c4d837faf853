from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import epivane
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
    Spec,
    TableName,
    Transform,
    with_options,
)

if TYPE_CHECKING:
    from epivane.cli.output import Tables

_LONGEST_SHOWN = 16
_DETAIL = {"arch", "candidates", "ljung_box", "training"}  # `goodness` has the Ljung-Box test that is usually quoted


@with_options(Reading, History, Modelling, Running, Drawing)
def fit(
    file: File,
    model: Spec = "auto",
    horizon: Horizon = None,
    transform: Transform = None,
    output: Output = None,
    json: Json = False,
    table: TableName = None,
    **options: Any,
) -> None:
    """Fit a model and show it: orders, coefficients, criteria and residual tests."""
    from epivane.cli.output import Destination
    from epivane.cli.plot import Picture

    destination = Destination([file], output, json, table)
    picture = Picture.take(options, file)
    result = epivane.fit(file, model, horizon=horizon, transform=transform, **options)
    tables, by = result.tables, result.by
    destination.send(
        tables, by, partial(_show, tables, by), partial(_records, tables, by), partial(picture.draw, result)
    )


def _records(tables: "Tables", by: Sequence[str]) -> list[dict[str, Any]]:
    """The summary's fields at the top, coefficients by name, and each other table as a list of rows."""
    from epivane.cli.output import by_series
    from epivane.writing.frames import own_name

    records, term, estimate = [], own_name("term", by), own_name("estimate", by)
    for record in by_series(tables, by):
        rows = record.pop(own_name("coefficients", by), [])
        records.append(
            {name: record.pop(name) for name in by}
            | record.pop(own_name("summary", by))[0]
            | {"coefficients": {row[term]: row[estimate] for row in rows}, "coefficient_tests": rows}
            | record
        )
    return records


def _show(tables: "Tables", by: Sequence[str]) -> None:
    from epivane.cli.display import show

    if tables["summary"].height > 1:
        show(tables["summary"], "Models", [*by, "model", "transform", "loglik", "aicc", "bic"])
        shown = {"summary"}
    else:
        shown = {name for name, table in tables.items() if 0 < table.height <= _LONGEST_SHOWN} - _DETAIL
        for name in filter(shown.__contains__, tables):
            show(tables[name].drop(by), name.replace("_", " ").capitalize())
    print(
        f"More with --table NAME, or all with -o fit.xlsx: {', '.join(name for name in tables if name not in shown)}."
    )
    if "auto" in tables["summary"]["model"]:
        print("auto has no orders or coefficients to show. For those, add --model sarima.")
