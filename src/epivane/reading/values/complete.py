"""From the rows as written to one value for each series, period and version."""

from dataclasses import dataclass, field
from datetime import date

import polars as pl

from epivane.core.cases import keep_latest
from epivane.core.errors import EpivaneError
from epivane.core.measure import Measure
from epivane.options.reading import ReaderOptions
from epivane.reading.columns.roles import Roles
from epivane.reading.log import ReadLog, quote
from epivane.reading.periods.bounds import find_today
from epivane.reading.periods.timeline import Timeline
from epivane.reading.values import blanks, gaps, line_lists, reports
from epivane.reading.values.measures import find_measures
from epivane.reading.values.rollup import sum_days
from epivane.reading.values.totals import difference_totals


@dataclass(frozen=True, eq=False)
class Values:
    latest: pl.DataFrame  # `series`, `step`, `value` and the extras
    versions: pl.DataFrame | None  # the same, with `as_of`
    today: date | None
    measures: dict[int, Measure] = field(default_factory=dict)
    strays: list[tuple[int, int, float]] = field(default_factory=list)  # series, step as written, and cases
    incomplete: int = 0


def complete_values(
    rows: pl.DataFrame, keys: pl.DataFrame, roles: Roles, timeline: Timeline, options: ReaderOptions, log: ReadLog
) -> Values:
    def of(series: int) -> str:
        return f" of {quote([' / '.join(keys.row(series))])}" if keys.width else ""

    if roles.continuous:
        return _count(
            gaps.drop_failed(line_lists.tally(rows).drop_nulls("value"), log), roles, timeline, options, of, log
        )
    rows = gaps.drop_failed(rows, log)
    gaps.require_fit(rows)
    measures, running = find_measures(rows, keys, roles.subject, options.get("measure"), timeline, log)
    rows = gaps.drop_failed(rows, log)
    today = find_today(options) or rows.select(pl.max("as_of")).item() if roles.as_of else None
    added = difference_totals(rows, running, timeline) if running else None
    rows = rows.filter(~pl.col("series").is_in(running)) if running else rows
    if options.get("blanks") == "zero" and rows["value"].count():
        rows = blanks.fill_zeros(rows, None, log)
    elif options.get("blanks") is None:
        blanks.ask_about_blanks(rows)
    if added is not None:
        rows = gaps.drop_failed(pl.concat([rows, added], how="diagonal").sort("series", maintain_order=True), log)
    if timeline.own != timeline.calendar:
        averaged = [series for series, measure in measures.items() if not measure.additive]
        averaged = sorted(set(averaged).difference(running))  # what a rate's total adds can be summed
        rows = sum_days(rows, averaged, running, timeline.calendar, options.get("blanks") is None, log)
    rows = gaps.drop_failed(gaps.drop_negatives(rows, set(running), timeline, of, log), log)
    gaps.report_gaps(rows, timeline, of, bool(options.get("covariate")), log)
    rows = rows if options.get("covariate") else gaps.drop_unreported(rows)
    if roles.as_of:
        return Values(keep_latest(rows, ["series", "step"]), rows, today, measures)
    return Values(rows, None, None, measures)


def _count(
    rows: pl.DataFrame, roles: Roles, timeline: Timeline, options: ReaderOptions, of: gaps.Namer, log: ReadLog
) -> Values:
    if options.get("measure") not in (None, "cases"):
        raise EpivaneError(
            "Rows of a line list, or with `--reported`, each add cases. Leave out `--measure`, or use `--as-of` if the "
            "rows restate a value."
        )
    if not roles.values:
        log.warnings.append("Each row is counted as one case. If a column holds counts, name it with `--value`.")
    rows, strays = line_lists.split_strays(rows, timeline, options, of, log)
    today = None
    if roles.as_of:
        rows, today = reports.settle_reports(rows, timeline, find_today(options), log)
    rows, incomplete = line_lists.count_cases(rows, timeline, options, log)
    versions = reports.accumulate(rows, snapshots=not options.get("reported")) if roles.as_of else None
    rows = rows if versions is None else keep_latest(versions, ["series", "step"])
    rows = blanks.fill_zeros(rows.with_columns(marked=False), int(rows["step"].to_numpy().min()), log)
    return Values(rows, versions, today, {}, strays.select("series", "step", "value").rows(), incomplete)
