"""A series and its two pools, taken apart into trend, season, levels and noise.

Arrays are [series, channel, ...]. Values are logs of counts, less the latest level, over the series' usual scale.
"""

from dataclasses import dataclass
from typing import Any

from epivane.forecasters.pretrained.layout import MEDIUM, SLOW, WHOLE, Array, Layout
from epivane.forecasters.pretrained.pools import average, times

OWN, ALL_RELATIVES = 0, 1  # channels; the third pools the relatives that have moved alike
MAIN = slice(0, 2)  # those two channels
FINE = UNADJUSTED = 2  # after SLOW and FAST, in `Parts.profiles` and `Parts.levels`
MIN_SIZE = 0.03  # of a movement in logs, so that a flat series can be scaled
_NOISE_SHARE = 0.15  # of Poisson noise, added to the scale so that small counts are not magnified
_RECENT_SHARE = 0.2  # of the scale, so that an outbreak after quiet years stays in range

Blocks = dict[str, Array]


@dataclass(frozen=True, eq=False)
class Parts:
    centre: Array  # [series, 1]: the latest level, in logs
    usual: Array  # [series, 1]: the level over the medium span
    scale: Array  # [series, 1]
    values: Array
    known: Array
    smooth: Array
    smooth_known: Array
    trend: Array
    profiles: Array  # [series, channel, 3, phase]: the season with slow and with fast forgetting, and its fine detail
    seen: Array  # [series, channel, phase]: how much each phase has been observed
    adjusted: Array  # less the season
    jitter: Array  # departure from the two neighbouring periods
    jitter_known: Array
    levels: Array  # [series, channel, 3, levels]: recent means, less each of the two seasons, and as they are


def take_apart(xp: Any, layout: Layout, logs: Array, known: Array) -> Parts:
    centres = average(logs, known, layout.levels[:, 1:2])
    own, own_known, medium = logs[:, OWN], known[:, OWN], layout.spans[:, MEDIUM]
    usual = average(own, own_known, medium)
    distance = xp.abs(own - usual)
    scale = average(distance, own_known, medium) + _RECENT_SHARE * average(distance, own_known, layout.levels[:, 2:3])
    scale = scale + MIN_SIZE + _NOISE_SHARE * xp.exp(-usual / 2)
    values, phases = (logs - centres) * known / scale[:, None], layout.phase[: layout.past]
    # The last half cycle has no centred mean, so the trend runs on there. A steady fall would else look seasonal.
    means, counted = average(values, known, layout.cycles[:, :2]), times(known, layout.cycles[:, :2]) / layout.season
    change = (means[..., :1] - means[..., 1:]) * counted[..., :1] * counted[..., 1:]
    trend = average(values, known, layout.trend) + change * layout.overhang
    detrended, weights = (values - trend)[:, :, None], known[:, :, None] * layout.forgetting
    # A second pass discounts periods far from the first profile, such as one huge outbreak or a lockdown.
    misfit = xp.abs(detrended - _profile(layout, detrended, weights[:, :, :1])[..., phases])
    misfit = misfit / (2 * average(misfit, known[:, :, None], layout.spans[:, WHOLE]) + 1e-3)
    seasons = _profile(layout, detrended, weights / (1 + misfit * misfit))
    jitter_known = _between_known(xp, known)
    jitter = find_jitter(xp, values) * jitter_known
    fine = average(jitter, jitter_known * layout.forgetting[SLOW], layout.fold)
    adjusted = (values[:, :, None] - seasons[..., phases]) * known[:, :, None]
    smooth_weight = times(known, layout.smooth)
    return Parts(
        centre=centres[:, OWN],
        usual=usual,
        scale=scale,
        values=values,
        known=known,
        smooth=times(values, layout.smooth) / smooth_weight.clip(min=1e-3),
        smooth_known=xp.sign(smooth_weight),
        trend=trend,
        profiles=xp.concatenate([seasons, fine[:, :, None]], axis=2),
        seen=times(weights[:, :, SLOW], layout.fold),
        adjusted=adjusted[:, :, SLOW],
        jitter=jitter,
        jitter_known=jitter_known,
        levels=average(xp.concatenate([adjusted, values[:, :, None]], axis=2), known[:, :, None], layout.levels),
    )


def find_jitter(xp: Any, values: Array) -> Array:
    return values - (xp.roll(values, 1, -1) + xp.roll(values, -1, -1)) / 2


def join(xp: Any, blocks: Blocks) -> Array:
    return xp.concatenate(list(blocks.values()), axis=-1)


def by_horizon(xp: Any, **parts: Array) -> Blocks:
    """Arrays [series, channel, horizon, n] side by side, as one block [series, horizon, features]."""
    joined = join(xp, parts).swapaxes(1, 2)
    return {"+".join(parts): joined.reshape(*joined.shape[:2], -1)}


def log_size(xp: Any, size: Array) -> Array:
    """A mean absolute movement, as an input. Its floor is low, so that a very regular series shows as one."""
    return xp.log(size + 0.005) * 0.7 + 0.7


def _profile(layout: Layout, values: Array, weights: Array) -> Array:
    total = times(times(weights, layout.fold), layout.round_the_cycle).clip(min=1e-6)
    return times(times(values * weights, layout.fold), layout.round_the_cycle) / total


def _between_known(xp: Any, known: Array) -> Array:
    inner = known[..., :-2] * known[..., 1:-1] * known[..., 2:]
    return xp.concatenate([0 * known[..., :1], inner, 0 * known[..., :1]], axis=-1)
