"""Every setting of pretraining."""

from dataclasses import dataclass, replace

from epivane.core.frequency import DAILY, MONTHLY, QUARTERLY, WEEKLY, YEARLY, Frequency


@dataclass(frozen=True)
class Recipe:
    frequency: Frequency
    near: int  # every horizon up to this one is trained on
    far: int  # and this many later ones, drawn anew for each set of examples
    networks: int
    steps: int
    uses: float  # how often each network meets an example, on average
    caution: float  # see `learner.loss`
    dropout: float
    quiet_discount: float  # errors count for less where they are small beside the series' usual count
    # Shares of the examples; the rest are real.
    simulated_share: float
    plain_share: float
    # Shares of the simulated groups; the rest are endemic.
    epidemic_share: float
    waves_share: float
    periods: int  # of a simulated group
    steps_a_period: float  # of the simulation
    outbreak_growth: tuple[float, float]  # the least and the most, in logs a period
    borrowed_share: float = 0.0
    groups: int = 1000  # simulated at a time
    noise: float = 1.0  # multiplies the noise in simulated reports
    restlessness: float = 1.0  # multiplies the noise in simulated transmission
    winter_break: float = 0.0  # the largest fall in log transmission at the year's end
    late_share: float = 0.0  # examples whose last periods are under-reported
    # Shares of the real examples.
    reshaped_share: float = 0.4
    crossed_share: float = 0.1
    warped_share: float = 0.0
    most_power: float = 1.8
    tail_weight: float = 0.2
    encoder_width: int = 192
    head_width: int = 128
    attention_width: int = 32
    batch: int = 512
    rate: float = 2e-3
    seed: int = 0


_DAILY = Recipe(
    frequency=DAILY,
    near=14,
    far=2,
    networks=3,
    steps=6000,
    uses=1.5,
    caution=2.0,
    dropout=0.04,
    quiet_discount=0.0,
    simulated_share=0.68,
    plain_share=0.05,
    epidemic_share=0.2,
    waves_share=0.2,
    borrowed_share=0.48,
    periods=420,
    steps_a_period=1 / 6,
    outbreak_growth=(0.03, 0.35),
    late_share=0.08,
    crossed_share=0.35,
)
_WEEKLY = Recipe(
    frequency=WEEKLY,
    near=8,
    far=4,
    networks=3,
    steps=14000,
    uses=1.7,
    caution=2.5,
    dropout=0.04,
    quiet_discount=0.1,
    simulated_share=0.67,
    plain_share=0.06,
    epidemic_share=0.8,
    waves_share=0.05,
    periods=572,
    steps_a_period=1,
    outbreak_growth=(0.12, 1.2),
    restlessness=1.4,
    winter_break=0.3,
    late_share=0.3,
    crossed_share=0.25,
    warped_share=0.15,
    encoder_width=224,
)
# Taught on less regular epidemics, these networks trust past seasons less, and give large outcomes more weight.
_WARY_WEEKLY = replace(
    _WEEKLY,
    networks=2,
    steps=8000,
    caution=6.0,
    dropout=0.07,
    quiet_discount=0.3,
    simulated_share=0.62,
    epidemic_share=0.72,
    waves_share=0.12,
    restlessness=2.2,
    winter_break=0.45,
    late_share=0.4,
    crossed_share=0.4,
    warped_share=0.4,
    seed=1,
)
_MONTHLY = Recipe(
    frequency=MONTHLY,
    near=12,
    far=2,
    networks=6,
    steps=2400,
    uses=0.8,
    caution=1.0,
    dropout=0.06,
    quiet_discount=0.0,
    simulated_share=0.28,
    plain_share=0.07,
    epidemic_share=0.28,
    waves_share=0.03,
    periods=216,
    steps_a_period=4,
    outbreak_growth=(0.25, 1.5),
)
_QUARTERLY = replace(
    _MONTHLY,
    frequency=QUARTERLY,
    near=8,
    far=1,
    networks=3,
    steps=1200,
    uses=1.0,
    simulated_share=0.45,
    plain_share=0.08,
    periods=80,
    steps_a_period=11,
    outbreak_growth=(0.2, 1.2),
    noise=0.6,
    crossed_share=0.25,
    encoder_width=128,
    head_width=96,
)
_YEARLY = replace(_QUARTERLY, frequency=YEARLY, near=5, periods=36, steps_a_period=25, noise=0.4, steps=1000)
# By the name of their file. All whose name begins with a frequency serve it together.
RECIPES = {
    "daily": _DAILY,
    "weekly": _WEEKLY,
    "weekly_wary": _WARY_WEEKLY,
    "monthly": _MONTHLY,
    "quarterly": _QUARTERLY,
    "yearly": _YEARLY,
}
