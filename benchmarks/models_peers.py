"""The other side of models.py: prints the CPU seconds that a peer takes for a job, on one core."""

import sys
import warnings
from functools import partial

import polars as pl
from measuring import cpu_seconds
from statsforecast import StatsForecast, models
from utilsforecast import losses
from utilsforecast.evaluation import evaluate

WIDTHS = [*range(10, 91, 10), 95, 98]  # the intervals that make up the 23 quantiles
SAMPLE = 3  # series for the slow models, whose time is then scaled up


def read(path):
    return pl.read_csv(path, try_parse_dates=True, schema_overrides={"cases": pl.Float64}).rename(
        {"region": "unique_id", "date": "ds", "cases": "y"}, strict=False
    )


def engine(model, monthly):
    season = 12 if monthly else 52
    made = {
        "naive": models.Naive(),
        "seasonal-naive": models.SeasonalNaive(season),
        # On weekly data, a seasonal period of 52 takes minutes; statsforecast's own advice is MSTL.
        "sarima": models.AutoARIMA(season_length=season) if monthly else models.MSTL(season, models.AutoARIMA()),
        "ets": models.AutoETS(season) if monthly else models.MSTL(season),
    }
    return StatsForecast([made[model]], freq="1mo" if monthly else "1w", n_jobs=1)


def scores(rows, history, season):
    measures = [losses.mae, losses.mse, losses.rmse, losses.mape, losses.mqloss, losses.coverage]
    measures.append(partial(losses.mase, seasonality=season))
    return evaluate(rows, measures, models=["SeasonalNaive"], train_df=history, level=WIDTHS)


def forecast_seconds(model, monthly, path):
    names = read(path)["unique_id"].unique(maintain_order=True)
    sample = names.head(SAMPLE) if model in ("sarima", "ets") else names

    def job():
        rows = read(path).filter(pl.col("unique_id").is_in(sample.implode()))
        engine(model, monthly).forecast(df=rows, h=12 if monthly else 8, level=WIDTHS)

    return cpu_seconds(job) * len(names) / len(sample)


def backtest_seconds(model, monthly, path):
    plan = {"h": 12, "n_windows": 8, "step_size": 5} if monthly else {"h": 8, "n_windows": 13, "step_size": 4}

    def job():
        history = read(path)
        rows = engine(model, monthly).cross_validation(df=history, level=WIDTHS, **plan)
        scores(rows.drop("cutoff"), history, 12 if monthly else 52)

    return cpu_seconds(job)


def score_seconds(_, monthly, forecasts, path):
    """The scores, and the seasonal naive's from the same origin, as `epivane score` gives them."""
    names = {
        f"q{(50 + sign * width / 2) / 100:g}": f"SeasonalNaive-{side}-{width}"
        for width in WIDTHS
        for sign, side in ((-1, "lo"), (1, "hi"))
    }

    def job():
        made, cases = read(forecasts).rename({"mean": "SeasonalNaive", **names}), read(path)
        history = cases.filter(pl.col("ds") < made["ds"].min())
        baseline = engine("seasonal-naive", monthly).forecast(df=history, h=made["horizon"].max(), level=WIDTHS)
        for rows in (made, baseline):
            scores(rows.join(cases, on=["unique_id", "ds"]), history, 12 if monthly else 52)

    return cpu_seconds(job)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    name, model, frequency, *paths = sys.argv[1:]
    jobs = {"forecast": forecast_seconds, "backtest": backtest_seconds, "score": score_seconds}
    print(jobs[name](model, frequency == "monthly", *paths))
