"""Trends in a terminal, with the series that are most surely growing first."""

import numpy as np
import polars as pl

from epivane.pipeline.training import TrainingSet
from epivane.summaries.wording import chance
from epivane.terminal.tables import draw_sparkline, show_table

_PAST_SHOWN = 8
_SURE = ("growing", "falling")


def show_trends(training: TrainingSet, rows: pl.DataFrame) -> None:
    panel, usual, lines = training.checked.tamed, rows["period"].mode().sort()[-1], []
    judged = ~pl.col("status").is_in(["too few cases", "not reporting"])
    for row in rows.sort(judged, "chance_growing", descending=True, nulls_last=True).iter_rows(named=True):
        series, time = panel.series[row["position"]], row["doubling_time"]
        line = {"series": series.name} if panel.by else {}
        line["lately"] = draw_sparkline(series.at(row["period"] + np.arange(1 - _PAST_SHOWN, 1)))
        line["status"] = row["status"] + f" ({panel.calendar.label(row['period'])})" * (row["period"] != usual)
        if row["growth"] is not None:
            line["growth"] = "{growth:+.1%} ({growth_low:+.0%} to {growth_high:+.0%})".format(**row)
            line["growing"] = chance(row["chance_growing"])
            if row["status"] in _SURE:
                line["doubles in" if time > 0 else "halves in"] = f"{abs(time):,.1f} {panel.calendar.unit}s"
            if "rt" in row:
                line["Rt"] = "{rt:.2f} ({rt_low:.2f} to {rt_high:.2f})".format(**row)
        lines.append(line)
    title = f"Growth per {panel.calendar.unit}, as of {panel.calendar.describe(usual)}, with 95% ranges"
    show_table(pl.DataFrame(lines, infer_schema_length=None), title)
    if rows.height > 1:
        counts = rows["status"].value_counts().sort("status").rows()
        print(f"Of {rows.height:,} series: {', '.join(f'{count:,} {status}' for status, count in counts)}.")
