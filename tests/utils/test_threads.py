"""How many threads a job gets, and what it leaves behind."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from sklearn.model_selection import cross_val_score
from threadpoolctl import ThreadpoolController, threadpool_info, threadpool_limits

import uoslib as uos
from uoslib.solver.batches import Workers
from uoslib._utils import progress, threads
from uoslib._utils.threads import count_threads, one_blas_thread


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
        with one_blas_thread():
            first_in.set()
            second_in.wait(30)
            during = blas_threads()
        first_out.set()
        return during

    def second():
        first_in.wait(30)
        with one_blas_thread():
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


class LocalBlas(threading.local):
    """Like MKL, it has a limit for each thread."""

    filepath = prefix = internal_api = "local"
    user_api, num_threads = "blas", 4

    def set_num_threads(self, count):
        self.num_threads = count

    def info(self, **_):
        return {
            "user_api": "blas",
            "filepath": "local",
            "num_threads": self.num_threads,
        }


def test_limits_that_are_local_to_a_thread_reach_the_workers(monkeypatch):
    blas = LocalBlas()
    controller = ThreadpoolController._from_controllers([blas])
    monkeypatch.setattr(threads, "_blas", lambda: controller)

    with one_blas_thread():
        seen = Workers(2).share(lambda *_: blas.num_threads, 4, 1, brief=False)

    assert seen == [1] * 4 and blas.num_threads == 4


FORK = """
import os, signal, threading
import numpy as np
import uoslib as uos

union = uos.random_union([2, 2], ambient_dim=6, rng=0)
X, y = union.sample(300, rng=0)
{before}
if not (child := os.fork()):
    signal.alarm(30)  # Only a guard against hanging.
    {after}
    os._exit(0)
os._exit(bool(os.waitpid(child, 0)[1]))
"""
CLUSTER = "uos.cluster_subspaces(X, n_subspaces=2, dim=2)"
K_MEANS = 'uos.SparseCodeClassifier(dictionary="kmeans", alpha=0.1).fit(X, y)'
INSIDE_KAPPA = """
class Stuck(uos.UnionOfSubspaces):
    def __len__(self):
        inside.set()
        threading.Event().wait()
inside, stuck = threading.Event(), Stuck.__new__(Stuck)
threading.Thread(target=lambda: stuck.kappa).start()
inside.wait()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs a safe fork")
@pytest.mark.parametrize(
    ("before", "after"),
    [(f"{CLUSTER}; {K_MEANS}",) * 2, (INSIDE_KAPPA, "union.kappa")],
    ids=["k-means", "cached"],
)
def test_a_forked_child_does_not_hang(before, after):
    command = [sys.executable, "-c", FORK.format(before=before, after=after)]
    subprocess.run(command, env=os.environ | {"OMP_NUM_THREADS": "2"}, check=True)


def test_a_bar_that_fails_to_draw_leaves_no_lock_held(monkeypatch):
    def fail(*_):
        raise KeyboardInterrupt

    bar = progress._Bar(disable=False, delay=2, leave=False)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(bar, "display", fail)
        bar.refresh()

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(threads.LOCK.acquire, timeout=5).result()
        pool.submit(threads.LOCK.release).result()


def test_a_long_job_leaves_no_thread_behind():
    rows = np.random.default_rng(0).normal(size=(300, 70))

    uos.lasso_code(rows, rows, alpha=0.5, n_jobs=2)

    assert not [t for t in threading.enumerate() if "tqdm" in type(t).__module__]


def test_none_follows_joblibs_configuration():
    assert count_threads(None) == 1
    with joblib.parallel_config(n_jobs=3):
        assert (count_threads(None), count_threads(2)) == (3, 2)
    with joblib.parallel_config(backend="threading", n_jobs=-1):
        assert count_threads(None) == joblib.cpu_count()


def on_eight_cores(n_jobs):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(joblib, "cpu_count", lambda: 8)
        return count_threads(n_jobs)


def test_a_worker_takes_its_share_of_the_cores():
    with joblib.parallel_config(backend="loky", inner_max_num_threads=4):
        jobs = map(joblib.delayed(on_eight_cores), (-1, -2, None, 6))
        assert joblib.Parallel(n_jobs=2)(jobs) == [4, 3, 1, 6]
    assert on_eight_cores(-1) == 8


def test_a_worker_that_is_a_thread_takes_one_core(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(joblib, "cpu_count", lambda: 8)
    jobs = [joblib.delayed(count_threads)(-1)] * 2

    assert joblib.Parallel(n_jobs=2, backend="threading")(jobs) == [1, 1]
    assert joblib.Parallel(n_jobs=1)(jobs) == [8, 8]
