"""What the network is shown: the recent past, the seasons, the calendar, and plain forecasts to blend.

Every input is a named block. The weights record each block's name and shape, and factors such as 2, 3 and 5 only
bring a block near unit size, as it was in training.
"""

from dataclasses import dataclass
from typing import Any

from epivane.forecasters.pretrained.anchors import find_mismatch, from_lines, from_past_cycles, from_seasons
from epivane.forecasters.pretrained.layout import MEDIUM, SHORT, SLOW, WHOLE, Array, Layout
from epivane.forecasters.pretrained.parts import (
    FINE,
    MAIN,
    MIN_SIZE,
    OWN,
    Blocks,
    Parts,
    by_horizon,
    find_jitter,
    join,
    log_size,
    take_apart,
)
from epivane.forecasters.pretrained.pools import average, times

MOVING_EFFECTS = slice(1, 6)
"""The calendar effects whose strength is estimated from each series."""
_DAYS_OFF = slice(2, 6, 3)  # holidays, and the year's end


@dataclass(frozen=True, eq=False)
class Features:
    centre: Array  # [series]
    scale: Array  # [series]
    context: Array  # [series, features]
    moments: Array  # [series, moments, features]: past periods, to be compared with the origin
    outcomes: Array  # [series, moments, horizons]: the change that followed each
    followed: Array  # [series, moments, horizons]: whether that change is known
    targets: Array  # [series, horizons, features]
    anchors: Array  # [series, horizons, plain forecasts]
    blocks: tuple[str, ...] = ()  # the name and shape of each part of the inputs, in order


def make_features(
    xp: Any, layout: Layout, pooled: tuple[Array, Array, Array], calendar: Array, horizons: Array, steps: Array
) -> Features:
    """From `pools` flattened to one row a series, and the calendar's effects [series, past + future, effects].

    The targets lie `steps` after the origin. `horizons` are the same, but whole cycles nearer past the networks' reach.
    """
    logs, known, pool_facts = pooled
    parts, at = take_apart(xp, layout, logs, known), layout.past - 1 + horizons
    centre, usual, scale, mismatch = parts.centre, parts.usual, parts.scale, find_mismatch(xp, layout, parts)
    strengths, by_calendar = _calendar(xp, layout, parts, calendar, at, layout.past - 1 + steps)
    by_cycles, cycle_anchors = from_past_cycles(xp, layout, parts, at, mismatch)
    by_season, season_anchors = from_seasons(xp, layout, parts, at)
    lines, line_anchors = from_lines(xp, layout, parts, at)
    moments, outcomes, followed, record = _moments(xp, layout, parts, horizons)
    ahead = xp.asarray(horizons, dtype=scale.dtype) * xp.ones_like(scale)
    when = [xp.log(ahead) - 1.5, 2 / ahead, xp.exp(-ahead / 4), xp.sin(ahead * 2 * xp.pi / layout.season)]
    size = [centre / 3 - 1, usual / 3 - 1, xp.log(scale) + 1, xp.exp(-usual / 2) / scale, xp.exp(-centre / 2) / scale]
    context = _history(xp, layout, parts) | _habits(xp, layout, parts) | _burden(xp, layout, logs, known) | lines
    context |= {"size": xp.stack(size, axis=1), "pools": pool_facts, "calendar_strengths": strengths}
    context["mismatch"] = log_size(xp, mismatch)
    context["last_calendar"] = 2 * calendar[:, layout.past - 2 : layout.past]
    context["recent_days_off"] = 2 * calendar[:, layout.past - 9 : layout.past - 2, _DAYS_OFF]
    targets = by_cycles | by_season | by_calendar | line_anchors | record | {"horizon": xp.stack(when, axis=-1)}
    anchors = cycle_anchors | season_anchors | line_anchors
    blocks = [f"context/{name} {list(block.shape[1:])}" for name, block in context.items()]
    for kind, named in (("moments", moments), ("targets", targets), ("anchors", anchors)):
        blocks += [f"{kind}/{name} {list(block.shape[2:])}" for name, block in named.items()]
    flat = {name: block.reshape(len(logs), -1) for name, block in context.items()}
    inputs = squash(join(xp, flat)), join(xp, moments), outcomes, followed, squash(join(xp, targets))
    return Features(centre[:, 0], scale[:, 0], *inputs, join(xp, anchors).clip(-30, 30), tuple(blocks))


