import threading
import time

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from pyuima.numerics.threads import cancelled, one_ahead, one_blas_thread, thread_map


def test_results_keep_their_order_and_the_callers_context():
    with np.errstate(divide="ignore"):
        assert thread_map(lambda k: 1 / np.float64(k), range(3), 2) == [np.inf, 1, 0.5]
    assert list(one_ahead(iter(range(4)))) == [0, 1, 2, 3]


def test_nested_work_stays_on_its_thread():
    def inner(_):
        return set(thread_map(lambda _: threading.get_ident(), range(4), 2)) == {threading.get_ident()}

    assert all(thread_map(inner, range(3), 2))


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_a_failure_stops_running_work_and_leaves_no_thread(error):
    before, told = threading.active_count(), []

    def work(k):
        if k:
            raise error
        for _ in range(5000):
            if cancelled():
                return told.append(k)
            time.sleep(0.001)
        return None

    with pytest.raises(error):
        thread_map(work, range(2), 2)
    assert (told, threading.active_count(), cancelled()) == ([0], before, False)


def test_the_blas_limit_lasts_until_its_last_user_leaves():
    def most():
        return max(library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas")

    first, second = one_blas_thread(), one_blas_thread()
    with threadpool_limits(2):
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert most() == 1
        second.__exit__(None, None, None)
        assert most() == 2
