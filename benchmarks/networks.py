"""CPU time of the networks against PyTorch, R's nnetar and statsforecast's AutoARIMA, on one core.

The peers run in other processes, on the same made-up monthly series, and time only their own work after a warm-up.
"""

import argparse
import os
import subprocess
import time
from pathlib import Path

import numpy as np
from measuring import duration, made_up_cases, print_table

from epivane.core.calendar import Calendar
from epivane.core.frequency import MONTHLY
from epivane.core.panel import Series
from epivane.core.run import one_blas_thread
from epivane.registry.build import build

PEERS = Path(__file__).with_name("networks_peers")
MONTHS, HFMD_MONTHS, HORIZON, EPOCHS = 168, 109, 12, 300
HFMD_LSTM = f"lstm(lags=11,hidden=5,division=time,batch=1,epochs={EPOCHS},transform=none)"
NNETAR = "nar(lags=12,hidden=7,restarts=20,paths=1000)"  # nnetar's own size for 12 lags
NETS = ["nar", "narx", "bpnn", "rbfnn", "elman", "lstm"]
HYBRIDS = ["sarima-nar", "sarima-narx", "sarima-elman", "sarima-bpnn"]


def ours(spec, panel, intervals=True):
    """Mean CPU seconds a series."""
    model = build(spec)

    def run(values):
        fitted = model.fit_series(Series((), 408, values, Calendar(MONTHLY)), HORIZON, np.random.default_rng(0))
        return fitted.forecast(HORIZON) if intervals else fitted

    run(panel[0])
    started = time.process_time()
    for values in panel:
        run(values)
    return (time.process_time() - started) / len(panel)


def theirs(command, panel):
    """A peer reads one series a line, and prints its mean CPU seconds a series."""
    lines = "".join(" ".join(map(str, values)) + "\n" for values in panel)
    one_thread = {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    return float(subprocess.check_output(list(map(str, command)), input=lines, text=True, env=one_thread))


def rows(python, panel):
    script, short = PEERS.with_suffix(".py"), panel[:1, :HFMD_MONTHS]
    yield "The HFMD study's LSTM", ours(HFMD_LSTM, short), "PyTorch", theirs([python, script, "lstm"], short)
    nnetar = ["Rscript", PEERS.with_suffix(".R")]
    yield "`nar`, 12-7-1, 20 restarts: fit", ours(NNETAR, panel, intervals=False), "nnetar", theirs([*nnetar, 0], panel)
    yield "The same, with 1000-path intervals", ours(NNETAR, panel[:2]), "nnetar", theirs([*nnetar, 1000], panel[:2])
    arima = theirs([python, script, "arima"], panel)
    for spec in NETS + HYBRIDS:
        yield f"`{spec}` at its defaults", ours(spec, panel), "AutoARIMA", arima


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-python", required=True, help="a Python with torch and statsforecast")
    parser.add_argument("--series", type=int, default=10)
    arguments = parser.parse_args()
    panel = made_up_cases(arguments.series, MONTHS)["cases"].to_numpy().reshape(-1, MONTHS).astype(float)
    with one_blas_thread():
        print_table(
            ["Job, for one monthly series", "epivane", "Peer", "Peer's time", "Ratio"],
            (
                (job, duration(mine), peer, duration(other), f"{other / mine:.1f}x")
                for job, mine, peer, other in rows(arguments.peer_python, panel)
            ),
        )


if __name__ == "__main__":
    main()
