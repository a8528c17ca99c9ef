"""Time the default classifier: on images, and on wide and large data."""

import subprocess
import sys
from collections.abc import Callable

import numpy as np
import pandas as pd

import uoslib as uos
from benchmarks.solvers import seconds
from benchmarks.stand_ins import handwriting, noisy_subspaces

ADDRESS_SPACE = 3_000_000_000
JOB = """
import os, resource, time
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
resource.setrlimit(resource.RLIMIT_AS, ({limit}, {limit}))
{setup}
start = time.perf_counter()
{statement}
elapsed = time.perf_counter() - start
print(elapsed, open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def default_classifier(shrink: int) -> pd.DataFrame:
    """Fit and score on handwriting, with one thread."""
    X, y = handwriting(5000 // shrink)
    (train, test), (labels, truth) = np.split(X, 2), np.split(y, 2)
    model = uos.SparseCodeClassifier(n_jobs=1)

    def run(labels: np.ndarray) -> float:
        return model.fit(train, labels).score(test, truth)

    shuffled = np.random.default_rng(0).permutation(labels)
    hopeless, usual = seconds((run, shuffled), (run, labels), repeats=3)
    rows = {
        "fit and score": f"{usual:.1f} s",
        "the same, with shuffled labels": f"{hopeless:.1f} s",
        "predict one row": f"{seconds((model.predict, test[:1]))[0] * 1e3:.1f} ms",
        "accuracy": f"{model.score(test, truth):.2%}",
        "α": f"{model.alpha_:g}",
    }
    return pd.DataFrame({"uoslib": rows})


def more_rows(shrink: int) -> pd.DataFrame:
    """From 2,000 rows to 20,000: of training, or for predict, of new ones."""
    n, table = 2000 // shrink, {}
    for name, source in [
        ("noisy subspaces", noisy_subspaces),
        ("handwriting", handwriting),
    ]:
        X, y = source(10 * n)
        model = uos.SparseCodeClassifier(n_jobs=1).fit(X[-n:], y[-n:])
        jobs = {
            "fit": uos.SparseCodeClassifier(n_jobs=1).fit,
            "predict": model.score,
            "diagnose": uos.diagnose,
        }
        table[name] = [f"{growth(job, X, y):.1f}×" for job in jobs.values()]
    return pd.DataFrame(table, index=list(jobs)).T


def growth(job: Callable[..., object], X: np.ndarray, y: np.ndarray) -> float:
    """The time on all the rows, over the time on a tenth of them."""

    def run(rows: np.ndarray) -> object:
        return job(rows, y[: len(rows)])

    few, many = seconds((run, X[: len(X) // 10]), (run, X), repeats=2)
    return many / few


def in_new_process(setup: str, statement: str) -> list[str]:
    """The time of a statement, and the peak memory of its whole process (Linux)."""
    program = JOB.format(limit=ADDRESS_SPACE, setup=setup, statement=statement)
    elapsed, peak = subprocess.check_output([sys.executable, "-c", program]).split()
    return [f"{float(elapsed):.3g} s", f"{int(peak) // 1024:,} MB"]


def footprints(shrink: int) -> pd.DataFrame:
    """Whole jobs, each in a new process with two cores and limited address space."""
    jobs = {
        "`import uoslib`": ("", "import uoslib"),
        "first call, kernel cached": ("import uoslib", "uoslib.l1_code([[1]], [[1]])"),
    }
    for each, points in ((1000, 10**6 // shrink), (166_667 // shrink, 100)):
        jobs[f"*net* with {points:,} points, {3 * each:,} atoms"] = (
            "from uoslib import l1_code; from benchmarks.workloads import subspaces; "
            f"w = subspaces(3, 3, 6, {each}, {points})",
            "l1_code(w.X, w.atoms)",
        )
    jobs["a tower proves 10,000 points at δ = 100"] = (
        "from uoslib import TowerDictionary, estimate_sdp, twisted_union; "
        "union = twisted_union(dim=100, kappa=0.8, n_subspaces=5, rng=0)",
        "estimate_sdp(TowerDictionary(union), union, n_per_subspace=2000, rng=0)",
    )
    for name, source, rows in (
        ("documents", "documents", 1200 // shrink),
        ("rows of 300 features", "noisy_subspaces", 4000 // shrink),
        ("rows of 300 features", "noisy_subspaces", 40_000 // shrink),
    ):
        jobs[f"classifier, {rows:,} {name}"] = (
            "from uoslib import SparseCodeClassifier as Model; "
            f"from benchmarks.stand_ins import {source}; "
            f"X, y = {source}({rows + 1000})",
            "assert Model().fit(X[1000:], y[1000:]).score(X[:1000], y[:1000]) > 0.5",
        )
    found = {name: in_new_process(*job) for name, job in jobs.items()}
    return pd.DataFrame(found, index=["time", "peak memory"]).T
