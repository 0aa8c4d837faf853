from datetime import date, timedelta
from pathlib import Path

import made_hubs as hubs
import numpy as np
import polars as pl
import pytest
from made import months, regions, seasonal, weeks
from polars.testing import assert_frame_equal

import epivane
from epivane import EpivaneError, EpivaneWarning
from epivane.core.quantiles import COLUMNS, LEVELS

WHOLE = regions({key: weeks(seasonal(160, 52, seed), date(2023, 12, 9)) for seed, key in enumerate(["01", "US"])})
CASES = WHOLE.filter(pl.col("date") < hubs.ROUND)
OPTIONS = "--model naive --by region --format hubverse --target hosp --reference-date 2023-11-18"


def submit(cases=CASES, model="naive", **options):
    options = {"by": "region", "target": "hosp", "reference_date": hubs.ROUND} | options
    return epivane.forecast(cases, model, format="hubverse", **options)


def test_a_submission_is_the_rounded_forecast_with_horizons_from_the_reference_date():
    table, plain = submit(), epivane.forecast(CASES, "naive", by="region", horizon=4)
    assert len(table.columns) == 8
    assert table.row(0)[:7] == (hubs.ROUND, "hosp", 0, hubs.ROUND, "01", "quantile", "0.01")
    assert table.row(-1)[:7] == (hubs.ROUND, "hosp", 3, date(2023, 12, 9), "US", "quantile", "0.99")
    assert table["output_type_id"][:23].to_list() == [name[1:] for name in COLUMNS]
    np.testing.assert_array_equal(table["value"], plain.select(COLUMNS).to_numpy().round().ravel())


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_the_command_writes_a_file_that_validates(suffix, command, tmp_path):
    CASES.write_csv("in.csv")
    hubs.saved(tmp_path)
    name = f"2023-11-18-team-model.{suffix}"
    assert command(f"forecast in.csv {OPTIONS} --tasks tasks.json --samples 10 --incomplete 1 -o {name}") == (0, "", "")
    assert command(f"validate {name} --tasks tasks.json")[0] == 0
    if suffix == "csv":
        text = pl.read_csv(name, infer_schema=False)
        assert text["value"].str.contains(r"^\d+$").all()
        assert (set(text["horizon"]), set(text["location"])) == ({"-1", "0", "1", "2", "3"}, {"01", "US"})
    Path(name).rename(f"other.{suffix}")
    assert command(f"validate other.{suffix} --tasks tasks.json")[0] == 2


def test_json_has_whole_counts_as_csv_has():
    options = {"by": "region", "target": "hosp", "reference_date": hubs.ROUND, "format": "hubverse"}
    record = epivane.result_of(epivane.forecast, CASES, "naive", **options).records()[0]
    assert {type(row["value"]) for row in record["submission"]} == {int}


def test_the_hub_sets_levels_horizons_and_locations(tmp_path):
    def change(tasks):
        tasks[0]["task_ids"] |= {"horizon": hubs.optional(1, 4), "location": hubs.optional("01")}
        tasks[0]["output_type"]["quantile"]["output_type_id"]["required"] = [0.5, 0.125]

    with pytest.warns(EpivaneWarning, match="no such location: US"):
        table = submit(CASES.with_columns(pl.col("region").replace("01", "1")), tasks=hubs.saved(tmp_path, change))
    wanted = [("01", horizon, level) for horizon in (1, 4) for level in ("0.125", "0.5")]
    assert table.select("location", "horizon", "output_type_id").rows() == wanted
    plain = epivane.forecast(CASES, "naive", by="region").row(1, named=True)
    assert plain["q0.1"] < table["value"][0] < plain["q0.15"]


def test_an_older_hub_with_other_columns_and_a_required_mean(tmp_path):
    def change(tasks):
        del tasks[1]
        ids = tasks[0]["task_ids"]
        ids |= {"age_group": hubs.optional("all"), "target_date": ids.pop("target_end_date")}
        tasks[0]["output_type"] = {"mean": {"output_type_id": {"required": ["NA"]}, "value": {"type": "double"}}}

    row = submit(tasks=hubs.saved(tmp_path, change)).row(0, named=True)
    assert (row["age_group"], row["target_date"], row["output_type_id"]) == ("all", hubs.ROUND, None)
    assert row["value"] == epivane.forecast(CASES, "naive", by="region")["mean"][0]


