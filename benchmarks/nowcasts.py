"""Accuracy of nowcasts and of the forecasts that start from them, and their time and memory.

    python benchmarks/nowcasts.py BENCH_FOLDER [nowcasts] [forecasts] [speed]

BENCH_FOLDER holds `nowcast.py`, `score.py`, `nowcasts/` and `suites/`.
"""

import argparse
import runpy
import time
import tracemalloc
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from measuring import duration, print_table

from epivane.core.calendar import Calendar
from epivane.core.errors import EpivaneError
from epivane.core.frequency import DAILY, WEEKLY
from epivane.core.panel import Panel, Series
from epivane.core.quantiles import COLUMNS, LEVELS
from epivane.core.run import Run
from epivane.nowcasting.forecasting import complete_history, forecast_from_nowcast
from epivane.nowcasting.nowcast import nowcast
from epivane.nowcasting.versions import Versions
from epivane.registry.build import build

SERIES = ["disease", "region"]
HORIZON, MOST_DROPPED = 4, 3
LARGE = 1000  # cases; smaller counts often equal a quantile, which raises the coverage
AUTO, RUN = build("auto"), Run(jobs=1)


def as_versions(rows, country):
    """The versions, and the frame of their keys."""
    dates, keys = rows["date"], rows.select(SERIES).unique().sort(SERIES).with_row_index("position")
    calendar = Calendar(DAILY if dates.dt.weekday().n_unique() > 1 else WEEKLY, dates[0].weekday(), country)
    frame = rows.with_columns(period=calendar.periods(dates.to_numpy()), value="cases").join(keys, on=SERIES)
    return Versions.of(frame, keys.select(SERIES).rows(), calendar), keys


def nowcast_row(name, suite):
    versions, keys = as_versions(suite.versions, suite.country)
    made = pl.concat(
        nowcast(versions, day, suite.max_delay, suite.window).to_frame().with_columns(today=day) for day in suite.days
    )
    made = made.with_columns(date=versions.calendar.dates(made["period"].to_numpy())).join(keys, on="position")
    figures, large = suite.summary(made), suite.losses(made).filter(pl.col("truth") >= LARGE)["cover50"].mean()
    hubs = ", ".join(f"{peer} {ratio:.2f}" for peer, ratio in figures.items() if peer.startswith("hub"))
    ratios = (f"{figures[column]:.3f}" for column in ("baselinenowcast", "uncorrected", "cover95", "cover50"))
    return name, *ratios, f"{large:.3f}" if large else "", f"{figures['largest-wis']:.1f}", hubs


def history_on(versions, today):
    calendar, day = versions.calendar, np.datetime64(today)
    periods = np.arange(versions.periods.min(), calendar.containing(day + 1))
    values = zip(versions.keys, versions.known(periods, day.astype(int)), strict=True)
    return Panel(
        tuple(SERIES), tuple(Series(key, periods[0], row, calendar).with_values(row) for key, row in values), calendar
    )


def in_weeks(rows):
    added = pl.col("cases").diff().fill_null(pl.col("cases")).over(*SERIES, "date")
    rows = rows.sort(*SERIES, "date", "as_of").with_columns(cases=added).with_columns(pl.col("date").dt.truncate("1w"))
    rows = rows.group_by(*SERIES, "date", "as_of").agg(pl.sum("cases")).sort(*SERIES, "date", "as_of")
    return rows.with_columns(pl.col("cases").cum_sum().over(*SERIES, "date"))


def forecast_row(name, rows, suite, days):
    """WIS over that of the best number of last weeks to drop, on the days whose four weeks ahead have become final."""
    versions, losses = as_versions(rows, suite.country)[0], {}

    def final(periods):
        return versions.known(periods, versions.calendar.last_days(periods).astype(int) + suite.max_delay)

    for today in days:
        history, made = history_on(versions, today), nowcast(versions, today, suite.max_delay)
        ahead = history.lasts.max() + np.arange(1, HORIZON + 1)
        if versions.calendar.last_days(ahead[-1]).item() + timedelta(suite.max_delay) > versions.last_day:
            continue
        forecasts = {"nowcast": forecast_from_nowcast(AUTO, history, made, HORIZON, RUN)}
        perfect = replace(made, mean=final(made.periods))
        forecasts["final"] = AUTO.fit(complete_history(history, perfect), HORIZON, RUN).forecast(HORIZON, RUN)
        for dropped in range(MOST_DROPPED + 1):
            shorter, steps = history.until(history.lasts.max() - dropped), HORIZON + dropped
            forecasts[dropped] = AUTO.fit(shorter, steps, RUN).forecast(steps, RUN)
        for method, forecast in forecasts.items():
            errors = final(ahead)[..., None] - forecast.finished().quantiles[:, -HORIZON:]
            losses.setdefault(method, []).append(np.maximum(LEVELS * errors, (LEVELS - 1) * errors).sum(axis=(1, 2)))
    scores = {method: np.exp(np.log(np.nansum(loss, axis=0)).mean()) for method, loss in losses.items()}
    best = min(range(MOST_DROPPED + 1), key=scores.get)
    return name, len(losses[0]), best, *(f"{scores[method] / scores[best]:.3f}" for method in ("nowcast", "final"))


