"""What the numbers of each series are, going by the user, the words around them, and the values themselves."""

import polars as pl

from epivane.core.cases import keep_latest
from epivane.core.frequency import YEARLY
from epivane.core.measure import Measure
from epivane.reading import words
from epivane.reading.periods.timeline import Timeline
from epivane.reading.state import Reading, quote
from epivane.reading.values import totals

_MOSTLY = 0.95  # the share of a percentage's values that must be at most 100
_ASK_TOTALS = (
    "The values hardly ever fall, as running totals do. Use `--measure cumulative` to read the new cases from them. "
    "If they are new cases already, or people present at one time, use `--measure cases` or `--measure occupancy`."
)
_NO_TOTALS = "The values fall too often to be running totals. Read them without `--measure cumulative`."
_ASK_SUM = (
    "The table does not show whether the days may be summed. Use `--measure cases` to sum them, or `--measure "
    "occupancy`, `--measure rate` or `--measure percent` to average them."
)


def find_measures(rows: pl.DataFrame, subject: str, timeline: Timeline, reading: Reading) -> list[int]:
    """Settles `reading.measures`, and returns the series that are running totals."""
    keys, own, everyone = reading.keys, timeline.own, list(range(max(reading.keys.height, 1)))
    if (asked := reading.options.get("measure")) not in (None, "cumulative"):
        reading.measures = dict.fromkeys(everyone, Measure(asked))
        return []
    rows = keep_latest(rows, ["series", "step"]) if "as_of" in rows else rows
    names = keys.select(pl.concat_str(pl.all(), separator=" / ")).to_series() if keys.width else pl.Series([""])
    says = (names + f" / {subject}").str.replace_all(r"([a-z])([A-Z0-9])|_", "$1 $2").str.to_lowercase()

    def saying(pattern: str) -> set[int]:
        return set(says.str.contains(pattern).arg_true())

    percents = saying(words.PERCENT)
    if percents:
        above = (pl.col("value") <= Measure.PERCENT.ceiling).mean().over("series") < _MOSTLY
        percents -= set(rows.filter(pl.col("series").is_in(percents), above)["series"].unique())
    rates = dict.fromkeys(saying(f"{words.RATE}|{words.PERCENT}") - percents, Measure.RATE)
    if asked:
        possible = totals.judge_series(rows, totals.screen_totals(rows)[1], own, totals.could_be_total)
        reading.fail((series for series, could in possible.items() if not could), _NO_TOTALS)
        reading.measures = rates
        return everyone
    # A later measure wins: the rate of positive tests is a percentage, and so is the share of beds in use.
    present = dict.fromkeys(saying(words.OCCUPANCY) - saying(words.NEW), Measure.OCCUPANCY)
    reading.measures = present | rates | dict.fromkeys(percents, Measure.PERCENT)
    possible = totals.judge_series(rows, saying(words.CUMULATIVE), own, totals.could_be_total)
    if running := [series for series, could in possible.items() if could]:
        whose = f" of {quote(names[running])}" if len(running) < len(everyone) else ""
        reading.warn(f"The values{whose} are running totals, so what each period adds to them is read.")
    settled = {*running, *reading.measures.keys() - rates}
    reading.fail(_suspect_totals(rows, keys, settled, timeline) - settled, _ASK_TOTALS)
    if own != timeline.calendar:  # patients may be admitted or present, and fractions smoothed cases or rates
        shares = rows.filter(pl.col("value") > 0).group_by("series").agg(share=(pl.col("value") % 1 > 0).mean())
        fractions = set(shares.filter(pl.col("share") > 0.5)["series"])
        doubtful = fractions - saying(words.COUNTED) | saying(words.PATIENTS) - saying(words.NEW)
        reading.fail((doubtful | saying(words.ROLLING) - fractions).difference(reading.measures, running), _ASK_SUM)
    return running


def _suspect_totals(rows: pl.DataFrame, keys: pl.DataFrame, settled: set[int], timeline: Timeline) -> set[int]:
    """The evident running totals, and all the series of a table or a key whose evidence adds up to as much as two."""
    if timeline.own.frequency == YEARLY:  # chronic diseases rise for many years on end, so a rise shows nothing
        return set()
    rising, falling = totals.screen_totals(rows)
    evidence = totals.judge_series(rows, rising - settled, timeline.own, totals.weigh_evidence)
    evident = {series for series, weight in evidence.items() if weight == 1}
    if sum(evidence.values()) < 2:
        return evident
    series = pl.int_range(pl.len())
    judged = keys.select(pl.all().name.prefix("key ")).with_columns(
        weight=series.replace_strict(evidence, default=0.0), falling=series.is_in(falling)
    )
    # A series that does fall, such as a column of new cases beside totals, needs far more company to be taken for one.
    enough = pl.sum("weight") >= 2 + pl.sum("falling") * pl.when("falling").then(20).otherwise(2)
    groups = [enough, *(enough.over(f"key {name}") for name in keys.columns)]
    return evident | set(judged.select(pl.any_horizontal(groups)).to_series().arg_true())
