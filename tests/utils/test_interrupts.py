"""Ctrl-C reaches the caller while a solver is at work, and breaks nothing."""

import signal
import subprocess
import sys
import threading
from concurrent.futures import Future

import cvxpy as cp
import numpy as np
import pytest

import uoslib as uos
from uoslib.solver import hull as polytope
from uoslib.solver.batches import Workers

HEXAGON = [[1, 0], [0.5, 0.75**0.5], [-0.5, 0.75**0.5]]
JOBS = {
    "inradius": (polytope, "ConvexHull", lambda: uos.inradius(HEXAGON), 0.75**0.5),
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


def test_no_wait_is_without_a_timeout(monkeypatch):
    """Windows cannot interrupt such a wait."""
    result = Future.result

    def on_windows(future, timeout=None):
        assert future.done() or timeout is not None
        return result(future, timeout)

    def slow(*arguments, **options):
        threading.Event().wait(0.05)
        return hull(*arguments) if options else 1

    hull = polytope.ConvexHull
    monkeypatch.setattr(Future, "result", on_windows)
    monkeypatch.setattr(polytope, "ConvexHull", slow)

    assert np.isclose(uos.inradius(HEXAGON), 0.75**0.5)
    assert Workers().share(slow, 2, 1, brief=False) == [1, 1]


def run(program):
    return subprocess.check_output([sys.executable, "-c", program], text=True)


def test_python_lets_an_interrupted_job_end_before_it_exits():
    """A thread that is cut off inside HiGHS aborts the process."""
    program = """
import _thread, signal, time
from uoslib._utils.interrupts import interruptible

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


EARLY = """
import _thread, signal, sys
import uoslib as uos

def press_once(event, arguments, pressed=[]):
    if event == "import" and arguments[0] == {module!r} and not pressed:
        pressed.append(_thread.interrupt_main())

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(press_once)
try:
    uos.l1_code([[1]], [[1]])
except KeyboardInterrupt:
    print("interrupted", uos.l1_code([[2]], [[1]]).sum())
"""


# The last is imported only when the compiled kernel is loaded.
@pytest.mark.parametrize("module", ["numba.core.typing", "numba.np.arraymath"])
def test_ctrl_c_during_the_first_imports_breaks_nothing(module):
    assert run(EARLY.format(module=module)) == "interrupted 2.0\n"
