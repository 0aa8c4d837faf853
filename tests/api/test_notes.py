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
in_fork()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "[60] 60\n"
    assert done.stderr.endswith('Use multiprocessing.get_context("spawn").\n')
