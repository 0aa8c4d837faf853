"""Unaffected series, which show what else changed at the time.

A series is divided by an index of its controls, forecast by any model, and multiplied by the index again.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from epivane.core.arrays import Floats, Ints, interpolate_gaps
from epivane.core.errors import EpivaneError, suggest
from epivane.core.panel import Key, Panel, Series

_OFFSET_SHARE = 0.05  # of a series' mean, added before logs so that a few cases out of season do not swing the index
_PRIOR_SHARE = 1 / 6  # equal weights count as much as this share of the past
_CYCLES_FOR_CHANGES = 2.5


def match_controls(panel: Panel, names: Sequence[str]) -> tuple[set[Key], dict[Key, list[Key]]]:
    """The controls, and those of each other series.

    A series' whole name is a control for all. One part of a name, such as a disease, is a control for the series
    whose other parts are the same.
    """
    keys, controls = dict.fromkeys(one.key for one in panel), set[Key]()
    matched: dict[Key, list[Key]] = {key: [] for key in keys}
    for name in dict.fromkeys(names):
        whole = [one.key for one in panel if one.key and one.name == name]
        columns = [at for at in range(len(panel.by)) if not whole and any(key[at] == name for key in keys)]
        if not whole and not columns:
            known = [*dict.fromkeys(part for key in keys for part in key)]
            remedy = suggest(name, known) if known else "Give a file of several series, or use `--covariate`."
            raise EpivaneError(f"`--control`: there is no series {name!r}. {remedy}")
        for key, own in matched.items():
            own += whole or [twin for at in columns if (twin := (*key[:at], name, *key[at + 1 :])) in keys]
            controls.update(own)
    if len(controls) == len(keys):
        raise EpivaneError("Every series is a `--control`, so none is left to measure.")
    return controls, {key: list(dict.fromkeys(own)) for key, own in matched.items() if key not in controls}


@dataclass(frozen=True, eq=False)
class ControlIndex:
    """The product of the controls, each to the power of its weight. It is about 1 at the end of the history."""

    controls: Sequence[Series]
    offsets: Floats
    weights: Floats
    anchor: Ints  # the periods in which it is 1

    @classmethod
    def of(cls, history: Series, controls: Sequence[Series]) -> Self:
        periods, calendar = history.periods, history.calendar
        values = np.array([history.values, *(_fill(one, periods) for one in controls)])
        offsets = _OFFSET_SHARE * np.nanmean(values, axis=1) + [one.one_case for one in (history, *controls)]
        logs = np.log(values + offsets[:, None])
        lag = next((one for one in (calendar.season, calendar.cycle) if len(history) >= _CYCLES_FOR_CHANGES * one), 1)
        return cls(controls, offsets[1:], _weigh(logs[:, lag:] - logs[:, :-lag]), periods[-lag:])

    def at(self, periods: Ints) -> Floats:
        return np.exp(self._logs(periods) - self._logs(self.anchor).mean())

    def _logs(self, periods: Ints) -> Floats:
        return self.weights @ np.log([_fill(one, periods) for one in self.controls] + self.offsets[:, None])


def find_lacking(controls: Mapping[Key, Series | None], first: int, last: int) -> str:
    """Why these controls cannot stand for the periods from `first` to `last`; empty if they can."""
    for key, one in controls.items():
        if one is None or one.start >= first:
            return f"its control {' / '.join(key)!r} has no values before `--from`."
        if one.last < last:
            return f"its control {one.name!r} ends in {one.calendar.label(one.last)}. Stop there with `--to`."
    return "" if controls else "no `--control` has the same other keys."


def _fill(series: Series, periods: Ints) -> Floats:
    return np.interp(periods, series.periods, interpolate_gaps(series.values))


def _weigh(changes: Floats) -> Floats:
    """From the changes [series and controls, period]. With no evidence, the series follows the controls' mean in full.

    Each change is paired with its neighbours and not with itself, so that a control's own noise does not lower its
    weight: only what lasts matters to a total.
    """
    prior, known = np.full(len(changes) - 1, 1 / (len(changes) - 1)), ~np.isnan(changes[0])
    if known.sum() < 3:
        return prior
    centred = np.where(known, changes - changes[:, known].mean(axis=1, keepdims=True), 0.0)
    left, controls = centred[0] - prior @ centred[1:], centred[1:]
    neighbours = (np.pad(controls, ((0, 0), (1, 0)))[:, :-1] + np.pad(controls, ((0, 0), (0, 1)))[:, 1:]) / 2
    sizes, directions = np.linalg.eigh(neighbours @ controls.T)
    stiffness = sizes.clip(min=0) + _PRIOR_SHARE * (left @ left) + np.finfo(float).eps
    return (prior + directions @ (directions.T @ neighbours @ left / stiffness)).clip(min=0)
