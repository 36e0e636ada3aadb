import os
import subprocess
import sys

import pytest

SCRIPT = """
import threading, scipy.linalg, threadpoolctl, tipbench
from tipbench.core.threads import one_thread

def threads():
    return {pool["num_threads"] for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas"}

class Spy:
    def rank(self, scenario, games, rng):
        print(threads())
        raise KeyError

threadpoolctl.threadpool_limits(3)
try:
    tipbench.rank_tips(tipbench.simulate("practice", "routine", players=2), Spy())
except KeyError:
    print(threads())

inside, may_leave = threading.Event(), threading.Event()
other = threading.Thread(target=one_thread(lambda: (inside.set(), may_leave.wait())))
with one_thread:
    other.start()
    inside.wait()
    print(threads())
may_leave.set()
other.join()
print(threads())
"""


@pytest.mark.slow
def test_blas_has_one_thread_during_a_call_and_afterwards_what_the_user_chose():
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment, text=True)
    assert printed.split() == ["{1}", "{3}", "{1}", "{3}"]
