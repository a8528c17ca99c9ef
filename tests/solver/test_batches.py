"""Threads and interruptions."""

import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import Future
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from oracles import assert_rebuilds

from uoslib import l1_code, lasso_code
from uoslib.solver import batches, gram_kernel


@pytest.mark.parametrize("coder", [l1_code, partial(lasso_code, alpha=0.5)])
def test_codes_are_bit_identical_for_any_number_of_threads(coder):
    rng = np.random.default_rng(0)
    X, atoms = rng.integers(-2, 3, (1500, 20)), rng.integers(-1, 2, (600, 20))

    serial, *others = (coder(X, atoms, n_jobs=n) for n in (None, 2, 5, -1, -100))

    for codes in others:
        for part in ("data", "indices", "indptr"):
            assert_array_equal(getattr(codes, part), getattr(serial, part))


def test_chunks_come_back_in_order(monkeypatch):
    monkeypatch.setattr(batches, "CHUNK_EFFORT", 1)
    rng = np.random.default_rng(0)
    X, atoms = rng.normal(size=(1001, 4)), rng.normal(size=(9, 4))

    assert_rebuilds(l1_code(X, atoms, n_jobs=3), X, atoms)


@pytest.mark.parametrize("n_jobs", [0, 1.5, "all"])
def test_a_bad_n_jobs_is_refused(n_jobs):
    with pytest.raises(ValueError, match="n_jobs"):
        l1_code([[1]], [[1]], n_jobs=n_jobs)


# The whole batch would take many minutes.
LONG_BATCH = """
import signal
import numpy as np
from uoslib import l1_code, lasso_code
from uoslib.solver import gram_kernel, kernel

signal.signal(signal.SIGINT, signal.default_int_handler)
rng = np.random.default_rng(0)
X, atoms = rng.normal(size=(20_000, 300)), rng.normal(size=({n_atoms}, 300))
l1_code([[1]], [[1]])
lasso_code(X[:2], atoms[:2], alpha=1)
run = {module}._run

def announce(*arguments):
    {module}._run = run
    print("running", flush=True)
    run(*arguments)

{module}._run = announce
try:
    {call}
except KeyboardInterrupt:
    print("interrupted", l1_code([[2]], [[1]]).sum())
"""


@pytest.mark.parametrize(
    ("module", "n_atoms", "call"),
    [
        ("kernel", 6000, "l1_code(X, atoms)"),
        ("gram_kernel", 2000, "lasso_code(X, atoms, alpha=0.1)"),
        ("gram_kernel", 7000, "lasso_code(X, atoms, alpha=0.1)"),
    ],
)
@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_stops_a_long_batch_and_leaves_the_coder_usable(module, n_atoms, call):
    program = LONG_BATCH.format(module=module, n_atoms=n_atoms, call=call)
    command = [sys.executable, "-c", program]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout.readline() == "running\n"
            child.send_signal(signal.SIGINT)
            output, _ = child.communicate(timeout=60)  # Only a guard against hanging.
        finally:
            child.kill()
    assert output.endswith("interrupted 2.0\n")


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
def test_ctrl_c_reaches_the_kernel_of_a_single_point(monkeypatch):
    solve, stopped = gram_kernel.solve, Future()

    def interrupt(posed, hint, rank, stop):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        for _ in range(3000):  # Only a guard against hanging.
            if not stop[0]:
                time.sleep(0.01)
        stopped.set_result(stop[0])
        return solve(posed, hint, rank, stop)

    monkeypatch.setattr(gram_kernel, "solve", interrupt)
    rows = np.random.default_rng(0).normal(size=(6501, 80))
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        lasso_code(rows[:1], rows[1:], alpha=0.1)
    signal.signal(signal.SIGINT, handler)

    assert stopped.result(timeout=60)
