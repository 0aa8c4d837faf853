"""Observed against expected in a terminal."""

from collections.abc import Mapping

import polars as pl

from epivane.core.cases import Cases
from epivane.core.errors import printable
from epivane.core.panel import Panel
from epivane.summaries.wording import Wording, counted
from epivane.terminal.tables import show_table


def show_impact(cases: Cases, panel: Panel, tables: Mapping[str, pl.DataFrame]) -> None:
    lines, periods = [], tables["by_period"]["period"].to_numpy()
    for row in tables["impact"].iter_rows(named=True):
        series = panel.series[row["position"]]
        wording = Wording.of(series, cases.value_name)
        change, low, high = (_signed(row[f"change{end}"]) for end in ("", "_low", "_high"))
        expected = wording.rough(row["expected"]), wording.between(row["expected_low"], row["expected_high"])
        line = {"series": series.name} if panel.by else {}
        line["change"] = f"{change} ({low} to {high})"
        line["p"] = "<0.001" if row["p_value"] < 0.001 else f"{row['p_value']:.3f}"
        line["observed"], line["expected"] = wording.exact(row["observed"]), "{} ({})".format(*expected)
        lines.append(line | {"difference": wording.rough(row["difference"])})
    what = wording.heading + ("" if series.measure.has_yearly_total else " (mean)")
    show_table(pl.DataFrame(lines), printable(f"{what}, {wording.span(periods.min(), periods.max())}, with 95% ranges"))
    if "placebos" in tables:
        placebos, factor = tables["placebos"], tables["impact"].select(pl.median("widened_by")).item()
        print(f"The model's own range missed {placebos['outside'].sum():,} of {counted(placebos.height, 'placebo')}.")
        print(f"The ranges above are about {factor:.1f} times as wide as the model's own.")


def _signed(share: float | None) -> str:
    return "–" if share is None else f"{share:+,.0%}"
