"""A description for the terminal: findings in words, then the years and the season."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
import polars as pl
from rich.console import Console
from rich.table import Table
from rich.text import Text

from epivane.core.calendar import MONTHS
from epivane.terminal.tables import MAX_ROWS, Tables, draw_sparkline, format_cell, share_of_highest, show_table

Row = Mapping[str, Any]

_BAR_WIDTH = 30
_DIFFERENCED = {"regular": "one difference", "seasonal": "a seasonal difference", "both": "both differences"}


def show_one(tables: Tables) -> None:
    row = tables["summary"].row(0, named=True)
    grid = Table.grid(padding=(0, 2))
    findings = [("Span", _span(row)), ("Size", _size(row))]
    findings += [("Trend", _trend(span)) for span in _rows(tables, "annual_change")]
    findings += [("Season", _season(test)) for test in _rows(tables, "seasonality")]
    findings += [("Stationary", _stationarity(row))] if row["stationary"] is not None else []
    if "skipped" in tables:
        alike = tables["skipped"].group_by("reason", maintain_order=True).agg(pl.col("analysis").str.join(", "))
        findings += [("Left out", f"{analyses}: {reason}") for reason, analyses in alike.rows()]
    for topic, finding in findings:
        grid.add_row(Text(topic, style="bold"), Text(finding))
    Console(highlight=False).print(grid, "")
    _show_years(tables["annual"].tail(MAX_ROWS), row["unit"])
    heading = "per 100,000" if "yearly_rate" in row else "mean"
    if "season" in tables:
        _show_season(tables["season"], row["unit"], heading)
    if "weekdays" in tables:
        _show_season(tables["weekdays"], "weekday", heading)


def show_many(each: Iterable[tuple[str, Tables]], tables: Tables, by: Sequence[str], why_not_compared: str) -> None:
    rows = [_summarise(name, own) for name, own in islice(each, MAX_ROWS)]
    count = tables["summary"].height
    empty = [name for name in rows[0] if all(row.get(name) == "" for row in rows)]  # years have no season
    table = pl.DataFrame(rows, infer_schema_length=None).drop(empty)
    show_table(table, f"{count:,} series (* marks a change with p < 0.05)")
    if count > MAX_ROWS:
        print(f"... and {count - MAX_ROWS:,} more series; a file holds them all.\n")
    if "annual_change" in tables and tables["annual_change"].select(by).is_duplicated().any():
        show_table(tables["annual_change"], "Annual percent change, with 95% limits")
    if "comparison" in tables:
        title = "Mean yearly values, and t tests of their difference"
        show_table(tables["comparison"].drop("df", "t", strict=False), title)
    elif why_not_compared:
        print(f"The groups were not compared: {why_not_compared}.")


def _summarise(name: str, tables: Tables) -> Row:
    row = tables["summary"].row(0, named=True)
    change, p_value = row["annual_percent_change"], row["change_p_value"]
    size = "yearly_rate" if "yearly_rate" in row else "mean" if row["total"] is None else "total"
    return {
        "series": name,
        size.replace("_", " "): row[size],
        "change a year": "" if change is None else f"{change:+z.1f}%{'*' * (p_value is not None and p_value < 0.05)}",
        "Jan to Dec": draw_sparkline(_by_month(tables["season"])) if "season" in tables else "",
        "high season": {True: row["high_season"], False: "none clear", None: ""}[row["seasonal"]],
        "stationary": row["stationary"],
    }


def _span(row: Row) -> str:
    counts = {"missing": row["gaps"], "zero": row["zeros"]}
    oddities = "".join(f", {count:,} {word}" for word, count in counts.items() if count)
    return f"{row['first']} to {row['last']}: {row['periods']:,} {row['unit']}s{oddities}"


def _size(row: Row) -> str:
    rate = f" ({format_cell(row['yearly_rate'])} per 100,000 a year)" if row.get("yearly_rate") is not None else ""
    size = f"{_amount(row['mean'])} on average" if row["total"] is None else f"{_amount(row['total'])} in all"
    return f"{size}{rate}; highest {_amount(row['highest'])} ({row['highest_date']})"


def _trend(span: Row) -> str:
    years, percent = f"{span['first_year']}-{span['last_year']}", span["percent"]
    change = f"{percent:+z.1f}% a year (95% CI {span['lower']:+.1f} to {span['upper']:+.1f})"
    clear = span["lower"] > 0 or span["upper"] < 0
    return f"{years}: {('rising' if percent > 0 else 'falling') if clear else 'no clear trend'}, {change}"


def _season(test: Row) -> str:
    evidence = f"F = {test['f']:.1f}, {_p(test['p_value'])}"
    if not test["seasonal"]:
        return f"none clear at the 0.1% level ({evidence})"
    share = "" if test["high_share"] is None else f" ({test['high_share']:.0%} of the total)"
    return f"high in {test['high_season']}{share}, peak in {test['peak']} ({evidence})"


def _stationarity(row: Row) -> str:
    evidence = f"ADF {_p(row['adf_p_value'])}"
    if row["stationary"]:
        return f"yes ({evidence})"
    after = _DIFFERENCED.get(row["differences_needed"])
    return f"not as it is ({evidence})" + (f"; yes after {after}" if after else ", nor after differencing")


def _show_years(annual: pl.DataFrame, unit: str) -> None:
    rates = {"per 100,000": annual["rate"]} if "rate" in annual.columns else {}
    size = "total" if annual["total"].count() else "mean"
    bars = _draw_bars(annual["rate" if rates else size])
    notes = pl.Series("" if whole else f" ({count} {unit}s)" for count, whole in annual["periods", "complete"].rows())
    columns = {"year": annual["year"].cast(pl.String), size: annual[size], **rates, "": bars + notes}
    show_table(pl.DataFrame(columns), "By year")


def _show_season(season: pl.DataFrame, unit: str, heading: str) -> None:
    """A row for each period of the year or, if those are many, a letter for each."""
    means = season["mean"]
    if len(means) <= MAX_ROWS:
        shares = ["" if share is None else f"{share:5.1%}" for share in season["share"]]
        columns = {unit: season["label"], heading: means, "share": shares, "": _draw_bars(means)}
        show_table(pl.DataFrame(columns), f"By {unit}")
    else:
        ruler = "".join(map(str.ljust, MONTHS, np.diff(np.linspace(0, len(means), 13).round().astype(int))))
        Console(highlight=False).print(Text("Mean by week", "bold"), draw_sparkline(means), ruler, "", sep="\n")


def _by_month(season: pl.DataFrame) -> pl.Series:
    months = season.group_by(((pl.col("number") - 0.5) * 12 / season.height).floor(), maintain_order=True)
    return months.agg(pl.mean("mean"))["mean"]


def _draw_bars(values: pl.Series) -> pl.Series:
    return pl.Series("█" * round(_BAR_WIDTH * share) for share in np.nan_to_num(share_of_highest(values)))


def _rows(tables: Tables, name: str) -> list[dict[str, Any]]:
    return tables[name].rows(named=True) if name in tables else []


def _p(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"


def _amount(value: float) -> str:
    return f"{value:,.0f}" if value.is_integer() else format_cell(value)
