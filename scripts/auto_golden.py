"""Write the forecasts of `auto` that the tests hold it to.

    python scripts/auto_golden.py tests/golden/auto.csv

Run it again only when the default's forecasts are meant to change.
"""

import sys

import polars as pl

import epivane

JOBS = [("rotaBB", "age", None), ("rotaBB", "age", "DE"), ("campyDE", None, None), ("campyDE", None, "DE")]
NUMBERS = ["mean", "q0.01", "q0.25", "q0.5", "q0.75", "q0.99"]

tables = [
    epivane.forecast(f"example:{example}", value="cases", by=by, country=country)
    .filter(pl.col("horizon").is_in([1, 2, 4, 8, 12]))
    .select(pl.col("^age$"), "horizon", *NUMBERS, example=pl.lit(example), country=pl.lit(country, pl.String))
    for example, by, country in JOBS
]
pl.concat(tables, how="diagonal").write_csv(sys.argv[1], float_precision=3)
