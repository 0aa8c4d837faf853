"""The CPU time of every model on made-up series, and of statsforecast where it does the same job.

python benchmarks/models.py [models] [peers] --peer-python PYTHON_WITH_STATSFORECAST
"""

import argparse
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

from measuring import cpu_seconds, duration, made_up_cases, print_table

import epivane

LENGTHS = {"monthly": 144, "weekly": 416}
HORIZONS = {"monthly": 12, "weekly": 8}
FORMS = {"residual", "stack", "ensemble"}  # these cost what their members cost
PEER_MODELS = ["naive", "seasonal-naive", "sarima", "ets"]


def write_cases(folder, series, frequency, times_longer=1):
    path = folder / f"{frequency}-{series}-{times_longer}.csv"
    if not path.exists():
        made_up_cases(series, LENGTHS[frequency] * times_longer, frequency == "weekly").write_csv(path)
    return path


def earlier_forecast(path, frequency):
    output = path.with_name(f"forecast-{path.name}")
    until = epivane.read(path, by="region")["date"].unique().sort()[-HORIZONS[frequency] - 1]
    epivane.forecast(path, by="region", until=until).write_csv(output)
    return output


def model_rows(folder):
    for model in (name for name in epivane.models()["model"] if name not in FORMS):
        forecast = partial(epivane.forecast, model=model, by="region")
        forecast(write_cases(folder, 1, "monthly"))  # compiles, if need be
        paths = [write_cases(folder, 50, frequency) for frequency in LENGTHS]
        paths += [write_cases(folder, 1, "monthly", times_longer) for times_longer in (1, 10)]
        yield f"`{model}`", *(duration(cpu_seconds(partial(forecast, path))) for path in paths)


def peer_rows(folder, python):
    script = Path(__file__).with_name("models_peers.py")
    jobs = [
        *(("forecast", model, 50) for model in PEER_MODELS),
        ("backtest", "seasonal-naive", 1000),
        ("score", "", 1000),
    ]
    for name, model, most in jobs:
        cells = []
        for frequency in LENGTHS:
            for series in (1, most):
                path = write_cases(folder, series, frequency)
                files = [earlier_forecast(path, frequency), path] if name == "score" else [path]
                options = {"model": model} if model else {}
                ours = cpu_seconds(partial(getattr(epivane, name), *files, by="region", jobs=1, **options))
                theirs = float(subprocess.check_output([python, script, name, model, frequency, *files]))
                cells.append(f"{duration(theirs)} ({theirs / ours:,.{int(theirs < 10 * ours)}f}x)")
        yield f"{f'`{name}` {model}'.strip()}, 1 and {most:,} series", *cells


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["models", "peers"])
    parser.add_argument("--peer-python", default=sys.executable)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", epivane.EpivaneWarning)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if "models" in arguments.parts:
            header = ["Model", "50 monthly", "50 weekly", "1 monthly", "1 of 1,440 months"]
            print_table(header, model_rows(folder))
        if "peers" in arguments.parts:
            header = ["Job", "1 monthly", "Many monthly", "1 weekly", "Many weekly"]
            print_table(header, peer_rows(folder, arguments.peer_python))


if __name__ == "__main__":
    main()
