import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from made import months, regions, seasonal
from rich.text import Text

CASES = months(seasonal(96))
EPIVANE = [sys.executable, "-m", "epivane"]

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


def test_a_pipe_gets_csv(command):
    CASES.write_csv("in.csv")
    status, out, err = command("forecast in.csv --model naive --horizon 2")
    assert (status, err) == (0, "")
    assert pl.read_csv(io.StringIO(out))["date"].to_list() == ["2023-01-01", "2023-02-01"]


def test_json_has_one_object_a_series(command):
    regions({"01": CASES, "=x": CASES}).write_csv("in.csv")
    _, out, _ = command("forecast in.csv --by region --model naive --horizon 2 --json")
    objects = [json.loads(line) for line in out.splitlines()]
    assert [(one["region"], len(one["forecast"])) for one in objects] == [("01", 2), ("=x", 2)]


def test_fit_json_has_the_fixed_fields(command):
    regions({"a": CASES}).write_csv("in.csv")
    record = json.loads(command("fit in.csv --by region --json --model sarima(1,0,0)(0,1,1)")[1])
    assert (record["region"], record["order"], record["seasonal_order"]) == ("a", [1, 0, 0], [0, 1, 1])
    assert list(record["coefficients"]) == ["ar1", "sma1"]
    assert record["aic"] == pytest.approx(-2 * record["loglik"] + 6)
    assert record["bic"] > record["aicc"] > record["aic"]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("fit in.csv --by region --model sarima(1,0,0)(0,1,1)", "sma1"),
        ("backtest in.csv --by region --model naive", "Diebold-Mariano"),
        ("backtest in.csv --by region --model naive --table by_series", "[red]"),
        ("models", "seasonal-naive"),
    ],
)
def test_a_terminal_gets_readable_tables(command, monkeypatch, line, expected):
    regions({"[red]": CASES}).write_csv("in.csv")
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    status, out, _ = command(line)
    assert status == 0
    assert expected in out


@pytest.mark.parametrize("key", ["region", "series", "threshold", "term", "wis", "rate_value"])
@pytest.mark.parametrize(
    "line",
    [
        "read in.csv",
        "forecast in.csv",
        "fit in.csv --model sarima(1,0,0)(0,1,1)",
        "backtest in.csv --test 3",
        "score made.csv in.csv",
        "describe in.csv",
        "alert in.csv",
        "thresholds in.csv --threshold 150",
    ],
)
def test_every_command_keeps_a_key_whatever_it_is_called(command, monkeypatch, line, key):
    regions({"01": CASES, "=x": CASES}).rename({"region": key}).write_csv("in.csv")
    command(f"forecast in.csv --by {key} --until 2021 -o made.csv")
    line += " --population 1000" + f" --by {key}" * ("made.csv" not in line)
    status, out, _ = command(f"{line} --json")
    assert (status, [json.loads(record)[key] for record in out.splitlines()]) == (0, ["01", "=x"])
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    status, out, _ = command(line)
    assert status == 0
    assert "=x" in out or line.startswith("backtest")


def test_a_narrow_terminal_loses_no_cell(command, monkeypatch):
    CASES.write_csv("in.csv")
    monkeypatch.setenv("COLUMNS", "60")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    line = "backtest in.csv --model naive --test 2 --table scores"
    command(f"{line} -o scores.csv")
    words = Text.from_ansi(command(line)[1]).plain.split()
    assert set(words) >= {*pl.read_csv("scores.csv").columns, "2022-12-01", f"{CASES['cases'][-1]:.0f}"}


@pytest.mark.parametrize("line", ["backtest in.csv --model naive --test 4", "score made.csv in.csv"])
def test_mape_says_what_it_leaves_out(command, line):
    months([5] * 24 + [0, 0, 0, 10]).write_csv("in.csv")
    command("forecast in.csv --model naive --until 2016 --horizon 4 -o made.csv")
    _, out, err = command(line)
    assert pl.read_csv(io.StringIO(out)).select("mae", "mape").row(0) == pytest.approx((5, 0.5))
    assert "leave out 3 of 4 periods" in err


def test_a_second_model_is_not_dropped_in_silence(command):
    CASES.write_csv("in.csv")
    _, out, err = command("forecast in.csv --model ets --model=naive")
    assert err == "Warning: forecast takes one --model, so only the last is used.\n"
    assert set(pl.read_csv(io.StringIO(out))["model"]) == {"naive"}
    assert command("backtest in.csv --test 2 --model ets --model naive")[2] == ""


