"""A stream of training examples. Making one costs more than learning from it, so each is kept for a few uses."""

from dataclasses import dataclass, fields

import torch
from augment import degraded, disturbances, reshaped, warped
from bank import Bank, simulated_groups
from draws import log_uniform
from plain import plain_windows
from recipe import Recipe
from torch import Tensor

from epivane.forecasters.pretrained.features import Features, make_features
from epivane.forecasters.pretrained.layout import Layout, layout_of
from epivane.forecasters.pretrained.pools import pools

AT_A_TIME = 256
KEPT = 160 * AT_A_TIME
RELATIVES = 15


@dataclass(frozen=True)
class Examples:
    shown: Features
    actual: Tensor  # [examples, horizon], zero where unknown
    known: Tensor
    usual: Tensor  # the mean count of late


def shown_to_network(layout: Layout, counts: Tensor, calendar: Tensor, horizons: Tensor) -> Features:
    past = counts[..., : layout.past]
    pooled = pools(torch, layout, past[:, :1], past[:, 1:], torch.ones(len(past), 1, past.shape[1] - 1))
    return make_features(torch, layout, tuple(part[:, 0] for part in pooled), calendar, horizons, horizons)


class Stream:
    def __init__(self, recipe: Recipe, real: Bank, weekly: Bank | None) -> None:
        self.recipe, self.real, self.weekly = recipe, real, weekly
        self.layout = layout_of(recipe.frequency).converted(torch.as_tensor)
        self.effects = disturbances(recipe, 4000)
        self.made = 0
        self.kept: list[Tensor] = []
        while self.made < KEPT // 8:
            self.replenish()

    def replenish(self) -> None:
        """Put new examples in place of the oldest."""
        if self.made % (400 * AT_A_TIME) == 0:
            self.simulated = Bank(simulated_groups(self.recipe, self.weekly), self.recipe.frequency)
        shown, *outcome = self._new()
        self.blocks = shown.blocks
        parts = [getattr(shown, field.name) for field in fields(shown) if field.name != "blocks"] + outcome
        if not self.kept:
            # The networks take their inputs in bfloat16. Counts, levels and plain forecasts need more digits.
            kinds = [torch.float] * 2 + [torch.bfloat16] * 5 + [torch.float] * 4
            self.kept = [
                torch.empty(KEPT, *part.shape[1:], dtype=kind) for part, kind in zip(parts, kinds, strict=True)
            ]
        for store, part in zip(self.kept, parts, strict=True):
            store[self.made % KEPT :][:AT_A_TIME] = part
        self.made += AT_A_TIME

    def sample(self, count: int) -> Examples:
        chosen = torch.randint(min(self.made, KEPT), (count,))
        *shown, actual, known, usual = (store.index_select(0, chosen) for store in self.kept)
        batch = Examples(Features(*shown, self.blocks), actual, known, usual)
        # An input is dropped for all horizons at once.
        for inputs in (batch.shown.context[:, None], batch.shown.targets):
            inputs *= torch.nn.functional.dropout(torch.ones_like(inputs[:, :1]), self.recipe.dropout)
        return batch

    def _new(self) -> tuple[Features, Tensor, Tensor, Tensor]:
        recipe, layout = self.recipe, self.layout
        made_up, plain = (round(AT_A_TIME * share) for share in (recipe.simulated_share, recipe.plain_share))
        counts, calendar = self.real.windows(self.real.draw(AT_A_TIME - made_up - plain), RELATIVES)
        if recipe.warped_share:
            counts, calendar = warped(layout, counts, calendar, recipe)
        simulated = self.simulated.windows(torch.randint(len(self.simulated.values), (made_up,)), RELATIVES)
        counts = [reshaped(counts, self.effects, recipe), simulated[0], plain_windows(recipe, plain, RELATIVES)]
        calendar = torch.cat([calendar, simulated[1], simulated[1][:plain]])
        counts, calendar = degraded(layout, torch.cat(counts), calendar, recipe)
        far = log_uniform(recipe.near + 1, layout.future + 1, recipe.far).long().clip(max=layout.future)
        horizons = torch.cat([torch.arange(1, recipe.near + 1), far])
        own = counts[:, 0]
        actual = own[:, layout.past - 1 + horizons]
        known = actual.isfinite() & own[:, layout.past - 1, None].isfinite()
        usual = own[:, layout.past - 2 * layout.sizes.spans[0] : layout.past].nanmean(-1).nan_to_num()
        return shown_to_network(layout, counts, calendar, horizons), actual.nan_to_num(), known, usual
