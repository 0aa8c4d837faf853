"""What the network is told of each nowcast: how the first estimate came about, and how wrong it has been before."""

from dataclasses import dataclass

import numpy as np

from epivane.nowcasting.estimate import Estimate, estimate
from epivane.nowcasting.ladder import Ladder, fit_ladder
from epivane.nowcasting.links import recency
from epivane.nowcasting.past_errors import past_errors, sum_windows
from epivane.nowcasting.triangle import Array, Triangle

_MIN_VARIANCE, _MIN_SHARE = 0.03, 5e-4  # no value is quite certain, however complete it looks
_LARGE_SERIES = 50  # cases, beyond which a series has a full vote in its family
_LARGE_FAMILY, _MANY_LAGS = 16, 28  # more count as this many, so that the network stays with what it has seen


@dataclass(frozen=True, eq=False)
class Inputs:
    """For each series and lag of today's snapshot. The network gives asinh((still to come - center) / scale)."""

    features: Array  # [series, lag, feature]
    center: Array
    scale: Array
    usual_share: Array  # of a period that has been reported by that lag
    skipped: Array  # [series]: whether today's release left out its family


def describe(triangle: Triangle, window: int) -> Inputs:
    ladder = fit_ladder(triangle)
    first = estimate(triangle, ladder)
    # By how much each estimate would move if it believed another ladder, or the prior.
    from_reports = first.final * (1 - first.prior_weight)
    moves = {name: -from_reports * other.clip(-1, 1) for name, other in ladder.others.items()}
    moves["prior"] = (first.prior - first.final) * np.sqrt(first.prior_weight)
    moves = {name: sum_windows(move, window) for name, move in moves.items()}
    # A window's errors lie between independent and alike; the record corrects this guess.
    variance = first.variance + _MIN_VARIANCE + np.square(_MIN_SHARE * first.final)
    expected = np.sqrt(sum_windows(np.sqrt(variance), window) * np.sqrt(sum_windows(variance, window)))
    scale, record = past_errors(triangle, ladder, first, window, expected, moves)

    final, prior = first.final[:, -1], first.prior[:, -1]
    amounts = {
        "to_come": final - first.reported[:, -1],
        "final": final,
        "prior": prior - final,
        "since_last_snapshot": final - np.column_stack([final[:, 0], first.final[:, -2, :-1]]),
    }
    amounts = {name: sum_windows(amount, window) for name, amount in amounts.items()}
    scaled = [np.arcsinh(one / scale) for one in (*amounts.values(), *(move[:, -1] for move in moves.values()))]
    state = _state(triangle, ladder, first, np.arcsinh(moves["latest"][:, -1] / scale))
    sizes = [np.log(scale), np.log1p(amounts["final"])]
    columns = [*scaled, *record, *sizes, *state.values(), *_calendar(triangle, window)]
    features = np.stack(np.broadcast_arrays(*columns), axis=2, dtype=np.float32)
    recent = (ladder.fresh * recency(ladder.fresh.shape[1], triangle.pace.memory)[-1])[:, None]
    usual_share = (recent @ first.share)[:, 0] / (recent.sum(axis=2) + 1e-9)
    return Inputs(features, amounts["to_come"], scale, usual_share, ladder.skipped[:, -1])


def _state(triangle: Triangle, ladder: Ladder, first: Estimate, news: Array) -> dict[str, Array]:
    """Today's snapshot. `news` says how unusual its revisions were."""
    reported, prior, share, weight = (
        one[:, -1] for one in (first.reported, first.prior, first.share, first.prior_weight)
    )
    gap, due = np.log((first.final[:, -1] + 1) / (prior + 1)), share * prior
    surplus = np.tanh((reported - due) / np.sqrt(1 + due + np.square(0.3 * due)) / 2)
    votes = np.sqrt(prior / (prior + _LARGE_SERIES))
    turnout = triangle.pool(votes) + 1e-3
    return {
        "reported": np.log1p(reported),
        "nothing_reported": reported == 0,
        "share": np.log(share),
        "share_left": np.log(np.abs(1 - share) + 1e-3),
        "prior_weight": weight,
        "log_prior_weight": np.log(weight + 1e-3),
        "link_variance": np.log(ladder.variance[:, -1] + 1e-5),
        "growth": first.growth[:, -1] * triangle.pace.weekdays,
        "season": first.season[:, -1],
        **{f"gap_{by}": _shift(gap, by) for by in (-1, 0, 1)},
        **{f"surplus_{by}": _shift(surplus, by) for by in (-1, 0, 1)},
        "family_surplus": triangle.pool(votes * surplus) / turnout,
        "family_news": triangle.pool(votes * news) / turnout,
        "family_size": np.log1p(turnout.clip(max=_LARGE_FAMILY)),
        "evidence": np.log1p(ladder.evidence[:, -1:]),
        "skipped": ladder.skipped[:, -1:],
        "skipped_before": ladder.skipped[:, -2:-1],
        "releases": ladder.fresh[:, -7:].mean(axis=1, keepdims=True),
    }


def _calendar(triangle: Triangle, window: int) -> list[Array]:
    """The lag, and the days off in each period, in the one after it, and in the last two snapshots."""
    lags = np.arange(triangle.lags)
    periods = triangle.last - lags
    times = periods, periods + 1, periods[:1], periods[:1] - 1
    return [
        np.log1p(lags.clip(max=_MANY_LAGS)),
        np.log((triangle.lags - lags).clip(max=_MANY_LAGS)),
        np.log(min(window, _MANY_LAGS)),
        np.log(triangle.calendar.frequency.days),
        *(triangle.effect(name, time) for name in ("holiday", "year_end") for time in times),
        sum_windows(triangle.effect("holiday", periods), window) / window,
    ]


def _shift(values: Array, by: int) -> Array:
    """The values of the lag that is `by` older, or zero beyond the ends."""
    return np.pad(values, ((0, 0), (1, 1)))[:, 1 + by :][:, : values.shape[1]]
