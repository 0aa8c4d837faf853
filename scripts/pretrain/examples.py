"""A stream of training examples. Making one costs more than learning from it, so each is kept for a few uses."""

from dataclasses import dataclass, fields

import numpy as np
import torch
from augment import degraded, disturbances, reshaped
from bank import Bank, real_groups, simulated_groups
from draws import log_uniform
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
    usual: Tensor  # the mean count of the last two years


def shown_to_network(layout: Layout, counts: Tensor, calendar: Tensor, horizons: Tensor) -> Features:
    past = counts[..., : layout.past]
    pooled = pools(torch, layout, past[:, :1], past[:, 1:], torch.ones(len(past), 1, past.shape[1] - 1))
    return make_features(torch, layout, tuple(part[:, 0] for part in pooled), calendar, horizons)


class Stream:
    def __init__(self, recipe: Recipe, corpus: dict[str, np.ndarray]) -> None:
        self.recipe, self.corpus, self.layout = recipe, corpus, layout_of(recipe.frequency).converted(torch.as_tensor)
        self.real = Bank(real_groups(corpus, recipe.season), recipe.frequency)
        self.origins = self.real.draw(2_000_000, recipe.source_weights)
        self.effects = disturbances(recipe.frequency, 4000)
        self.made = 0
        self.kept: list[Tensor] = []
        while self.made < KEPT // 8:
            self.replenish()

    def replenish(self) -> None:
        """Put new examples in place of the oldest."""
        if self.made % (200 * AT_A_TIME) == 0:
            self.simulated = Bank(simulated_groups(self.corpus, self.recipe, 800), self.recipe.frequency)
        shown, *outcome = self._new()
        self.blocks = shown.blocks
        parts = [getattr(shown, field.name) for field in fields(shown) if field.name != "blocks"] + outcome
        if not self.kept:
            # Counts and levels need single precision; the features, which are most of the memory, do not.
            self.kept = [
                torch.empty(KEPT, *part.shape[1:], dtype=torch.half if part.ndim > 2 else torch.float) for part in parts
            ]
        for store, part in zip(self.kept, parts, strict=True):
            store[self.made % KEPT :][:AT_A_TIME] = part
        self.made += AT_A_TIME

    def sample(self, count: int) -> Examples:
        chosen = torch.randint(min(self.made, KEPT), (count,))
        *shown, actual, known, usual = (store.index_select(0, chosen).float() for store in self.kept)
        batch = Examples(Features(*shown, self.blocks), actual, known, usual)
        # An input is dropped for all horizons at once.
        for inputs in (batch.shown.context[:, None], batch.shown.targets):
            inputs *= torch.nn.functional.dropout(torch.ones_like(inputs[:, :1]), self.recipe.dropout)
        return batch

    def _new(self) -> tuple[Features, Tensor, Tensor, Tensor]:
        recipe, layout = self.recipe, self.layout
        made_up = round(AT_A_TIME * recipe.simulated_share)
        real = self.real.windows(self.origins[torch.randint(len(self.origins), (AT_A_TIME - made_up,))], RELATIVES)
        simulated = self.simulated.windows(torch.randint(len(self.simulated.values), (made_up,)), RELATIVES)
        counts = torch.cat([reshaped(real[0], self.effects, recipe), simulated[0]])
        counts, calendar = degraded(layout, counts, torch.cat([real[1], simulated[1]]), recipe)
        far = log_uniform(recipe.near + 1, layout.future + 1, recipe.far).long().clip(max=layout.future)
        horizons = torch.cat([torch.arange(1, recipe.near + 1), far])
        own = counts[:, 0]
        actual = own[:, layout.past - 1 + horizons]
        known = actual.isfinite() & own[:, layout.past - 1, None].isfinite()
        usual = own[:, layout.past - 2 * layout.season : layout.past].nanmean(-1).nan_to_num()
        return shown_to_network(layout, counts, calendar, horizons), actual.nan_to_num(), known, usual
