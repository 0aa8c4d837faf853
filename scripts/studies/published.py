"""What each study printed. The citations and the models' settings are in docs/studies.md, in this order."""

from collections.abc import Mapping
from typing import NamedTuple


class Entry(NamedTuple):
    default: str | None = None  # the same kind of model with nothing set
    fit: float | None = None  # the printed MAPEs
    test: float | None = None


class Study(NamedTuple):
    name: str
    value: str
    until: str
    test: int
    entries: Mapping[str, Entry]  # by the names in the study's script


STUDIES = (
    Study(
        "hfmd", "cases", "2018-06", 12, {"SARIMA": Entry("sarima"), "NAR": Entry("nar"), "LSTM (tanh)": Entry("lstm")}
    ),
    Study(
        "scarlet fever",
        "cases",
        "2018-07",
        7,
        {
            "SARIMA": Entry("sarima", 0.152, 0.334),
            "NAR": Entry("nar", 0.127, 0.255),
            "SARIMA-NAR": Entry("sarima-nar", 0.097, 0.274),
            "SARIMA-NARX": Entry("sarima-narx", 0.091, 0.124),
        },
    ),
    Study(
        "pertussis",
        "rate",
        "2019-06",
        18,
        {"ARIMA": Entry("sarima", 0.2106, 0.1568), "ARIMA-ERNN": Entry("sarima-elman", 0.0403, 0.0882)},
    ),
    Study(
        "typhoid",
        "rate",
        "2010-12",
        12,
        {
            "SARIMA": Entry("sarima", 0.32906, 0.46188),
            "BPNN": Entry("bpnn", 0.28557, 0.33610),
            "RBFNN": Entry("rbfnn", 0.20333, 0.13162),
            "Elman": Entry("elman", 0.24814, 0.14871),
        },
    ),
    Study(
        "hepatitis E",
        "rate",
        "2012-12",
        12,
        {"ARIMA": Entry("sarima", test=0.250), "ARIMA-BPNN": Entry("sarima-bpnn", test=0.176)},
    ),
)

SCARLET_FORECASTS = (7039, 2998, 5816, 8759, 13938, 14393, 7584)
PERTUSSIS_ACF = (0.053, 0.087, 0.036, -0.143, -0.127, -0.065, -0.043, -0.007, 0.136, -0.004, 0.106, -0.325)
