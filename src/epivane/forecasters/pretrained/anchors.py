"""Plain forecasts for the network to blend, each with the inputs that tell how far to trust it.

Each function gives blocks [series, horizon, n] of inputs, and blocks of forecasts on the scale of `Parts.values`.
"""

from typing import Any

from epivane.forecasters.pretrained.layout import FAST, SLOW, Array, Layout
from epivane.forecasters.pretrained.parts import (
    ALL_RELATIVES,
    MAIN,
    OWN,
    UNADJUSTED,
    Blocks,
    Parts,
    by_horizon,
    log_size,
)
from epivane.forecasters.pretrained.pools import average, times

_CYCLES_SHOWN = 7  # one by one
_CYCLES_MATCHED = 5  # a rhythm of up to this many cycles is looked for
_DAMPING = 6  # a line is followed for about this many of its half-lives


def from_past_cycles(xp: Any, layout: Layout, parts: Parts, at: Array, mismatch: Array) -> tuple[Blocks, Blocks]:
    """Each past cycle's value in the target's phase, and its change since the origin's phase."""
    then, start = at[:, None] - layout.cycle_lags, layout.past - 1 - layout.cycle_lags
    inside = then.clip(max=layout.past - 1)
    has_value = parts.smooth_known[..., inside] * (then < layout.past)
    has_change = has_value * parts.smooth_known[..., None, start]
    value = parts.smooth[..., inside] * has_value
    change = (value - parts.smooth[..., None, start]) * has_change
    centres, spreads, slow = {}, {}, layout.cycle_weights[:, :FAST]
    for name, part, known in (("value", value, has_value), ("change", change, has_change)):
        centres[f"mean_{name}"] = means = average(part, known, layout.cycle_weights)
        distance = xp.abs(part - means[..., :FAST])
        spread = average(distance, known, slow)
        centres[f"robust_{name}"] = average(part, known / (distance + 0.3 * spread + 1e-3), slow)
        spreads[f"{name}_spread"] = log_size(xp, spread)
    # The cycles that the recent past has repeated most closely, which are the even ones in a two-year rhythm.
    near = then[:, :_CYCLES_MATCHED].clip(max=layout.past - 1)
    closeness = (xp.amin(mismatch, axis=-1, keepdims=True) / mismatch)[:, None] ** 4 * (
        near == then[:, :_CYCLES_MATCHED]
    )
    matched = average(parts.values[:, OWN][:, near], parts.known[:, OWN][:, near] * closeness, slow[:_CYCLES_MATCHED])
    shown = {
        "past_values": value[:, OWN, :, :_CYCLES_SHOWN],
        "past_changes": change[:, OWN, :, :_CYCLES_SHOWN],
        "past_known": has_value[:, OWN, :, :4],
        "matched": matched,
    }
    shown |= by_horizon(xp, two_values=value[:, 1:, :, :2], two_changes=change[:, 1:, :, :2])
    shown |= by_horizon(xp, **centres, **spreads)
    fast = centres["mean_change"][..., FAST:]
    anchors = by_horizon(xp, value=centres["robust_value"], fast_change=fast, change=centres["robust_change"])
    return shown, anchors | {"matched": matched}


def find_mismatch(xp: Any, layout: Layout, parts: Parts) -> Array:
    """[series, cycles]: how far the medium span lies from what came one cycle before it, two cycles, and so on."""
    lately = layout.positions[-layout.sizes.spans[1] :]
    then = (lately - layout.cycle_lags[:_CYCLES_MATCHED, None]).clip(min=0)
    values, known = parts.values[:, OWN], parts.known[:, OWN]
    both = known[:, then] * known[:, None, lately]
    # With little to compare, it tends to 1: no likeness.
    return ((xp.abs(values[:, then] - values[:, None, lately]) * both).sum(axis=-1) + 0.5) / (both.sum(axis=-1) + 0.5)


def from_seasons(xp: Any, layout: Layout, parts: Parts, at: Array) -> tuple[Blocks, Blocks]:
    """The seasonal profiles around the target, and forecasts that put them on each recent level."""
    phase, shift = layout.phase[at], layout.sizes.phase_smoothing
    here = parts.profiles[..., phase].mT
    usual, profile = here[..., SLOW, None], parts.profiles[:, :, SLOW]
    before, after = (profile[..., (phase + step) % layout.season, None] - usual for step in (-shift, shift))
    slow = usual + parts.levels[:, :, None, SLOW]
    fast = here[..., FAST, None] + parts.levels[:, :, None, FAST, 1::2]  # on every other level
    flat = 0 * usual[:, OWN] + parts.levels[:, OWN, None, UNADJUSTED, ::2]
    shown = by_horizon(xp, season=here, before=before, after=after, seen=parts.seen[..., phase, None] / 2, fast=fast)
    expected = (parts.centre[:, None] + parts.scale[:, None] * slow[:, OWN, :, 2:3]).clip(min=0)
    shown |= {"slow": slow[:, OWN], "counting_noise": log_size(xp, xp.exp(-expected / 2) / parts.scale[:, None])}
    return shown, {"slow": slow[:, OWN], "fast": fast[:, OWN], "pool": slow[:, ALL_RELATIVES, :, 1::2], "flat": flat}


def from_lines(xp: Any, layout: Layout, parts: Parts, at: Array) -> tuple[Blocks, Blocks]:
    """Straight lines through the recent and the longer past, followed ahead. The inputs are one row a series."""
    scale, half_lives = parts.scale[:, None], layout.line_half_lives
    counts = xp.exp((parts.adjusted[:, :1] * scale).clip(-5, 5))  # as a multiple of the latest level
    # Lines through: each channel less its season; the main ones as they are; and the counts themselves.
    values = xp.concatenate([parts.adjusted, parts.values[:, MAIN], (counts - 1) / scale], axis=1)
    known = xp.concatenate([parts.known, parts.known[:, MAIN], parts.known[:, :1]], axis=1)
    weighted = values * known
    total = times(known, layout.lines[0]).clip(min=1e-12)
    time, square, mean, product, power = (
        times(part, layout.lines[degree]) / total
        for part, degree in ((known, 1), (known, 2), (weighted, 0), (weighted, 1), (weighted * values, 0))
    )
    covariance = product - time * mean
    slope = covariance / ((square - time * time).clip(min=0) + 0.05)
    level, error = mean - slope * time, xp.sqrt((power - mean * mean - slope * covariance).clip(min=1e-6))
    shown = {"line_levels": level, "line_slopes": 2 * slope * half_lives, "line_errors": log_size(xp, error)}
    shown["growth"] = 3 * slope[:, ::3] * scale * half_lives**0.5  # in logs, whatever the scale
    reach = _DAMPING * half_lives
    steps = reach * (1 - xp.exp((layout.past - 1 - at)[:, None] / reach))
    ahead = level[:, :, None] + slope[:, :, None] * steps
    season = parts.profiles[:, OWN, SLOW][:, layout.phase[at], None]
    straight = xp.log((1 + ahead[:, -1, :, 2:] * scale).clip(min=0.02)) / scale
    pooled = ahead[:, ALL_RELATIVES, :, :2] + parts.profiles[:, ALL_RELATIVES, SLOW][:, layout.phase[at], None]
    anchors = {"line": ahead[:, OWN] + season, "straight": straight + season, "pool_line": pooled}
    return shown, anchors | {"plain_line": ahead[:, 3, :, :2], "plain_pool_line": ahead[:, 4, :, :2]}
