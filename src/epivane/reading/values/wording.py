"""The words that say what numbers are, as patterns for text that `simplify` has seen. They are matched in bulk."""

import polars as pl

from epivane.core.measure import Measure

CUMULATIVE = r"\b(cum|ytd|to date|so far|running (total|sum))\b|[ck]umul|\baccum|累[计計積]|누적"
# A later pattern wins: the rate of positive tests is a percentage, and so is the share of beds in use.
MEASURES = {
    Measure.OCCUPANCY: r"\b(occupancy|occupied|beds|inpatients|currently|in (hospital|icu))\b|beleg|ocupa[cd]",
    Measure.RATE: r"\b(rates?|ratio|taux|tasa|taxa|100k)\b|(\b(per|pro|por) |/)(100[ ,.]?0|capita|million)|率|10万"
    "|inzidenz",
    Measure.PERCENT: r"%|％|\b(pct|perc|per cent|positivity)\b|percent|prozent|pourcent|porcent|百分|阳性率|陽性率",
}
PATIENTS = r"\b(hospitali[sz]ed|icu|active|ventilated|prevalence|patients|census)\b"  # admitted, or present?
NEW = r"\b(new|adm|admissions?|admitted|incident|visits)\b"
COUNTED = r"\b(cases|counts?|deaths|admissions|infections|notifications|casos|fälle)\b"


def simplify(texts: pl.Series) -> pl.Series:
    """Lower-case words, split where `_`, a capital or a digit begins another."""
    words = texts.str.replace_all(r"([a-z])([A-Z0-9])", "$1 $2").str.replace_all("_", " ", literal=True)
    return words.str.to_lowercase()


def says_cumulative(text: str) -> bool:
    return simplify(pl.Series([text])).str.contains(CUMULATIVE)[0]
