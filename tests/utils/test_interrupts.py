"""Ctrl-C reaches the caller while a solver is at work, and breaks nothing."""

import signal
import subprocess
import sys
import threading

import cvxpy as cp
import numpy as np
import pytest

import uoslib as uos
from uoslib.solver import hull

HEXAGON = [[1, 0], [0.5, 0.75**0.5], [-0.5, 0.75**0.5]]
JOBS = {
    "inradius": (hull, "ConvexHull", lambda: uos.inradius(HEXAGON), 0.75**0.5),
    "hyperplane": (
        cp.Problem,
        "solve",
        lambda: uos.separating_hyperplane([[0], [4]], [0, 1])[0][0],
        0.5,
    ),
}


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
@pytest.mark.parametrize("name", JOBS)
def test_the_caller_is_back_before_the_compiled_call_ends(name, monkeypatch):
    owner, attribute, job, answer = JOBS[name]
    back, ended = threading.Event(), threading.Event()

    def deaf(*arguments, **options):
        """Like compiled code, it sees no signal until it returns."""
        before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        back.wait(30)
        ended.set()
        signal.pthread_sigmask(signal.SIG_SETMASK, before)

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(owner, attribute, deaf)
        job()
    signal.signal(signal.SIGINT, handler)

    assert not ended.is_set()
    back.set()
    assert np.isclose(job(), answer)


def run(program):
    return subprocess.check_output([sys.executable, "-c", program], text=True)


def test_python_lets_an_interrupted_job_end_before_it_exits():
    """A thread that is cut off inside HiGHS aborts the process."""
    program = """
import _thread, signal, time
from uoslib._utils.running import interruptible

signal.signal(signal.SIGINT, signal.default_int_handler)
def job():
    _thread.interrupt_main()
    time.sleep(0.5)
    print("ended")
try:
    interruptible(job)
except KeyboardInterrupt:
    print("back")
"""
    assert run(program).split() == ["back", "ended"]


def test_a_thread_that_outlives_the_main_one_can_still_code():
    program = """
import threading, numpy as np
from uoslib import inradius, lasso_code

def late():
    threading.main_thread().join()
    rows = np.random.default_rng(0).normal(size=(300, 70))
    print(lasso_code(rows, rows, alpha=1, n_jobs=2).nnz, inradius(rows[:9, :2]) > 0)
threading.Thread(target=late).start()
"""
    assert run(program) == "300 True\n"
