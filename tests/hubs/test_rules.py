import json
from datetime import timedelta

import made_hubs as hubs
import polars as pl
import pytest

import epivane
from epivane.core.quantiles import LEVELS

NAME = "2023-11-18-team-model"
KIND, ID, HORIZON = pl.col("output_type"), pl.col("output_type_id"), pl.col("horizon")


def valid():
    """Made without epivane's writer."""
    rows = [("peak", None, None, "US", "pmf", when, chance) for when, chance in (("early", 0.3), ("late", 0.7))]
    for place in ("01", "US"):
        for step in (0, 1):
            task = ("hosp", step, str(hubs.ROUND + timedelta(7 * step)), place)
            rows += [(*task, "quantile", str(level), 100 * level) for level in LEVELS]
            rows += [(*task, "sample", f"{place}_{number}", number) for number in range(10)]
    columns = ["target", "horizon", "target_end_date", "location", "output_type", "output_type_id", "value"]
    return pl.DataFrame(rows, columns, orient="row").with_columns(reference_date=pl.lit(str(hubs.ROUND)))


def put(column, value, *where):
    return lambda table: table.with_columns(pl.when(*where).then(pl.lit(value)).otherwise(column).alias(column))


def checked(table, folder, name=f"{NAME}.csv", change=lambda tasks: None):
    table.write_csv(folder / name, null_value="NA")
    return epivane.validate(folder / name, hubs.saved(folder, change))


def test_a_valid_file_passes_and_may_leave_out_what_is_optional(tmp_path):
    assert checked(valid(), tmp_path) == []
    assert checked(valid().filter(KIND == "quantile", HORIZON == 1), tmp_path) == []


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda table: table.with_columns(model=1), "the columns must be"),
        (lambda table: table.drop("horizon"), "the columns must be"),
        (lambda table: table.clear(), "no rows"),
        (put("reference_date", "2023-11-25", ID == "late"), "must be the same in every row"),
        (put("location", "1", pl.col("location") == "01"), "the hub has no location 1"),
        (put("horizon", 4, HORIZON == 1), "the hub has no horizon 4"),
        (put("horizon", 1, KIND == "pmf"), "no modelling task takes"),
        (put("output_type_id", "0.11", ID == "0.1"), "no modelling task takes"),
        (put("output_type", "mean", KIND == "pmf"), "no modelling task takes"),
        (put("target_end_date", "2023-12-02", HORIZON == 1), "not reference_date plus horizon weeks"),
        (lambda table: pl.concat([table, table.filter(ID == "0.5")]), "rows are repeated"),
        (lambda table: table.filter(ID != "0.975"), "required rows are missing (4 in all)"),
        (lambda table: table.filter(KIND != "quantile"), "required rows are missing (92 in all)"),
        (put("value", 1, ID == "0.5"), "value 1.0, after 45.0"),
        (put("output_type_id", "0.50", ID == "0.5"), "0.50 for 0.5"),
        (put("output_type_id", "US_1", ID == "01_1"), "do not each cover every location and horizon"),
        (put("value", -1, ID == "0.01"), "values lie outside 0 to inf"),
        (put("value", None, ID == "0.5"), "values are not numbers"),
        (put("value", float("inf"), ID == "0.99"), "values are not numbers"),
        (put("value", 0.5, ID == "US_1"), "not whole numbers"),
        (put("value", 0.31, ID == "early"), "sum 1.01"),
        (put("value", 0.300001, ID == "early"), "do not sum to 1"),
        (put("output_type_id", "x" * 16, ID == "US_1"), "longer than 15"),
        (lambda table: table.filter(ID != "US_1"), "do not have 10 to 10 samples"),
        (put("output_type_id", "other", ID == "US_1", HORIZON == 1), "do not each cover every horizon"),
    ],
)
def test_each_broken_rule_is_named_alone(spoil, fault, tmp_path):
    (found,) = checked(spoil(valid()), tmp_path)
    assert fault in found


def test_required_task_values_are_needed_with_every_optional_one(tmp_path):
    def require(tasks):
        tasks[0]["task_ids"]["horizon"] = {"required": [0, 2], "optional": [1]}

    (found,) = checked(valid(), tmp_path, change=require)
    assert "required rows are missing (46 in all)" in found
    assert "horizon 2" in found


