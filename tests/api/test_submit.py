import json
from datetime import date, timedelta
from pathlib import Path

import made_hubs as hubs
import numpy as np
import polars as pl
import pytest
from made import regions, seasonal, weeks
from made_hubs import ROUND, optional, target

import epivane
from epivane import EpivaneError

pytestmark = pytest.mark.filterwarnings("ignore::epivane.EpivaneWarning")

CATEGORIES = ["large_decrease", "decrease", "stable", "increase", "large_increase"]
SEASON = [str(date(2023, 10, 7) + timedelta(7 * week)) for week in range(12)]
DEFINITIONS = """
[change]
kind = "change"
of = "hosp"
categories = ["large_decrease", "decrease", "stable", "increase", "large_increase"]
least = 5
limits.2020-01-01 = [[1, 3], [2, 4]]
limits.2030-01-01 = [[100, 300]]
[peak]
kind = "peak time"
of = "hosp"
season = ["10-01", "12-24"]
[height]
kind = "peak size"
of = "hosp"
season = ["10-01", "12-24"]
"""
WHOLE = regions(
    {key: weeks(seasonal(166, 52, seed), date(2024, 1, 6)) for seed, key in enumerate(["01", "US"])}
).select(location="region", target_end_date="date", observation="cases")
DATE = pl.col("target_end_date")


def add_targets(tasks):
    weekly, peak = tasks
    peak["output_type"]["pmf"]["output_type_id"]["required"] = SEASON
    pmf = {"pmf": peak["output_type"]["pmf"] | {"output_type_id": {"required": CATEGORIES}}}
    for like, name, outputs in (
        (weekly, "change", pmf),
        (peak, "height", {"quantile": weekly["output_type"]["quantile"]}),
    ):
        ids, about = like["task_ids"] | {"target": optional(name)}, target(name, step_ahead=like is weekly)
        tasks.append({"task_ids": ids, "output_type": outputs, "target_metadata": [about]})


@pytest.fixture
def hub(tmp_path):
    for name in ("hub-config", "target-data", "auxiliary-data"):
        (tmp_path / "hub" / name).mkdir(parents=True)
    hubs.saved(tmp_path / "hub/hub-config", add_targets)
    WHOLE.write_csv(tmp_path / "hub/target-data/admissions.csv")
    (tmp_path / "hub/auxiliary-data/locations.csv").write_text("location,population\n01,1000000\nUS,100000000\n")
    (tmp_path / "hub/own.toml").write_text(DEFINITIONS)
    return tmp_path / "hub"


def submit(hub, model="naive", **options):
    return epivane.submit(hub, model, **{"reference_date": ROUND, "definitions": hub / "own.toml"} | options)


def score(forecasts, hub, name, **options):
    return epivane.score(forecasts, hub, target=name, definitions=hub / "own.toml", per="forecast", **options)


def put(hub, cases, name="admissions.csv"):
    (path := hub / "target-data" / name).parent.mkdir(parents=True, exist_ok=True)
    cases.write_csv(path)


def test_the_command_writes_every_target_in_its_place(hub, command):
    status, out, _ = command(
        f"submit hub --reference-date {ROUND} --model-id a-b --model naive --definitions hub/own.toml"
    )
    assert (status, out) == (0, "")
    table = pl.read_csv(f"hub/model-output/a-b/{ROUND}-a-b.csv", infer_schema=False)
    assert dict(table.group_by(pl.concat_str("target", "output_type", separator=" ")).len().rows()) == {
        "hosp quantile": 2 * 4 * 23,
        "hosp sample": 2 * 4 * 10,
        "change pmf": 2 * 2 * 5,
        "peak pmf": 2 * 12,
        "height quantile": 2 * 23,
    }
    assert command("validate hub")[0] == 0
    for cases in ("hub", "hub/target-data/admissions.csv"):
        status, out, _ = command(f"score hub/model-output {cases} --target change --definitions hub/own.toml")
        assert (status, out.splitlines()[0]) == (0, "location,model,rps,log_score,forecasts")


def test_the_format_is_one_that_the_hub_takes(hub):
    (hub / "hub-config/admin.json").write_text('{"file_format": ["parquet"]}')
    submit(hub, model_id="a-b")
    assert epivane.validate(hub / f"model-output/a-b/{ROUND}-a-b.parquet") == []