def squash(values: Array) -> Array:
    """Small values as they are, and large ones held within 5 of zero."""
    return values / (1 + abs(values) / 5)


def _history(xp: Any, layout: Layout, parts: Parts) -> Blocks:
    """The past itself, in ever less detail."""
    lately = slice(-layout.sizes.recent, None)
    recent, known = parts.values[..., lately], parts.known[..., lately]
    steps = (recent[..., 1:] - recent[..., :-1]) * known[..., 1:] * known[..., :-1]
    noise = average(xp.abs(parts.jitter), parts.jitter_known, layout.spans[:, SHORT]) + MIN_SIZE
    return {
        "recent": recent,
        "recent_known": known[:, MAIN],
        "last_steps": (steps / noise)[..., -8:],
        "recent_adjusted": parts.adjusted[..., lately],
        "bins": average(parts.values[:, MAIN], parts.known[:, MAIN], layout.bins),
        "adjusted_bins": average(parts.adjusted[:, MAIN], parts.known[:, MAIN], layout.bins),
        "cycles": average(parts.values, parts.known, layout.cycles),
        "cycles_known": times(parts.known[:, MAIN], layout.cycles) / layout.season,
        "season": parts.profiles[:, MAIN, SLOW, :: max(layout.season // 12, 1)],
        "levels": parts.levels,
    }


def _habits(xp: Any, layout: Layout, parts: Parts) -> Blocks:
    """How noisy, seasonal and persistent each channel has been, and how closely the series follows its pools."""
    known, spans, season, short = parts.known, layout.spans, layout.season, layout.sizes.spans[0]
    irregular = (parts.adjusted - parts.trend) * known
    last_cycle = parts.values - xp.roll(parts.values, season, -1)
    sizes = {
        "jitter": average(xp.abs(parts.jitter), parts.jitter_known, spans),
        "irregular": average(xp.abs(irregular), known, spans),
        "detrended": average(xp.abs(parts.values - parts.trend), known, spans),
        "cycle_change": average(xp.abs(last_cycle), known * xp.roll(known, season, -1), spans[:, : WHOLE.start]),
    }
    blocks = {f"{name}_size": log_size(xp, size) for name, size in sizes.items()}
    centred = (parts.adjusted - average(parts.adjusted, known, spans[:, WHOLE])) * known
    weighted = centred * layout.forgetting[SLOW]
    power = (weighted * centred).sum(axis=-1) + 1e-2
    for lag in sorted({1, 2, short // 4, short // 2, season, 2 * season, 3 * season}):
        blocks[f"autocorrelation_{lag}"] = 2 * (weighted[..., lag:] * centred[..., :-lag]).sum(axis=-1) / power
    own, pools, longer = slice(0, 1), slice(1, None), spans[:, MEDIUM.start :]
    for name, part in (("irregular", irregular), ("jitter", parts.jitter), ("adjusted", centred)):
        shared, size = times(part * part[:, own], longer), times(part * part * known[:, own], longer) + 1e-2
        blocks[f"{name}_slope_on_pools"] = shared[:, pools] / size[:, pools]
        blocks[f"{name}_correlation_with_pools"] = 2 * shared[:, pools] / xp.sqrt(size[:, pools] * size[:, own])
    return blocks


def _burden(xp: Any, layout: Layout, logs: Array, all_known: Array) -> Blocks:
    """Cases on their natural scale, which tell how far an epidemic has used up the susceptible."""
    counts, known = xp.exp(logs[:, OWN]), all_known[:, OWN]
    usual = average(counts, known, layout.spans[:, WHOLE]).clip(min=1)
    cases = {
        "cycle_cases": average(counts, known, layout.cycles),
        "recent_cases": average(counts, known, layout.levels),
        "recent_peak": xp.amax(counts[:, -(layout.sizes.spans[0] // 2) :], axis=-1, keepdims=True),
        "highest_peak": xp.amax(counts, axis=-1, keepdims=True),
    }
    blocks = {name: xp.log(xp.where(part > 0, part, usual) / usual) for name, part in cases.items()}
    return blocks | {"zeros": 2 * average(known * (logs[:, OWN] == 0), known, layout.spans)}


def _calendar(xp: Any, layout: Layout, parts: Parts, calendar: Array, at: Array, dated: Array) -> tuple[Array, Blocks]:
    """How strongly each channel has answered to days off that move from cycle to cycle, and what that means ahead."""
    past, moving = layout.past, calendar[..., MOVING_EFFECTS].mT
    usual = average(moving[..., :past], parts.known[:, OWN, None] * layout.forgetting[SLOW], layout.fold)
    unusual, ahead = (
        moving[..., :past] - usual[..., layout.phase[:past]],
        moving[..., dated] - usual[..., layout.phase[at]],
    )
    cause = find_jitter(xp, unusual)
    effect = (parts.jitter - parts.profiles[:, :, FINE][..., layout.phase[:past]]) * parts.jitter_known
    strengths = effect @ cause.mT / (parts.jitter_known @ (cause * cause).mT + 0.1)
    expected = strengths[:, MAIN, None] * ahead.mT[:, None]
    lately = strengths[:, MAIN] * unusual[:, None, :, past - 1]
    shown = {"calendar": 3 * calendar[:, dated], "calendar_before": 3 * calendar[:, dated - 1, MOVING_EFFECTS]}
    shown |= {"unusual_calendar": 5 * ahead.mT} | by_horizon(xp, calendar_effect=3 * expected)
    return xp.concatenate([strengths, 3 * lately, 5 * unusual[:, None, :, past - 1]], axis=1), shown


def _moments(xp: Any, layout: Layout, parts: Parts, horizons: Array) -> tuple[Blocks, Array, Array, Blocks]:
    """Past periods' level and shape beside the origin's, the changes that followed them, and the series' record."""
    step = layout.sizes.moment_step
    when = layout.positions[(layout.past - 1) % step :: step]
    smooth, known = parts.smooth[:, MAIN], parts.smooth_known[:, MAIN]
    before = (when[:, None] - layout.shape_lags).clip(min=0)
    shape = (smooth[..., when, None] - smooth[..., before]) * known[..., before]
    curve = squash(join(xp, by_horizon(xp, level=smooth[..., when, None], shape=shape)))
    timing = layout.timing[when] + 0 * curve[..., :1]
    moments = {"distance": xp.abs(curve - curve[:, -1:]), "level_and_slopes": curve[..., :3], "timing": timing}
    after = when[:, None] + horizons
    inside, adjusted = after.clip(max=layout.past - 1), parts.adjusted[:, OWN]
    followed = parts.known[:, OWN][:, inside] * parts.known[:, OWN][:, when, None] * (after < layout.past)
    outcomes = (parts.values[:, OWN][:, inside] - smooth[:, OWN][:, when, None]) * followed
    # The errors that a forecast of no change but the season's has made at each horizon: a regular series has few.
    errors, weights = (adjusted[:, inside] - adjusted[:, when, None]) * followed, layout.forgetting[:, when]
    total = (weights @ followed).clip(min=1e-6)
    size = (weights @ xp.abs(errors) + 0.2) / (total + 0.2)
    record = {"past_errors": log_size(xp, size.mT), "past_drift": (weights @ errors / (total + 0.2)).mT}
    return moments, outcomes, followed, record