@pytest.mark.parametrize("name", ["out.csv", "2023-11-25-team-model.csv", "2023-11-18-team-my-model.csv"])
def test_the_name_must_give_the_round_team_and_model(name, tmp_path):
    assert checked(valid(), tmp_path, name) == [
        "the hub takes this file only under a name like 2023-11-18-TEAM-MODEL.csv"
    ]


def test_the_folder_must_be_the_models(tmp_path):
    (folder := tmp_path / "model-output" / "team-other").mkdir(parents=True)
    assert checked(valid(), folder) == ["the file belongs in the folder model-output/team-model"]


@pytest.mark.parametrize("suffix", ["parquet", "arrow"])
def test_typed_columns_must_be_of_the_hubs_kinds_but_of_any_width(suffix, tmp_path):
    table = valid().with_columns(pl.col("^.*_date$").str.to_date(), pl.col("value").cast(pl.Float32))
    write, path = pl.DataFrame.write_parquet if suffix == "parquet" else pl.DataFrame.write_ipc, f"{NAME}.{suffix}"
    write(table, tmp_path / path)
    assert epivane.validate(tmp_path / path, hubs.saved(tmp_path)) == []
    write(table.cast({"horizon": pl.String}), tmp_path / path)
    assert epivane.validate(tmp_path / path) == ["the column horizon is String, where the hub has Int32"]


def test_padded_numbers_a_closing_blank_line_and_a_tiny_miss_of_1_pass(tmp_path):
    table = put("value", 0.30000003, ID == "early")(valid())
    padded = table.with_columns(pl.col("horizon", "value").cast(pl.String).str.pad_start(12))
    (path := tmp_path / f"{NAME}.csv").write_text(padded.write_csv(null_value="NA") + "\n")
    assert epivane.validate(path, hubs.saved(tmp_path)) == []


def test_samples_may_span_all_locations_and_must_be_equally_many(tmp_path):
    def widen(tasks):
        tasks[0]["output_type"]["sample"]["output_type_id_params"]["min_samples_per_task"] = 5

    assert checked(valid().with_columns(ID.str.replace("^(US|01)_", "")), tmp_path) == []
    (found,) = checked(valid().filter(ID != "US_1"), tmp_path, change=widen)
    assert "unequal numbers of samples" in found
    assert "location US, target hosp, horizon 0, samples 9, elsewhere 10" in found


def test_a_derived_task_id_is_left_out_of_the_combinations(tmp_path):
    config = hubs.configuration()
    for task in config["rounds"][0]["model_tasks"]:
        task["task_ids"]["nation"] = {"required": ["yes", "no"], "optional": None}
    table = valid().with_columns(nation=pl.when(location="US").then(pl.lit("yes")).otherwise(pl.lit("no")))
    table.write_csv(path := tmp_path / f"{NAME}.csv")
    for derived, passes in (([], False), (["nation"], True)):
        (tmp_path / "tasks.json").write_text(json.dumps(config | {"derived_task_ids": derived}))
        assert (epivane.validate(path) == []) == passes


def test_a_hubs_folder_is_checked_file_by_file(tmp_path):
    for name in ("hub-config", "model-output/team-model"):
        (tmp_path / name).mkdir(parents=True)
    hubs.saved(tmp_path / "hub-config")
    valid().write_csv(tmp_path / f"model-output/team-model/{NAME}.csv")
    assert epivane.validate(tmp_path) == []
    valid().write_csv(tmp_path / "model-output/team-model/2023-11-18-team-other.csv")
    (tmp_path / "model-output/team-model/2023-11-25-team-model.parquet").write_text("broken")
    misplaced, broken = epivane.validate(tmp_path / "model-output")
    assert misplaced.endswith("2023-11-18-team-other.csv: the file belongs in the folder model-output/team-other")
    assert "Cannot read" in broken


@pytest.mark.parametrize("text", ["", "[1]", '{"rounds": [{}]}', '{"rounds": 3}', '{"rounds": []}'])
def test_a_file_that_is_no_configuration_is_refused(text, tmp_path):
    (tmp_path / "tasks.json").write_text(text)
    with pytest.raises(epivane.EpivaneError, match="not a hubverse task configuration"):
        epivane.validate(tmp_path, tmp_path / "tasks.json")