def test_nothing_after_the_deadline_is_used(hub):
    made = submit(hub)
    put(hub, WHOLE.filter(DATE < ROUND))
    assert made.equals(submit(hub))


def test_versions_are_read_in_any_form_as_of_the_deadline_and_are_nowcast(hub):
    days = [ROUND - timedelta(7 * back + 3) for back in range(-2, 20)]
    late = pl.when(pl.col("as_of") - DATE < timedelta(7)).then(0.6).otherwise(1)
    versions = pl.concat(WHOLE.filter(day > DATE).with_columns(as_of=day) for day in days)
    versions = versions.with_columns((pl.col("observation") * late).round(), target=pl.lit("hosp"))
    put(hub, versions, "time-series.csv")
    made = submit(hub, target="hosp", samples=0)
    nowcasts = made.filter(horizon=-1, output_type_id="0.5")["value"]
    np.testing.assert_allclose(nowcasts, WHOLE.filter(ROUND - timedelta(7) == DATE)["observation"], rtol=0.1)
    # The latest values give only the years that the versions lack.
    put(hub, versions.filter(pl.col("as_of") < ROUND, DATE.dt.year() == 2023), "time-series.csv")
    put(
        hub,
        WHOLE.with_columns(observation=pl.when(DATE.dt.year() < 2023).then("observation").otherwise(9)),
        "latest-hosp.csv",
    )
    assert made.equals(submit(hub, target="hosp", samples=0))
    for form in ("time-series/as_of={}/part.csv", "snapshots/{}-hosp.csv"):
        for path in list((hub / "target-data").rglob("*.csv")):
            path.unlink()
        for (day,), one in versions.group_by("as_of"):
            put(hub, one.drop("as_of"), form.format(day))
        assert made.equals(submit(hub, target="hosp", samples=0))


def test_latest_values_that_the_versions_do_not_have_yet_are_used(hub):
    known = WHOLE.filter(DATE < ROUND)
    put(
        hub,
        known.filter(ROUND - timedelta(7) > DATE).with_columns(as_of=ROUND - timedelta(10), target=pl.lit("hosp")),
        "time-series.csv",
    )
    put(hub, known.with_columns(target=pl.lit("hosp")))
    made = submit(hub, target="hosp", incomplete=0)
    assert made["horizon"].min() == 0


def test_categories_are_the_shares_of_paths_that_change_by_so_much(hub):
    made, known = submit(hub), WHOLE.filter(DATE < ROUND)
    paths = epivane.paths(known, "naive", by="location", horizon=2, count=20_000).filter(location="01", horizon=2)
    change = paths["value"].round() - known.filter(location="01")["observation"][-1]
    expected = np.histogram(change, [-np.inf, -39.5, -19.5, 19.5, 39.5, np.inf])[0] / len(change)
    np.testing.assert_allclose(made.filter(target="change", location="01", horizon=1)["value"], expected, atol=0.04)
    assert (made.filter(target="change", location="US", output_type_id="stable")["value"] > 0.99).all()


def test_a_peak_that_has_passed_keeps_its_week_and_size(hub):
    wave = pl.when(DATE.is_between(date(2023, 10, 7), date(2023, 10, 21))).then(
        pl.when(date(2023, 10, 14) == DATE).then(400).otherwise(300)
    )
    put(hub, WHOLE.with_columns(observation=wave.otherwise("observation")))
    made = submit(hub).filter(location="US")
    assert made.filter(target="peak", output_type_id="2023-10-14")["value"][0] > 0.9
    sizes = made.filter(target="height")["value"]
    assert 400 <= sizes[0] < sizes[11] < 420
    assert made.filter(target="peak")["value"].min() > 0


def test_a_peak_to_come_lies_about_the_forecasts_highest_week(hub):
    bump = 1 + 20 * np.exp(-(((np.arange(166) - 162 + 26) % 52 - 26) ** 2) / 8)  # on 16 December
    put(hub, WHOLE.with_columns(observation=pl.Series(np.tile(100 * bump, 2)).round()))
    made = submit(hub, "seasonal-naive").filter(location="US")
    assert made.filter(target="peak").sort("value")["output_type_id"][-1] == "2023-12-16"
    assert made.filter(target="height", output_type_id="0.5")["value"][0] == pytest.approx(2100, rel=0.1)


