from collections.abc import Mapping
from dataclasses import replace
from typing import Unpack

import numpy as np
import polars as pl

from epivane.api.command import table_command
from epivane.api.job import Job
from epivane.api.results import Result, ResultGallery, ResultWithFigures
from epivane.core.arrays import Floats
from epivane.core.cases import to_panel
from epivane.core.errors import EpivaneError, list_briefly, require_between
from epivane.core.model import Model
from epivane.core.panel import Key, Panel
from epivane.evaluation.controls import find_lacking, match_controls
from epivane.evaluation.counterfactual import Design
from epivane.evaluation.impact import PATHS, measure_impacts
from epivane.evaluation.origins import MAX_ORIGINS
from epivane.options.commands import ImpactOptions
from epivane.options.declaring import as_tuple
from epivane.options.shared import ModelChoice, Source
from epivane.pipeline.training import MAX_YEARS_AHEAD, TrainingSet, longest_horizon
from epivane.reading.periods.bounds import period_of
from epivane.writing.frames import stack_tables


class ImpactResult(ResultWithFigures):
    """The tables `impact`, `by_period`, `placebos` and `controls`, and their charts."""

    def __init__(self, job: Job, rows: Mapping[str, pl.DataFrame]) -> None:
        self._rows = rows
        super().__init__(job, {name: job.label_rows(table) for name, table in rows.items()})

    def _make_gallery(self) -> ResultGallery:
        from epivane.figures.impact import impact_gallery

        return impact_gallery(self._job.cases, self._job.training.checked.believed, self._rows)

    def _show(self) -> None:
        from epivane.terminal.impact import show_impact

        show_impact(self._job.cases, self._job.panel, self._rows)
        self._remark("This is the change since that date, whatever caused it. A chart: `--plot impact.png`.")
        self._offer(self._frames, "impact.xlsx")


@table_command
def impact(data: Source, model: ModelChoice = "auto", **options: Unpack[ImpactOptions]) -> Result:
    """Compare what was observed from `start` on with what a model expected, having seen only what came before.

    Returns
    -------
    DataFrame
        A row a series: the keys, the totals `observed` and `expected`, their `difference`, the `change` as a share,
        the 95% range of each, and a `p_value`. `table=` gives `by_period`, `placebos` or `controls` in its place.

    Examples
    --------
    >>> table = epivane.impact("example:rotaBB", "ets", by="age", start="2012-01", end="2012-12")
    >>> table.columns[:5]
    ['age', 'observed', 'expected', 'expected_low', 'expected_high']
    """
    if "start" not in options:
        raise EpivaneError("Name the first period that may be affected, as in `--from 2020-03`.")
    job = Job(data, options)
    chosen, count = job.model(model), options.get("placebos")
    require_between("`--placebos`", count or 0, 0, MAX_ORIGINS)
    panel = to_panel(job.cases)
    start, observed = _observe(job, panel)
    design, observed, failures = _design(job, chosen, panel, start, observed)
    before = design.prepare(start)
    with job.running() as run:
        real, failed, notes = design.compare(before, start, observed, PATHS, run)
        impacts = list(measure_impacts(design, before, real, count, run)) if real else []
    job.warn(*notes)
    too_early = f"it has no values in the {MAX_YEARS_AHEAD} years before `--from`."
    failures |= {key: failed.get(key, too_early) for key in observed if key not in real}
    positions = {one.key: position for position, one in enumerate(panel)}
    if not real:
        raise EpivaneError(f"Could not measure any series:{job.list_causes(_by_position(failures, positions).items())}")
    job.report_failures(_by_position(failures, positions), "measure")
    if untested := [one.series.name for one in impacts if not one.placebos and count != 0]:
        job.warn(f"No placebo fits before `--from`, so the range is untested for {list_briefly(untested)}.")
    return ImpactResult(job, stack_tables((positions[one.series.key], one.tables()) for one in impacts))


def _by_position(causes: Mapping[Key, str], positions: Mapping[Key, int]) -> dict[int, str]:
    return {positions[key]: cause for key, cause in causes.items()}


def _observe(job: Job, panel: Panel) -> tuple[int, dict[Key, Floats]]:
    """The first period, and each series' complete and believed values from it to its last."""
    calendar, options, last = panel.calendar, job.options, int(max(one.last for one in panel))
    start = period_of(options["start"], calendar, "`--from`")[0]
    end = period_of(options["end"], calendar, "`--to`")[1] if "end" in options else last
    if not (first := min((one.start for one in panel if len(one)), default=start)) < start <= last:
        span = f"{calendar.label(first)} to {calendar.label(last)}"
        raise EpivaneError(f"`--from` needs values before it and from it on, but the data run from {span}.")
    if end < start:
        raise EpivaneError("`--to` is before `--from`.")
    if end > last:
        job.warn(f"The data end in {calendar.label(last)}, before `--to`.")
    if min(end, last) - start >= longest_horizon(calendar):
        raise EpivaneError(f"No model looks over {MAX_YEARS_AHEAD} years ahead. Name an earlier end with `--to`.")
    observed, training, periods = {}, job.training, np.arange(start, min(end, last) + 1)
    for position, series in enumerate(panel):
        values = training.outcomes(position).at(periods)
        # Zeros that begin with the intervention are taken as its effect, and not as periods still to be published.
        reported = training.exclusions.hide(series, last - training.exclusions.incomplete).at(periods)
        if np.isnan(values).all() and reported[0] == 0 and training.checked.believed.series[position].last == start - 1:
            job.warn(f"The zeros of {series.name} begin at `--from`, so they are counted after all.")
            values = reported
        observed[series.key] = values[: np.flatnonzero(~np.isnan(values)).max(initial=-1) + 1]
    return start, observed


def _design(
    job: Job, model: Model, panel: Panel, start: int, observed: Mapping[Key, Floats]
) -> tuple[Design, dict[Key, Floats], dict[Key, str]]:
    """With the observed values of the series that can be measured, and why the others cannot."""
    exclusions, names = replace(job.exclusions, incomplete=0), as_tuple(job.options.get("control"))
    keys, matched = match_controls(panel, names)
    unaffected = panel.with_series(one for one in panel if one.key in keys)
    # `--ignore` may hide a time of transition from the totals. The controls still have to span it.
    checked = {one.key: one for one in TrainingSet.of(unaffected, exclusions).checked.tamed if len(one)} if keys else {}
    failures, controls = {}, {}
    for key, own in matched.items():
        last = start + len(observed[key]) - 1
        if last < start:
            failures[key] = "it has no values from `--from` on."
        elif names and (cause := find_lacking({one: checked.get(one) for one in own}, start, last)):
            failures[key] = cause
        elif names:
            controls[key] = [checked[one] for one in own]
    if names:  # a total and its parts have different controls, so they no longer add up
        panel = replace(panel.with_series(one for one in panel if one.key in controls), totals={})
    measured = {key: observed[key] for key in matched if key not in failures}
    return Design(model, panel, exclusions, controls), measured, failures