@posix_only
@pytest.mark.parametrize("options", [[], ["--json"]])
def test_a_closed_pipe_ends_the_run_quietly(tmp_path, options):
    CASES.write_csv(tmp_path / "in.csv")
    reader, writer = os.pipe()
    os.close(reader)
    line = [*EPIVANE, "forecast", "in.csv", "--model", "naive", "--horizon", "1", *options]
    buffered = os.environ | {"PYTHONUNBUFFERED": ""}
    done = subprocess.run(line, cwd=tmp_path, stdout=writer, stderr=subprocess.PIPE, env=buffered)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def test_one_bad_series_spares_the_rest(command):
    regions({"a": CASES, "bad": months([np.nan] * 96), "c": CASES}).write_csv("in.csv")
    status, _, err = command("forecast in.csv --by region --horizon 6 -o out.csv")
    assert status == 3
    assert "bad: it has no values" in err
    assert pl.read_csv("out.csv")["region"].to_list() == ["a"] * 6 + ["c"] * 6


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("forecast short.csv --model sarima -o out.csv", "3 observations are too few: sarima needs at least"),
        ("forecast absent.csv -o out.csv", "absent.csv"),
        ("forecast short.csv -o out.txt", ".csv, .parquet or .xlsx"),
        ("forecast short.csv -o nowhere/out.csv", "does not exist"),
        ("forecast short.csv -o ./short.csv", "is the input file"),
        ("forecast short.csv --transform ln -o out.csv", "There is no transform 'ln'. Choose from: auto, none, log"),
        ("forecast short.csv --ignore 2015-2016 -o out.csv", "Write FROM..TO"),
        ("forecast short.csv --plot out.svg --figure absent -o out.csv", "There is no figure"),
        ("fit short.csv --plot out.svg --table absent", "There is no table"),
        ("backtest short.csv --test 0 -o out.csv", "--test must be between 1 and 120"),
        ("backtest short.csv --test 1 --ignore 2015-03 -o out.csv", "--ignore and --incomplete hide all"),
        ("forecast short.csv --horizon many -o out.csv", "--horizon"),
    ],
)
def test_a_refusal_says_why_and_writes_nothing(command, line, message):
    months([12, 9, 17]).write_csv("short.csv")
    status, out, err = command(line)
    assert (status, out) == (2, "")
    assert message in err
    assert [path.name for path in Path().iterdir()] == ["short.csv"]


@pytest.mark.parametrize("source", ["~/in.csv", "link.csv", "hard.csv", "folder/../in.csv"])
def test_the_input_is_never_overwritten_however_it_is_named(command, monkeypatch, tmp_path, source):
    CASES.write_csv("in.csv")
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("link.csv").symlink_to("in.csv")
    Path("hard.csv").hardlink_to("in.csv")
    Path("folder").mkdir()
    status, _, err = command(f"forecast {source} --model naive -o", tmp_path / "in.csv")
    assert (status, Path("in.csv").read_text()) == (2, CASES.write_csv())
    assert "is the input file" in err


def test_redirected_standard_input_is_not_overwritten(tmp_path):
    CASES.write_csv(path := tmp_path / "in.csv")
    with path.open() as stream:
        done = subprocess.run([*EPIVANE, "read", "-", "-o", path], stdin=stream, capture_output=True)
    assert (done.returncode, path.read_text()) == (2, CASES.write_csv())


def test_help_loads_no_heavy_library():
    code = "import sys; from epivane.cli.app import run; run(['--help'])"
    code += "; print({'numpy', 'polars', 'numba'} & {*sys.modules})"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.endswith("set()\n")


def test_another_process_gives_the_same_bytes_without_compiling(command):
    regions({key: months(seasonal(60, seed=seed)) for seed, key in enumerate("abc")}).write_csv("in.csv")
    line = "forecast in.csv --by region --model ensemble(auto,sarima,ets,count,nar)"
    _, here, _ = command(line)
    there = subprocess.run(
        [*EPIVANE, *line.split(), "--jobs", "1"], capture_output=True, env=os.environ | {"PYTHONHASHSEED": "7"}
    )
    assert (there.stdout.decode(), there.stderr) == (here, b"")


@posix_only
def test_ctrl_c_stops_a_long_run_and_keeps_the_earlier_output(tmp_path):
    values = seasonal(96)
    values[40] = np.nan  # the warning about this gap says that reading is over
    regions({str(key): months(values) for key in range(3000)}).write_csv(tmp_path / "in.csv")
    (tmp_path / "out.csv").write_text("earlier")
    line = "forecast in.csv --by region --model lstm -o out.csv"
    with subprocess.Popen([*EPIVANE, *line.split()], cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        process.stderr.readline()
        process.send_signal(signal.SIGINT)
        _, err = process.communicate(timeout=60)
    assert process.returncode == 130
    assert "Interrupted" in err
    assert "Traceback" not in err
    assert (tmp_path / "out.csv").read_text() == "earlier"


@posix_only
def test_an_interrupt_that_a_library_turns_into_its_own_error_is_still_an_interrupt():
    program = """
import signal
from epivane.cli import app, arguments

def run_command(name, **given):
    try:
        signal.raise_signal(signal.SIGTERM)
    except KeyboardInterrupt:
        raise ImportError("initialization failed") from None

arguments.run_command = run_command
app.main()
"""
    done = subprocess.run([sys.executable, "-c", program, "read", "in.csv"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "Interrupted. Any earlier output file is unchanged.\n")


@posix_only
@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.xlsx"])
def test_a_full_disk_is_reported_and_keeps_the_earlier_output(tmp_path, name):
    CASES.write_csv(tmp_path / "in.csv")
    (tmp_path / name).write_text("earlier")
    limited = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)); import epivane.__main__"
    arguments = ["forecast", "in.csv", "--model", "naive", "-o", name]
    done = subprocess.run(
        [sys.executable, "-B", "-c", limited, *arguments], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert done.stderr.startswith(f"Error: Could not write {name}")
    assert done.stderr.count("\n") == 1
    assert {path.name for path in tmp_path.iterdir()} == {"in.csv", name}
    assert (tmp_path / name).read_text() == "earlier"


def test_help_groups_the_options_and_shows_no_python_type(command):
    status, out, _ = command("backtest -h")
    assert status == 0
    assert out.index("Reading the file:") < out.index("--by COL") < out.index("Output:") < out.index("-o, --output")
    assert "<" not in out


def test_a_daily_description_shows_the_weekdays(command, monkeypatch):
    days = pl.date_range(pl.date(2024, 1, 1), pl.date(2024, 2, 25), eager=True)
    pl.DataFrame({"date": days, "cases": [50, 40, 41, 42, 43, 20, 21] * 8}).write_csv("in.csv")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "By weekday" in command("describe in.csv")[1]
