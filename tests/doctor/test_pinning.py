import os
from concurrent.futures import ThreadPoolExecutor

from interp_e2e_driving.utils.pinning import one_core


def test_a_thread_that_already_runs_is_pinned_and_freed_too():
    with ThreadPoolExecutor(1) as thread:
        before = thread.submit(os.sched_getaffinity, 0).result()
        with one_core():
            assert thread.submit(os.sched_getaffinity, 0).result() == {max(before)}
        assert thread.submit(os.sched_getaffinity, 0).result() == before
