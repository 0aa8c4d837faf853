import numpy as np
import polars as pl
import pytest

import epivane
from epivane.reporting.invocation import Invocation


@pytest.mark.parametrize(
    ("source", "options", "command"),
    [
        ("/a/b/x.csv", {"model": {"A": "ets"}, "as_is": True}, "epivane report x.csv --as-is --model A=ets"),
        (("/a/2023/x.csv", "/a/2024/x.csv"), {}, "epivane report 2023/x.csv 2024/x.csv"),
        (
            "x.csv",
            {"where": {"year": np.array([2023.0, 2024])}},
            "epivane report x.csv --where year=2023 --where year=2024",
        ),
        ("x.csv", {"model": ("ets", epivane.ensemble("naive"))}, "epivane.report('x.csv', model=models)"),
        (("x.csv", pl.DataFrame()), {"model": "ets"}, "epivane.report(cases, model='ets')"),
    ],
)
def test_the_command_holds_all_that_the_run_was_given(source, options, command):
    assert Invocation.of(source, options).command == command
