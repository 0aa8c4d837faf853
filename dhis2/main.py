"""epivane as a model for CHAP, the modelling platform of DHIS2. `MLproject` says how CHAP calls it."""

import re
import sys
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

import epivane

MODEL = "auto"  # any of `epivane models`
SAMPLES = 200
LONGEST_SILENCE = 730  # days; a location that has not reported for longer is not forecast
READING = {"by": "location", "date": "date", "value": "disease_cases", "measure": "cases", "blanks": "missing"}


def train(data: str, model: str) -> None:
    """Nothing is learned ahead: `predict` is given the whole history each time."""
    read_periods(data)
    Path(model).write_text(MODEL)


def predict(model: str, history: str, future: str, output: str) -> None:
    spec, wanted = Path(model).read_text(), read_periods(future).select("time_period", "location", "date")
    cases = read_periods(history).select("location", "date", pl.col("disease_cases").cast(pl.Float64).fill_nan(None))
    # A location's paths follow its own last value, which may be earlier than the others'.
    starts = epivane.forecast(cases, spec, horizon=1, **READING)["date"]
    first = starts.filter((wanted["date"].min() - starts).dt.total_days() <= LONGEST_SILENCE).min()
    dates = pl.concat([cases["date"], wanted["date"]]).unique()
    step = "1w" if (dates.dt.weekday() == 1).all() else "1mo"
    horizon = len(pl.date_range(first or wanted["date"].min(), wanted["date"].max(), step, eager=True))
    paths = epivane.paths(cases, spec, horizon=horizon, count=SAMPLES, **READING)
    samples = paths.select("location", "date", "value", sample=pl.format("sample_{}", pl.col("path") - 1))
    table = wanted.join(samples.pivot("sample", values="value"), ["location", "date"], "left", maintain_order="left")
    fill_unforecast(table, cases).drop("date").write_csv(output)


def read_periods(path: str) -> pl.DataFrame:
    table = pl.read_csv(path, infer_schema=False, null_values=["", "NA"])
    days = {label: find_first_day(label) for label in table["time_period"].unique()}
    return table.with_columns(date=pl.col("time_period").replace_strict(days))


def find_first_day(label: str) -> date:
    """CHAP writes a month as 2024-03 or 202403, and a week as 2024-W09, 2024-S09 or 2024-02-26/2024-03-03."""
    if week := re.fullmatch(r"(\d{4})-?(?:W|S|SunW)(\d\d?)", label):
        return date.fromisocalendar(int(week[1]), int(week[2]), 1)
    if month := re.fullmatch(r"(\d{4})-?(\d\d?)", label):
        return date(int(month[1]), int(month[2]), 1)
    if re.fullmatch(r"[\d-]{10}/[\d-]{10}", label):
        return date.fromisocalendar(*date.fromisoformat(label[:10]).isocalendar()[:2], 1)
    raise epivane.EpivaneError(f"The period {label!r} is neither a week nor a month.")


def fill_unforecast(table: pl.DataFrame, cases: pl.DataFrame) -> pl.DataFrame:
    """CHAP needs every location. One without a forecast gets values drawn from its past, or 0 if it has none."""
    names = [f"sample_{number}" for number in range(SAMPLES)]
    values, rng = table.select(names).to_numpy(writable=True), np.random.default_rng(0)
    for location in table.filter(pl.col(names[0]).is_null())["location"].unique().sort():
        print(f"{location} has no recent cases to forecast from. Its samples are its past values.", file=sys.stderr)
        past = cases.filter(location=location)["disease_cases"].drop_nulls().to_list() or [0]
        values[(table["location"] == location).to_numpy()] = rng.choice(past, SAMPLES)
    return table.with_columns(pl.DataFrame(values.round(), names, orient="row"))


if __name__ == "__main__":
    command, *paths = sys.argv[1:]
    try:
        {"train": train, "predict": predict}[command](*paths)
    except epivane.EpivaneError as error:
        sys.exit(f"Error: {error}")