def test_samples_are_paths_with_the_forecasts_spread():
    table = submit(samples=2000)
    paths = table.filter(output_type="sample")["value"].to_numpy().reshape(2, 4, 2000)
    quantiles = table.filter(output_type="quantile")["value"].to_numpy().reshape(2, 4, 23)
    np.testing.assert_allclose(np.quantile(paths[1, 2], LEVELS[3:-3]), quantiles[1, 2, 3:-3], rtol=0.04)
    assert np.corrcoef(paths[0, 2], paths[0, 3])[0, 1] > 0.3


@pytest.mark.filterwarnings("ignore::epivane.EpivaneWarning")
def test_a_location_that_reports_late_reaches_the_same_last_horizon():
    table = submit(CASES.head(-1), samples=3)
    spans = table.group_by("output_type", "location", maintain_order=True).agg(a=pl.min("horizon"), b=pl.max("horizon"))
    assert spans.rows() == [
        ("quantile", "01", 0, 3),
        ("quantile", "US", -1, 3),
        ("sample", "01", 0, 3),
        ("sample", "US", 0, 3),
    ]


def test_a_submission_is_scored_on_weeks_dated_by_their_first_day():
    made, sundays = submit(), WHOLE.with_columns(pl.col("date") - timedelta(6))
    assert epivane.score(made, sundays, by="region").equals(epivane.score(made, WHOLE, by="region"))


def test_weeks_dated_by_their_first_day_end_on_the_hubs_dates():
    assert submit(CASES.with_columns(pl.col("date") - timedelta(6)))["target_end_date"].equals(
        submit()["target_end_date"]
    )


def test_monthly_rates_keep_their_fractions_and_end_with_the_month():
    table = submit(months(seasonal(48) / 7), by=None, location="DE", reference_date="2019-01-15", horizon=2)
    assert table["target_end_date"].unique().sort().to_list() == [date(2019, 1, 31), date(2019, 2, 28)]
    assert (table["value"] % 1 != 0).all()


def test_another_required_target_is_a_warning_and_a_required_location_a_refusal(tmp_path):
    def other_target(tasks):
        wanted = {"target": "peak", "location": "US", "reference_date": str(hubs.ROUND)}
        tasks[1]["task_ids"] |= {name: {"required": [value]} for name, value in wanted.items()}
        tasks[1]["output_type"]["pmf"]["is_required"] = True

    with pytest.warns(EpivaneWarning, match="needs more than this target"):
        submit(tasks=hubs.saved(tmp_path, other_target))
    location = {"location": {"required": ["02"], "optional": ["01", "US"]}}
    with pytest.raises(EpivaneError, match=r"required rows are missing.*location 02"):
        submit(tasks=hubs.saved(tmp_path, lambda tasks: tasks[0]["task_ids"].update(location)))


@pytest.mark.filterwarnings("ignore::epivane.EpivaneWarning")
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": None}, "needs target="),
        ({"target": "hops"}, "Did you mean 'hosp'"),
        ({"target": "peak"}, "not a number for each period ahead"),
        ({"reference_date": "18/11/2023"}, "not a date like"),
        ({"cases": CASES.with_columns(pl.col("date") + timedelta(2))}, "a Saturday, but the cases' weeks end on a Sun"),
        ({"reference_date": "2023-12-02"}, "no round 2023-12-02. The nearest: 2023-11-25"),
        ({"cases": CASES.head(60)}, "no value in the year before"),
        ({"cases": WHOLE}, "add until=.2023-11-11"),
        ({"samples": 11}, "exactly 10 samples"),
        ({"location": "US"}, "a file of one series"),
        ({"cases": CASES.filter(region="US").drop("region"), "by": None}, "location=CODE"),
        ({"cases": CASES.with_columns(pl.col("region") + "x")}, "Use its codes: US, 01, 02"),
        ({"cases": CASES.with_columns(age="region"), "by": ["region", "age"]}, "The series differ by region, age"),
    ],
)
def test_what_the_hub_cannot_take_is_refused(options, message, tmp_path):
    with pytest.raises(EpivaneError, match=message):
        submit(tasks=hubs.saved(tmp_path), **options)


def test_percentages_are_not_cut_down_to_a_proportion(tmp_path):
    tasks = hubs.saved(tmp_path, lambda tasks: tasks[0]["output_type"]["quantile"]["value"].update(maximum=1))
    with pytest.raises(EpivaneError, match="proportions for percentages"):
        submit(tasks=tasks)