def test_categories_and_peaks_are_scored_against_what_happened(hub):
    made, values = submit(hub), WHOLE.filter(location="01")
    season = values.filter(DATE.cast(pl.String).is_in(SEASON))["observation"]
    change = values.filter(DATE == ROUND)["observation"][0] - values.filter(DATE < ROUND)["observation"][-1]
    place = 2 + int(np.sign(change)) * ((abs(change) >= 10) + (abs(change) >= 30))
    for name, names, observed in (("change", CATEGORIES, place), ("peak", SEASON, season.arg_max())):
        chances = made.filter(target=name, location="01")["value"].head(len(names))
        rps = sum((sum(chances[: index + 1]) - (index >= observed)) ** 2 for index in range(len(names)))
        row = score(made.reverse(), hub, name).row(0, named=True)
        assert row["value"] == names[observed]
        assert (row["rps"], row["log_score"]) == pytest.approx((rps, -np.log(chances[observed])))
    assert score(made, hub, "height")["value"][0] == season.max()
    assert epivane.score(made, hub, target="height", definitions=hub / "own.toml", per="horizon").height == 1
    with pytest.raises(EpivaneError, match="Nothing can be scored yet"):
        score(made, hub, "height", until="2023-12-16")


def test_samples_are_joint_across_locations_where_the_hub_asks(hub):
    def joint(tasks):
        tasks[0]["output_type"]["sample"]["output_type_id_params"]["compound_taskid_set"] = ["reference_date", "target"]

    assert submit(hub).filter(output_type="sample")["output_type_id"].n_unique() == 20
    hubs.saved(hub / "hub-config", joint)
    samples = submit(hub).filter(output_type="sample")
    assert samples.group_by("output_type_id").len()["len"].to_list() == [8] * 10
    parts = WHOLE.with_columns(pl.col("location").replace("US", "02"))
    put(
        hub,
        pl.concat(
            [
                parts,
                parts.group_by(DATE)
                .agg(pl.sum("observation"))
                .with_columns(location=pl.lit("US"))
                .select(parts.columns),
            ]
        ),
    )
    paths = submit(hub).filter(output_type="sample").pivot("location", values="value")
    np.testing.assert_allclose(paths["US"], paths["01"] + paths["02"], atol=1)


def test_several_targets_of_one_file_with_their_own_levels_and_spellings(hub):
    def two_targets(tasks):
        share = json.loads(json.dumps(tasks[0])) | {"target_metadata": [target("visits", "percentage")]}
        share["task_ids"] |= {"target": optional("visits"), "location": optional("El Paso")}
        share["task_ids"]["horizon"] = {"required": [-1, 0]}
        levels = {"output_type_id": {"required": [0.2, 0.8]}, "is_required": True, "value": {"type": "double"}}
        share["output_type"] = {"quantile": levels, "cdf": levels | {"output_type_id": {"required": [1, 50]}}}
        tasks[1] = share

    hubs.saved(hub / "hub-config", two_targets)
    visits = WHOLE.filter(location="US").with_columns(pl.col("observation") / 16, location=pl.lit("el-paso"))
    put(hub, pl.concat([WHOLE.with_columns(target=pl.lit("hosp")), visits.with_columns(target=pl.lit("visits"))]))
    made = submit(hub)
    own = made.filter(target="visits", location="El Paso")
    assert own.filter(horizon=0, output_type="cdf")["value"].to_list() == [0, 1]
    assert set(own.filter(horizon=-1, output_type="quantile")["value"]) == {
        visits.filter(DATE < ROUND)["observation"][-1]
    }
    for data in (hub, hub / "target-data/admissions.csv"):
        scores = epivane.score(made, data, target="visits", per="forecast")
        assert scores["value"].to_list() == visits.filter(DATE == ROUND)["observation"].to_list()


