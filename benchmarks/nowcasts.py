"""Accuracy of nowcasts and of the forecasts that start from them, and the time and memory of the command.

    python benchmarks/nowcasts.py BENCH_FOLDER [nowcasts] [forecasts] [speed]

BENCH_FOLDER holds `nowcast.py`, `score.py`, `nowcasts/` and `suites/`.
"""

import argparse
import runpy
import tempfile
import warnings
from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl
from measuring import EPIVANE, duration, print_table, process

import epivane
from epivane.core.quantiles import COLUMNS, LEVELS

SERIES = ["disease", "region"]
ROLES = {"by": SERIES, "date": "date", "value": "cases"}
HORIZON, MOST_DROPPED = 4, 3
LARGE = 1000  # cases; smaller counts often equal a quantile, which raises the coverage
WEEK = timedelta(7)


def nowcast_row(name, suite):
    options = {"as_of": "as_of", "country": suite.country, "max_delay": suite.max_delay, "window": suite.window}
    made = pl.concat(
        epivane.nowcast(suite.known(day), today=day, **ROLES, **options).with_columns(today=day) for day in suite.days
    )
    figures, large = suite.summary(made), suite.losses(made).filter(pl.col("truth") >= LARGE)["cover50"].mean()
    hubs = ", ".join(f"{peer} {ratio:.2f}" for peer, ratio in figures.items() if peer.startswith("hub"))
    ratios = (f"{figures[column]:.3f}" for column in ("baselinenowcast", "uncorrected", "cover95", "cover50"))
    return name, *ratios, f"{large:.3f}" if large else "", f"{figures['largest-wis']:.1f}", hubs


def latest(versions):
    return versions.sort("as_of").unique([*SERIES, "date"], keep="last").drop("as_of")


def in_weeks(versions):
    added = pl.col("cases").diff().fill_null(pl.col("cases")).over(*SERIES, "date")
    rows = versions.sort("as_of").with_columns(cases=added).with_columns(pl.col("date").dt.truncate("1w"))
    rows = rows.group_by(*SERIES, "date", "as_of").agg(pl.sum("cases")).sort("as_of")
    return rows.with_columns(pl.col("cases").cum_sum().over(*SERIES, "date"))


def forecast_each_way(versions, final, suite, today):
    """Each method's forecast of the weeks after the last that has ended. Weeks are dated by Monday."""
    known, options = versions.filter(pl.col("as_of") <= today), ROLES | {"country": suite.country}
    table = latest(known).filter(pl.col("date") <= today - timedelta(6))
    last = table["date"].max()
    made = {"nowcast": epivane.forecast(known, as_of="as_of", today=today, horizon=HORIZON, **options)}
    made["final"] = epivane.forecast(final.filter(pl.col("date") <= last), horizon=HORIZON, **options)
    for count in range(MOST_DROPPED + 1):
        shorter = table.filter(pl.col("date") <= last - count * WEEK)
        made[f"drop {count}"] = epivane.forecast(shorter, horizon=HORIZON + count, **options)
        if count:
            made[f"floor {count}"] = epivane.forecast(table, horizon=HORIZON, incomplete=count, **options)
    for method, rows in made.items():
        yield rows.filter(pl.col("date") > last).select(*SERIES, "date", *COLUMNS, method=pl.lit(method))


def forecast_row(name, versions, suite, days):
    """WIS over that of the best number of last weeks to drop, on the days whose outcomes have all become final."""
    settles = timedelta(6 + suite.max_delay)
    final = latest(versions.filter(pl.col("as_of") <= pl.col("date") + settles))
    days = [
        day
        for day in days
        if day - timedelta((day.weekday() + 1) % 7 + 6) + HORIZON * WEEK + settles <= versions["as_of"].max()
    ]
    rows = pl.concat(rows for day in days for rows in forecast_each_way(versions, final, suite, day))
    rows = rows.join(final, on=[*SERIES, "date"])
    errors = rows["cases"].to_numpy()[:, None] - rows.select(COLUMNS).to_numpy()
    rows = rows.with_columns(loss=np.maximum(LEVELS * errors, (LEVELS - 1) * errors).mean(axis=1))
    totals = rows.group_by("method", *SERIES).agg(pl.mean("loss"))
    scores = dict(totals.group_by("method").agg(pl.col("loss").log().mean().exp()).rows())
    drop, floor = (min((one for one in scores if one.startswith(kind)), key=scores.get) for kind in ("drop", "floor"))
    ratios = {method: f"{score / scores[drop]:.3f}" for method, score in scores.items()}
    return name, len(days), drop, ratios["nowcast"], f"{ratios[floor]} ({floor})", ratios["final"]


