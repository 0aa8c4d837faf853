"""What the network is shown: the recent past, the seasons, the calendar, and plain forecasts to blend.

Arrays are [series, channel, ...], where the channels are the series itself and its two pools. Values are logs of
counts, less the latest level, over the series' usual scale. Every input is a named block. The weights record each
block's name and shape, and factors such as 2, 3 and 5 only bring a block near unit size, as it was in training.
"""

from dataclasses import dataclass
from typing import Any

from epivane.forecasters.pretrained.layout import ALL_YEARS, FAST, LAST_YEAR, SLOW, THREE_YEARS, Array, Layout
from epivane.forecasters.pretrained.pools import average

MOVING_EFFECTS = slice(1, 6)
"""The calendar effects whose strength is estimated from each series."""
OWN, ALL_RELATIVES = 0, 1  # channels; the third pools the relatives that have moved alike
MAIN = slice(0, 2)  # those two channels
FINE = UNADJUSTED = 2  # after SLOW and FAST, in `Parts.profiles` and `Parts.levels`
_MIN_SIZE = 0.03  # of a movement in logs, so that a flat series can be scaled
_NOISE_SHARE = 0.15  # of Poisson noise, added to the scale so that small counts are not magnified
_TURN = 6.283  # 2 pi, rounded as it was in training

Blocks = dict[str, Array]


@dataclass(frozen=True, eq=False)
class Features:
    centre: Array  # [series]
    scale: Array  # [series]
    context: Array  # [series, features]
    moments: Array  # [series, past, features]: each past period, to be compared with the origin
    outcomes: Array  # [series, past, horizons]: the change that followed it
    followed: Array  # [series, past, horizons]: whether that change is known
    targets: Array  # [series, horizons, features]
    anchors: Array  # [series, horizons, plain forecasts]
    blocks: tuple[str, ...] = ()  # the name and shape of each part of the inputs, in order


@dataclass(frozen=True, eq=False)
class Parts:
    """Each channel taken apart."""

    values: Array
    known: Array
    smooth: Array
    smooth_known: Array
    trend: Array
    profiles: Array  # [series, channel, 3, phase]: the season with slow and with fast forgetting, and its fine detail
    seen: Array  # [series, channel, phase]: how much each phase has been observed
    adjusted: Array
    jitter: Array  # departure from the two neighbouring periods
    jitter_known: Array
    levels: Array  # [series, channel, 3, levels]: recent means, less each of the two seasons, and as they are


def make_features(
    xp: Any, layout: Layout, pooled: tuple[Array, Array, Array], calendar: Array, horizons: Array
) -> Features:
    """From `pools` flattened to one row a series, and the calendar's effects [series, past + future, effects]."""
    logs, known, pool_facts = pooled
    centres = average(logs, known, layout.levels[:, 1:2])  # with a half-life of one period
    own, own_known, three_years = logs[:, OWN], known[:, OWN], layout.spans[:, THREE_YEARS]
    centre, level = centres[:, OWN], average(own, own_known, three_years)
    counting_noise = xp.exp(-level / 2)
    scale = average(xp.abs(own - level), own_known, three_years) + _MIN_SIZE + _NOISE_SHARE * counting_noise
    parts = _take_apart(xp, layout, (logs - centres) * known / scale[:, None], known)
    at = layout.past - 1 + horizons
    strengths, by_calendar = _calendar(xp, layout, parts, calendar, at)
    by_years, year_anchors = _past_years(xp, layout, parts, at)
    by_season, season_anchors = _seasons(xp, layout, parts, at)
    moments, outcomes, followed = _moments(xp, layout, parts, horizons)
    ahead = xp.asarray(horizons, dtype=scale.dtype) * xp.ones_like(scale)
    when = [xp.log(ahead) - 1.5, 2 / ahead, xp.exp(-ahead / 4), xp.sin(ahead * _TURN / layout.season)]
    size = [centre / 3 - 1, level / 3 - 1, xp.log(scale) + 1, counting_noise / scale, xp.exp(-centre / 2) / scale]
    context = _history(xp, layout, parts) | _habits(xp, layout, parts) | _burden(xp, layout, own, own_known)
    context |= {"size": xp.stack(size, axis=1), "pools": pool_facts, "calendar_strengths": strengths}
    context["recent_calendar"] = 2 * calendar[:, layout.past - 3 : layout.past]
    targets = by_years | by_season | by_calendar | {"horizon": xp.stack(when, axis=-1)}
    anchors = year_anchors | season_anchors
    blocks = [f"context/{name} {list(block.shape[1:])}" for name, block in context.items()]
    for kind, named in (("moments", moments), ("targets", targets), ("anchors", anchors)):
        blocks += [f"{kind}/{name} {list(block.shape[2:])}" for name, block in named.items()]
    flat = {name: block.reshape(len(logs), -1) for name, block in context.items()}
    inputs = squash(_join(xp, flat)), _join(xp, moments), outcomes, followed, squash(_join(xp, targets))
    return Features(centre[:, 0], scale[:, 0], *inputs, _join(xp, anchors), tuple(blocks))


