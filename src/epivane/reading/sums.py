"""The rows of a total, from those of its parts. Rates are added as cases, by way of their populations."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from epivane.core.arrays import Floats
from epivane.core.cases import Cases, to_panel
from epivane.core.errors import EpivaneError, list_briefly
from epivane.core.measure import Measure
from epivane.core.panel import PERIODS_BEHIND, Key, Series, name_series

_POPULATION = "population"
_RATES = {Measure.RATE, Measure.PERCENT}
_MISSED = 0.05  # of a total, beyond what it has lately missed; if more is not reported, the total is unknown
_LATELY = 12  # periods


def as_cases(cases: Cases) -> pl.DataFrame:
    """The frame with values that can be added: rates times their populations."""
    frame = cases.frame
    if _POPULATION not in frame.columns or not any(one.measure in _RATES for one in to_panel(cases)):
        return frame
    return frame.with_columns(pl.col("value") * pl.col(_POPULATION))


def sum_series(cases: Cases, own: Mapping[Key, Sequence[Key]], added: Mapping[Key, Sequence[Key]]) -> Cases:
    """The cases with the file's `own` totals tied to their parts, and with the rows of those to be `added`."""
    if not own and not added:
        return cases
    extras = tuple(name for name in cases.frame.columns if name not in (*cases.by, "date", "value"))
    series = {one.key: one for one in to_panel(replace(cases, covariates=extras))}
    totals, measures, frames, refused, partial = {}, {}, [], [], dict[str, None]()
    for key, members in {**own, **added}.items():
        parts = [series[member] for member in members if len(series[member])]
        if not parts:
            continue
        kinds, declared = {one.measure for one in parts}, {cases.measures.get(one.key) for one in parts} - {None}
        weighed = bool(kinds & _RATES) and _POPULATION in extras
        if key in added and (len(declared) > 1 or (kinds & _RATES and not weighed)):
            refused.append(name_series(key))
            continue
        people = _distinct_populations(parts) if _POPULATION in extras else []
        sizes = np.array([_latest_population(one) if weighed else 1.0 for one in parts])
        weights = sizes / sum(map(_latest_population, people)) if weighed else sizes
        totals[key] = dict.fromkeys(members, 0.0) | dict(zip((one.key for one in parts), weights.tolist(), strict=True))
        if key in added:
            measures[key] = min(kinds & _RATES or kinds)
            frames.append(_add_rows(cases, key, parts, people, weighed))
            end = max(one.last for one in parts) - PERIODS_BEHIND
            partial |= {series[one].name: None for one in members if not len(series[one]) or series[one].last < end}
    warnings = list(cases.warnings)
    if refused:
        text = (
            f"{list_briefly(refused)} cannot be added up, as rates and percentages need `--population`, and parts need "
            "one measure. If the values are numbers of cases, add `--measure cases`."
        )
        if not totals:
            raise EpivaneError(text)
        warnings.append(text)
    if partial:
        warnings.append(f"Added totals lack these series where they have no values: {list_briefly(list(partial))}.")
    cases = replace(cases, totals=totals, measures={**cases.measures, **measures}, warnings=tuple(warnings))
    if not frames:
        return cases
    rows = pl.concat(frames).cast(cases.frame.schema)
    if cases.versions is not None:
        cases = replace(cases, versions=_add_versions(cases, cases.versions, rows, list(measures)))
    return replace(cases, frame=pl.concat([cases.frame, rows]).sort(*cases.by, "date"))


def _latest_population(series: Series) -> float:
    known = series.covariates[_POPULATION][~np.isnan(series.covariates[_POPULATION])]
    return float(known[-1]) if len(known) else np.nan


def _distinct_populations(parts: Sequence[Series]) -> list[Series]:
    """Keys that all have the same population, such as diseases, are of the same people, who count once."""
    keys, sizes = np.array([one.key for one in parts]), np.array([_latest_population(one) for one in parts])
    dividing = list(range(keys.shape[1]))
    for column in list(dividing):
        rest = [other for other in dividing if other != column]
        groups = [tuple(key) for key in keys[:, rest]]
        if len(set(zip(groups, sizes.tolist(), strict=True))) == len(set(groups)):
            dividing = rest
    return list({tuple(key): one for key, one in zip(keys[:, dividing], parts, strict=True)}.values())


def _add_rows(cases: Cases, key: Key, parts: Sequence[Series], people: Sequence[Series], weighed: bool) -> pl.DataFrame:
    first = min(one.start for one in parts)
    stop = max(one.start + max([len(one), *map(len, one.covariates.values())]) for one in parts)
    periods = np.arange(first, stop)

    def of_population(one: Series) -> Floats:
        sizes = one.covariates[_POPULATION]
        known = np.flatnonzero(~np.isnan(sizes)).tolist() or [0]
        return np.interp(periods - one.start, known, sizes[known])

    columns = {_POPULATION: sum(map(of_population, people), 0 * periods)} if people else {}
    for name in cases.covariates:
        each = np.array([replace(one, values=one.covariates[name]).at(periods) for one in parts])
        columns[name] = np.ma.masked_invalid(each).mean(axis=0).filled(np.nan)
    total, missed, reports = np.zeros((3, len(periods)))
    for one in parts:
        values = one.at(periods) * (of_population(one) if weighed else 1)
        known = ~np.isnan(values)
        latest = np.maximum.accumulate(np.where(known, periods, first - PERIODS_BEHIND - 1))
        due = ~known & (periods - latest <= PERIODS_BEHIND)  # after that, it has stopped reporting
        total, reports = total + np.nan_to_num(values), reports + known
        missed[due] += values[latest[due] - first]
    share = pl.Series(missed / np.maximum(total + missed, np.finfo(float).tiny))
    unknown = (reports == 0) | (share - share.rolling_median(_LATELY, min_samples=1) > _MISSED).to_numpy()
    columns["value"] = np.where(unknown, np.nan, total / columns[_POPULATION] if weighed else total)
    rows = pl.DataFrame({"date": cases.calendar.dates(periods), **columns}, nan_to_null=True)
    return rows.with_columns(**dict(zip(cases.by, map(pl.lit, key), strict=True))).select(cases.frame.columns)


def _add_versions(cases: Cases, versions: pl.DataFrame, rows: pl.DataFrame, added: Sequence[Key]) -> pl.DataFrame:
    """A total changes whenever one of its parts does, and by as much. No key's name begins with a space."""
    by, value = list(cases.by), pl.col("value")
    links = [(*part, index, weight) for index, key in enumerate(added) for part, weight in cases.totals[key].items()]
    changes = versions.select(
        *by, "date", "as_of", value.fill_null(0), value.is_not_null().cast(pl.Int64).alias(" known")
    )
    changes = changes.with_columns(
        pl.col("value", " known") - pl.col("value", " known").shift(fill_value=0).over(*by, "date")
    )
    changes = changes.join(pl.DataFrame(links, [*by, " total", " weight"], orient="row"), by)
    summed = changes.group_by(" total", "date", "as_of").agg((value * pl.col(" weight")).sum(), pl.sum(" known"))
    summed = summed.sort(" total", "date", "as_of").with_columns(
        pl.col("value", " known").cum_sum().over(" total", "date")
    )
    summed = pl.DataFrame(added, by, orient="row")[summed[" total"]].hstack(
        summed.select("date", "as_of", pl.when(pl.col(" known") > 0).then(value.round(9)))
    )
    summed = summed.join(rows.drop("value"), [*by, "date"], how="left")
    return pl.concat([versions, summed.select(versions.columns)]).sort(*by, "date", "as_of")
