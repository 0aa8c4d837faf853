"""Notes are data, and calls from several threads or processes do not disturb one another."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from made import months, regions, seasonal
from polars.testing import assert_frame_equal
from threadpoolctl import threadpool_info, threadpool_limits

import epivane
from epivane.core.process import one_blas_thread


def cases(short):
    return regions({"long": months(seasonal(60)), short: months([4, 5] * 30).tail(2)})


def test_a_failure_is_data_with_its_series_and_cause():
    heard = []
    result = epivane.result_of(epivane.forecast, cases("b"), "ets", by="region", on_note=heard.append)
    (note,) = result.notes
    assert (heard, note.kind) == ([note], "failure")
    assert note.failures == {("b",): "2 observations are too few: ets needs at least 8. Try model='auto'."}
    assert note.command_line.endswith("Try --model auto.")


def test_a_warning_names_the_callers_line():
    with pytest.warns(epivane.SeriesFailedWarning) as caught:
        epivane.forecast(cases("b"), "ets", by="region")
    assert caught[0].filename == __file__


def test_each_thread_gets_its_own_notes_and_the_same_forecast():
    def work(name):
        result = epivane.result_of(epivane.forecast, cases(name), "ets", by="region", on_note=lambda note: None)
        return result.table, [key for note in result.notes for key in note.failures]

    with ThreadPoolExecutor(4) as pool:
        tables, failed = zip(*pool.map(work, "abcdefgh"), strict=True)
    assert list(failed) == [[(name,)] for name in "abcdefgh"]
    for table in tables:
        assert_frame_equal(table, work("z")[0], check_exact=True)


def test_blas_stays_on_one_thread_until_the_last_of_overlapping_calls_ends():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    np.ones((2, 2)) @ np.ones(2)
    first, second = one_blas_thread(), one_blas_thread()
    with threadpool_limits(2):
        before = threads()
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
        assert threads() == {1}
        second.__exit__(None, None, None)
        assert threads() == before


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fork_works_before_the_first_call_and_is_refused_after_it():
    script = """
import multiprocessing, epivane
def rows(_=None):
    return epivane.forecast("example:rotaBB", "naive", by="age").height
def in_fork():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.map_async(rows, [0]).get(60)
print(in_fork(), rows())
fit = epivane.fit("example:rotaBB", "naive", by="age")
def ahead(_):
    return fit.forecast(2)
with multiprocessing.get_context("fork").Pool(1) as pool:
    pool.map_async(ahead, [0], error_callback=lambda error: print(type(error).__name__)).wait(60)
in_fork()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "[60] 60\nEpivaneError\n"
    assert done.stderr.endswith('Use multiprocessing.get_context("spawn").\n')


class FailsOnLargeValues(epivane.Forecaster):
    def forecast(self, history, horizon):
        if history.values.max() > 10_000:
            raise KeyError("large")
        return [history.values[-1]] * horizon


SMALL_AND_LARGE = regions({"small": months(seasonal(60)), "large": months(1000 * seasonal(60, seed=1))})


def test_a_series_fails_in_fit_if_the_model_raises_on_it():
    fit = epivane.fit(SMALL_AND_LARGE, FailsOnLargeValues(), by="region", on_note=lambda note: None)
    assert [note.failures for note in fit.notes] == [{("large",): "FailsOnLargeValues raised KeyError: 'large'"}]
    assert fit.summary["region"].to_list() == ["small"]


def test_a_report_says_once_what_went_wrong_in_its_backtest(tmp_path):
    models, notes = [epivane.ensemble("naive", FailsOnLargeValues()), FailsOnLargeValues()], []
    epivane.report(SMALL_AND_LARGE, models, by="region", origins=2, output=tmp_path / "r.html", on_note=notes.append)
    member, rival = (str(note) for note in notes if note.kind == "warning")
    assert member.startswith("A member of the ensemble failed on 1 series")
    assert rival.endswith("some origins for:\n  large: FailsOnLargeValues raised KeyError: 'large'")