def _join(xp: Any, blocks: Blocks) -> Array:
    return xp.concatenate(list(blocks.values()), axis=-1)


def squash(values: Array) -> Array:
    """Small values as they are, and large ones held within 5 of zero."""
    return values / (1 + abs(values) / 5)


def _take_apart(xp: Any, layout: Layout, values: Array, known: Array) -> Parts:
    phases = layout.phase[: layout.past]
    trend = average(values, known, layout.trend)
    detrended = (values - trend)[:, :, None]
    weights = known[:, :, None] * layout.forgetting
    # A second pass discounts periods far from the first profile, such as one huge outbreak or a lockdown.
    misfit = xp.abs(detrended - _profile(layout, detrended, weights)[..., :1, phases])
    misfit = misfit / (2 * average(misfit, known[:, :, None], layout.spans[:, ALL_YEARS]) + 1e-3)
    seasons = _profile(layout, detrended, weights / (1 + misfit * misfit))
    jitter, jitter_known = _jitter(xp, values), _between_known(xp, known)
    fine = average(jitter, jitter_known * layout.forgetting[SLOW], layout.fold)
    adjusted = (values[:, :, None] - seasons[..., phases]) * known[:, :, None]
    preprocessors = xp.concatenate([adjusted, values[:, :, None]], axis=2)
    smooth_weight = known @ layout.smooth
    return Parts(
        values=values,
        known=known,
        smooth=values @ layout.smooth / smooth_weight.clip(min=1e-3),
        smooth_known=(smooth_weight > 0) * xp.ones_like(known),
        trend=trend,
        profiles=xp.concatenate([seasons, fine[:, :, None]], axis=2),
        seen=weights[:, :, SLOW] @ layout.fold,
        adjusted=adjusted[:, :, SLOW],
        jitter=jitter * jitter_known,
        jitter_known=jitter_known,
        levels=average(preprocessors, known[:, :, None], layout.levels),
    )


def _profile(layout: Layout, values: Array, weights: Array) -> Array:
    total = (weights @ layout.fold @ layout.round_the_year).clip(min=1e-6)
    return (values * weights) @ layout.fold @ layout.round_the_year / total


def _jitter(xp: Any, values: Array) -> Array:
    return values - (xp.roll(values, 1, -1) + xp.roll(values, -1, -1)) / 2


def _between_known(xp: Any, known: Array) -> Array:
    inner = known[..., :-2] * known[..., 1:-1] * known[..., 2:]
    return xp.concatenate([0 * known[..., :1], inner, 0 * known[..., :1]], axis=-1)