def flusight_row(suite):
    versions, keys = as_versions(suite.versions(suite.origins[-1]), suite.country)
    parts = {"nowcast": [], "plain": []}
    for origin in suite.origins:
        today = origin + timedelta(4)
        history = history_on(versions, today)
        forecasts = dict.fromkeys(parts, AUTO.fit(history, HORIZON, RUN).forecast(HORIZON, RUN))
        with suppress(EpivaneError):  # the first origin has a single version
            forecasts["nowcast"] = forecast_from_nowcast(AUTO, history, nowcast(versions, today), HORIZON, RUN)
        for method, forecast in forecasts.items():
            rows = keys.join(pl.DataFrame({"horizon": range(1, HORIZON + 1)}), how="cross").sort("position", "horizon")
            quantiles = pl.DataFrame(forecast.finished().quantiles.reshape(rows.height, -1), COLUMNS, orient="row")
            parts[method].append(rows.hstack(quantiles).with_columns(origin=origin))
    scores = [suite.summary(pl.concat(frames))["best-chronos2"] for frames in parts.values()]
    return "flusight", len(suite.origins), 0, f"{scores[0] / scores[1]:.3f}", ""


def forecast_rows(suites, flusight):
    yield flusight_row(flusight)
    dengue, covid, respinow = (suites[name] for name in ("puerto-rico-dengue", "germany-covid", "respinow"))
    yield forecast_row("puerto-rico-dengue", dengue.versions, dengue, dengue.days)
    yield forecast_row("germany-covid, by week", in_weeks(covid.versions), covid, covid.days[::5])
    yield forecast_row("respinow, severe infections", respinow.versions.filter(disease="sari"), respinow, respinow.days)


def speed_row(series, frequency, periods, lags):
    rng, calendar = np.random.default_rng(0), Calendar(frequency, 0, "DE")
    shares = 0.03 ** (np.arange(lags) / lags)
    counts = rng.poisson(np.exp(rng.uniform(0, 5, (series, 1)) + np.sin(np.arange(periods) / 20)))
    added = rng.multinomial(counts, shares / shares.sum())
    positions, steps, delays = np.nonzero(added)
    steps += calendar.containing(np.datetime64(date(2020, 1, 1)))
    columns = {"position": positions, "period": steps, "as_of": calendar.last_days(steps + delays)}
    frame, today = (
        pl.DataFrame(columns | {"value": added.cumsum(axis=2)[added > 0]}),
        calendar.last_days(steps.max()).item(),
    )
    tracemalloc.start()
    started = time.process_time()
    nowcast(Versions.of(frame, [(str(key),) for key in range(series)], calendar, continuous=True), today)
    seconds, peak = time.process_time() - started, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return (
        f"{series:,} {frequency} series, {lags} lags",
        f"{frame.height:,}",
        duration(seconds),
        f"{peak / 1e6:,.0f} MB",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", type=Path)
    parser.add_argument("parts", nargs="*", default=["nowcasts", "forecasts", "speed"])
    args = parser.parse_args()
    load = runpy.run_path(str(args.bench / "nowcast.py"))["Suite"].load
    suites = {folder.name: load(folder) for folder in sorted((args.bench / "nowcasts").iterdir())}
    if "nowcasts" in args.parts:
        header = [
            "Suite",
            "Over baselinenowcast",
            "Over uncorrected",
            "95% coverage",
            "50%",
            "50%, large",
            "Largest WIS",
            "Hubs",
        ]
        print_table(header, (nowcast_row(*suite) for suite in suites.items()))
    if "forecasts" in args.parts:
        flusight = runpy.run_path(str(args.bench / "score.py"))["Suite"].load(args.bench / "suites" / "flusight")
        header = ["Data", "Days", "Best number to drop", "With the nowcast", "With the final values"]
        print_table(header, forecast_rows(suites, flusight))
    if "speed" in args.parts:
        panels = [(100, WEEKLY, 260, 8), (1000, WEEKLY, 260, 8), (400, DAILY, 365, 40), (4000, DAILY, 365, 40)]
        print_table(["Panel", "Rows", "CPU time", "Peak of arrays"], (speed_row(*panel) for panel in panels))


if __name__ == "__main__":
    main()
