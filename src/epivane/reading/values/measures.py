"""What the numbers of each series are, going by the user, the words around them, and the values themselves."""

import polars as pl

from epivane.core.cases import keep_latest
from epivane.core.measure import Measure
from epivane.reading.log import ReadLog, quote
from epivane.reading.periods.timeline import Timeline
from epivane.reading.values import totals
from epivane.reading.values.wording import COUNTED, CUMULATIVE, MEASURES, NEW, PATIENTS, simplify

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


def find_measures(
    rows: pl.DataFrame, keys: pl.DataFrame, subject: str, asked: str | None, timeline: Timeline, log: ReadLog
) -> tuple[dict[int, Measure], list[int]]:
    """The measure of each series for which something says it, and the series that are running totals."""
    everyone = list(range(max(keys.height, 1)))
    if asked not in (None, "cumulative"):
        return dict.fromkeys(everyone, Measure(asked)), []
    rows = keep_latest(rows, ["series", "step"]) if "as_of" in rows.columns else rows
    names = keys.select(pl.concat_str(pl.all(), separator=" / ")).to_series() if keys.width else pl.Series([""])
    says = simplify(names + f" / {subject}")
    measures = _read_words(says, rows)
    if asked:
        falling = totals.split_series(rows, totals.screen_totals(rows)[1].tolist(), timeline.own)
        for series, steps, values, years in falling:
            if not totals.could_be_total(steps, values, years):
                log.failures.setdefault(series, _NO_TOTALS)
        return {series: measure for series, measure in measures.items() if measure is Measure.RATE}, everyone
    named = totals.split_series(rows, says.str.contains(CUMULATIVE).arg_true().to_list(), timeline.own)
    running = [series for series, steps, values, years in named if totals.could_be_total(steps, values, years)]
    if running:
        whose = f" of {quote(names[running])}" if len(running) < len(everyone) else ""
        log.warnings.append(f"The values{whose} are running totals, so what each period adds to them is read.")
    settled = {*running, *(series for series, measure in measures.items() if measure is not Measure.RATE)}
    for series in _suspect_totals(rows, keys, settled, timeline):
        log.failures.setdefault(series, _ASK_TOTALS)
    if timeline.own != timeline.calendar:
        for series in _doubt_sums(says, rows).difference(measures, running):
            log.failures.setdefault(series, _ASK_SUM)
    return measures, running


def _read_words(says: pl.Series, rows: pl.DataFrame) -> dict[int, Measure]:
    measures: dict[int, Measure] = {}
    for measure, pattern in MEASURES.items():
        found = says.str.contains(pattern) & ~(says.str.contains(NEW) & (measure is Measure.OCCUPANCY))
        measures |= dict.fromkeys(found.arg_true().to_list(), measure)
    if percents := [series for series, measure in measures.items() if measure is Measure.PERCENT]:
        above = (pl.col("value") <= Measure.PERCENT.ceiling).mean().over("series") < _MOSTLY
        measures |= dict.fromkeys(rows.filter(pl.col("series").is_in(percents), above)["series"].unique(), Measure.RATE)
    return measures


def _suspect_totals(rows: pl.DataFrame, keys: pl.DataFrame, settled: set[int], timeline: Timeline) -> list[int]:
    """The evident running totals, and the short or quiet series that share a table or a key with mostly such."""
    rising, falling = totals.screen_totals(rows)
    candidates = [series for series in rising.tolist() if series not in settled]
    reports = totals.split_series(rows, candidates, timeline.own)
    evident = [series for series, steps, values, years in reports if totals.is_evident_total(steps, values, years)]
    if len(evident) < 2:
        return evident
    series = pl.int_range(pl.len())
    judged = keys.select(pl.all().name.prefix("key ")).with_columns(
        evident=series.is_in(evident), falling=series.is_in(falling.tolist())
    )
    # A series that does fall, such as a column of new cases beside totals, needs far more company to be taken for one.
    mostly = pl.sum("evident") > pl.max_horizontal(1, pl.sum("falling") * pl.when("falling").then(20).otherwise(2))
    groups = [mostly, *(mostly.over(f"key {name}") for name in keys.columns)]
    alike = judged.select(pl.any_horizontal(groups)).to_series().arg_true().to_list()
    return sorted({*evident, *alike} - settled)


def _doubt_sums(says: pl.Series, rows: pl.DataFrame) -> set[int]:
    """Patients may be admitted or present, and fractions may be smoothed cases or rates."""
    fractions = rows.filter(pl.col("value") > 0).group_by("series").agg(share=(pl.col("value") % 1 > 0).mean())
    doubtful = {*fractions.filter(pl.col("share") > 0.5)["series"]} - {*says.str.contains(COUNTED).arg_true()}
    return doubtful | {*(says.str.contains(PATIENTS) & ~says.str.contains(NEW)).arg_true()}
