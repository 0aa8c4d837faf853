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
            rows += [(*task, "quantile", f"{level:.3f}", 100 * level) for level in LEVELS]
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
        (put("output_type_id", "0.11", ID == "0.100"), "no modelling task takes"),
        (put("output_type", "mean", KIND == "pmf"), "no modelling task takes"),
        (put("target_end_date", "2023-12-02", HORIZON == 1), "not reference_date plus horizon weeks"),
        (lambda table: pl.concat([table, table.filter(ID == "0.500")]), "rows are repeated"),
        (lambda table: table.filter(ID != "0.975"), "required rows are missing (4 in all)"),
        (lambda table: table.filter(KIND != "quantile"), "required rows are missing (92 in all)"),
        (put("value", 1, ID == "0.500"), "quantile values decrease"),
        (put("value", -1, ID == "0.010"), "values lie outside 0 to inf"),
        (put("value", None, ID == "0.500"), "values are not numbers"),
        (put("value", float("inf"), ID == "0.990"), "values are not numbers"),
        (put("value", 0.5, ID == "US_1"), "not whole numbers"),
        (put("value", 0.31, ID == "early"), "do not sum to 1"),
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


def test_parquet_columns_must_have_the_hubs_types(tmp_path):
    table = valid().with_columns(ID.str.strip_chars_end("0").alias("output_type_id"), pl.col("^.*_date$").str.to_date())
    table.write_parquet(path := tmp_path / f"{NAME}.parquet")
    assert epivane.validate(path, hubs.saved(tmp_path)) == ["the column horizon is Int64, where the hub has Int32"]


@pytest.mark.parametrize("text", ["", "[1]", '{"rounds": [{}]}', '{"rounds": 3}', '{"rounds": []}'])
def test_a_file_that_is_no_configuration_is_refused(text, tmp_path):
    (tmp_path / "tasks.json").write_text(text)
    with pytest.raises(epivane.EpivaneError, match="not a hubverse task configuration"):
        epivane.validate(tmp_path / "any.csv", tmp_path / "tasks.json")
