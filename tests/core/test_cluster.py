import os
import threading
from contextlib import contextmanager

import pytest
from distributed import Client, LocalCluster
from made import months, regions, seasonal
from polars.testing import assert_frame_equal

import epivane
from epivane.cli.app import run

pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning")

CASES = regions({f"r{index:02}": months(seasonal(60, seed=index)) for index in range(40)})


@pytest.fixture(scope="module")
def client():
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**settings, silence_logs=100) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.mark.parametrize("model", ["auto", "sarima", "sarima-nar"])
def test_a_cluster_writes_the_same_bytes(client, model, tmp_path):
    CASES.head(60 * 6).write_csv(tmp_path / "in.csv")
    command = ["forecast", str(tmp_path / "in.csv"), "--by", "region", "--model", model, "-o"]
    with_tasks = len(client.cluster.scheduler.transition_log)
    assert run([*command, str(tmp_path / "here.csv")]) == 0
    assert run([*command, str(tmp_path / "there.csv"), "--scheduler", client.scheduler.address]) == 0
    assert len(client.cluster.scheduler.transition_log) > with_tasks
    assert (tmp_path / "there.csv").read_bytes() == (tmp_path / "here.csv").read_bytes()


def test_a_backtest_is_the_same_on_a_cluster(client):
    settings = {"model": "naive", "by": "region", "origins": 2}
    assert_frame_equal(
        epivane.backtest(CASES, scheduler=client, **settings).scores,
        epivane.backtest(CASES, **settings).scores,
        check_exact=True,
    )


def test_a_users_model_runs_on_a_cluster_while_its_client_is_open(client):
    class Last(epivane.Forecaster):
        def forecast(self, history, horizon):
            return [history.values[-1]] * horizon

    with Client(client.scheduler.address, set_as_default=False) as own:
        fit = epivane.fit(CASES.head(120), Last(), by="region", scheduler=own)
        assert_frame_equal(fit.forecast(), epivane.forecast(CASES.head(120), Last(), by="region"), check_exact=True)
    with pytest.raises(epivane.EpivaneError, match="client that has been closed"):
        fit.forecast()


def test_a_worker_killed_midway_changes_nothing(client):
    victim = next(iter(client.run(os.getpid).values()))
    killed = threading.Event()

    @contextmanager
    def kill_on_first_result(description, total):
        def advance(done):
            if not killed.is_set():
                killed.set()
                os.kill(victim, 9)

        yield advance

    there = epivane.forecast(CASES, "sarima", by="region", scheduler=client, progress=kill_on_first_result)
    assert victim not in client.run(os.getpid, on_error="ignore").values()
    assert_frame_equal(there, epivane.forecast(CASES, "sarima", by="region"), check_exact=True)


def test_losing_the_scheduler_is_said_in_one_line():
    settings = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**settings, silence_logs=100) as cluster:

        @contextmanager
        def close_on_first_result(description, total):
            yield lambda done: cluster.close()

        with pytest.raises(OSError, match=r"^The connection to the Dask scheduler was lost[^\n]*$"):
            epivane.forecast(
                CASES, "naive", by="region", scheduler=cluster.scheduler_address, progress=close_on_first_result
            )
