"""Every setting of pretraining."""

from dataclasses import dataclass, field, replace

from epivane.core.frequency import MONTHLY, WEEKLY, ByFrequency, Frequency


@dataclass(frozen=True)
class Recipe:
    frequency: Frequency
    near: int  # every horizon up to this one is trained on
    far: int  # and this many later ones, drawn anew for each set of examples
    networks: int
    steps: int
    uses: float  # how often each network meets an example, on average
    simulated_share: float
    epidemic_share: float  # of simulated groups, those that are SIRS epidemics
    caution: float  # see `learner.loss`
    dropout: float
    quiet_discount: float  # errors count for less where they are small beside the series' usual count
    late_share: float = 0.0  # examples whose last periods are under-reported
    source_weights: dict[str, float] = field(default_factory=dict)
    reshaped_share: float = 0.4
    crossed_share: float = 0.0  # real examples crossed with another
    restlessness: float = 1.0  # multiplies the noise in simulated transmission
    winter_break: float = 0.0  # the largest fall in log transmission at the year's end
    most_power: float = 1.8
    tail_weight: float = 0.2
    encoder_width: int = 192
    head_width: int = 128
    attention_width: int = 32
    batch: int = 384
    rate: float = 2e-3
    seed: int = 0

    @property
    def season(self) -> int:
        return self.frequency.season


_MONTHLY = Recipe(
    frequency=MONTHLY,
    near=12,
    far=2,
    networks=5,
    steps=1700,
    uses=0.6,
    simulated_share=0.45,
    epidemic_share=0.3,
    caution=1.0,
    dropout=0.06,
    quiet_discount=0.0,
    crossed_share=0.1,
)
_WEEKLY = Recipe(
    frequency=WEEKLY,
    near=8,
    far=4,
    networks=3,
    steps=5000,
    uses=1.5,
    simulated_share=0.65,
    epidemic_share=0.85,
    caution=2.0,
    dropout=0.02,
    quiet_discount=0.05,
    late_share=0.25,
)
# Taught on less regular epidemics, these networks trust past seasons less.
_WARY_WEEKLY = replace(
    _WEEKLY,
    steps=4500,
    uses=1.3,
    simulated_share=0.7,
    epidemic_share=0.8,
    caution=4.0,
    dropout=0.08,
    quiet_discount=0.15,
    late_share=0.35,
    source_weights={"flusight": 0.5},  # a single season, which is easily learnt by heart
    crossed_share=0.35,
    restlessness=1.8,
    winter_break=0.4,
    seed=1,
)
RECIPES = ByFrequency("pretraining", {MONTHLY: [_MONTHLY], WEEKLY: [_WEEKLY, _WARY_WEEKLY]})
