import multiprocessing
import os
import threading
import time

import numpy as np
import pytest

from oddsift.detectors import in_blocks, watch_progress


def visits(n, block):
    counts = np.zeros(n, int)

    def work(start, stop):
        counts[start:stop] += 1

    in_blocks(work, n, block)
    return counts.tolist()


@pytest.mark.parametrize("n", [0, 1, 7, 8, 1000])
def test_each_row_is_visited_once(n):
    assert visits(n, 7) == [1] * n


def test_nested_jobs_finish_and_progress_only_rises_in_the_calling_thread():
    results, reports = [], []
    with watch_progress(lambda share, stage: reports.append((threading.get_ident(), share))):
        in_blocks(lambda a, b: (time.sleep(0.002), results.append(visits(20, 3))), 30, 1)
    threads, shares = zip(*reports, strict=True)
    assert results == [[1] * 20] * 30
    assert set(threads) == {threading.get_ident()}
    assert list(shares) == sorted(shares)


def test_an_error_in_any_block_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        in_blocks(lambda start, stop: 1 / (start - 40), 100, 1)


def test_a_watcher_stops_the_job_and_no_block_outlives_it():
    begun, ended = [], []

    def stop(share, stage):
        raise InterruptedError

    with watch_progress(stop), pytest.raises(InterruptedError):
        in_blocks(lambda a, b: (begun.append(a), time.sleep(0.01), ended.append(a)), 10_000, 1)
    assert len(begun) == len(ended) < 10_000


def test_a_short_job_does_not_wait_for_a_long_one():
    begun, release = threading.Event(), threading.Event()
    long = threading.Thread(
        target=in_blocks, args=(lambda a, b: (begun.set(), release.wait(20)), 500, 1), daemon=True
    )
    long.start()
    begun.wait()
    assert visits(100, 3) == [1] * 100
    assert long.is_alive()
    release.set()
    long.join()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_jobs_run_after_a_fork():
    visits(100, 3)
    child = multiprocessing.get_context("fork").Process(target=visits, args=(100, 3), daemon=True)
    child.start()
    child.join(20)
    assert child.exitcode == 0