def test_a_typo_that_is_set_aside_does_not_pass_the_hubs_bound(tmp_path):
    tasks = hubs.saved(tmp_path, lambda tasks: tasks[0]["output_type"]["quantile"]["value"].update(maximum=5000))
    typo = pl.when(pl.int_range(pl.len()) == 50).then(90_000).otherwise("cases").alias("cases")
    with pytest.warns(EpivaneWarning, match="90,000"):
        assert submit(CASES.with_columns(typo), tasks=tasks)["value"].max() < 5000


def test_hub_options_need_the_format():
    with pytest.raises(EpivaneError, match="need format="):
        epivane.forecast(CASES, "naive", by="region", target="hosp")


def test_a_submission_scores_as_the_same_forecast_in_a_table_does():
    rates = WHOLE.with_columns(pl.col("cases") + 0.5)
    known = rates.filter(pl.col("date") < hubs.ROUND)
    plain = epivane.score(epivane.forecast(known, "naive", by="region", horizon=4), rates)
    hub = epivane.score(submit(known, samples=5), rates.rename({"region": "location"}))
    assert hub["location"].to_list() == ["01", "US"]
    np.testing.assert_allclose(
        hub.select("wis", "relative_wis", "cover95"), plain.select("wis", "relative_wis", "cover95")
    )


def test_a_folder_of_teams_is_scored_by_model_without_horizons_before_0(tmp_path):
    (tmp_path / "a-naive").mkdir()
    submit(incomplete=1).write_csv(tmp_path / "a-naive" / "2023-11-18-a-naive.csv")
    submit(model="seasonal-naive").write_parquet(tmp_path / "2023-11-18-b-seasonal.gz.parquet")
    table = epivane.score(tmp_path, WHOLE, by="region", per="horizon")
    assert table.select("model", "horizon").rows() == [
        (team, step) for team in ("a-naive", "b-seasonal") for step in range(4)
    ]
    np.testing.assert_allclose(table.filter(model="b-seasonal")["relative_wis"], 1, rtol=0.1)  # but for rounding


def test_one_of_several_targets_must_be_named():
    both = pl.concat([submit(), submit(target="deaths").with_columns(value=0.0)])
    with pytest.raises(EpivaneError, match="several targets: deaths, hosp"):
        epivane.score(both, WHOLE, by="region")
    assert epivane.score(both, WHOLE, by="region", target="hosp").equals(epivane.score(submit(), WHOLE, by="region"))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda table: table.with_columns(output_type_id=pl.lit("low")), "the output_type_id 'low'"),
        (lambda table: pl.concat([table, table]), "more than one forecast"),
        (lambda table: table.with_columns(value=pl.lit("many")), "the value 'many'"),
        (lambda table: table.with_columns(horizon=pl.lit("soon")), "the horizon 'soon'"),
        (lambda table: table.with_columns(pl.col("target_end_date") + timedelta(2)), "is a Monday"),
        (lambda table: table.with_columns(pl.col("location") + "x"), "No series of the forecasts"),
    ],
)
def test_hub_forecasts_that_cannot_be_scored_are_refused(spoil, message):
    with pytest.raises(EpivaneError, match=message):
        epivane.score(spoil(submit()), WHOLE, by="region")


def test_several_columns_of_values_are_refused_with_the_option_that_picks_one():
    with pytest.raises(EpivaneError, match=r"several columns of values: cases, rate\. Name one with value="):
        submit(CASES.with_columns(rate=pl.col("cases") / 7))


def test_a_file_of_one_location_is_scored_on_the_cases_of_many():
    cases = WHOLE.rename({"region": "location"})
    assert_frame_equal(epivane.score(submit().filter(location="US"), cases), epivane.score(submit(), cases).tail(1))
    assert epivane.score(submit().filter(location="US"), cases, date="date")["location"].to_list() == ["US"]


def test_padded_numbers_are_scored_and_so_are_samples_alone(tmp_path):
    made = submit(samples=2000)
    padded = made.with_columns(pl.col("horizon", "value").cast(pl.String).str.pad_start(9))
    padded.write_csv(tmp_path / "2023-11-18-a-padded.csv")
    made.filter(output_type="sample").write_ipc(tmp_path / "2023-11-18-a-samples.arrow")
    with pytest.raises(EpivaneError, match="no scored forecast"):
        epivane.score(tmp_path, WHOLE, by="region", baseline="a-other")
    scores = dict(epivane.score(tmp_path, WHOLE, by="region", per="model")["model", "wis"].rows())
    assert scores["a-padded"] == epivane.score(made, WHOLE, by="region", per="model")["wis"][0]
    assert scores["a-samples"] == pytest.approx(scores["a-padded"], rel=0.05)
