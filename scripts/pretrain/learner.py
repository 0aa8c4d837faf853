"""One network in training: its starting weights, its loss and its optimiser."""

import math

import torch
from examples import Examples
from recipe import Recipe
from torch import Tensor

from epivane.core import quantiles as hub
from epivane.forecasters.pretrained.features import Features
from epivane.forecasters.pretrained.network import hidden, quantiles

LEVELS = torch.tensor(hub.LEVELS, dtype=torch.float)
LOWER, UPPER = hub.COLUMNS.index("q0.2"), hub.COLUMNS.index("q0.8")  # their distance measures a forecast's width
ATTENTION_HEADS = 4
WEIGHT_DECAY = 0.1


def starting_weights(recipe: Recipe, shown: Features) -> dict[str, Tensor]:
    encoder, head, attention = recipe.encoder_width, recipe.head_width, recipe.attention_width
    layers = {
        "context": (shown.context.shape[-1], encoder, 1),
        "target": (shown.targets.shape[-1], head, 1),
        "start": (encoder, head, 0.5),
        "moment": (shown.moments.shape[-1], attention, 1.4),
        "query": (encoder, attention, 0.3),
        "likeness": (attention, ATTENTION_HEADS, 1),
        "analogue": (3 * ATTENTION_HEADS, head, 0.5),
        "out": (head, shown.anchors.shape[-1] + 1 + len(LEVELS), 0.02),
    }
    for block in range(2):
        layers |= {f"encoder{block}.up": (encoder, encoder, 1.4), f"encoder{block}.down": (encoder, encoder, 0.3)}
        layers |= {f"head{block}.up": (head, head, 1.4), f"head{block}.down": (head, head, 0.3)}
        layers[f"head{block}.gate"] = (encoder, head, 0.2)
    weights = {}
    for name, (inputs, width, gain) in layers.items():
        weights[f"{name}.w"] = torch.randn(inputs, width) * gain / math.sqrt(inputs)
        weights[f"{name}.b"] = torch.zeros(width)
    del weights["moment.b"]  # the query has one
    normal_steps = torch.special.ndtri(LEVELS[hub.MEDIAN :]).diff()
    weights["out.b"][-2 * hub.MEDIAN :] = (0.6 * normal_steps).log().repeat(2) + 2
    return {name: weight.requires_grad_() for name, weight in weights.items()}


def pinball(actual: Tensor, predicted: Tensor) -> Tensor:
    """Twice the pinball loss; a quantile below zero costs nothing when there were no cases, as it is floored later."""
    error = actual - predicted
    return error * torch.where(error < 0, 2 * LEVELS - 2, 2 * LEVELS * (actual > 0))


def loss(recipe: Recipe, logs: Tensor, batch: Examples) -> Tensor:
    """The log of each example's interval score on the natural scale, and a pinball loss on logs for the tails.

    The log alone would reward ignoring surprises, so the score that the forecast itself expects is added inside it.
    """
    near, counts = recipe.near, logs.clip(max=18).expm1()
    expected = 0.4 * (counts[..., UPPER] - counts[..., LOWER]).detach() + 0.05
    scores = pinball(batch.actual[..., None], counts).mean(-1) + recipe.caution * expected
    total = 0
    for part, share in ((slice(0, near // 2), 0.25), (slice(0, near), 0.6), (slice(near, None), 0.15)):
        known = batch.known[:, part].sum(1)
        mean = (scores * batch.known)[:, part].sum(1) / known.clip(min=1)
        total += share * ((mean + recipe.quiet_discount * batch.usual + 0.05).log() * (known > 0)).mean()
    width = (logs[..., UPPER] - logs[..., LOWER]).detach() + 0.1 * batch.shown.scale[:, None] + 0.05
    tails = (pinball(batch.actual.log1p()[..., None], logs) / (4 * LEVELS * (1 - LEVELS))).mean(-1)
    weights = batch.known * torch.where(torch.arange(logs.shape[1]) < near, 1, 0.3)
    return (1 + recipe.caution) * total + recipe.tail_weight * (tails * weights / width).mean()


class Learner:
    """Muon moves the large matrices, and AdamW the rest. The result is a running average of the weights."""

    def __init__(self, recipe: Recipe, shown: Features) -> None:
        self.recipe, self.weights = recipe, starting_weights(recipe, shown)
        self.average = {name: weight.detach().clone() for name, weight in self.weights.items()}
        large = {name for name, weight in self.weights.items() if weight.ndim == 2 and min(weight.shape) >= 64}
        matrices = [weight for name, weight in self.weights.items() if name in large]
        rest = [weight for name, weight in self.weights.items() if name not in large]
        self.optimisers = [
            torch.optim.Muon(matrices, weight_decay=WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=WEIGHT_DECAY, fused=True),
        ]

    def step(self, batch: Examples, progress: float) -> float:
        state = hidden(torch, {name: weight.bfloat16() for name, weight in self.weights.items()}, batch.shown)
        value = loss(self.recipe, quantiles(torch, self.weights, state.float(), batch.shown), batch)
        value.backward()
        torch.nn.utils.clip_grad_norm_(self.weights.values(), 1.0, error_if_nonfinite=True)
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = self.recipe.rate * min(progress / 0.03, 1, (1.02 - progress) / 0.7)
            optimiser.step()
            optimiser.zero_grad()
        with torch.no_grad():
            for name, weight in self.weights.items():
                self.average[name].lerp_(weight, min(0.5, 12 / self.recipe.steps))
        return value.item()
