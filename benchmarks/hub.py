"""Submit to FluSight's rounds of 2024/25, MetroCast and RespiCast, and score the files beside the hubs' own."""

import argparse
import json
import resource
import subprocess
import tempfile
import warnings
from datetime import date, timedelta
from pathlib import Path

import polars as pl
from measuring import EPIVANE, print_table

import epivane

ADMISSIONS, PEAK_WEEK, ENSEMBLE = "wk inc flu hosp", "peak week inc flu hosp", "FluSight-ensemble"
MEASURES = [
    ("wk flu hosp rate change", "rps"),
    ("wk flu hosp rate change", "log_score"),
    (PEAK_WEEK, "rps"),
    (PEAK_WEEK, "log_score"),
    ("peak inc flu hosp", "wis"),
]


def make_flusight(shared: Path, hub: Path, ensemble: pl.DataFrame) -> list[date]:
    """A clone as in 2024/25, when the hub listed that season's weeks for the peak. Gives the versions' dates."""
    for name in ("hub-config", "target-data", "auxiliary-data"):
        (hub / name).mkdir()
    config = json.loads((shared / "bench/flusight-tasks.json").read_text())
    for task in config["rounds"][0]["model_tasks"]:
        if task["target_metadata"][0]["target_id"] == PEAK_WEEK:
            weeks = ensemble.filter(target=PEAK_WEEK)["output_type_id"].unique().sort().to_list()
            task["output_type"]["pmf"]["output_type_id"]["required"] = weeks
    (hub / "hub-config/tasks.json").write_text(json.dumps(config))
    (hub / "auxiliary-data/locations.csv").write_bytes((shared / "hubs/flusight/locations.csv").read_bytes())
    versions = pl.read_parquet(shared / "bench/suites/flusight/vintages.parquet").select(
        as_of="origin", target=pl.lit(ADMISSIONS), target_end_date="date", location="region", observation="cases"
    )
    versions.write_csv(hub / "target-data/time-series.csv")
    return versions["as_of"].unique().to_list()


def against_ensemble(ours: pl.DataFrame, ensemble: pl.DataFrame, truth: Path, days: list[list[date]]):
    """The ratio of the summed scores, on the forecasts that both made, over each list of rounds."""
    both = pl.concat([ours.cast(pl.String), ensemble.cast(pl.String)], how="diagonal")
    scores = {target: epivane.score(both, truth, target=target, per="forecast") for target in dict(MEASURES)}
    for target, measure in MEASURES:
        pairs = scores[target].pivot("model", index=["location", "origin", "date"], values=measure).drop_nulls()
        sums = [
            pairs.filter((pl.col("origin") + timedelta(7)).is_in(own)).select("ours", ENSEMBLE).sum() for own in days
        ]
        yield [target, measure, *(f"{one['ours'][0] / one[ENSEMBLE][0]:.3f}" for one in sums)]


def cpu_seconds(*arguments: object) -> float:
    def run() -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([*EPIVANE, *map(str, arguments)], check=True, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    return min(run(), run())


def check_other_hubs(hubs: Path, folder: Path, model: str):
    for name, day in (("metrocast", "2025-02-01"), ("respicast", "2025-01-15")):
        path = folder / f"{day}-epivane-{name}.csv"
        rows = len(epivane.submit(hubs / name, model, reference_date=day, output=path))
        scores = epivane.score(path, hubs / name, per="model").row(0, named=True)
        faults = epivane.validate(path, hubs / name / "tasks.json")
        yield [name, day, rows, len(faults), scores["forecasts"], f"{scores['relative_wis']:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder that holds bench and hubs")
    parser.add_argument("--model", default="auto")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", epivane.EpivaneWarning)
    real, model = arguments.shared / "hubs/flusight", arguments.model
    ensemble, truth = pl.read_parquet(real / "ensemble-2024-25.parquet"), real / "target-hospital-admissions.csv"
    rounds = ensemble["reference_date"].unique().str.to_date().sort().to_list()
    with tempfile.TemporaryDirectory() as folder:
        hub = Path(folder)
        versions = make_flusight(arguments.shared, hub, ensemble)
        made = [epivane.submit(hub, model, reference_date=day, model_id="epivane-model", jobs=1) for day in rounds]
        scored = epivane.score(hub / "model-output", truth, per="model").row(0, named=True)
        cells = [len(rounds), len(epivane.validate(hub)), scored["forecasts"], f"{scored['wis']:.1f}"]
        print_table(["FluSight rounds", "Faults", "Forecasts of admissions scored", "Mean WIS"], [cells])
        # For the other rounds the week's release is lacking, so epivane knows a week less than the hub's teams did.
        fresh = [day for day in rounds if day - timedelta(7) in versions]
        ours = pl.concat(made).remove(target=ADMISSIONS).with_columns(model_id=pl.lit("ours"))
        header = [
            "Target",
            "Score",
            f"Over the ensemble's, {len(fresh)} rounds with their release",
            f"All {len(rounds)}",
        ]
        print_table(header, against_ensemble(ours, ensemble, truth, [fresh, rounds]))
        header = ["Hub", "Round", "Rows", "Faults", "Forecasts scored", "WIS over the seasonal naive's"]
        print_table(header, check_other_hubs(arguments.shared / "hubs", hub, model))
        common = ["--model", model, "-o", hub / "out.csv"]
        submit = cpu_seconds("submit", hub, "--reference-date", rounds[0], *common)
        forecast = cpu_seconds("forecast", truth, "--by", "location", "--value", "value", "--until", rounds[0], *common)
    print_table(
        ["submit, CPU s", "forecast", "Ratio"], [[f"{one:.2f}" for one in (submit, forecast, submit / forecast)]]
    )
    skill = epivane.score(real / "round-2025-01-11.parquet", truth, per="model", baseline="FluSight-baseline")
    theirs = pl.read_csv(real / "round-2025-01-11-skill.csv").join(
        skill.rename({"model": "model_id"}), "model_id", "left"
    )
    miss = (theirs["relative_skill_right"] / theirs["relative_skill"] - 1).abs().fill_null(1).max()
    print_table(["Teams ranked", "Largest difference from the hub's skill"], [[len(theirs), f"{miss:.4%}"]])


if __name__ == "__main__":
    main()