def _history(xp: Any, layout: Layout, parts: Parts) -> Blocks:
    """The past itself, in ever less detail."""
    lately = slice(-layout.sizes.recent, None)
    recent, known = parts.values[..., lately], parts.known[..., lately]
    steps = (recent[..., 1:] - recent[..., :-1]) * known[..., 1:] * known[..., :-1]
    noise = average(xp.abs(parts.jitter), parts.jitter_known, layout.spans[:, LAST_YEAR]) + _MIN_SIZE
    return {
        "recent": recent,
        "recent_known": known[:, MAIN],
        "last_steps": (steps / noise)[..., -8:],
        "recent_adjusted": parts.adjusted[..., lately],
        "bins": average(parts.values[:, MAIN], parts.known[:, MAIN], layout.bins),
        "adjusted_bins": average(parts.adjusted[:, MAIN], parts.known[:, MAIN], layout.bins),
        "years": average(parts.values, parts.known, layout.years),
        "years_known": parts.known[:, MAIN] @ layout.years / layout.season,
        "season_by_month": parts.profiles[:, MAIN, SLOW, :: layout.season // 12],
        "levels": parts.levels,
    }


def _habits(xp: Any, layout: Layout, parts: Parts) -> Blocks:
    """How noisy, seasonal and persistent each channel has been, and how closely the series follows its pools."""
    known, spans, season = parts.known, layout.spans, layout.season
    irregular = (parts.adjusted - parts.trend) * known
    last_year = parts.values - xp.roll(parts.values, season, -1)
    sizes = {
        "jitter": average(xp.abs(parts.jitter), parts.jitter_known, spans),
        "irregular": average(xp.abs(irregular), known, spans),
        "detrended": average(xp.abs(parts.values - parts.trend), known, spans),
        "yearly_change": average(xp.abs(last_year), known * xp.roll(known, season, -1), spans[:, : ALL_YEARS.start]),
    }
    blocks = {f"{name}_size": xp.log(size + _MIN_SIZE) + 1 for name, size in sizes.items()}
    centred = (parts.adjusted - average(parts.adjusted, known, spans[:, ALL_YEARS])) * known
    weighted = centred * layout.forgetting[SLOW]
    power = (weighted * centred).sum(axis=-1) + 1e-2
    for lag in (1, 2, season // 4, season // 2, season, 2 * season, 3 * season):
        blocks[f"autocorrelation_{lag}"] = 2 * (weighted[..., lag:] * centred[..., :-lag]).sum(axis=-1) / power
    own, pools, longer = slice(0, 1), slice(1, None), spans[:, THREE_YEARS.start :]
    for name, part in (("irregular", irregular), ("jitter", parts.jitter), ("adjusted", centred)):
        shared, size = (part * part[:, own]) @ longer, (part * part * known[:, own]) @ longer + 1e-2
        blocks[f"{name}_slope_on_pools"] = shared[:, pools] / size[:, pools]
        blocks[f"{name}_correlation_with_pools"] = 2 * shared[:, pools] / xp.sqrt(size[:, pools] * size[:, own])
    return blocks


def _burden(xp: Any, layout: Layout, own: Array, known: Array) -> Blocks:
    """Cases on their natural scale, which tell how far an epidemic has used up the susceptible."""
    counts = xp.exp(own)
    usual = average(counts, known, layout.spans[:, ALL_YEARS]).clip(min=1)
    cases = {
        "yearly_cases": average(counts, known, layout.years),
        "recent_cases": average(counts, known, layout.levels),
        "recent_peak": xp.amax(counts[:, -(layout.season // 2) :], axis=-1, keepdims=True),
        "highest_peak": xp.amax(counts, axis=-1, keepdims=True),
    }
    blocks = {name: xp.log(xp.where(part > 0, part, usual) / usual) for name, part in cases.items()}
    return blocks | {"zeros": 2 * average(known * (own == 0), known, layout.spans)}


def _by_horizon(xp: Any, **parts: Array) -> Blocks:
    """Arrays [series, channel, horizon, n] side by side, as one block [series, horizon, features]."""
    joined = _join(xp, parts).swapaxes(1, 2)
    return {"+".join(parts): joined.reshape(*joined.shape[:2], -1)}


def _past_years(xp: Any, layout: Layout, parts: Parts, at: Array) -> tuple[Blocks, Blocks]:
    """Each past year's value in the target's season, and its change since the origin's season."""
    then, start = at[:, None] - layout.year_lags, layout.past - 1 - layout.year_lags
    inside = then.clip(max=layout.past - 1)
    has_value = parts.smooth_known[..., inside] * (then < layout.past)
    has_change = has_value * parts.smooth_known[..., None, start]
    value = parts.smooth[..., inside] * has_value
    change = (value - parts.smooth[..., None, start]) * has_change
    centres, spreads, slow = {}, {}, layout.year_weights[:, :FAST]
    for name, part, known in (("value", value, has_value), ("change", change, has_change)):
        centres[f"mean_{name}"] = means = average(part, known, layout.year_weights)
        distance = xp.abs(part - means[..., :FAST])
        spreads[f"{name}_spread"] = spread = average(distance, known, slow)
        centres[f"robust_{name}"] = average(part, known / (distance + 0.3 * spread + 1e-3), slow)
    shown = {"past_values": value[:, OWN], "past_changes": change[:, OWN], "past_known": has_value[:, OWN, :, :4]}
    shown |= _by_horizon(xp, two_values=value[..., :2], two_changes=change[..., :2], **centres, **spreads)
    fast = centres["mean_change"][..., FAST:]
    return shown, _by_horizon(xp, value=centres["robust_value"], fast_change=fast, change=centres["robust_change"])


def _seasons(xp: Any, layout: Layout, parts: Parts, at: Array) -> tuple[Blocks, Blocks]:
    """The seasonal profiles around the target, and forecasts that put them on each recent level."""
    phase, shift = layout.phase[at], layout.sizes.phase_smoothing
    here = parts.profiles[..., phase].mT
    usual, profile = here[..., SLOW, None], parts.profiles[:, :, SLOW]
    before, after = (profile[..., (phase + step) % layout.season, None] - usual for step in (-shift, shift))
    slow = usual + parts.levels[:, :, None, SLOW]
    fast = here[..., FAST, None] + parts.levels[:, :, None, FAST, 1::2]  # on every other level
    flat = 0 * usual[:, OWN] + parts.levels[:, OWN, None, UNADJUSTED, ::2]
    seen = parts.seen[..., phase, None]
    shown = _by_horizon(xp, season=here, before=before, after=after, seen=seen, slow=slow, fast=fast)
    return shown, {"slow": slow[:, OWN], "fast": fast[:, OWN], "pool": slow[:, ALL_RELATIVES, :, 1::2], "flat": flat}


def _calendar(xp: Any, layout: Layout, parts: Parts, calendar: Array, at: Array) -> tuple[Array, Blocks]:
    """How strongly each channel has answered to days off that move from year to year, and what that means ahead."""
    past = layout.past
    moving = calendar[..., MOVING_EFFECTS].mT
    weights = parts.known[:, OWN, None] * layout.forgetting[SLOW]
    unusual = moving - average(moving[..., :past], weights, layout.fold)[..., layout.phase]
    cause = _jitter(xp, unusual[..., :past])
    effect = (parts.jitter - parts.profiles[:, :, FINE][..., layout.phase[:past]]) * parts.jitter_known
    strengths = effect @ cause.mT / (parts.jitter_known @ (cause * cause).mT + 0.1)
    expected = strengths[:, MAIN, None] * unusual.mT[:, None, at]
    lately = strengths[:, MAIN] * unusual[:, None, :, past - 1]
    shown = {"calendar": 3 * calendar[:, at], "calendar_before": 3 * calendar[:, at - 1, MOVING_EFFECTS]}
    shown |= {"unusual_calendar": 5 * unusual.mT[:, at]} | _by_horizon(xp, calendar_effect=3 * expected)
    return xp.concatenate([strengths, 3 * lately, 5 * unusual[:, None, :, past - 1]], axis=1), shown


def _moments(xp: Any, layout: Layout, parts: Parts, horizons: Array) -> tuple[Blocks, Array, Array]:
    """Every past period's level and shape beside the origin's, and the changes that followed it."""
    step = layout.sizes.moment_step
    when = layout.positions[(layout.past - 1) % step :: step]
    smooth, known = parts.smooth[:, MAIN], parts.smooth_known[:, MAIN]
    before = (when[:, None] - layout.shape_lags).clip(min=0)
    shape = (smooth[..., when, None] - smooth[..., before]) * known[..., before]
    curve = squash(_join(xp, _by_horizon(xp, level=smooth[..., when, None], shape=shape)))
    timing = layout.timing[when] + 0 * curve[..., :1]
    moments = {"distance": xp.abs(curve - curve[:, -1:]), "level_and_slopes": curve[..., :3], "timing": timing}
    after = when[:, None] + horizons
    inside = after.clip(max=layout.past - 1)
    followed = parts.known[:, OWN][:, inside] * known[:, OWN][:, when, None] * (after < layout.past)
    return moments, (parts.values[:, OWN][:, inside] - smooth[:, OWN][:, when, None]) * followed, followed