def flusight_row(suite):
    def score(history, **options):
        options |= ROLES | {"country": suite.country, "horizon": suite.horizon}
        made = (epivane.forecast(history(origin), **options).with_columns(origin=origin) for origin in suite.origins)
        return suite.summary(pl.concat(made))["best-chronos2"]

    return (
        "flusight",
        len(suite.origins),
        "drop 0",
        f"{score(suite.versions, as_of='as_of') / score(suite.history):.4f}",
        "",
        "",
    )


def forecast_rows(suites, flusight):
    dengue, covid, respinow = (suites[name] for name in ("puerto-rico-dengue", "germany-covid", "respinow"))
    yield forecast_row("respinow, severe infections", respinow.versions.filter(disease="sari"), respinow, respinow.days)
    yield forecast_row("germany-covid, by week", in_weeks(covid.versions), covid, covid.days[::8])
    yield forecast_row("puerto-rico-dengue", dengue.versions, dengue, dengue.days)
    yield flusight_row(flusight)


def write_line_list(path, cases, regions, days=730):
    rng = np.random.default_rng(0)
    level = np.exp(np.sin(np.arange(days) / 58))
    onset = np.datetime64("2023-01-02") + rng.choice(days, cases, p=level / level.sum())
    rows = pl.DataFrame(
        {
            "region": (regions * rng.random(cases) ** 2).astype(int),
            "onset": onset,
            "reported": onset + rng.geometric(0.15, cases) - 1,
        }
    )
    rows.filter(pl.col("reported") <= pl.col("onset").max()).with_columns(
        region="r" + pl.col("region").cast(pl.String)
    ).write_csv(path)


def speed_row(folder, cases, regions):
    """`forecast` is timed without its own nowcast."""
    path = folder / "cases.csv"
    write_line_list(path, cases, regions)
    options = [path, "--by", "region", "--date", "onset", "--reported", "reported", "-o", folder / "out.csv"]
    weekly = [*options, "--frequency", "weekly"]
    commands = (
        ["forecast", *weekly, "--incomplete", 0],
        ["nowcast", *weekly],
        ["nowcast", *options, "--frequency", "daily"],
    )
    runs = (process([*EPIVANE, *command]) for command in commands)
    return f"{cases:,} cases in {regions:,} regions", *(f"{duration(time)}, {peak:,.0f} MB" for time, peak in runs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", type=Path)
    parser.add_argument("parts", nargs="*", default=["nowcasts", "forecasts", "speed"])
    args = parser.parse_args()
    warnings.simplefilter("ignore", epivane.EpivaneWarning)
    load = runpy.run_path(str(args.bench / "nowcast.py"))["Suite"].load
    suites = {folder.name: load(folder) for folder in sorted((args.bench / "nowcasts").iterdir())}
    if "nowcasts" in args.parts:
        header = ["Suite", "baselinenowcast", "Uncorrected", "95% coverage", "50%", "50%, large", "Largest WIS", "Hubs"]
        print_table(header, (nowcast_row(*suite) for suite in suites.items()))
    if "forecasts" in args.parts:
        flusight = runpy.run_path(str(args.bench / "score.py"))["Suite"].load(args.bench / "suites" / "flusight")
        header = ["Data", "Days", "Beside", "From the nowcast", "Best `--incomplete`", "From the final values"]
        print_table(header, forecast_rows(suites, flusight))
    if "speed" in args.parts:
        with tempfile.TemporaryDirectory() as folder:
            rows = (speed_row(Path(folder), *size) for size in [(1_000_000, 40), (10_000_000, 400)])
            print_table(["Line list", "`forecast`, weekly", "`nowcast`, weekly", "`nowcast`, daily"], rows)


if __name__ == "__main__":
    main()
