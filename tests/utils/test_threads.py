"""How many threads a job gets, and what it leaves behind."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import joblib
import pytest
from sklearn.model_selection import cross_val_score
from threadpoolctl import threadpool_info, threadpool_limits

import uoslib as uos
from uoslib._utils.checks import as_threads
from uoslib._utils.running import one_thread


def blas_threads():
    return [
        lib["num_threads"] for lib in threadpool_info() if lib["user_api"] == "blas"
    ]


@pytest.fixture
def usual():
    """Give BLAS two threads, and leave any thread of ours free to change that."""
    uos.SparseCodeClassifier()  # This loads every library that the tests use.
    before = threadpool_limits(2, "blas")
    with threadpool_limits(None):  # Leaving a limit gives up the claim on it.
        pass
    assert 2 in blas_threads()  # Some libraries are built with only one.
    yield blas_threads()
    with before:
        pass


def test_limits_from_two_threads_are_undone(usual):
    first_in, second_in, first_out = (threading.Event() for _ in range(3))

    def first():
        with one_thread():
            first_in.set()
            second_in.wait(30)
            during = blas_threads()
        first_out.set()
        return during

    def second():
        first_in.wait(30)
        with one_thread():
            second_in.set()
            first_out.wait(30)

    with ThreadPoolExecutor(2) as pool:
        during, done = pool.submit(first), pool.submit(second)
        done.result()

        assert set(during.result()) == {1}
        assert blas_threads() == usual


@pytest.mark.parametrize("dictionary", ["samples", "kmeans"])
def test_threaded_cross_validation_leaves_blas_as_it_was(dictionary, usual):
    X, y = uos.random_union([3] * 3, ambient_dim=20, rng=0).sample(60, rng=0)
    model = uos.SparseCodeClassifier(dictionary=dictionary, random_state=0)

    with joblib.parallel_config(backend="threading"):
        cross_val_score(model, X, y, cv=6, n_jobs=2)

    assert blas_threads() == usual


FORK = """
import os, signal, threading
import numpy as np
import uoslib as uos

union = uos.random_union([2, 2], ambient_dim=6, rng=0)
X, y = union.sample(300, rng=0)
{job}
if not (child := os.fork()):
    signal.alarm(30)  # Only a guard against hanging.
    {job}
    os._exit(0)
os._exit(bool(os.waitpid(child, 0)[1]))
"""
CLUSTER = "uos.cluster_subspaces(X, n_subspaces=2, dim=2)"
K_MEANS = 'uos.SparseCodeClassifier(dictionary="kmeans", alpha=0.1).fit(X, y)'


@pytest.mark.skipif(sys.platform != "linux", reason="needs a safe fork")
def test_a_forked_child_still_fits():
    command = [sys.executable, "-c", FORK.format(job=f"{CLUSTER}; {K_MEANS}")]
    subprocess.run(command, env=os.environ | {"OMP_NUM_THREADS": "2"}, check=True)


def test_none_follows_joblibs_configuration():
    assert as_threads(None) == 1
    with joblib.parallel_config(n_jobs=3):
        assert (as_threads(None), as_threads(2)) == (3, 2)
    with joblib.parallel_config(backend="threading", n_jobs=-1):
        assert as_threads(None) == joblib.cpu_count()