def test_another_target_leads_as_it_was_known_at_the_deadline(hub):
    def two_targets(tasks):
        tasks[1] = tasks[0] | {"target_metadata": [target("visits")]}
        tasks[1]["task_ids"] = tasks[0]["task_ids"] | {"target": optional("visits")}

    hubs.saved(hub / "hub-config", two_targets)
    visits = WHOLE.with_columns(observation=np.random.default_rng(0).integers(100, 900, len(WHOLE)))
    cases = visits.with_columns(pl.col("observation").shift(1).over("location") + WHOLE["observation"] % 7)
    put(hub, cases, "hosp.csv")
    put(hub, visits.filter(DATE < ROUND), "visits-2023-11-13.csv")
    put(hub, visits.with_columns(observation=5000), "visits-2024-02-01.csv")
    options = {"model": "sarima(0,0,0)(covariate_lags=[1],transform=none)", "target": "hosp"}
    made = submit(hub, covariate="visits", **options).filter(horizon=0, output_type="quantile", output_type_id="0.5")
    assert made["value"].to_list() == pytest.approx(cases.filter(DATE == ROUND)["observation"].to_list(), abs=10)
    unasked = submit(hub, "auto", target="hosp").filter(horizon=0, output_type="quantile", output_type_id="0.5")
    assert unasked["value"][0] > 1.5 * unasked["value"][1]  # alone, both series are the same noise
    with pytest.raises(EpivaneError, match="Did you mean 'visits'"):
        submit(hub, covariate="visit", **options)


@pytest.mark.parametrize(("lag", "first_end"), [(0, date(2023, 11, 19)), (1, date(2023, 11, 12))])
def test_a_mid_week_round_counts_from_the_last_week_that_has_ended(lag, first_end, hub):
    def mid_week(tasks):
        del tasks[1]
        sundays = [str(ROUND + timedelta(7 * week + 1)) for week in range(-3, 4)]
        tasks[0]["task_ids"] |= {"reference_date": optional("2023-11-15"), "target_end_date": optional(*sundays)}

    path = hubs.saved(hub / "hub-config", mid_week)
    path.write_text(path.read_text().replace("reference_date", "origin_date"))
    (hub / "own.toml").write_text(f"[hosp]\nlag = {lag}")
    put(hub, WHOLE.with_columns(DATE + timedelta(1)))
    made = submit(hub, reference_date="2023-11-15")
    assert made.select("horizon", "target_end_date").row(0) == (1, first_end)
    assert (
        score(made, hub, "hosp")["date"][0] == score(made.drop("target_end_date"), hub, "hosp")["date"][0] == first_end
    )


def test_what_cannot_be_given_is_left_out_with_its_cause(hub):
    def other_season(tasks):
        add_targets(tasks)
        tasks[1]["output_type"]["pmf"]["output_type_id"]["required"] = ["2025-11-22"]

    hubs.saved(hub / "hub-config", other_season)
    (hub / "auxiliary-data/locations.csv").unlink()
    notes = []
    assert set(submit(hub, on_note=notes.append)["target"]) == {"hosp", "height"}
    assert set(submit(hub, definitions=None, on_note=notes.append)["target"]) == {"hosp"}
    for cause in ("of another season", "the population", "only in prose"):
        assert any(cause in note.text for note in notes)


@pytest.mark.parametrize(
    ("options", "spoil", "message"),
    [
        ({"reference_date": None}, None, "from 2023-11-18 to 2023-11-25"),
        ({"model_id": "../a-b"}, None, "must be TEAM-MODEL"),
        ({"target": "hops"}, None, "Did you mean 'hosp'"),
        ({"samples": 3}, None, "exactly 10 samples"),
        ({"today": "2019-01-01"}, None, "data begin after"),
        ({}, ("own.toml", "[peak]\nkind = 'peak time'"), "needs 'of'"),
        ({}, ("own.toml", "[peak]\nsort = 1"), "no field 'sort'"),
        ({}, ("target-data/admissions.csv", "a,b\n1,2"), "No table in the hub's target-data holds 'hosp'"),
        (
            {},
            ("target-data/admissions.csv", "location,date,value\nUS,2023-11-11,few"),
            "admissions.csv has the value 'few'",
        ),
    ],
)
def test_a_refusal_writes_nothing(options, spoil, message, hub):
    if spoil:
        Path(hub, spoil[0]).write_text(spoil[1])
    with pytest.raises(EpivaneError, match=message):
        submit(hub, **{"model_id": "a-b"} | options)
    assert not (hub / "model-output").exists()
